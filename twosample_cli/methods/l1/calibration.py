"""The p-value of fixed features: by the limit law where that is safe, or else by permutation."""

from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.l1.features import FeatureMap
from twosample_cli.core.l1.laws import asymptotic_decision, is_near_limit
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.statistic import Statistic
from twosample_cli.core.permutation import Decision, decide
from twosample_cli.data.samples import Samples
from twosample_cli.methods.l1.settings import L1Settings
from twosample_cli.methods.l1.streaming import stream_moments, workers
from twosample_cli.result import Note

LARGE_SAMPLE_RIDGES = 1e-4, 1e-3, 1e-2, 0.1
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


def calibrate(
    statistic: Statistic,
    features: FeatureMap,
    test: tuple[Array, Array],
    samples: Samples,
    settings: L1Settings,
    rng: np.random.Generator,
) -> Outcome:
    """`test` holds the held rows that were not learned on; `samples.rest` the others."""
    n, values = len(test[0]), features(np.vstack(test))
    held = Moments.of(values[:, :n]), Moments.of(values[:, n:])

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
        at_best = min(samples.rows) if samples.rest else min(map(len, test))
        if trusted := with_limit(held[0] + held[1], at_best):
            x, y = stream_moments(features, held, samples.rest, map_parts)
            if samples.rest:
                trusted = with_limit(x + y, min(x.count, y.count))
            if trusted:
                decision = asymptotic_decision(trusted, x, y, settings.alpha, rng)
                form = "streamed" if samples.rest else "exact"
                return Outcome(decision, trusted, (x, y), "asymptotic", form)

    permuted = statistic.permuted(values, n, settings.permutation_count(), rng)
    decision = decide(permuted, settings.alpha, tolerance=1e-5)
    if samples.rest:
        return Outcome(decision, statistic, held, "permutation", "subsample", (SUBSAMPLE_NOTE,))
    return Outcome(decision, statistic, held, "permutation", "exact")
