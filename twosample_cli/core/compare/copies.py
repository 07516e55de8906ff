"""Rows that lie far nearer to one row of another sample than to any other, as memorised ones do."""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import squared_distances

NEARER = 20  # level: times nearer than the next row; by chance, 1 row in 20^d in d dimensions


def nearly_copied(rows: Array, originals: Array, own: Array | None = None) -> Array:
    """For each row, whether it is a near copy and not an exact one. `own` is its place among the
    originals, if it is one of them."""
    squared, each = squared_distances(rows, originals), np.arange(len(rows))
    if own is not None:
        squared[each, own] = np.inf
    distances = []
    for _ in range(2):
        nearest = squared.argmin(axis=1)
        squared[each, nearest] = np.inf
        distances.append(np.linalg.norm(rows - originals[nearest], axis=1))
    return (distances[0] > 0) & (NEARER * distances[0] < distances[1])
