"""The points in the unit cube that rows are ranked against."""

import numpy as np

from twosample_cli.core.arrays import Array

# With larger bases, neighbouring Halton columns move together for hundreds of points.
HALTON_BASES = (2, 3, 5, 7, 11, 13, 17, 19)


def reference_points(count: int, dimensions: int, rng: np.random.Generator) -> Array:
    """Halton's sequence from index 1 up to 8 dimensions, and a random Latin hypercube beyond."""
    if dimensions <= len(HALTON_BASES):
        return np.column_stack([_van_der_corput(count, b) for b in HALTON_BASES[:dimensions]])
    grid = (np.arange(count) + 0.5) / count
    return rng.permuted(np.repeat(grid[:, None], dimensions, axis=1), axis=0)


def _van_der_corput(count: int, base: int) -> Array:
    """The digits of 1 to `count`, mirrored about the point."""
    values = np.zeros(1)
    while len(values) <= count:
        values = (values[:, None] + np.arange(base)).ravel() / base
    return values[1 : count + 1]
