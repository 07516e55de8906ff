"""The array type, and cutting work into blocks that stay in cache."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def blocks(rows: int, width: int, cells: int = 2**20) -> list[slice]:
    """Slices that cover `rows` rows, each with about `cells` cells when a row has `width`."""
    step = max(1, cells // max(width, 1))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def subsample(rows: Array, most: int, rng: np.random.Generator) -> Array:
    """At most `most` of the rows, in random order."""
    return rows[rng.choice(len(rows), min(most, len(rows)), replace=False)]
