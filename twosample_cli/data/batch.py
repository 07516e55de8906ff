"""A stretch of rows, as numbers and words."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # arrays of numbers never need pyarrow
    from twosample_cli.data.cells.words import Words


@dataclass(frozen=True)
class Batch:
    """Each cell is a number, a word, or missing (neither), whatever the other cells are.

    No column has a type yet, so a file reads the same however it is cut into batches.
    """

    rows: NDArray[Any]  # the input's 0-based data row of each
    numbers: NDArray[Any]  # rows x columns, column-major, NaN where there is no number
    words: Mapping[int, Words] = field(default_factory=dict)  # by column; null if not a word
    skipped: Mapping[str, int] = field(default_factory=dict)  # rows that are not data, by kind

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: NDArray[Any]) -> Batch:
        numbers = self.numbers.T.take(index, axis=1).T
        if not self.words:
            return Batch(self.rows[index], numbers)
        from twosample_cli.data.cells.words import take

        return Batch(self.rows[index], numbers, {c: take(w, index) for c, w in self.words.items()})

    def columns(self, places: list[int]) -> Batch:
        words = {new: self.words[old] for new, old in enumerate(places) if old in self.words}
        return Batch(self.rows, self.numbers.T[places].T, words)

    def is_word(self, column: int) -> NDArray[Any]:
        if column not in self.words:
            return np.zeros(len(self), bool)
        from twosample_cli.data.cells.words import is_valid

        return is_valid(self.words[column])

    def is_missing(self, column: int) -> NDArray[Any]:
        return np.isnan(self.numbers[:, column]) & ~self.is_word(column)

    def levels(self, column: int) -> tuple[NDArray[Any], list[str]]:
        """The column's distinct values as text, and each row's index into them; -1 if missing."""
        codes: NDArray[Any] = np.full(len(self), -1)
        labels: list[str] = []
        if column in self.words:
            from twosample_cli.data.cells.words import distinct

            codes, words = distinct(self.words[column])
            labels = words.to_pylist()
        numeric = ~np.isnan(self.numbers[:, column])
        numbers, index = np.unique(self.numbers[numeric, column], return_inverse=True)
        codes[numeric] = len(labels) + index
        return codes, labels + [number_label(number) for number in numbers.tolist()]


def number_label(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def join(batches: Sequence[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    rows = np.concatenate([batch.rows for batch in batches])
    numbers = np.empty((len(rows), batches[0].numbers.shape[1]), order="F")
    np.concatenate([batch.numbers for batch in batches], out=numbers)
    worded = sorted({column for batch in batches for column in batch.words})
    if not worded:
        return Batch(rows, numbers)
    from twosample_cli.data.cells.words import concatenate

    words = {c: concatenate([(b.words.get(c), len(b)) for b in batches]) for c in worded}
    return Batch(rows, numbers, words)


def in_runs[Item](
    items: Iterable[Item], size: Callable[[Item], int], enough: int
) -> Iterator[list[Item]]:
    """Consecutive items, in lists that end once their sizes add up to `enough`."""
    run, total = [], 0
    for item in items:
        run.append(item)
        if (total := total + size(item)) >= enough:
            yield run
            run, total = [], 0
    if run:
        yield run
