"""What is watched in a column or a pair of them, and what a break there means in its units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.column import Adjusted
from twosample_cli.core.changepoint.background.cycles import steady
from twosample_cli.core.changepoint.background.shocks import FOR_DEPENDENCE, Shocks, block_rows
from twosample_cli.core.changepoint.background.wild import block_means, memory
from twosample_cli.core.changepoint.search.regimes import local_breaks
from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS, Break, Demand, Signal
from twosample_cli.core.changepoint.search.zoom import best_split, find_breaks, is_plain_noise

CROWD = 30  # speed: among so many signals, one that is plainly noise is not searched
# Power: a correlation wanders less often than a level does, and in so few rows a spread has had
# little time to. Each gets a larger share of alpha against wandering noise.
DEPENDENCE_SHARE, SHORT_ROWS = 0.5, 150
OWN_SHARE = 0.3  # a definition: a change of spread shows this much of itself in the noise
SURE = 0.98  # a numerical guard: keeps Fisher's z finite


@dataclass(frozen=True)
class Move:
    """A break, and what it means. Shares are those of a category's `level`, or of empty cells."""

    kind: str
    found: Break
    before: float
    after: float
    columns: tuple[int, ...] = ()
    level: int | None = None


def level_signal(column: Adjusted, ticks: Array, bends: bool) -> Signal:
    """The column, on whichever clock it follows more closely: its rows or its times."""
    values, clock = column.values, np.arange(len(ticks), dtype=float)
    if ticks[-1] - ticks[0] != len(ticks) - 1:  # a trend may follow the times, or else the rows
        ticks = steady(ticks)
        centred = [own - own.mean() for own in (clock, ticks + 1e-6 * clock)]
        clock = max(centred, key=lambda own: abs(own @ values) / np.linalg.norm(own))
    waves = column.cycles.waves(ticks)
    return Signal(values, column.untamed, clock, bends, waves, column.lumps, column.floor)


def segments(values: Array, places: list[int], degree: int) -> Array:
    """The least-squares polynomial between each change and the next."""
    fitted = np.empty(len(values))
    for start, stop in pairwise(sorted({0, *places, len(values)})):
        own = values[start:stop]
        fitted[start:stop] = own.mean()
        for power in range(1, min(degree, len(own) // 4) + 1):
            shape = (np.arange(len(own)) - (len(own) - 1) / 2) ** power
            shape -= shape.mean()
            fitted[start:stop] += shape * (shape @ own) / (shape @ shape)
    return fitted


def sides(own: Break, passed: list[Break], rows: int, reach: float = np.inf) -> list[slice]:
    """The rows before and after a break, as far as the next ones or `reach`."""
    apart = [other.place for other in passed if abs(other.place - own.place) >= FEWEST_ROWS]
    start = max([0, own.place - reach] + [place for place in apart if place < own.place])
    stop = min([rows, own.place + reach] + [place for place in apart if place > own.place])
    return [slice(int(start), own.place), slice(own.place, int(stop))]


def level_move(column: Adjusted, own: Break, passed: list[Break], sloped: bool) -> Move:
    """The level, or the slope for one row, just before the break and just after."""
    reach = np.inf if own.bend else max(own.reach, FEWEST_ROWS)
    ends = []
    for side, end in zip(sides(own, passed, len(column.values), reach), (-1, 0), strict=True):
        values = column.values[side]
        line = segments(values, [], int(sloped or own.bend))
        slope = (line[-1] - line[0]) / max(len(line) - 1, 1)
        there = values - line + line[end] - slope * end
        level = column.in_units(there)
        ends.append(column.in_units(there + slope) - level if own.bend else level)
    return Move("slope" if own.bend else "level", own, ends[0], ends[1])


def block_level_moves(column: Adjusted, demand: Demand) -> Iterator[Move]:
    """Steps in the means of blocks of rows."""
    values, block = column.values, block_rows(len(column.values))
    for own, both in _in_blocks(block_means(values, block), values, block, demand):
        before, after = (column.in_units(values[side]) for side in both)
        yield Move("level", own, before, after)


def spread_moves(column: Adjusted, shocks: Shocks, demand: Demand) -> Iterator[Move]:
    """Steps in the log of the shocks' mean size, told as standard deviations."""
    block = block_rows(len(shocks.sizes))
    demand = demand.seldom_wandering(min(SHORT_ROWS / len(shocks.sizes), 1))
    for own, both in _in_blocks(shocks.log_spreads, shocks.sizes**2, block, demand, squares=True):
        sizes = [shocks.sizes[side].mean() for side in both]
        noises = [shocks.noise[side].std() + 1e-300 for side in both]
        # The shocks of one memory also shrink and grow when it is the memory that changes.
        if np.log(noises[1] / noises[0]) / np.log(sizes[1] / sizes[0] + 1e-9) < OWN_SHARE:
            yield _memory_move(shocks, own, both)
            continue
        before, after = (
            column.power.invert(column.values[side].mean() + shocks.noise[side]).std()
            for side in both
        )
        unit = column.power.unit
        yield Move("spread", own, float(before * unit), float(after * unit))


def dependence_moves(first: Array, second: Array, demand: Demand) -> Iterator[Move]:
    """Steps in the correlation of two columns' shocks."""
    for own, both in _correlation_breaks(first, second, demand):
        before, after = (correlation(first[side], second[side]) for side in both)
        yield Move("dependence", own, before, after)


def memory_moves(shocks: Shocks, demand: Demand) -> Iterator[Move]:
    """Steps in the correlation of each row with the one before."""
    for own, both in _correlation_breaks(shocks.bounded, np.roll(shocks.bounded, 1), demand):
        yield _memory_move(shocks, own, both)


def _memory_move(shocks: Shocks, own: Break, both: list[slice]) -> Move:
    before, after = (memory(shocks.noise[side] - shocks.noise[side].mean()) for side in both)
    return Move("dependence", own, before, after)


def _correlation_breaks(
    first: Array, second: Array, demand: Demand
) -> Iterator[tuple[Break, list[slice]]]:
    """Steps in the correlation of two series of shocks, by Fisher's z in each block."""
    if block := block_rows(len(first), FOR_DEPENDENCE):
        products, squares = first * second, (first**2, second**2)
        scales = np.sqrt(block_means(squares[0], block) * block_means(squares[1], block)) + 1e-12
        means = np.arctanh(SURE * block_means(products, block) / scales)
        by_row = products / (squares[0] + squares[1] + 1e-12)
        yield from _in_blocks(means, by_row, block, demand.seldom_wandering(DEPENDENCE_SHARE))


def correlation(first: Array, second: Array) -> float:
    """a.b / (|a| |b|): Pearson's correlation about zero, and 0 if either is all zeros."""
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-300))


def _in_blocks(
    means: Array, by_row: Array, block: int, demand: Demand, squares: bool = False
) -> Iterator[tuple[Break, list[slice]]]:
    """Each break in a signal of blocks, passed or not, at the row where `by_row` steps."""
    offset, demand = len(by_row) % block, demand.in_blocks(block)
    failed: list[Break] = []
    if demand.local:
        passed = local_breaks(means, demand)
    elif demand.crowd >= CROWD and is_plain_noise(means):
        passed = []
    else:
        found = find_breaks(
            Signal(means, means, np.arange(len(means), dtype=float), rows=block), demand
        )
        passed, failed = found.passed, found.failed

    def at_row(own: Break) -> Break:
        near, slack = offset + own.place * block, block * own.block * (1 + own.local)
        slack = max(slack, FOR_DEPENDENCE)
        start = max(0, near - 4 * slack)
        return replace(
            own,
            place=start
            + best_split(by_row[start : near + 4 * slack], near - start, slack, squares),
            span=(offset + (own.span[0] - 1) * block, offset + (own.span[1] + 1) * block),
            reach=own.reach * block,
            peak=(offset + own.peak[0] * block, own.peak[1]),
        )

    passed = [at_row(own) for own in passed]
    for own in passed + [at_row(own) for own in failed]:
        yield own, sides(own, passed, len(by_row))
