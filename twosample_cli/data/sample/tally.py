"""Counts over every row of a sample, held or not, for errors and notes."""

import numpy as np

from twosample_cli.data.batch import Batch


class Tally:
    def __init__(self, width: int) -> None:
        self.rows = 0
        self.missing, self.infinite, self.words = np.zeros((3, width), int)
        self.first_missing: dict[int, int] = {}  # a row, by column
        self.first_infinite: dict[int, int] = {}
        self.first_word: dict[int, tuple[int, str]] = {}
        # The lowest and the highest finite number of each column, and their rows.
        self.extremes = np.array([[np.inf], [-np.inf]]).repeat(width, axis=1)
        self.extreme_rows = np.zeros((2, width), int)

    @property
    def numbers(self) -> np.ndarray:
        return self.rows - self.missing - self.words

    def add(self, batch: Batch) -> None:
        self.rows += len(batch)
        columns = np.arange(len(self.missing))
        values = batch.numbers.T[: len(columns)]
        # Both stop at a NaN, so clean columns need no other look.
        places = np.array([values.argmin(axis=1), values.argmax(axis=1)])
        extremes = values[columns, places]
        for column in np.flatnonzero(~np.isfinite(extremes).all(axis=0)).tolist():
            self._add_gaps(batch, column)
            finite = np.isfinite(values[column])
            lows, highs = (np.where(finite, values[column], end) for end in (np.inf, -np.inf))
            places[:, column] = low, high = lows.argmin(), highs.argmax()
            extremes[:, column] = lows[low], highs[high]
        self._widen(extremes, batch.rows[places])

    def merge(self, later: Tally) -> None:
        self.rows += later.rows
        self.missing += later.missing
        self.infinite += later.infinite
        self.words += later.words
        self.first_missing = later.first_missing | self.first_missing
        self.first_infinite = later.first_infinite | self.first_infinite
        self.first_word = later.first_word | self.first_word
        self._widen(later.extremes, later.extreme_rows)

    def _widen(self, extremes: np.ndarray, rows: np.ndarray) -> None:
        further = np.array([extremes[0] < self.extremes[0], extremes[1] > self.extremes[1]])
        self.extremes[further] = extremes[further]
        self.extreme_rows[further] = rows[further]

    def _add_gaps(self, batch: Batch, column: int) -> None:
        kinds = (
            (batch.is_missing(column), self.missing, self.first_missing),
            (np.isinf(batch.numbers[:, column]), self.infinite, self.first_infinite),
        )
        for cells, counts, firsts in kinds:
            if count := np.count_nonzero(cells):
                counts[column] += count
                firsts.setdefault(column, int(batch.rows[cells.argmax()]))
        words = batch.is_word(column)
        if words.any():
            self.words[column] += np.count_nonzero(words)
            first = int(words.argmax())
            word = batch.words[column][first].as_py()
            self.first_word.setdefault(column, (int(batch.rows[first]), word))
