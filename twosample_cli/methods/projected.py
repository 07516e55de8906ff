"""Projected soft rank energy (Masud, Lyu and Aeron 2021), with a valid p-value."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.projection.ascent import orthonormal
from twosample_cli.core.projection.search import AmbientSearch, Limits, refine
from twosample_cli.core.projection.starts import best_start
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.data.samples import Samples
from twosample_cli.errors import InputError
from twosample_cli.methods.base import Finding, Method, TooFewUnits, budget_of, design_of, split
from twosample_cli.methods.pictures import scatter
from twosample_cli.methods.ranking import SoftSettings, rank_test, refuse_oversized
from twosample_cli.options import option
from twosample_cli.parallel import ordered_map
from twosample_cli.progress import track
from twosample_cli.result import Direction

TRAINING_CELLS = 2_500_000  # of each sample; further rows are tested
AMBIENT_DIMENSIONS = 3
MOST_AMBIENT_ROWS = 2_000


@dataclass(frozen=True, kw_only=True)
class ProjectedSettings(SoftSettings):
    dimensions: int | None = option(
        None, "Directions to learn; 1 to 3 by default, as the data show.", short="-k", metavar="K"
    )
    train_fraction: float = option(0.5, "Share of the rows to learn on.", metavar="P")
    ambient: bool = option(
        False, "The paper's statistic: maximise on all rows, again in each permutation. Slow."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("dimensions")
        self.require_fraction("train_fraction")

    def usual_draws(self) -> float:
        """With --ambient each is a whole ascent."""
        return super().usual_draws() / (5 if self.ambient else 1)


def run(samples: Samples, settings: ProjectedSettings, rng: np.random.Generator) -> Finding:
    """Learn the few directions in which the samples differ, and test along them.

    For many columns, when the difference in mean or spread lies in a few combinations of them.
    """
    width = samples.x.shape[1]
    holds = (settings.dimensions or 1) <= width
    settings.require("dimensions", holds, f"at most {width}, the number of columns tested")
    return (_ambient if settings.ambient else _held_out)(samples, settings, rng)


def _held_out(samples: Samples, settings: ProjectedSettings, rng: np.random.Generator) -> Finding:
    refuse_oversized(samples, settings, 1 - settings.train_fraction)
    most = TRAINING_CELLS // max(samples.x.shape[1], 10)
    training, held_out = split(samples, settings.train_fraction, rng, most)
    limits = Limits.of(training.values)
    rows = limits.apply(training.values)
    start = orthonormal(best_start(rows, training.design, settings.dimensions))
    epsilon = settings.epsilon_for(rows @ start)
    basis = _oriented(refine(rows, training.design, start, epsilon, settings.kernel, rng))
    rows = np.vstack(
        [limits.apply(held_out.values[part]) @ basis for part in blocks(*held_out.values.shape)]
    )
    test = rank_test(rows, held_out.design, settings, rng)
    parameters = test.parameters | {
        "dimensions": basis.shape[1],
        "train_fraction": settings.train_fraction,
    }
    details = _details(samples, basis, "Held-out rows, projected", rows, held_out.design.n)
    return Finding(test.decision, parameters, details)


def _ambient(samples: Samples, settings: ProjectedSettings, rng: np.random.Generator) -> Finding:
    design, width = design_of(samples), samples.values.shape[1]
    if len(design) > MOST_AMBIENT_ROWS or samples.rest:
        raise InputError(
            f"--ambient repeats its search in every permutation and takes {MOST_AMBIENT_ROWS:,} "
            f"rows at most, not {sum(samples.rows):,}. Drop --ambient."
        )
    if design.lingering:  # the maximum has no features in which to allow for that
        raise TooFewUnits
    rows = Limits.of(samples.values).apply(samples.values)
    dimensions = settings.dimensions or min(AMBIENT_DIMENSIONS, width)
    epsilon = settings.epsilon or settings.epsilon_for(rows) * math.sqrt(dimensions / width)
    search = AmbientSearch(rows, dimensions, epsilon, settings.kernel, rng)

    def test(groups: Groups, budget: Budget) -> Decision:
        def statistic(contrasts: Array) -> Array:
            maxima = ordered_map(search.maximise, groups.by_row(contrasts).astype(float))
            values = [best.value for _, best in track(maxima, "Permuting", len(contrasts))]
            return np.array(values) * dimensions / width

        return groups.test(statistic, budget, 1e-6)

    budget = budget_of(settings, rng)
    decision = test(Groups.of(design), budget)
    if design.units is not None:
        plain = test(Groups.of(Design(design.labels)), budget.brief)
        decision = replace(decision, independent_p=plain.p_value)
    basis, observed = search.maximise(design.contrast())
    parameters = {
        "form": "exact",
        "kernel": settings.kernel,
        "epsilon": epsilon,
        "marginal_error": observed.plan.marginal_error,
        "dimensions": dimensions,
        "ambient": True,
    }
    basis = _oriented(basis)
    details = _details(samples, basis, "Rows, projected", rows @ basis, design.n)
    return Finding(decision, parameters, details)


def _oriented(basis: Array) -> Array:
    """Each direction with its largest loading positive."""
    return basis * np.sign(basis[np.abs(basis).argmax(axis=0), np.arange(basis.shape[1])])


def _details(samples: Samples, basis: Array, title: str, rows: Array, n: int) -> dict[str, Any]:
    names = samples.encoding.feature_names
    directions = tuple(
        Direction(dict(zip(names, u, strict=True))) for u in (basis.T + 0.0).tolist()
    )
    axes = ("direction 1", "direction 2")[: len(directions)]
    return {
        "directions": directions,
        "pictures": (scatter(title, axes, rows[:n, :2], rows[n:, :2]),),
    }


PROJECTED = Method("projected", ProjectedSettings, run)
