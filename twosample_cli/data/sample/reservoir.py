"""One pass over a table that counts everything and holds a random subsample of bounded size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch, join
from twosample_cli.data.sample.tally import Tally
from twosample_cli.data.table import Piece, Table, Wanted, batch_rows
from twosample_cli.errors import InputError
from twosample_cli.progress import track

HEAD_ROWS = 2_048
EVERY_ROW = np.uint64(2**64 - 1)


def row_keys(rows: NDArray[Any], salt: np.uint64) -> NDArray[Any]:
    """A distinct random key for each row number (SplitMix64); the lowest keys are held.

    A key depends on neither batches nor workers, and tells a later pass if its row was held.
    """
    keys = rows.astype(np.uint64)
    keys *= np.uint64(0x9E3779B97F4A7C15)
    keys += salt
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    keys ^= keys >> np.uint64(31)
    return keys


class Reservoir:
    """Rows as they go by. Those of consecutive stretches merge to what one pass would hold."""

    def __init__(self, width: int, capacity: int, salt: np.uint64) -> None:
        self.capacity, self.salt = capacity, salt
        self.tally = Tally(width)
        self.last_key = EVERY_ROW  # rows with keys up to this one are held
        self.batches: list[Batch] = []
        self.head: list[Batch] = []  # the first rows, which show what neighbours have in common
        self._waiting = 0

    def add(self, batch: Batch) -> None:
        self._lead(batch)
        self.tally.add(batch)
        self._hold(batch)

    def merge(self, later: Reservoir) -> None:
        for batch in later.head:
            self._lead(batch)
        self.tally.merge(later.tally)
        self.last_key = min(self.last_key, later.last_key)
        for batch in later.batches:
            self._hold(batch)

    def _lead(self, batch: Batch) -> None:
        if (room := min(HEAD_ROWS, self.capacity) - sum(map(len, self.head))) > 0 and len(batch):
            self.head.append(batch if room >= len(batch) else batch.take(np.arange(room)))

    def _hold(self, batch: Batch) -> None:
        if self.last_key < EVERY_ROW:
            batch = batch.take(np.flatnonzero(row_keys(batch.rows, self.salt) <= self.last_key))
        self.batches.append(batch)
        self._waiting += len(batch)
        if self._waiting > 1.5 * self.capacity:
            self.trim()

    def trim(self) -> None:
        if self._waiting > self.capacity:
            held = join(self.batches)
            self.batches.clear()
            self.batches = [held.take(self.thin(held.rows, self.capacity))]
            self._waiting = self.capacity

    def thin(self, rows: NDArray[Any], capacity: int) -> NDArray[Any]:
        """Let go of all but `capacity` of the held `rows`, and tell where those are."""
        keys = row_keys(rows, self.salt)
        self.last_key = np.partition(keys, capacity - 1)[capacity - 1]
        return np.flatnonzero(keys <= self.last_key)


class Sample(Reservoir):
    """The rows of one sample, and where they come from."""

    def __init__(self, name: str, table: Table, width: int, capacity: int, salt: np.uint64) -> None:
        super().__init__(width, capacity, salt)
        self.name, self.table = name, table


class Scan:
    """The batches of a table, with a count of the rows that were not data.

    Up to `spare` rows are kept as they were read, for a second pass.
    """

    def __init__(self, table: Table, columns: Sequence[Wanted], spare: int = 0) -> None:
        self.table, self.columns, self._spare = table, columns, spare
        self.skipped: Counter[str] = Counter()
        self._kept: list[Batch] = []

    @property
    def pieces(self) -> Sequence[Piece]:
        """For a second pass, over any of these columns."""
        return [partial(_again, batch, self.columns) for batch in self._kept] or self.table.pieces

    def __iter__(self) -> Iterator[Batch]:
        table, rows = self.table, 0
        batches = (batch for piece in table.pieces for batch in piece(self.columns))
        expected = table.rows and max(
            len(table.pieces), table.rows // batch_rows(len(self.columns))
        )
        for batch in track(batches, f"Reading {table.name}", expected):
            self.skipped.update(batch.skipped)
            rows += len(batch)
            if len(batch):
                self._kept = [*self._kept, batch] if rows <= self._spare else []
                yield batch
        self.require_rows(rows)

    def require_rows(self, rows: int) -> None:
        if not rows:
            header = "" if self.table.positional else ", only a header"
            raise InputError(f"{self.table.name} has no rows of data{header}.")


def _again(batch: Batch, read: Sequence[Wanted], wanted: Sequence[Wanted]) -> Iterator[Batch]:
    places = {column: place for place, column in enumerate(read)}
    yield batch.columns([places[column] for column in wanted])


def spans_of(sizes: Sequence[int]) -> list[slice]:
    """Where each sample lies, when they follow one another."""
    return [slice(*span) for span in pairwise(accumulate(sizes, initial=0))]


class Pool:
    """The held rows of all samples, one sample after the other."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        for sample in samples:
            sample.trim()
        self.spans = spans_of([sum(map(len, sample.batches)) for sample in samples])
        self.batch = join([batch for sample in samples for batch in sample.batches])
        for sample in samples:
            sample.batches.clear()
        tallies = [sample.tally for sample in samples]
        self.rows = sum(tally.rows for tally in tallies)
        self.missing = np.sum([tally.missing for tally in tallies], axis=0)
        self.words = np.sum([tally.words for tally in tallies], axis=0)
        self.numbers = self.rows - self.missing - self.words
