"""mmd: the maximum mean discrepancy, with a Gaussian kernel whose width is chosen for power."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from twosample_cli.core.mmd import (
    kernel_test,
    linear_kernel_test,
    most_powerful_bandwidth,
    paired_terms,
    paired_test,
)
from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import (
    Finding,
    Method,
    column_scatter,
    column_starts,
    moment_gaps,
    require_exact_fits,
    require_rows,
    split,
)
from twosample_cli.options import SizedSettings, option
from twosample_cli.result.pictures import Scatter

EXACT_ROWS = 6000  # tested rows of both samples together
TRAINING_ROWS = {"quadratic": 750, "linear": 20_000}


@dataclass(frozen=True, kw_only=True)
class MmdSettings(SizedSettings):
    estimator: Literal["quadratic", "linear"] = option(
        "quadratic", "Use all pairs of rows, or each row in one pair only."
    )
    bandwidth: float | None = option(
        None, "Kernel width in scaled units; if unset, chosen on rows set aside.", metavar="S"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("bandwidth")


def run(samples: Samples, settings: MmdSettings, rng: np.random.Generator) -> Finding:
    """The classic kernel test, as a baseline."""
    paired, bandwidth = settings.estimator == "linear", settings.bandwidth
    if settings.exact and not paired:
        require_exact_fits(samples, 0)
    if bandwidth is None:
        training, (x, y) = split(samples, 0.5, rng, TRAINING_ROWS[settings.estimator])
        # Far more rows can show a difference that these cannot, so a guess would cost much.
        lead = 4.0 if min(len(x), len(y)) > 4 * len(training[0]) else 1.0
        bandwidth = most_powerful_bandwidth(*training, paired, lead, rng)
    else:
        require_rows(samples, 2)
        x, y = rng.permutation(samples.x), rng.permutation(samples.y)

    calibration = settings.permutation_count(), settings.alpha, rng
    form, rows_used = "exact", None
    if paired:
        terms = paired_terms(x, y, bandwidth)
        decision = paired_test(terms, *calibration)
        rows_used = (
            len(samples.x) - len(x) + 2 * len(terms),
            len(samples.y) - len(y) + 2 * len(terms),
        )
    elif settings.exact or len(x) + len(y) <= EXACT_ROWS:
        decision = kernel_test(np.vstack([x, y]), len(x), "gaussian", bandwidth, *calibration)
    else:
        form, decision = "linear", linear_kernel_test(x, y, "gaussian", bandwidth, *calibration)

    parameters = {"estimator": settings.estimator, "bandwidth": bandwidth, "form": form}
    return Finding(decision, parameters, {"pictures": (_picture(samples),)}, rows_used)


def _picture(samples: Samples) -> Scatter:
    x, y = (rows[:: len(rows) // 2000 + 1] for rows in (samples.x, samples.y))
    by_column = np.maximum.reduceat(moment_gaps(x, y), column_starts(samples))
    return column_scatter("The columns that differ most", samples, np.argsort(-by_column)[:2])


MMD = Method("mmd", MmdSettings, run)
