"""How large the difference is, on rows that the witness was not fitted to."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import Coding
from twosample_cli.core.compare.views.base import View
from twosample_cli.core.compare.witness import Witness
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.lingering import BOUNDLESS

MOST_TRAINING, MOST_TESTED = 6_000, 15_000  # speed: of each sample; the AUC is then good to 0.007
Z_95 = NormalDist().inv_cdf(0.975)


def held_out_scores(
    coding: Coding,
    views: Sequence[View],
    codes: Array,
    design: Design,
    rng: np.random.Generator,
    every_row: bool = False,
) -> tuple[Array, Array]:
    """The rows that measure the size, and a score for each row; NaN unless it is needed."""
    training, others = design.split(0.5, MOST_TRAINING, rng)
    # One unit cannot be split, and lingering blocks would teach the witness their own swings.
    if design.lingering >= BOUNDLESS or not all(
        design.take(own).sizes.all() for own in (training, others)
    ):
        training, others = Design(design.labels).split(0.5, MOST_TRAINING, rng)
    scores = np.full(len(design), np.nan)

    def first(rows: Array, most: int) -> Array:
        return np.concatenate([rows[design.labels[rows] == sample][:most] for sample in (0, 1)])

    def score(rows: Array, learned: Array) -> None:
        witness = Witness(coding, views, codes.take(learned, axis=1), design.take(learned), rng)
        scores[rows] = witness(codes.take(rows, axis=1))

    tested = first(others, MOST_TESTED)
    score(others if every_row else tested, training)
    if every_row:
        score(np.flatnonzero(np.isnan(scores)), first(others, MOST_TRAINING))
    return tested, scores


def share_interval(scores: Array, design: Design) -> tuple[float, float, float]:
    """The total variation that the scores show: max over t of P(second > t) - P(first > t).

    Each half of the units is measured at the t that the other half chooses, so luck adds nothing.
    """
    held = design.folds(2)[0] if design.sizes.min() > 1 else np.zeros(len(design), bool)
    above, signs = np.zeros(len(design)), np.where(design.labels, 1, -1)
    for own in held, ~held:
        first, second = (np.sort(scores[~own & (signs == sign)]) for sign in (-1, 1))
        if len(first) and len(second) and own.any():
            cuts = np.unique(scores[~own])
            a, b = (side.searchsorted(cuts, "right") / len(side) for side in (first, second))
            # Of equal gaps the one nearest to an end is the surest.
            errors = np.sqrt(a * (1 - a) / len(first) + b * (1 - b) / len(second))
            best = np.argmax(a - b - Z_95 * errors)
            above[own] = scores[own] > cuts[best : best + 2].mean()
            # Centred, so that the halves' different cuts add no variance.
            above[own] -= above[own].mean()
    share, low, high = difference_interval(above, design)
    return max(share, 0), max(low, 0), max(high, 0)


def difference_interval(flags: Array, design: Design) -> tuple[float, float, float]:
    """The second sample's rate minus the first's, with a 95% interval that sums rows by unit.

    Two rows' worth is added to each variance, as Agresti and Caffo do, for rates near 0 or 1.
    """
    means = np.bincount(design.labels, flags) / design.sizes
    moves = (flags - means[design.labels]) / (design.sizes * [-1, 1])[design.labels]
    units = len(design) if design.units is None else design.numbered.max() + 1
    moves = moves if design.units is None else np.bincount(design.numbered, moves)
    variance = moves @ moves * (1 + 5 / units) + np.sum(1 / (design.sizes + 2.0) ** 2)
    gap, half = float(means[1] - means[0]), Z_95 * float(np.sqrt(variance))
    return min(gap, 1), max(gap - half, -1), min(gap + half, 1)


def auc_interval(scores: Array, design: Design) -> tuple[float, float, float]:
    """P(second > first), ties counting half, with Wilson's interval at DeLong's variance.

    The rows of a unit are summed before they are squared (Obuchowski 1997).
    """
    first, second = np.split(scores, [design.n])

    def share_below(values: Array, others: Array) -> Array:
        ordered = np.sort(others)
        return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (
            2 * len(others)
        )

    wins, losses = share_below(second, first), share_below(first, second)
    auc = float(wins.mean())
    moves = np.concatenate([(losses.mean() - losses) / len(first), (wins - auc) / len(second)])
    smaller = min(len(np.unique(units)) for units in np.split(design.numbered, [design.n]))
    variance = np.square(np.bincount(design.numbered, moves)).sum() * smaller / max(smaller - 1, 1)
    # The estimate of the variance is itself noisy on few units, and is 0 when they separate fully.
    variance *= 1 + 3 / smaller
    trials = (
        auc * (1 - auc) / variance
        if variance > 1e-20
        else min(len(first), len(second), 2 * smaller)
    )
    # Near 1 the variance rests on a few pairs, so it may not fall far below that of untied noise.
    trials = min(trials, 4 * len(first) * len(second) / (len(first) + len(second)))
    middle = (auc + Z_95**2 / (2 * trials)) / (1 + Z_95**2 / trials)
    half = Z_95 * np.sqrt(auc * (1 - auc) * trials + Z_95**2 / 4) / (trials + Z_95**2)
    return auc, float(np.clip(middle - half, 0, auc)), float(np.clip(middle + half, auc, 1))
