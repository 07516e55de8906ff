"""What the three rank tests share: rank the pooled rows once, then permute the labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array, subsample
from twosample_cli.core.kernels import KernelName, median_distance
from twosample_cli.core.mmd import kernel_test, linear_kernel_test
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.core.transport.ranks import hard_ranks, soft_ranks
from twosample_cli.core.transport.reference import reference_points
from twosample_cli.core.transport.rows import typical_radius
from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import Finding, budget_of, design_of, require_exact_fits
from twosample_cli.methods.pictures import PICTURE_ROWS, moment_gaps, scatter
from twosample_cli.options import SizedSettings, option

EXACT_ROWS = 5_000  # speed: in both samples together; above it the linear form runs
# Speed: the linear form fits its rank map on this many rows, and ranking a row costs as much. Soft
# ranks are smooth, so on many rows a coarser map does; a few points a column keep every direction.
MAP_ROWS, COARSE_MAP_ROWS, MANY_ROWS, POINTS_A_COLUMN = 1_024, 256, 100_000, 4
PAIR_BYTES = 5_000  # memory: for each row, of the likely pairs in the exact assignment
# Power: epsilon in typical radii of the data. The default was chosen by benchmarks/epsilon.py. The
# other stands for hard ranks in the linear form, where rows tied between points must share them.
SOFT_EPSILON = 0.3
NEARLY_HARD_EPSILON = 0.01


@dataclass(frozen=True, kw_only=True)
class RankSettings(SizedSettings):
    kernel: KernelName = option("energy", "How the ranks of the two samples are compared.")


@dataclass(frozen=True, kw_only=True)
class SoftSettings(RankSettings):
    epsilon: float | None = option(
        None,
        "Smoothing of the ranks, in squared distance; by default it follows the data's spread.",
        metavar="E",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("epsilon")

    def epsilon_for(self, rows: Array) -> float:
        return self.epsilon or default_epsilon(rows)


def default_epsilon(rows: Array) -> float:
    return SOFT_EPSILON * typical_radius(rows)


@dataclass(frozen=True)
class RankTest:
    decision: Decision
    parameters: dict[str, Any]
    ranks: tuple[Array, Array]  # of each sample, or of some of its rows


def rank_test(pooled: Array, design: Design, settings: RankSettings, budget: Budget) -> RankTest:
    """The test on soft ranks if the settings have an epsilon, and on hard ranks otherwise."""
    rng = budget.rng
    exact = settings.exact or len(pooled) <= EXACT_ROWS
    hard, size = not isinstance(settings, SoftSettings), MAP_ROWS
    if not hard and len(pooled) > MANY_ROWS:
        size = min(max(COARSE_MAP_ROWS, POINTS_A_COLUMN * pooled.shape[1]), MAP_ROWS)
    rows = np.asarray(pooled if exact else subsample(pooled, size, rng), float)
    reference = reference_points(len(rows), rows.shape[1], rng, hard)
    parameters: dict[str, Any] = {"form": "exact" if exact else "linear", "kernel": settings.kernel}
    if exact and hard:
        ranks = hard_ranks(rows, reference).ranks
    else:
        epsilon = (
            settings.epsilon_for(rows)
            if isinstance(settings, SoftSettings)
            else NEARLY_HARD_EPSILON * typical_radius(rows)
        )
        soft = soft_ranks(rows, reference, epsilon)
        ranks = soft.ranks
        parameters |= {"epsilon": epsilon, "marginal_error": soft.marginal_error}
    bandwidth = 1.0
    if settings.kernel != "energy":
        bandwidth = parameters["bandwidth"] = median_distance(ranks[np.argsort(ranks[:, 0])], rng)
    test = design, settings.kernel, bandwidth, budget
    if exact:
        return RankTest(
            kernel_test(ranks, *test), parameters, (ranks[: design.n], ranks[design.n :])
        )
    some = (own[:: -(-len(own) // PICTURE_ROWS)] for own in np.split(pooled, [design.n]))
    first, second = map(soft.extend, some)
    return RankTest(linear_kernel_test(pooled, *test, soft.extend), parameters, (first, second))


def refuse_oversized(samples: Samples, settings: RankSettings, share: float = 1.0) -> None:
    """Stop at once if --exact is asked of too many rows, when `share` of them are ranked."""
    if settings.exact:
        rows = share * sum(samples.usable_rows)
        plan_bytes = 4 * rows**2 if isinstance(settings, SoftSettings) else 0
        row_bytes = PAIR_BYTES + 64 * samples.encoding.width
        require_exact_fits(samples, plan_bytes + rows * row_bytes, share=share)


def rank_finding(samples: Samples, settings: RankSettings, rng: np.random.Generator) -> Finding:
    """The test on all columns, with a picture of the two in which the ranks differ most."""
    refuse_oversized(samples, settings)
    test = rank_test(samples.values, design_of(samples), settings, budget_of(settings, rng))
    x, y = test.ranks
    shown = np.sort(np.argsort(-moment_gaps(x, y))[:2])
    names = samples.encoding.feature_names
    axes = tuple(f"rank of {names[column]}" for column in shown)
    picture = scatter("Ranks", axes, x[:, shown], y[:, shown])
    return Finding(test.decision, test.parameters, {"pictures": (picture,)})
