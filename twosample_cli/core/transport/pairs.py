"""The few pairs of a row and a reference point that are likely to carry mass."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array, blocks


def favourites(
    choosers: Array, options: Array, prices: Array, count: int, dtype: type, draw: int = 0
) -> tuple[Array, Array]:
    """For each chooser, `count` options with a large chooser.option - price, and those values.

    They are the best of each of `count` arbitrary groups, which another `draw` changes. That always
    includes the very best, and costs a fifth of a partial sort.
    """
    count = min(count, len(options))
    width = -(-len(options) // count)
    order = np.resize(np.random.default_rng(draw).permutation(len(options)), count * width)
    left: Array = np.column_stack([choosers, np.ones(len(choosers))]).astype(dtype)
    right: Array = np.ascontiguousarray(np.column_stack([options, -prices])[order].T, dtype)
    places, values = np.empty((len(left), count), int), np.empty((len(left), count))
    for block in blocks(len(left), len(order), cells=2**16 * (1 + options.shape[1] // 8)):
        scores = (left[block] @ right).reshape(-1, width)
        best = scores.argmax(axis=1)
        places[block] = best.reshape(-1, count)
        values[block] = scores[np.arange(len(best)), best].reshape(-1, count)
    return order[places + width * np.arange(count)], values


def best_values(choosers: Array, options: Array, prices: Array) -> Array:
    """max (chooser.option - price): turns the prices of one side into those of the other."""
    return favourites(choosers, options, prices, 1, np.float64)[1][:, 0]


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs with their scores x.h, sorted by reference point."""

    targets: Array  # indices of reference points
    rows: Array
    scores: Array

    @classmethod
    def of(cls, *parts: tuple[Any, Any, Any]) -> Pairs:
        """The union of (targets, rows, scores) triples, each broadcast to one shape."""
        targets, rows, scores = (
            np.concatenate([array.ravel() for array in arrays])
            for arrays in zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        )
        keys = targets << 32 | rows
        order = np.argsort(keys)
        kept = order[np.diff(keys[order], prepend=-1) > 0]
        return cls(targets[kept], rows[kept], scores[kept])

    def starts(self) -> Array:
        """Where each reference point's pairs begin, and where the last end."""
        return np.searchsorted(self.targets, np.arange(self.targets[-1] + 2))
