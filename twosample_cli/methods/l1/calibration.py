"""The p-value of fixed features: by the limit law where that is safe, or else by permutation."""

from dataclasses import dataclass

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

SUBSAMPLE_NOTE = Note(
    "subsample",
    "The p-value comes from permutations, so only a random subsample of the rows was tested.",
)


@dataclass(frozen=True)
class Outcome:
    decision: Decision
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

    def limit_holds(pooled: Moments, smaller: int) -> bool:
        if settings.calibration != "auto":
            return settings.calibration == "asymptotic"
        prefers_permutation = settings.permutations or not statistic.whiten
        if prefers_permutation and not samples.rest:
            return False
        return is_near_limit(statistic, values, pooled, smaller, settings.alpha)

    with workers(settings.scheduler) as map_parts:
        at_best = min(samples.rows) if samples.rest else min(map(len, test))
        if limit_holds(held[0] + held[1], at_best):
            x, y = stream_moments(features, held, samples.rest, map_parts)
            if not samples.rest or limit_holds(x + y, min(x.count, y.count)):
                decision = asymptotic_decision(statistic, x, y, settings.alpha, rng)
                return Outcome(
                    decision, (x, y), "asymptotic", "streamed" if samples.rest else "exact"
                )

    permuted = statistic.permuted(values, n, settings.permutation_count(), rng)
    decision = decide(permuted, settings.alpha, tolerance=1e-7)
    if samples.rest:
        return Outcome(decision, held, "permutation", "subsample", (SUBSAMPLE_NOTE,))
    return Outcome(decision, held, "permutation", "exact")
