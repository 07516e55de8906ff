"""The p-value of fixed features: by the limit law where that is safe, or else by permutation."""

from dataclasses import dataclass, field, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.l1.features import FeatureMap
from twosample_cli.core.l1.laws import asymptotic_decision, is_near_limit
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.statistic import Statistic, difference, unit_difference
from twosample_cli.core.l1.totals import Totals
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.core.survey.weighting import Weighting
from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import budget_of, design_of
from twosample_cli.methods.l1.settings import L1Settings
from twosample_cli.methods.l1.streaming import stream, workers
from twosample_cli.result import Note

LARGE_SAMPLE_RIDGES = 1e-4, 1e-3, 1e-2, 0.1  # level: tried in turn, until the limit law holds
SUBSAMPLE_NOTE = Note(
    "subsample",
    "The p-value comes from permutations, so only a random subsample of the rows was tested.",
)


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    statistic: Statistic
    moments: tuple[Moments, Moments]
    calibration: str
    form: str
    notes: tuple[Note, ...] = ()
    by_units: tuple[Array, Array] | None = None
    weighted: dict[str, float] = field(default_factory=dict)  # parameters of the weighting

    @property
    def difference(self) -> tuple[Array, Array]:
        return self.by_units or difference(*self.moments)

    def under(self, weighting: Weighting) -> Outcome:
        plain = self.decision
        return replace(
            self, decision=weighting.applied(plain), weighted=weighting.parameters(plain)
        )


def calibrate(
    statistic: Statistic,
    features: FeatureMap,
    values: Array,
    design: Design,
    samples: Samples,
    settings: L1Settings,
    rng: np.random.Generator,
    rank: int | None,
) -> Outcome:
    """`values` are the features of the held rows that were not learned on.

    `rank` is that of the survey of the training rows, if it is to weight the test.
    """
    held = Moments.of(values[:, : design.n]), Moments.of(values[:, design.n :])
    if design.units is not None:
        return _by_units(statistic, features, Totals.of(values, design), samples, settings, rng)

    def with_limit(pooled: Moments, smaller: int) -> Statistic | None:
        """The statistic, with the least ridge at which its limit law can be trusted, if any."""
        if settings.calibration != "auto":
            return statistic if settings.calibration == "asymptotic" else None
        if not samples.rest and (settings.permutations or not statistic.whiten):
            return None
        # Whitening overlapping features leaves their far tails, which a ridge takes out again.
        ridges = (statistic.ridge, *(LARGE_SAMPLE_RIDGES if samples.rest else ()))
        ridged = (replace(statistic, ridge=ridge) for ridge in ridges)
        near = (s for s in ridged if is_near_limit(s, values, pooled, smaller, settings.alpha))
        return next(near, None)

    with workers(settings.scheduler) as map_parts:
        at_best = min(samples.rows) if samples.rest else min(design.sizes)
        if trusted := with_limit(held[0] + held[1], at_best):
            x, y = stream(features, Totals(dict(enumerate(held))), samples.rest, map_parts).pair
            if samples.rest:
                trusted = with_limit(x + y, min(x.count, y.count))
            if trusted:
                weighting = Weighting(rank, settings.alpha)
                plain = asymptotic_decision(trusted, x, y, weighting.level, rng)
                form = "streamed" if samples.rest else "exact"
                outcome = Outcome(plain, trusted, (x, y), "asymptotic", form)
                return outcome.under(weighting)

    budget = budget_of(settings, rng)
    weighting = Weighting(rank, settings.alpha, budget.permutations)
    plain = statistic.by_rows(values, design, replace(budget, alpha=weighting.level))
    form, notes = ("subsample", (SUBSAMPLE_NOTE,)) if samples.rest else ("exact", ())
    return Outcome(plain, statistic, held, "permutation", form, notes).under(weighting)


def _by_units(
    statistic: Statistic,
    features: FeatureMap,
    held: Totals,
    samples: Samples,
    settings: L1Settings,
    rng: np.random.Generator,
) -> Outcome:
    """Units are always permuted: there are seldom enough of them for the limit law."""
    assert samples.units is not None
    learned_on = np.setdiff1d(samples.units, held.cells // 2)
    with workers(settings.scheduler) as map_parts:
        totals = stream(features, held, samples.rest, map_parts, learned_on)
    sums = totals.grouped(design_of(samples), rng).settled()
    # Whitening by the covariance of few units would blow up directions that they cannot measure.
    ridge = max(statistic.ridge, min(1.0, (len(held.sums) / min(sums.groups.counts)) ** 2))
    ridge = 1.0 if samples.lingering else ridge
    decision = replace(statistic, ridge=ridge).by_units(sums, budget_of(settings, rng))
    plain = asymptotic_decision(statistic, *totals.pair, 0.05, rng)
    return Outcome(
        replace(decision, independent_p=plain.p_value),
        replace(statistic, ridge=ridge),
        totals.pair,
        "permutation",
        "streamed" if samples.rest else "exact",
        by_units=unit_difference(sums),
    )
