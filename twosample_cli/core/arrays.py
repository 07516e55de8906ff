"""The array type, and cutting work into blocks that stay in cache."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
CACHED_CELLS = 2**17  # speed: a few arrays of this size fit a core's own cache


def blocks(rows: int, width: int, cells: int = 2**20) -> list[slice]:
    """Slices that cover `rows` rows, each with about `cells` cells when a row has `width`."""
    step = max(1, cells // max(width, 1))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def subsample(rows: Array, most: int, rng: np.random.Generator) -> Array:
    """At most `most` of the rows, in random order."""
    return rows[rng.choice(len(rows), min(most, len(rows)), replace=False)]


def soft_maximum(values: Array) -> Array:
    """log sum exp, over the first axis. Terms are floored, since subnormal numbers are slow."""
    top = values.max(axis=0)
    below = values - top
    return top + np.log(np.exp(below.clip(-30, 0, out=below), out=below).sum(axis=0))


@np.errstate(all="ignore")
def count_below(knots: Array, values: Array) -> Array:
    """`knots.searchsorted(values)`, with anything for NaN. A grid settles most values at a look-up,
    which is several times faster than a binary search whose every branch is a guess."""
    size = min(len(values) // 4, 2**14)
    low, high = knots[[len(knots) // 16, -1 - len(knots) // 16]].astype(float)
    if size < 4 * len(knots) or not 1e-300 < high - low < 1e300:
        return knots.searchsorted(values)

    def cell(numbers: Array) -> Array:
        return np.fmin(np.fmax((numbers - low) * (size / (high - low)), 0), size).astype(np.intp)

    below, padded = (
        cell(knots).searchsorted(np.arange(size + 1)).take(cell(values)),
        np.concatenate([knots, [np.inf]]),
    )
    below += padded.take(below) < values
    unsettled = np.flatnonzero(padded.take(below) < values)
    below[unsettled] = knots.searchsorted(values[unsettled])
    return below
