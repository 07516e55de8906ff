"""Tables that hold a series for each store, say: one row at each time, or rows as they come.

Their memory lies between a store's own rows. Along the time alone it shows only in the totals, of
which there may be too few to prove it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.design.course import Course
from twosample_cli.data.design.held import Held
from twosample_cli.data.design.memory import measure
from twosample_cli.data.design.scores import less_means
from twosample_cli.data.sample.reservoir import spans_of

FILLED = 0.5  # of the series x times that have a row
ONCE = 0.9  # of the rows: those that are alone at their time in their series
FEWEST_TIMES = 6  # in the typical series
MOST_CROSSED = 4  # memory: series x the levels of a further key, for each row
GLANCED_ROWS, TRIED_KEYS = 3_000, 2  # speed


def panel_memory(held: Held, times: NDArray[Any], keys: Iterable[NDArray[Any]]) -> float:
    """The rows that a block of times needs; 0 if no `keys`, coded from 0, make a panel."""
    ticks = [np.unique(times[span], return_inverse=True)[1] for span in held.spans]
    moments = np.concatenate(ticks)
    lengths = np.array([own.max() + 1 for own in ticks])
    if not FEWEST_TIMES <= lengths.min() <= held.sizes.min() / 2:
        return 0
    series, lasting = held.labels, lengths  # each row's series, and each series' times
    for key in sorted(keys, key=lambda own: -own.max()):
        if (kinds := int(key.max()) + 1) * len(lasting) > MOST_CROSSED * len(held):
            continue
        finer = series * kinds + key
        seen = np.bincount(finer) > 0
        own = lasting[np.flatnonzero(seen) // kinds]
        if own.sum() * FILLED > len(held):
            continue
        series, lasting = (np.cumsum(seen) - 1)[finer], own
        if lasting.sum() < ONCE * len(held):
            continue
        cells = (np.cumsum(lasting) - lasting)[series] + moments
        if np.count_nonzero(np.bincount(cells)) >= ONCE * len(held):
            residuals = less_means(held.scores, series).take(np.argsort(cells), axis=1)
            return measure(residuals) * len(held) / lengths.sum()
    return 0


def series_memory(held: Held, course: Course) -> float:
    """The rows that a block needs where the levels of a category come in any order, each with a
    memory of its own; or 0. The categories with the most levels are tried."""
    places = np.concatenate([np.arange(s.start, s.stop)[:GLANCED_ROWS] for s in course.spans])
    rows, longest = course.order[places], 0.0
    spans = spans_of(np.bincount(held.labels[rows]).tolist())
    sizes = np.array([len(column.levels) for column in held.encoding.columns])
    keys = np.flatnonzero((sizes > 2) & (sizes * FEWEST_TIMES * len(held.spans) <= len(rows)))
    for key in keys[np.argsort(-sizes[keys], kind="stable")[:TRIED_KEYS]]:
        series = np.fmax(held.raw[rows, key] + 1, 0) + held.labels[rows] * (sizes[key] + 1)
        order = np.argsort(series, kind="stable")
        scores = less_means(course.scores.take(places[order], axis=1), series[order].astype(int))
        gaps = np.diff(order)[np.diff(series[order]) == 0]
        longest = max(longest, measure(scores, spans=spans) * gaps.mean())
    return longest
