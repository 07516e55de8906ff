"""The law of the highest score along a series in which nothing changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.permutation import Decision, decide
from twosample_cli.core.scan.changes import Change, pick_changes
from twosample_cli.core.scan.steps import (
    CHUNK_CELLS,
    Curve,
    block_means,
    pooled,
    running_sums,
    score_curves,
    step_scores,
)
from twosample_cli.core.scan.surrogates import Sieve
from twosample_cli.core.scan.windows import Windows
from twosample_cli.parallel import ordered_map
from twosample_cli.progress import track

# For each of the two tests: the score of a step that is taken out, and the lags that are fitted.
WHETHER_SCORE, WHETHER_LAGS = 8.0, 8
WHICH_SCORE, WHICH_LAGS = 5.0, 2
SURROGATE_BLOCKS = 256, 1024  # the shorter for many features
SURROGATE_CELLS = 8192
# Surrogates of a persistent series score a little low, having lost its largest swing.
PERSISTENCE_ALLOWANCE = 0.15
# The scale of the maximum's Gumbel law, for a chi-squared score; and two of that law's quantiles.
GUMBEL_SCALE = 2.0
GUMBEL_MEDIAN_TO_NINTH_DECILE = 1.88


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
    changed is judged with the best step alone taken out; only then, which places did.
    """
    groups = [list(same) for _, same in groupby(rungs, lambda windows: windows.block)]
    curves = [c for g in track(groups, "Scanning", len(groups)) for c in score_curves(features, g)]
    likely = pick_changes(features, curves, WHICH_SCORE)
    best = sorted((c for c in likely if c.score > WHETHER_SCORE), key=lambda c: c.score)[-1:]

    def test(steps: Sequence[Change], lags: int) -> Calibrated:
        noise = _without_steps(features, [step.position for step in steps])
        maxima = {
            group[0].block: _null_maxima(noise, group, lags, resamples, rng)
            for group in track(groups, "Resampling", len(groups))
        }
        return _judged(curves, maxima, alpha)

    whether = test(best, WHETHER_LAGS)
    if whether.decision.p_value > alpha or len(likely) <= 1:
        return whether
    which = test(likely, WHICH_LAGS)
    p_value = max(which.decision.p_value, whether.decision.p_value)
    return replace(which, decision=replace(which.decision, p_value=p_value))


def _judged(curves: Sequence[Curve], maxima: dict[int, Array], alpha: float) -> Calibrated:
    """Where the noise models fit badly, chance scores run high. That must not blind other windows."""
    highs = {block: np.quantile(null, 0.8) for block, null in maxima.items()}
    handicaps = {block: float(high - min(highs.values())) for block, high in highs.items()}
    curves = [replace(c, scores=(c.scores - handicaps[c.windows.block]).clip(0)) for c in curves]
    null = np.max([null - handicaps[block] for block, null in maxima.items()], axis=0).clip(0)
    highest = max(curve.scores.max() for curve in curves)
    return Calibrated(curves, decide(np.concatenate([[highest], null]), alpha, 1e-4))


def _without_steps(features: Array, positions: Sequence[int]) -> Array:
    starts = [0, *positions]
    lengths = np.diff([*starts, features.shape[1]])
    means = np.add.reduceat(features, starts, axis=1, dtype=float) / lengths
    return features - np.repeat(means.astype(np.float32), lengths, axis=1)


def _null_maxima(
    noise: Array, group: Sequence[Windows], lags: int, resamples: int, rng: np.random.Generator
) -> Array:
    """On a long series, from shorter surrogates, carried over by the law of maxima."""
    means = block_means(noise, group[0].block)
    sieve, width = Sieve.fit(means, lags), len(means)
    affordable = int(np.clip(SURROGATE_CELLS // width, *SURROGATE_BLOCKS))
    length = min(means.shape[1], max(affordable, 2 * group[0].span))

    def highest(job: tuple[slice, np.random.Generator]) -> Array:
        count = job[0].stop - job[0].start
        drawn = sieve.draw(count, length, job[1]).reshape(-1, length)
        sums = running_sums(drawn)
        scores = (step_scores(drawn, sums, own)[1].reshape(width, count, -1) for own in group)
        return np.max([np.add(*pooled(own, width)).max(axis=1) for own in scores], axis=0)

    parts = blocks(resamples, length * width, CHUNK_CELLS)
    jobs = zip(parts, rng.spawn(len(parts)), strict=True)
    maxima = np.concatenate(list(ordered_map(highest, jobs))).astype(float)
    maxima *= 1 + PERSISTENCE_ALLOWANCE * sieve.persistence
    median, high = np.quantile(maxima, [0.5, 0.9])
    excess = max(0.0, (high - median) / GUMBEL_MEDIAN_TO_NINTH_DECILE - GUMBEL_SCALE)
    return maxima + excess * np.log(means.shape[1] / length)
