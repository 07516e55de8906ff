"""What every kind of input becomes: named columns, and pieces that yield batches of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.errors import InputError
from twosample_cli.result import Note

MAX_COLUMNS = 20_000
BATCH_CELLS = 1 << 19
PIECE_CELLS = 1 << 22

Words = Any  # a pyarrow array of strings; arrays of numbers never need pyarrow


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

    def take(self, index: NDArray[Any]) -> "Batch":
        numbers = self.numbers.T.take(index, axis=1).T
        if not self.words:
            return Batch(self.rows[index], numbers)
        from twosample_cli.data.cells.words import take

        return Batch(self.rows[index], numbers, {c: take(w, index) for c, w in self.words.items()})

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


# A picklable stretch of a table's rows. It is called with the columns to read.
Piece = Callable[[Sequence[int]], Iterator[Batch]]


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    columns: tuple[str, ...]
    pieces: tuple[Piece, ...]
    rows: int | None = None  # where known before reading
    positional: bool = False  # the names are ours, so columns are matched by position
    dated: frozenset[int] = frozenset()  # columns whose numbers are seconds since 1970
    unusable: Mapping[int, str] = field(default_factory=dict)  # columns, with the reason
    notes: tuple[Note, ...] = ()

    def __post_init__(self) -> None:
        require_width(self.name, len(self.columns))
        seen: set[str] = set()
        for name in self.columns:
            if name in seen:
                raise InputError(
                    f"{self.name} has duplicate column names: {quote(name)} appears more than "
                    "once. Rename one."
                )
            seen.add(name)


def require_width(name: str, width: int) -> None:
    if not width:
        raise InputError(f"{name} is empty: it has no columns.")
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Each row should be one observation."
        )


def default_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{index}" for index in range(width))


def tidy_names(names: Sequence[Any]) -> tuple[str, ...]:
    """Names without padding or line breaks. Blank ones are named as pandas names them."""
    return tuple(" ".join(str(name).split()) or f"Unnamed: {i}" for i, name in enumerate(names))


def batch_rows(width: int) -> int:
    return min(max(256, BATCH_CELLS // max(1, width)), 1 << 17)


def quote(text: str) -> str:
    """A user's text, made short and printable for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listing(texts: Sequence[str], most: int = 8) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(quote(text) for text in texts[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
