"""What is watched in a column, or a pair of them, and what a break in it means."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.column import Adjusted, Periods
from twosample_cli.core.changepoint.search.regimes import local_breaks
from twosample_cli.core.changepoint.background.cycles import find_cycles
from twosample_cli.core.changepoint.background.wild import block_means, middle, whiten
from twosample_cli.core.changepoint.search.judging import Break, Signal
from twosample_cli.core.changepoint.search.zoom import FEWEST_ROWS, Breaks, best_split, find_breaks

# Spread and dependence are measured in blocks of this many times the root of the rows. Longer
# blocks are nearer to Gaussian, and shorter ones tell changes apart.
ROOT_BLOCKS, SHORTEST_BLOCK, FEWEST_BLOCKS = 1 / 3, 5, 10
QUIETEST = 0.01  # of the mean spread: less than this is as good as none
SMOOTH = 0.9  # a memory above which the spread is told by the moves between rows
LARGEST_SHOCK = 4.0  # power: in mean sizes, so that one row does not make a correlation


@dataclass(frozen=True)
class Move:
    """A break in words. Its places are those of the rows that were searched."""

    kind: str
    found: Break
    before: float
    after: float


@dataclass(frozen=True)
class Search:
    bar: float  # the surprise that passes
    shortest: int
    since: int  # the first row at which a change counts
    local: bool = False  # for a column that switches between regimes

    def breaks(self, signal: Signal, rivals: float) -> Breaks:
        return find_breaks(signal, rivals, self.bar, self.shortest)

    def block_breaks(self, means: Array, rivals: float, block: int) -> tuple[list[Break], list[Break]]:
        """Those that passed, and those that fell short."""
        shortest = max(FEWEST_ROWS, self.shortest // block)
        if self.local:
            return local_breaks(means, rivals, self.bar, shortest), []
        signal = Signal(means, means, np.arange(len(means), dtype=float))
        found = find_breaks(signal, rivals, self.bar, shortest)
        return found.passed, found.failed


def level_signal(column: Adjusted, ticks: Array) -> Signal:
    values, clock = column.values, np.arange(len(ticks), dtype=float)
    if ticks[-1] - ticks[0] != len(ticks) - 1:  # a trend may follow the times, or else the rows
        fits = np.abs(np.corrcoef([values + 1e-100 * clock, clock, ticks + 1e-9 * clock])[0])
        clock = ticks + 1e-9 * clock if fits[2] > fits[1] else clock
    waves = column.cycles.waves(ticks)
    return Signal(values, column.untamed, clock, True, waves, column.lumps, column.floor)


def segments(values: Array, places: list[int], degree: int) -> Array:
    """The least-squares polynomial between each change and the next."""
    fitted = np.empty(len(values))
    for start, stop in pairwise(sorted({0, *places, len(values)})):
        own = values[start:stop]
        fitted[start:stop] = own.mean()
        line = np.linspace(-1, 1, len(own))
        for power in range(1, min(degree, len(own) // 4) + 1):
            shape = line if power == 1 else line**2 - np.mean(line**2)
            fitted[start:stop] += shape * (shape @ own) / (shape @ shape)
    return fitted


def sides(own: Break, passed: list[Break], rows: int, reach: float = np.inf) -> tuple[slice, slice]:
    """The rows before and after a break, as far as the next ones or `reach`."""
    first, last = min(own.span[0], own.place), max(own.span[1], own.place)
    start = max([0, own.place - reach] + [o.place for o in passed if o.place < first])
    stop = min([rows, own.place + reach] + [o.place for o in passed if o.place > last])
    return slice(int(start), own.place), slice(own.place, int(stop))


def level_move(column: Adjusted, own: Break, found: Breaks) -> Move:
    """In the file's units, at the cycles' average. Slopes are for one row."""
    reach = np.inf if own.bend else max(own.reach, FEWEST_ROWS)
    sloped = own.bend or found.degree or any(other.bend for other in found.passed)
    ends = []
    for side, end in zip(sides(own, found.passed, len(column.values), reach), (-1, 0), strict=True):
        values = column.values[side]
        line = segments(values, [], int(sloped))
        slope = (line[-1] - line[0]) / max(len(line) - 1, 1)
        at = line[end] + slope * (end == -1)
        level = in_units(column, at + values - line)
        ends.append(in_units(column, at + slope + values - line) - level if own.bend else level)
    return Move("slope" if own.bend else "level", own, *ends)


def in_units(column: Adjusted, values: Array) -> float:
    """The mean of these adjusted values in the file's units, over the cycles' phases."""
    if column.power.exponent == 1 or not column.cycles.periods:
        return float(column.power.invert(values).mean())
    phases = np.quantile(np.asarray(column.cycles.values)[:100_000], np.arange(0.5, 32) / 32)
    return float(column.power.invert(values[:: 1 + len(values) // 1000, None] + phases).mean())


@dataclass(frozen=True)
class Shocks:
    """What a column's segments and memory leave over."""

    values: Array
    residual: Array  # before the memory is taken out
    smooth: bool

    @classmethod
    def of(cls, residual: Array, places: list[int]) -> "Shocks":
        shocks, rho = whiten(residual)
        if rho > SMOOTH:
            shocks = whiten(shocks)[0]
        for place in places:  # a change may take a few rows
            shocks[max(place - 1, 0) : place + 2] = middle(shocks[max(place - 4, 0) : place + 5])
        return cls(shocks, residual, rho > SMOOTH)


def block_rows(rows: int) -> int:
    """For spread and dependence; 0 if the series is too short for them."""
    block = max(SHORTEST_BLOCK, int(ROOT_BLOCKS * np.sqrt(rows)))
    return block * (rows >= FEWEST_BLOCKS * block)


def shock_sizes(column: Adjusted, shocks: Shocks, ticks: Array, periods: Periods) -> Array:
    """Relative to their mean, and to any cycle of their own."""
    sizes = np.abs(shocks.values)
    sizes = sizes / (sizes.mean() + 1e-300) + QUIETEST
    if lengths := {*column.cycles.periods, *periods.lengths}:
        sizes /= np.exp(find_cycles(np.log(sizes + 0.1), ticks, [*lengths], False).values)
    return sizes


def log_spreads(sizes: Array) -> Array:
    return np.log(block_means(sizes, block_rows(len(sizes))))


def block_level_moves(column: Adjusted, search: Search, rivals: float) -> Iterator[Move]:
    values = column.values
    means = block_means(values, block_rows(len(values)))
    for own, passed in _in_blocks(means, values, search, rivals):
        ends = (in_units(column, values[side]) for side in sides(own, passed, len(values)))
        yield Move("level", own, *ends)


def spread_moves(
    column: Adjusted, shocks: Shocks, sizes: Array, search: Search, rivals: float
) -> Iterator[Move]:
    """Steps in the log of the shocks' mean size."""
    for own, passed in _in_blocks(log_spreads(sizes), np.sqrt(sizes), search, rivals):
        ends = []
        for side in sides(own, passed, len(sizes)):
            noise = (shocks.values if shocks.smooth else shocks.residual)[side]
            level = column.values[side].mean()
            ends.append(float(column.power.invert(level + noise).std()))
        yield Move("spread", own, *ends)


def dependence_moves(first: Array, second: Array, search: Search, rivals: float) -> Iterator[Move]:
    """Steps in the correlation of two series of shocks, by Fisher's z in each block."""
    block, products = block_rows(len(first)), first * second
    scales = np.sqrt(block_means(first**2, block) * block_means(second**2, block)) + 1e-12
    means = np.arctanh(0.98 * block_means(products, block) / scales)
    for own, passed in _in_blocks(means, products / (first**2 + second**2 + 1e-12), search, rivals):
        before, after = (
            products[side].sum() / (np.linalg.norm(first[side]) * np.linalg.norm(second[side]) + 1e-12)
            for side in sides(own, passed, len(first))
        )
        yield Move("dependence", own, float(before), float(after))


def bounded(shocks: Array) -> Array:
    return (shocks / (np.abs(shocks).mean() + 1e-300)).clip(-LARGEST_SHOCK, LARGEST_SHOCK)


def _in_blocks(
    means: Array, by_row: Array, search: Search, rivals: float
) -> Iterator[tuple[Break, list[Break]]]:
    """Each break of a signal of blocks, passed or not, at its row; and those that passed."""
    block = block_rows(len(by_row))
    offset = len(by_row) % block
    passed, failed = search.block_breaks(means, rivals, block)

    def at_row(own: Break) -> Break:
        near, slack = offset + own.place * block, block * own.block
        start = max(0, near - 4 * slack)
        place = start + best_split(by_row[start : near + 4 * slack], near - start, slack)
        span = offset + (own.span[0] - 1) * block, offset + (own.span[1] + 1) * block
        peak = offset + own.peak[0] * block, own.peak[1]
        return replace(own, place=place, span=span, peak=peak, block=slack)

    passed = [at_row(own) for own in passed]
    for own in passed + [at_row(own) for own in failed]:
        yield own, passed
