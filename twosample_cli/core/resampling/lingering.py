"""Blocks that are shorter than the memory, because too few longer ones would fit.

Each feature's blocks are taken for an autoregression, up to a random walk, that is as persistent as
their roughness allows. Its difference is shrunk to what blocks with nothing in common would show.
So a slow column needs a shift far beyond its own swings, and costs a quick one little.
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.groups import Groups

# Level: standard errors by which the roughness may overstate itself; chosen on random walks and
# slow autoregressions, with and without noise.
DOUBT = 2.0
BOUNDLESS = 0.4  # a correlation of neighbours from which the memory may be of any length


def discounted(sums: Array, groups: Groups) -> Array:
    """The same sums, groups x features, with each feature's difference shrunk."""
    sizes, weights = groups.sizes[:, None], groups.observed[:, None]
    shifts = sizes * weights * (groups.observed @ sums) / (sizes * weights**2).sum()
    residuals = sums - shifts
    if groups.units is None:
        course, lengths = (residuals / np.maximum(sizes, 1))[: groups.movable], list(groups.counts)
    else:
        course = groups.by_unit(residuals * weights)
        lengths = [len(course)]
    inflation = _inflation(course, lengths)
    # The rows measured short memory better than so few blocks can, but understate a long one.
    if groups.lingering < BOUNDLESS:
        inflation = np.minimum(inflation, 1 / (1 - groups.lingering / BOUNDLESS))
    return (residuals + shifts / np.sqrt(inflation)).astype(sums.dtype)


def _inflation(course: Array, lengths: list[int]) -> Array:
    """The variance of the difference, over what unrelated blocks of the same spread would give."""
    count = len(course)
    within = np.delete(np.diff(np.eye(count), axis=0), np.cumsum(lengths)[:-1] - 1, axis=0)
    if len(within) < 2:
        return np.ones(course.shape[1])
    sides = np.repeat(np.arange(len(lengths)), lengths)
    weights = (1 - 2 * sides) / np.repeat(lengths, lengths)
    centring = np.eye(count) - (sides[:, None] == sides) / np.repeat(lengths, lengths)
    lags = np.abs(np.arange(count)[:, None] - np.arange(count))
    # One stretch cannot tell its own level from a swing longer than itself, so there the grid ends.
    laws = [(1 - gap) ** lags for gap in np.geomspace(1, 1e-3 if lengths[1:] else 2 / count, 24)]
    steps, spreads, differences = np.array(
        [
            [np.sum(within @ law * within), np.sum(centring * law), weights @ law @ weights]
            for law in laws
        ]
    ).T
    # Von Neumann's ratio: 2 for unrelated blocks, and near 0 for a slow swing.
    roughness = np.square(within @ course).sum(axis=0) / (np.square(course).sum(axis=0) + 1e-300)
    doubted = roughness * np.exp(
        -DOUBT * np.sqrt(np.maximum(4 / (roughness + 1e-9) - 1, 0) / len(within))
    )
    by_step = np.interp(doubted, (steps / spreads)[::-1], (differences / steps)[::-1])
    return np.maximum(roughness * by_step * spreads[0] / differences[0], 1)
