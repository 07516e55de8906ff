"""What a column's segments and memory leave over, in which its spread and dependence show."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.cycles import find_cycles
from twosample_cli.core.changepoint.background.wild import block_means, middle, whiten

# Spread and dependence are measured in blocks of this many times the root of the rows. Longer
# blocks are nearer to Gaussian, which serves the level; shorter ones tell changes apart.
ROOT_BLOCKS, FEWEST_BLOCKS = 1 / 3, 12
FOR_SPREAD, FOR_DEPENDENCE = 2, 5  # level: the fewest rows in a block
QUIETEST = 0.01  # level: of the mean spread; less than this is as good as none
SMOOTH = 0.9  # power: a memory above which the spread is that of the moves between rows
LARGEST = 4.0  # power: in mean sizes, so that one row does not make a correlation


def block_rows(rows: int, fewest: int = FOR_SPREAD) -> int:
    """0 if the series is too short for such blocks."""
    block = max(fewest, int(ROOT_BLOCKS * np.sqrt(rows)))
    return block * (rows >= FEWEST_BLOCKS * block)


@dataclass(frozen=True)
class Shocks:
    values: Array  # with a mean size of 1
    sizes: Array  # less any cycle of their own
    noise: Array  # whose standard deviation is reported
    smooth: bool

    @classmethod
    def of(
        cls, residual: Array, places: list[int], ticks: Array, periods: Collection[float]
    ) -> Shocks:
        shocks, rho = whiten(residual)
        if rho > SMOOTH:
            shocks = whiten(shocks)[0]
        for place in places:  # a change may take a few rows
            shocks[max(place - 1, 0) : place + 2] = middle(shocks[max(place - 4, 0) : place + 5])
        values = shocks / (np.abs(shocks).mean() + 1e-300)
        sizes = np.abs(values) + QUIETEST
        if periods:
            sizes /= np.exp(find_cycles(np.log(sizes + 0.1), ticks, periods, False).values)
        return cls(values, sizes, shocks if rho > SMOOTH else residual, rho > SMOOTH)

    @cached_property
    def log_spreads(self) -> Array:
        return np.log(block_means(self.sizes, block_rows(len(self.sizes))))

    @cached_property
    def bounded(self) -> Array:
        return self.values.clip(-LARGEST, LARGEST)
