"""The batches to judge, one at a time: whole tables, or periods or stretches of them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.batches.cutting import Cut
from twosample_cli.data.batches.periods import NO_TIME, Period, extent
from twosample_cli.data.batches.reader import Reader
from twosample_cli.data.sample.reservoir import Pool, Sample, row_keys
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.result import Breakage

# Memory: the cells of one batch, beyond which a random subsample is judged, and of all batches
# that wait for their last rows, beyond which an unsorted table is read again for the others.
BATCH_CELLS, WAITING_CELLS = 4_000_000, 16_000_000
SALT = np.uint64(1)

Opener = tuple[str, Callable[[], Table]]  # a name, and what opens the table


@dataclass(frozen=True)
class Arrival:
    name: str
    key: int  # its place in the order
    rows: int = 0
    cells: NDArray[Any] | None = None  # as `Reader.rows` gives them
    covered: float | None = 1.0  # of a usual period; None if its number of rows says nothing
    breakages: tuple[Breakage, ...] = ()
    error: str | None = None
    moment: float = np.nan  # a time within it


def whole_tables(openers: Sequence[Opener], reader: Reader, cut: Cut) -> Iterator[Arrival]:
    """Where the reference's batches are its files, so are those of a later folder."""
    for key, (name, opener) in enumerate(openers):
        try:
            table = opener()
        except InputError as error:
            yield Arrival(name, key, error=str(error))
            continue
        for own in table.parts if table.parts and cut.kind == "parts" else [table]:
            try:
                yield _whole(own, key, reader, cut)
            except InputError as error:
                yield Arrival(own.name, key, error=str(error))


def _whole(table: Table, key: int, reader: Reader, cut: Cut) -> Arrival:
    width, breakages = len(reader.choice.columns), reader.breakages(table)
    sample = Sample(table.name, table, width, BATCH_CELLS // width, SALT)
    for batch in reader.scan(table):
        sample.add(batch)
    held, moment = Pool([sample]).batch, np.nan
    if cut.period:
        with suppress(InputError):  # its values can still be judged
            moment = extent(reader.seconds(held, table))[0]
    cells, covered = reader.rows(held), 28 / 31 if cut.kind == "month" else 1.0
    return Arrival(table.name, key, sample.tally.rows, cells, covered, breakages, moment=moment)


@dataclass
class Stretches:
    """Tables cut as one. A first pass counts each batch's rows, so the second knows its last."""

    reader: Reader
    every: Period | int
    tables: list[tuple[Table, int, tuple[Breakage, ...]]] = field(default_factory=list)
    counts: Counter[int] = field(default_factory=Counter)
    ends: tuple[float, float] = (np.inf, -np.inf)  # the first and the last time

    def arrivals(self, openers: Sequence[Opener]) -> Iterator[Arrival]:
        for place, (name, opener) in enumerate(openers):
            try:
                self._count(opener())
            except InputError as error:
                key = np.iinfo(np.int64).max if place == len(openers) - 1 else NO_TIME
                yield Arrival(name, key, error=str(error))
        left = dict(self.counts)
        while left:
            yield from self._pass(left)

    def _count(self, table: Table) -> None:
        counts: Counter[int] = Counter()
        start, breakages, ends = self.counts.total(), self.reader.breakages(table), self.ends
        if isinstance(self.every, Period):
            for seconds in self.reader.times(table):
                counts.update(_tally(self.every.keys(seconds)))
                ends = (
                    np.fmin.reduce(seconds, initial=ends[0]),
                    np.fmax.reduce(seconds, initial=ends[1]),
                )
        else:
            for batch in self.reader.scan(table):
                counts.update(
                    _tally((start + counts.total() + np.arange(len(batch))) // self.every)
                )
        self.tables.append((table, start, breakages))
        self.counts, self.ends = self.counts + counts, ends

    def _pass(self, left: dict[int, int]) -> Iterator[Arrival]:
        """Gives as many of the batches that are `left` as memory allows, and takes them off."""
        width = len(self.reader.choice.columns)
        most, room = BATCH_CELLS // width, WAITING_CELLS // width
        waiting: dict[int, tuple[list[NDArray[Any]], set[Breakage]]] = {}
        deferred, before = set(), len(left)
        for table, start, breakages in self.tables:
            for batch in self.reader.scan(table):
                keys, cells = self._keys(batch, table, start), self.reader.rows(batch)
                order, start = np.argsort(keys, kind="stable"), start + len(batch)
                for own in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
                    if (key := int(keys[own[0]])) not in left or key in deferred:
                        continue
                    size = min(self.counts[key], most)
                    if key not in waiting and size > room:
                        deferred.add(key)
                        continue
                    room, left[key] = room - size * (key not in waiting), left[key] - len(own)
                    if size < self.counts[key]:
                        own = own[
                            row_keys(batch.rows[own], SALT) < 2.0**64 * size / self.counts[key]
                        ]
                    parts, broken = waiting.setdefault(key, ([], set()))
                    parts.append(cells[own])
                    broken.update(breakages)
                    if left[key] <= 0:
                        yield self._arrival(key, np.vstack(parts), broken)
                        room += size
                        del waiting[key], left[key]
        if waiting or len(left) == before:
            raise InputError(f"{self.tables[-1][0].name} changed while it was read.")

    def _keys(self, batch: Batch, table: Table, start: int) -> NDArray[Any]:
        if isinstance(self.every, int):
            return (start + np.arange(len(batch))) // self.every
        return self.every.keys(self.reader.seconds(batch, table))

    def _arrival(self, key: int, cells: NDArray[Any], broken: set[Breakage]) -> Arrival:
        rows, breakages = self.counts[key], tuple(sorted(broken, key=lambda own: own.message))
        if isinstance(self.every, int):
            name = f"rows {key * self.every:,} to {key * self.every + rows - 1:,}"
            return Arrival(name, key, rows, cells, None, breakages)
        if key == NO_TIME:
            return Arrival("(no time)", key, rows, None, None, breakages)
        name = self.every.label(key, bool(self.reader.clock and self.reader.clock.style.zoned))
        covered, moment = self.every.covered(key, *self.ends), self.every.start(key)
        return Arrival(name, key, rows, cells, covered, breakages, moment=moment)


def _tally(keys: NDArray[Any]) -> dict[int, int]:
    return dict(zip(*(own.tolist() for own in np.unique(keys, return_counts=True)), strict=True))
