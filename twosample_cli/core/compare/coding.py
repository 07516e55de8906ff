"""Each cell as a small integer, so that any function of a cell is a look-up in a short table.

The coding is fitted to pooled rows, blind to the labels. A number's code tells which knot it
equals, or between which two it lies; the knots are quantiles and frequent values. A level's code
is its rank by frequency, and the rarest share codes with their neighbours in that order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array, count_below
from twosample_cli.core.compare.digits import find_steps, roundness
from twosample_cli.parallel import each

MISSING = 0
# Speed: knots in all the columns together, and in one. 24 keep 99% of a rank test's efficiency.
ALL_KNOTS, FEWEST_KNOTS, MOST_KNOTS = 25_000, 24, 200
MOST_SPIKES = 6  # power: of a column; each further one dilutes the evidence of the likeliest
OWN_CODES, SHARED_CODES = 160, 64  # speed: of a column's commonest levels, and of all its others


@dataclass(frozen=True)
class Scale:
    """The codes of one column."""

    values: Array  # what each code stands for: a number, or the first of its levels
    spikes: Array  # the codes of numbers that recur far more than their neighbours
    knots: Array | None = None  # if the column has an order
    by_level: Array | None = None  # otherwise each level's code; a level never seen comes last

    @classmethod
    def of_numbers(cls, numbers: Array, count: int) -> Scale:
        ordered = np.sort(numbers[~np.isnan(numbers)])
        ordered = ordered if len(ordered) else np.zeros(1)
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        knots, ties = ordered[starts], np.diff(starts, append=len(ordered))
        spikes = knots[_spikes(ties)]
        if len(knots) > count:
            last = len(ordered) - 1
            tail = 2 ** np.arange(int(last // count).bit_length())
            places = np.concatenate([np.arange(count + 1) * last // count, tail, last - tail])
            knots = np.unique(np.append(ordered[places], spikes))
        values = np.concatenate([[np.nan], np.repeat(knots, 2), knots[-1:]])
        with np.errstate(invalid="ignore"):
            values[3:-1:2] = np.nan_to_num(knots[1:] / 2 + knots[:-1] / 2)
        return cls(values, np.sort(2 * knots.searchsorted(spikes) + 2), knots)

    @classmethod
    def of_levels(cls, cells: Array, levels: int) -> Scale:
        counts = np.bincount(cells[~np.isnan(cells)].astype(int), minlength=levels + 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        ranks, rare = np.arange(len(order)), counts[order[OWN_CODES:]]
        shared = (np.cumsum(rare) - rare) * SHARED_CODES // max(rare.sum(), 1)
        ranks[OWN_CODES:] = OWN_CODES + np.unique(shared, return_inverse=True)[1]
        by_level = np.full(levels + 1, ranks.max(initial=-1) + 2)
        by_level[order] = ranks + 1
        firsts = order[np.unique(ranks, return_index=True)[1]]
        return cls(np.concatenate([[np.nan], firsts, [levels]]), ranks[:0], None, by_level)

    @property
    def levels(self) -> int:
        return 0 if self.by_level is None else len(self.by_level) - 1

    def __call__(self, cells: Array) -> Array:
        missing = np.isnan(cells)
        if self.by_level is not None:
            codes = self.by_level.take(np.where(missing, 0, cells).astype(np.intp), mode="clip")
        else:
            assert self.knots is not None
            below = count_below(self.knots, cells)
            codes = 2 * below + 1 + (self.knots.take(below, mode="clip") == cells)
        codes[missing] = MISSING
        return codes


@dataclass(frozen=True)
class Coding:
    """Tables are columns x codes, padded to one length."""

    scales: tuple[Scale, ...]
    steps: dict[int, Array]  # by column: the powers of ten that some of its cells are multiples of
    counts: Array  # of the fitted rows
    scaled: Array  # the numbers on a common scale, with 0 for missing
    partial: bool  # whether other rows may hold kinds of cell that the fitted ones do not

    @classmethod
    def fit(
        cls,
        pooled: Array,
        levels: Sequence[int],
        rescale: Callable[[Array], Array],
        partial: bool = False,
        later: bool = False,
    ) -> Coding:
        """`levels` counts each column's: 0 for numbers, whose rows `rescale` takes. Rows
        that come `later` may be rounded in ways that none of these is."""
        knots = int(np.clip(ALL_KNOTS // len(levels), FEWEST_KNOTS, MOST_KNOTS))
        columns = np.ascontiguousarray(pooled.T)
        scales = tuple(
            Scale.of_levels(cells, count) if count > 2 else Scale.of_numbers(cells, knots)
            for cells, count in zip(columns, levels, strict=True)
        )
        numeric = np.flatnonzero(np.equal(levels, 0))
        steps = {j: own for j in numeric.tolist() if len(own := find_steps(columns[j], later))}
        width = max(len(scale.values) for scale in scales)
        counts, values = np.zeros((2, len(scales), width))
        for j, scale in enumerate(scales):
            counts[j] = np.bincount(scale(columns[j]), minlength=width)
            values[j, 1 : len(scale.values)] = scale.values[1:]
        values[:, MISSING] = np.nan
        values[numeric] = rescale(values[numeric].T).T
        return cls(scales, steps, counts, np.nan_to_num(values), partial or later)

    def __call__(self, samples: Sequence[Array]) -> Array:
        """Columns x rows of codes, and below them the `roundness_rows` and the `level_rows`."""
        rows, width = sum(map(len, samples)), len(self.scales)
        codes = np.empty((width + len(self.steps) + len(self.level_rows), rows), np.uint16)

        def fill(column: int) -> None:
            cells = np.concatenate([sample[:, column] for sample in samples])
            codes[column] = self.scales[column](cells)
            if column in self.steps:
                codes[self.roundness_rows[column]] = roundness(cells, self.steps[column])
            if column in self.level_rows:
                codes[self.level_rows[column]] = np.nan_to_num(cells + 1)

        each(fill, range(width), rows)
        return codes

    @cached_property
    def roundness_rows(self) -> dict[int, int]:
        return {column: len(self.scales) + i for i, column in enumerate(self.steps)}

    @cached_property
    def level_rows(self) -> dict[int, int]:
        """Where levels share codes, each is also kept as it is."""
        crowded = [j for j, own in enumerate(self.scales) if own.levels > OWN_CODES]
        return {j: len(self.scales) + len(self.steps) + i for i, j in enumerate(crowded)}

    @cached_property
    def rows(self) -> int:
        return int(self.counts[0].sum())

    @cached_property
    def ordered(self) -> Array:
        """The columns that have an order: numbers, and categories of two levels."""
        return np.flatnonzero([scale.knots is not None for scale in self.scales])

    @cached_property
    def nominal(self) -> Array:
        return np.flatnonzero([scale.knots is None for scale in self.scales])

    @cached_property
    def ranks(self) -> Array:
        """Midranks between 0 and 1, with the middle for missing."""
        counts = self.counts * (np.arange(self.counts.shape[1]) != MISSING)
        ranks = (counts.cumsum(axis=1) - counts / 2 + 0.5) / (counts.sum(axis=1)[:, None] + 1)
        ranks[:, MISSING] = 0.5
        return ranks

    @cached_property
    def normal(self) -> Array:
        """Normal scores, by Tukey's lambda form of the quantile, about their mean."""
        scores = 4.91 * (self.ranks**0.14 - (1 - self.ranks) ** 0.14)
        scores -= self.mean(scores)[:, None]
        # The floor keeps a rare flag from weighing more than a whole column.
        return (scores / np.sqrt(self.mean(scores**2)).clip(0.3)[:, None]).astype(np.float32)

    def mean(self, table: Array) -> Array:
        return np.vecdot(self.counts, table) / self.rows


def _spikes(ties: Array) -> Array:
    """Which of the distinct values, in order, recur most beyond their neighbours, or beside them.

    An imputed mean lies off the grid of the other values, and so may be rarer than they are.
    """
    if ties.max() < 4:
        return np.empty(0, int)
    padded = np.pad(ties, 1, mode="reflect" if len(ties) > 1 else "edge")
    around = (padded[:-2] + padded[2:]) / 2
    excess = np.abs(np.sqrt(ties) - np.sqrt(around)) * (ties >= 4)
    order = np.argsort(-excess, kind="stable")[:MOST_SPIKES]
    return order[excess[order] > 0.9]


def look_up(table: Array, codes: Array, columns: Array) -> Array:
    """Rows x `columns` of a table's entries."""
    return table.take(codes[columns] + (columns * table.shape[1])[:, None]).T
