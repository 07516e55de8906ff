"""Projected soft rank energy (Masud, Lyu and Aeron 2021), with a valid p-value."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.projection.search import AmbientSearch, Limits, refine
from twosample_cli.core.projection.starts import Starts, surveyed
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.core.survey.labellings import Labellings
from twosample_cli.core.survey.leads import joint_rank
from twosample_cli.core.survey.weighting import Weighting, counts
from twosample_cli.data.samples import Samples
from twosample_cli.errors import InputError
from twosample_cli.methods.along import change_along, combination
from twosample_cli.methods.base import Finding, Method, TooFewUnits, budget_of, design_of, split
from twosample_cli.methods.pictures import histogram, scatter
from twosample_cli.methods.ranking import SoftSettings, rank_test, refuse_oversized
from twosample_cli.options import option
from twosample_cli.parallel import ordered_map
from twosample_cli.progress import track
from twosample_cli.result import Direction, Note
from twosample_cli.result.pictures import Picture

TRAINING_CELLS = 2_500_000  # speed: of each sample; further rows are tested
AMBIENT_DIMENSIONS = 3  # the default of --ambient, which cannot choose by the labels
MOST_AMBIENT_ROWS = 2_000  # speed: every permutation solves plans of this size squared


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
    labellings = Labellings.of(training.design, rng)
    starts = Starts(surveyed(rows[labellings.index]), labellings, rng)
    start = starts.likeliest(training.design.take(labellings.index), settings.dimensions)
    epsilon = settings.epsilon_for(rows @ start)
    basis = _oriented(refine(rows, training.design, start, epsilon, settings.kernel, rng))
    budget = budget_of(settings, rng)
    weighted = counts(training.design, int(held_out.design.sizes.min()))
    rank = joint_rank(starts.leads) if weighted else None
    weighting = Weighting(rank, settings.alpha, budget.permutations)
    rows = np.vstack(
        [limits.apply(held_out.values[part]) @ basis for part in blocks(*held_out.values.shape)]
    )
    test = rank_test(rows, held_out.design, settings, replace(budget, alpha=weighting.level))
    parameters = test.parameters | {
        "dimensions": basis.shape[1],
        "train_fraction": settings.train_fraction,
        **weighting.parameters(test.decision),
    }
    decision = weighting.applied(test.decision)
    details = _details(samples, basis, "Held-out rows", rows, held_out.design.n)
    notes: tuple[Note, ...] = ()
    if decision.p_value <= settings.alpha:
        notes = (Note("finding", _account(samples, basis, rows, held_out.design, settings.alpha)),)
    return Finding(decision, parameters, details, notes=notes)


def _account(samples: Samples, basis: Array, rows: Array, design: Design, alpha: float) -> str:
    """A sentence on the first direction that shows a change in mean or spread."""
    for i, (loadings, own) in enumerate(zip(basis.T, rows.T, strict=True), 1):
        if change := change_along(own, design, samples.names, alpha / basis.shape[1]):
            name = combination(loadings, samples.encoding.feature_names)
            return f"Along direction {i} ({name}), {change}."
    return "No single direction shows a clear change of mean or spread."


def _ambient(samples: Samples, settings: ProjectedSettings, rng: np.random.Generator) -> Finding:
    design, width = design_of(samples), samples.values.shape[1]
    if len(design) > MOST_AMBIENT_ROWS or samples.rest:
        raise InputError(
            f"--ambient repeats its search in every permutation and takes {MOST_AMBIENT_ROWS:,} "
            f"rows at most, not {sum(samples.rows):,}. Drop --ambient."
        )
    if design.lingering:  # the maximum has no features in which to allow for that
        raise TooFewUnits
    unscaled = samples.encoding.scaling.kind == "none"  # as in the paper, nothing is pulled in
    rows = samples.values - np.median(samples.values, axis=0).astype(float)
    rows = rows if unscaled else Limits.of(rows).apply(rows)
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
    details = _details(samples, basis, "Rows", rows @ basis, design.n)
    notes: tuple[Note, ...] = ()
    if decision.p_value <= settings.alpha:
        found = _account(samples, basis, rows @ basis, design, settings.alpha)
        flattered = " The directions were fitted to these rows, which flatters the sizes."
        notes = (Note("finding", found + flattered),)
    return Finding(decision, parameters, details, notes=notes)


def _oriented(basis: Array) -> Array:
    """Each direction with its largest loading positive."""
    return basis * np.sign(basis[np.abs(basis).argmax(axis=0), np.arange(basis.shape[1])])


def _details(samples: Samples, basis: Array, title: str, rows: Array, n: int) -> dict[str, Any]:
    names = samples.encoding.feature_names
    directions = tuple(
        Direction(dict(zip(names, u, strict=True))) for u in (basis.T + 0.0).tolist()
    )
    pictures: list[Picture] = [histogram(f"{title} along direction 1", rows[:n, 0], rows[n:, 0])]
    if len(directions) > 1:
        axes = "direction 1", "direction 2"
        pictures.append(scatter(f"{title}, projected", axes, rows[:n, :2], rows[n:, :2]))
    return {"directions": directions, "pictures": tuple(pictures)}


PROJECTED = Method("projected", ProjectedSettings, run)
