"""The points in the unit cube that rows are ranked against."""

import numpy as np

from twosample_cli.core.arrays import Array

# Power: with larger bases, neighbouring Halton columns move together for hundreds of points.
HALTON_BASES = (2, 3, 5, 7, 11, 13, 17, 19)
WHITENING_STEPS = 5  # speed: the columns need only be nearly uncorrelated


def reference_points(
    count: int, dimensions: int, rng: np.random.Generator, hard: bool = False
) -> Array:
    """Halton's sequence from index 1 up to 8 dimensions, then an uncorrelated Latin hypercube."""
    if dimensions <= len(HALTON_BASES):
        return np.column_stack([_van_der_corput(count, b) for b in HALTON_BASES[:dimensions]])
    # Chance correlations between the columns would blur the ranks, and cost much power.
    # But few uncorrelated points are all equally far apart, and then so are any hard ranks.
    draws = rng.random((count, dimensions))
    order = np.argsort(draws if hard and 3 * dimensions > count else _whitened(draws), axis=0)
    points = np.empty((count, dimensions))
    np.put_along_axis(points, order, (np.arange(count)[:, None] + 0.5) / count, axis=0)
    return points


def _whitened(points: Array) -> Array:
    """The nearest centred matrix whose singular values are equal, by Newton and Schulz's steps."""
    count, dimensions = points.shape
    largest = (np.sqrt(count) + np.sqrt(dimensions)) / np.sqrt(12)
    matrix = ((points - points.mean(axis=0)) / largest).astype(np.float32)
    tall = matrix if count >= dimensions else matrix.T
    for _ in range(WHITENING_STEPS):
        tall[:] = 1.5 * tall - 0.5 * tall @ (tall.T @ tall)
    return matrix


def _van_der_corput(count: int, base: int) -> Array:
    """The digits of 1 to `count`, mirrored about the point."""
    values = np.zeros(1)
    while len(values) <= count:
        values = (values[:, None] + np.arange(base)).ravel() / base
    return values[1 : count + 1]
