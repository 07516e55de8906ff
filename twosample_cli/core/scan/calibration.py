"""A scan's curves, with the threshold that bounds the chance of any false change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.permutation import Decision, decide
from twosample_cli.core.scan.changes import Change, pick_changes
from twosample_cli.core.scan.null import NullScan
from twosample_cli.core.scan.steps import Curve, score_curves
from twosample_cli.core.scan.windows import Windows
from twosample_cli.progress import track

# For each of the two tests: the score of a step that is taken out, and the lags that are fitted.
WHETHER_SCORE, WHETHER_LAGS = 8.0, 8
WHICH_SCORE, WHICH_LAGS = 5.0, 2
OVERWHELMING_SCORE = 22.0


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
    features: Array,
    rungs: Sequence[Windows],
    resamples: int,
    alpha: float,
    rng: np.random.Generator,
) -> Calibrated:
    """Surrogates fitted to the steps as well would wander so much that none could stand out, yet
    taking steps out flatters noise that does wander. So there are two tests. Whether anything
    changed is judged with only the clearest steps taken out; only then, which places did.
    """
    groups = [list(same) for _, same in groupby(rungs, lambda windows: windows.block)]
    curves = [c for g in track(groups, "Scanning", len(groups)) for c in score_curves(features, g)]
    likely = pick_changes(features, curves, WHICH_SCORE)
    best = max((change.score for change in likely), default=0)
    clear = [c for c in likely if c.score >= min(max(best, WHETHER_SCORE), OVERWHELMING_SCORE)]

    def test(steps: Sequence[Change], lags: int) -> Calibrated:
        noise = _without_steps(features, [step.position for step in steps])
        weights, maxima = {}, []
        for group in track(groups, "Resampling", len(groups)):
            null = NullScan.fit(noise, group, lags)
            weights[group[0].block] = null.weights(rng)
            maxima.append(null.maxima(weights[group[0].block], resamples, rng))
        weighted = [replace(curve, weights=weights[curve.windows.block]) for curve in curves]
        highest = max(curve.scores.max() for curve in weighted)
        return Calibrated(weighted, decide(np.append(highest, np.max(maxima, axis=0)), alpha, 1e-4))

    whether = test(clear, WHETHER_LAGS)
    if whether.decision.p_value > alpha or len(likely) <= 1:
        return whether
    which = test(likely, WHICH_LAGS)
    p_value = max(which.decision.p_value, whether.decision.p_value)
    return replace(which, decision=replace(which.decision, p_value=p_value))


def _without_steps(features: Array, positions: Sequence[int]) -> Array:
    starts = [0, *positions]
    lengths = np.diff([*starts, features.shape[1]])
    means = np.add.reduceat(features, starts, axis=1, dtype=float) / lengths
    return features - np.repeat(means.astype(np.float32), lengths, axis=1)
