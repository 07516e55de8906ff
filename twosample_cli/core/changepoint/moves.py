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
from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS, Break, Demand, Signal
from twosample_cli.core.changepoint.search.zoom import (
    CROWD,
    best_split,
    find_breaks,
    is_plain_noise,
)

# Power: a correlation wanders less often than a level does, and in so few rows a spread has had
# little time to. Each gets a larger share of alpha against wandering noise.
DEPENDENCE_SHARE, SHORT_ROWS = 0.5, 150
OWN_SHARE = 0.3  # a definition: a change of spread shows this much of itself in the noise
MOST_PAIRS = 45  # speed: all the pairs of ten columns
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


def spread_moves(column: Adjusted, shocks: Shocks, demand: Demand) -> Iterator[Move]:
    """Steps in the log of the shocks' mean size."""
    block = block_rows(len(shocks.sizes))
    demand = demand.seldom_wandering(min(SHORT_ROWS / len(shocks.sizes), 1))
    for own, both in _in_blocks(shocks.log_spreads, shocks.sizes**2, block, demand, squares=True):
        yield spread_move(column, shocks, own, both)


def spread_move(column: Adjusted, shocks: Shocks, own: Break, both: list[slice]) -> Move:
    """The standard deviations on both sides, or else the memories."""
    sizes = [shocks.sizes[side].mean() for side in both]
    noises = [shocks.noise[side].std() + 1e-300 for side in both]
    # The shocks of one memory also shrink and grow when it is the memory that changes.
    if np.log(noises[1] / noises[0]) / np.log(sizes[1] / sizes[0] + 1e-9) < OWN_SHARE:
        return _memory_move(shocks, own, both)
    before, after = (
        column.power.invert(column.values[side].mean() + shocks.noise[side]).std() for side in both
    )
    unit = column.power.unit
    return Move("spread", own, float(before * unit), float(after * unit))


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
        means, by_row = fisher_z(first, second, block), agreement(first, second)
        yield from _in_blocks(means, by_row, block, demand.seldom_wandering(DEPENDENCE_SHARE))


def fisher_z(first: Array, second: Array, block: int) -> Array:
    """artanh r, for the correlation r about zero in each block."""
    scales = np.sqrt(block_means(first**2, block) * block_means(second**2, block)) + 1e-12
    return np.arctanh(SURE * block_means(first * second, block) / scales)


def agreement(first: Array, second: Array) -> Array:
    """a b / (a^2 + b^2) at each row: bounded, and its mean rises with the correlation."""
    return first * second / (first**2 + second**2 + 1e-12)


def strongest_pairs(rows: Array) -> list[list[int]]:
    """The MOST_PAIRS pairs of rows that have the largest products."""
    pairs = np.transpose(np.triu_indices(len(rows), 1))
    strength = np.abs(rows @ rows.T)[pairs[:, 0], pairs[:, 1]]
    return pairs[np.argsort(-strength, kind="stable")[:MOST_PAIRS]].tolist()


def correlation(first: Array, second: Array) -> float:
    """a.b / (|a| |b|): Pearson's correlation about zero, and 0 if either is all zeros."""
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-300))


def _in_blocks(
    means: Array, by_row: Array, block: int, demand: Demand, squares: bool = False
) -> Iterator[tuple[Break, list[slice]]]:
    """Each break in a signal of blocks, passed or not, at the row where `by_row` steps."""
    if demand.crowd >= CROWD and is_plain_noise(means):  # for speed
        return
    signal = Signal(means, means, np.arange(len(means), dtype=float), rows=block)
    found = find_breaks(signal, demand.in_blocks(block))
    weighed = [
        at_row(own, by_row, block, own.block, squares) for own in found.passed + found.failed
    ]
    for own in weighed:
        yield own, sides(own, weighed[: len(found.passed)], len(by_row))


def at_row(own: Break, by_row: Array, block: int, blocks: int, squares: bool = False) -> Break:
    """A break among blocks, at the row within so many `blocks` where `by_row` steps."""
    offset = len(by_row) % block
    near, slack = offset + own.place * block, max(block * blocks, FOR_DEPENDENCE)
    start = max(0, near - 4 * slack)
    return replace(
        own,
        place=start + best_split(by_row[start : near + 4 * slack], near - start, slack, squares),
        span=(offset + (own.span[0] - 1) * block, offset + (own.span[1] + 1) * block),
        reach=own.reach * block,
        peak=(offset + own.peak[0] * block, own.peak[1]),
    )
