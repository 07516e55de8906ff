"""Steps in columns that switch between quiet and loud, and so have no one noise to model.

Two windows slide along their blocks, and a step is judged by the noise within them alone. That
would take a wandering level for changes, so it is kept for columns that plainly switch.
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import running_median
from twosample_cli.core.changepoint.calibration import surprise
from twosample_cli.core.changepoint.search.signals import Break, Demand

SIDES = 5, 8, 12, 18, 27, 40, 60  # power: blocks in a window; with TRIES, checked on HASC
# Level: a column switches if its loud spells are this many times its quiet ones, and its spread
# steps this often with this surprise. None of 1,000 generated wandering variances did both.
LOUDER, FEWEST_SWITCHES, PLAIN = 4.0, 3, 22.0
TRIES = 2.0  # level: for each length of a window, as the windows slide and come in many sizes
SCREEN = 8.0  # speed: less evidence than this never passes


def switches(log_spreads: Array) -> bool:
    """Whether loud spells are LOUDER times the quiet ones, and the spread steps often."""
    if np.ptp(log_spreads) < np.log(LOUDER):
        return False
    quiet, loud = np.quantile(running_median(log_spreads), [0.03, 0.97])
    if loud - quiet < np.log(LOUDER):
        return False
    return len(local_breaks(log_spreads[None], np.zeros(1), Demand(PLAIN))) >= FEWEST_SWITCHES


def local_breaks(signals: Array, drifts: Array, demand: Demand) -> list[tuple[Break, Array]]:
    """Steps in signals x blocks, in order, each with every signal's evidence for it.

    The best are taken first, and windows that hold a step already found prove nothing more.
    """
    length, likeness = signals.shape[1], _likeness(signals)
    each = {side: window_evidence(signals, side, drifts) for side in SIDES if 2 * side < length}
    curves = {side: pooled(evidence, likeness) for side, evidence in each.items()}
    rivals = TRIES * length * demand.crowd / demand.share
    hits = [
        (own, start + side, side)
        for side, curve in curves.items()
        for start in np.flatnonzero(curve > SCREEN).tolist()
        if (own := surprise(curve[start], rivals / side)) > demand.bar
    ]
    taken, found = np.zeros(length, bool), []
    for own, place, side in sorted(hits, reverse=True):
        if not taken[place - side + 1 : place + side + 1].any():
            taken[place] = True
            near = np.arange(max(place - side // 2, side), min(place + side // 2, length - side))
            span, peak = (place - 1, place + 1), (near, curves[side][near - side])
            step = Break(place, False, 0, own, span, side, 1, peak)
            found.append((step, each[side][:, place - side]))
    return sorted(found, key=lambda own: own[0].place)


def window_evidence(signals: Array, side: int, drifts: Array) -> Array:
    """For each two windows of `side` blocks, one block apart: the likelihood ratio of a t-test.

    Its variance is raised by (1 + rho) / (1 - rho) for the memory within the windows, and by the
    square of the drift that a signal may have from one window to the next.
    """

    def running(values: Array, count: int) -> Array:
        sums = np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)
        return (sums[:, count:] - sums[:, :-count]) / count

    scales = signals.std(axis=1, keepdims=True) + 1e-300
    scores = (signals - signals.mean(axis=1, keepdims=True)) / scales
    levels = running(scores, side)
    variances = np.maximum(running(scores**2, side) - levels**2, 0) * side / (side - 1) + 1e-10
    roughs = np.maximum(running(np.diff(scores) ** 2, side - 1), 0) / 2 + 1e-10
    before, after = np.s_[:, : -side - 1], np.s_[:, side + 1 :]
    variance = variances[before] + variances[after]
    variance *= np.clip(2 * variance / (roughs[before] + roughs[after]) - 1, 1, side) / side
    variance += np.minimum(drifts[:, None] / scales, 1e6) ** 2
    squares = (levels[after] - levels[before]) ** 2 / variance
    return (2 * side - 2.5) * np.log1p(squares / (2 * side - 2))


def pooled(evidence: Array, likeness: float) -> Array:
    """The evidence of k signals as that of one: their sum or their best, each at half of alpha.

    The sum is `likeness` times a chi-squared of k / likeness degrees of freedom (Brown 1975), and
    is turned into a z-score by Peizer and Pratt's (1968) approximation.
    """
    if len(evidence) == 1:
        return evidence[0]
    freedom = len(evidence) / likeness
    total = np.maximum(evidence.sum(axis=0) / likeness, freedom + 1)
    fewer = max(freedom - 1, 1e-9)
    deviance = total - fewer - fewer * np.log(total / fewer)
    summed = deviance * ((total - freedom + 2 / 3 - 0.08 / freedom) / (total - fewer)) ** 2
    return np.maximum(summed, evidence.max(axis=0) - 2 * np.log(len(evidence))) - 2 * np.log(2)


def _likeness(signals: Array) -> float:
    """The mean over signals of their summed squared correlations, from the signs of their moves,
    which loud spells and steps do not dominate."""
    signs = np.sign(np.diff(signals))
    correlations = np.sin(np.pi / 2 * signs @ signs.T / signs.shape[1])
    return max(float(np.square(correlations).sum()) / len(signals), 1.0)
