"""mmd: the maximum mean discrepancy, with a Gaussian kernel whose width is chosen for power."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from twosample_cli.core.kernels import KernelName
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
    Rows,
    budget_of,
    column_starts,
    design_of,
    require_exact_fits,
    require_rows,
    split,
)
from twosample_cli.methods.pictures import column_scatter, moment_gaps
from twosample_cli.options import SizedSettings, option
from twosample_cli.result.locations import Scatter

EXACT_ROWS = 6000  # speed: tested rows of both samples together
TRAINING_ROWS = {"quadratic": 750, "linear": 20_000}  # speed: of each sample, to choose the width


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
    # The linear estimator's terms would share units, so landmarks keep the time linear instead.
    paired, bandwidth = settings.estimator == "linear" and samples.units is None, settings.bandwidth
    if settings.exact and settings.estimator == "quadratic":
        require_exact_fits(samples, 0)
    if bandwidth is None:
        training, test = split(
            samples, 0.5, rng, TRAINING_ROWS["linear" if paired else "quadratic"]
        )
        # Far more rows can show a difference that these cannot, so a guess would cost much.
        # So would one from rows that hang together, whose noise the choice misjudges.
        blind = min(test.design.sizes) > 4 * training.design.n or samples.units is not None
        lead = 4.0 if blind else 1.0
        bandwidth = most_powerful_bandwidth(training.values, training.design, paired, lead, rng)
    else:
        require_rows(samples, 2)
        design = design_of(samples)
        order = design.shuffled(rng)
        test = Rows(samples.values[order], design.take(order))

    kernel: KernelName = "gaussian"
    problem = test.values, test.design, kernel, bandwidth, budget_of(settings, rng)
    form, rows_used = "exact", None
    if paired:
        terms = paired_terms(test.values, test.design.n, bandwidth)
        decision = paired_test(terms, problem[-1])
        unused = test.design.sizes - 2 * len(terms)
        rows_used = tuple((np.bincount(samples.labels) - unused).tolist())
    elif settings.estimator == "quadratic" and (settings.exact or len(test.values) <= EXACT_ROWS):
        decision = kernel_test(*problem)
    else:
        form, decision = "linear", linear_kernel_test(*problem)

    parameters = {"estimator": settings.estimator, "bandwidth": bandwidth, "form": form}
    return Finding(decision, parameters, {"pictures": (_picture(samples),)}, rows_used)


def _picture(samples: Samples) -> Scatter:
    x, y = (rows[:: len(rows) // 2000 + 1] for rows in (samples.x, samples.y))
    by_column = np.maximum.reduceat(moment_gaps(x, y), column_starts(samples))
    return column_scatter("The columns that differ most", samples, np.argsort(-by_column)[:2])


MMD = Method("mmd", MmdSettings, run)
