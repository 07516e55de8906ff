"""Brief events that a series has often, such as bursts of a flag or a queue's busy spells.

A pair of steps fits each of them, and no symmetric noise explains it. So one is a change only if
it stands out from the series' other events: the roots of their areas are taken to have an
exponential tail. A queue's have, since a busy spell's height grows with its length.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import middle
from twosample_cli.core.changepoint.calibration import LONG_RUN
from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS, Break, Demand, Signal

BRIEF = 0.1  # a definition: an event's share of the rows at most; so few also touch an end
RIVALS = 12  # level against power: the largest other events, from which the tail is read
IMAGINED = 3  # power: events of four rows that join them, in case they are few or all alike
UNLIKE = 15  # power: an event so many times as long as any other is not one of their kind
HEIGHT_SHARE = 0.3  # power: of alpha, for an event that stands out by its height alone
PARTS = 6  # level: so many parts of a series at rest are in order once in 360 series
LOPSIDED = 1.5  # level: how much larger the events are on one side than on the other


def unusual(breaks: list[Break], signal: Signal, demand: Demand) -> list[Break]:
    """The breaks, in order, less those around an event that is like the series' others."""
    values = signal.values
    edges = np.array([0, *(own.place for own in breaks), len(values)])
    lengths = np.diff(edges)
    resting = lengths > BRIEF * len(values)
    if resting.all() or 2 * lengths[resting].sum() < len(values) or any(b.bend for b in breaks):
        return breaks
    rests = np.flatnonzero(resting)
    levels = np.array([middle(values[edges[i] : edges[i + 1]]) for i in rests])
    baseline = np.repeat(levels[np.maximum(np.cumsum(resting) - 1, 0)], lengths)
    residual, kept = values - baseline, dict(enumerate(breaks))
    if _drifts(residual):
        return breaks
    # A brief segment that is back near the rest parts two events.
    heights = np.pad(np.abs(np.add.reduceat(residual, edges[:-1])) / np.maximum(lengths, 1), 1)
    resting |= heights[1:-1] < np.maximum(heights[:-2], heights[2:]) / 3
    for before, after in pairwise([-1, *np.flatnonzero(resting).tolist(), len(lengths)]):
        start, stop = edges[before + 1], edges[after]
        inner = start > 0 and stop < len(values)
        shift = abs(baseline[stop] - baseline[start]) if inner else 0
        if start == stop or shift > np.abs(residual[start:stop]).mean() / 2:
            continue  # a step, and no event
        chance = _chance(residual, start, stop, edges[1:-1], signal)
        surprise = -2 * math.log(chance * (1 if inner else BRIEF) / demand.share + 1e-300)
        for i in range(max(before, 0), min(after, len(breaks))):
            kept[i] = replace(breaks[i], guarded=min(breaks[i].guarded, surprise))
            if surprise <= demand.bar:
                del kept[i]
    return list(kept.values())


def _drifts(residual: Array) -> bool:
    """Whether the medians of its PARTS only rise or only fall, so that it has no level of rest."""
    parts = residual[len(residual) % PARTS :].reshape(PARTS, -1)
    return abs(np.sign(np.diff(middle(parts))).sum()) == PARTS - 1


def _chance(residual: Array, start: int, stop: int, places: Array, signal: Signal) -> float:
    """That the largest event is so large, or so high for three rows.

    It is 0 for an event that the noise models can judge, or a lone one.
    """
    residual = residual * np.sign(residual[start:stop].sum())
    starts, stops, areas = _excursions(residual)
    own = (stops > start) & (starts < stop)
    # Long spells that were found as changes say nothing of the noise.
    found = places.searchsorted(starts - 2) < places.searchsorted(stops + 2)
    usual = ~own & ~(found & (stops - starts >= LONG_RUN))
    if not own.any() or UNLIKE * (stops - starts)[usual].max(initial=0) < stop - start:
        return 0.0
    top, opposite = (np.sort(side)[-RIVALS:] for side in (areas[usual], _excursions(-residual)[2]))
    if signal.lumps is None and top.sum() < LOPSIDED * opposite.sum():
        return 0.0
    event, heights = residual[start:stop], np.maximum.reduceat(residual, starts)[usual]
    held = np.sort(event)[-FEWEST_ROWS:][0]
    by_area = _tail(np.sqrt(areas[own].sum()), np.sqrt(areas[usual]), np.sqrt(event.mean()))
    by_height = _tail(held, heights, heights.max() / 2)
    return min(by_area / (1 - HEIGHT_SHARE), by_height / HEIGHT_SHARE)


def _tail(size: float, others: Array, usual_excess: float) -> float:
    """That the largest of k + 1 exponential excesses is x, if the other k sum to s:
    (k + 1) (1 + x / s)^-k. The threshold is the least of the largest others."""
    others = np.sort(others)[-RIVALS - 1 :]
    total = (others - others[0]).sum() + IMAGINED * usual_excess
    excess = max(size - others[0], 0) / (total + 1e-9 * others[-1])
    return float(len(others) * (1 + excess) ** -(len(others) - 1 + IMAGINED))


def _excursions(residual: Array) -> tuple[Array, Array, Array]:
    """The start, stop and sum of each run of positive values."""
    starts, stops = np.flatnonzero(np.diff(residual > 0, prepend=0, append=0)).reshape(-1, 2).T
    sums = np.concatenate([[0], np.cumsum(residual)])
    return starts, stops, sums[stops] - sums[starts]
