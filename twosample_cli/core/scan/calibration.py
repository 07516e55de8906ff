"""A scan's curves, with the threshold that bounds the chance of any false change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.pvalue import Decision, decide
from twosample_cli.core.scan.changes import Change, pick_changes
from twosample_cli.core.scan.features import Watched
from twosample_cli.core.scan.null import NullScan, shuffled_maxima
from twosample_cli.core.scan.steps import Curve, score_curves
from twosample_cli.core.scan.windows import Windows
from twosample_cli.progress import track

# Before the first test, the best step is taken out if it is likely, and so are overwhelming ones.
LIKELY_SCORE, OVERWHELMING_SCORE = 8.0, 22.0
WHETHER_LAGS, WHICH_LAGS = 8, 2
# Up to here a run of tied values can fool the surrogates, so the rows are permuted as well.
SHUFFLED_ROWS = 1000
MOST_ROUNDS = 3
ROUGHENED = 1.5


@dataclass(frozen=True)
class Calibrated:
    curves: list[Curve]
    decision: Decision

    def p_value(self, score: float, alpha: float) -> float:
        """Adjusted for the whole scan."""
        assert self.decision.null is not None
        own = decide(np.concatenate([[score], self.decision.null]), alpha)
        return max(own.p_value, self.decision.p_value)


def calibrate(
    watched: Watched,
    rungs: Sequence[Windows],
    resamples: int,
    alpha: float,
    rng: np.random.Generator,
) -> Calibrated:
    """First whether anything changed, and only then which places did.

    Surrogates fitted to the steps as well would wander so much that none could stand out, yet
    taking steps out flatters noise that does wander. So the first test takes out only the clearest
    and fits many lags; each later one takes out what has been found, and fits few.
    """
    features = watched.features
    groups = [list(same) for _, same in groupby(rungs, lambda windows: windows.block)]

    def scan(noise: Array) -> list[Curve]:
        scored = (score_curves(features, noise, group) for group in groups)
        return [curve for own in track(scored, "Scanning", len(groups)) for curve in own]

    def test(curves: Sequence[Curve], noise: Array, lags: int) -> Calibrated:
        weights, maxima = {}, []
        for group in track(groups, "Resampling", len(groups)):
            null = NullScan.fit(noise, group, lags)
            weights[group[0].block] = null.weights(rng)
            maxima.append(null.maxima(weights[group[0].block], resamples, rng))
        weighted = [replace(curve, weights=weights[curve.windows.block]) for curve in curves]
        return _judged(weighted, np.max(maxima, axis=0), alpha)

    curves = scan(features)
    likely = pick_changes(features, curves, LIKELY_SCORE)
    bar = min(OVERWHELMING_SCORE, max((change.score for change in likely), default=0))
    clear = [change for change in likely if change.score >= bar]
    whether = test(curves, _without_steps(features, clear), WHETHER_LAGS)
    if whether.decision.p_value <= alpha and features.shape[1] <= SHUFFLED_ROWS:
        exact = _judged(curves, shuffled_maxima(watched, groups, resamples, rng), alpha)
        whether = _stricter(exact if exact.decision.p_value > alpha else whether, exact)
    which, known = whether, 0
    for _ in range(MOST_ROUNDS):
        found = pick_changes(features, which.curves, which.decision.threshold)
        if len(found) <= known:
            break
        noise, known = _without_steps(features, found), len(found)
        which = test(scan(noise), noise, WHICH_LAGS)
    return _stricter(which, whether)


def _judged(curves: list[Curve], null: Array, alpha: float) -> Calibrated:
    highest = max(curve.scores.max() for curve in curves)
    return Calibrated(curves, decide(np.append(highest, null), alpha, 1e-4))


def _stricter(test: Calibrated, other: Calibrated) -> Calibrated:
    p_value = max(test.decision.p_value, other.decision.p_value)
    return replace(test, decision=replace(test.decision, p_value=p_value))


def _without_steps(features: Array, steps: Sequence[Change]) -> Array:
    starts = [0, *(step.position for step in steps)]
    lengths = np.diff([*starts, features.shape[1]])
    means = np.add.reduceat(features, starts, axis=1, dtype=float) / lengths
    noise = features - np.repeat(means.astype(np.float32), lengths, axis=1)
    # Levelling a smooth drift, such as a running total, would only cut jumps into it.
    roughened = _roughness(noise) > ROUGHENED * _roughness(features)
    noise[roughened] = features[roughened]
    return noise


def _roughness(series: Array) -> Array:
    gaps = np.diff(series)
    return np.vecdot(gaps, gaps)
