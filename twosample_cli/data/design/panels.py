"""Tables with one row for each store, say, at each time.

Their memory lies between a store's own rows. Along the time alone it shows only in the totals, of
which there may be too few to prove it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.design.held import Held
from twosample_cli.data.design.memory import measure

FILLED = 0.5  # of the series x times that have a row
ONCE = 0.9  # of the rows: those that are alone at their time in their series
FEWEST_TIMES = 6  # in the typical series


def panel_memory(held: Held, times: NDArray[Any], keys: Iterable[NDArray[Any]]) -> float:
    """The rows that a block of times needs; 0 if no `keys`, coded from 0, make a panel."""
    ticks = [np.unique(times[span], return_inverse=True)[1] for span in held.spans]
    moments = np.concatenate(ticks)
    lengths = np.array([own.max() + 1 for own in ticks])
    if not FEWEST_TIMES <= lengths.min() <= held.sizes.min() / 2:
        return 0
    series = held.labels
    for key in sorted(keys, key=lambda own: -own.max()):
        if key.max() * lengths.min() * FILLED > len(held):
            continue
        _, firsts, finer = np.unique(series * (key.max() + 1) + key, True, True)
        if lengths[held.labels[firsts]].sum() * FILLED > len(held):
            continue
        series, cells = finer, finer * lengths.max() + moments
        order = np.argsort(cells)
        if np.count_nonzero(np.diff(cells[order])) >= ONCE * len(held):
            sums = np.array([np.bincount(series, own) for own in held.scores])
            residuals = held.scores - (sums / np.bincount(series)).astype(np.float32)[:, series]
            return measure(residuals.take(order, axis=1)) * len(held) / lengths.sum()
    return 0
