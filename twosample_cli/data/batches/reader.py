"""Later tables read as the reference was: the same columns, levels and style of dates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch, in_runs, join, number_label
from twosample_cli.data.cells.moments import DateStyle, read_moments
from twosample_cli.data.cells.numerals import POINT
from twosample_cli.data.columns.lineup import line_up
from twosample_cli.data.columns.matching import Choice, choose_columns
from twosample_cli.data.columns.spellings import MEANINGS
from twosample_cli.data.columns.stamps import calendar_seconds
from twosample_cli.data.columns.tested import MAX_CODED_LEVELS
from twosample_cli.data.encode.coders import OTHER, Coder
from twosample_cli.data.encode.encoding import Column
from twosample_cli.data.phrases import quote
from twosample_cli.data.sample.reservoir import Scan
from twosample_cli.data.table import Table, Wanted
from twosample_cli.errors import InputError
from twosample_cli.options import Selection
from twosample_cli.result import Breakage

RUN_CELLS = 400_000  # speed: small stretches of rows are joined, up to about so many cells


@dataclass(frozen=True)
class Clock:
    """The column that gives the time."""

    name: str
    place: int
    style: DateStyle


@dataclass(frozen=True)
class Watched:
    """A column that is not tested, but may go empty, be filled, or lose its uniqueness."""

    name: str
    place: int
    unique: bool
    empty: bool


@dataclass
class Reader:
    """Places are among the reference's chosen columns. A row that it gives holds the tested cells,
    a hash of each watched one, and last the first column of numbers that held a word, if any."""

    reference: Table
    choice: Choice
    selection: Selection
    coders: tuple[Coder, ...]
    watched: tuple[Watched, ...]
    clock: Clock | None
    flags: frozenset[int]  # the tested columns of 0 and 1, which a batch may spell as booleans
    levels: dict[int, dict[str, int]] = field(default_factory=dict)  # new ones join as they come

    def column(self, columns: Sequence[Column], place: int) -> Column:
        """With the levels seen so far."""
        levels = self.levels.get(place)
        return replace(columns[place], levels=(*levels,)) if levels else columns[place]

    def breakages(self, table: Table) -> tuple[Breakage, ...]:
        return choose_columns([self.reference, table], self.selection, [], lambda _: True).breakages

    def wanted(self, table: Table) -> dict[int, Wanted]:
        """By place, those that a table has."""
        places, wanted = line_up([self.reference, table]).places[1], {}
        for place, chosen in enumerate(self.choice.columns):
            own, mode = chosen.wanted[0]
            if own in places and places[own] not in table.unusable:
                typed = table.stored[places[own]] == "text"
                if mode == "verbatim" and not typed:
                    mode = (
                        "spelled"
                        if any(c.place == place and c.field.levels for c in self.coders)
                        else "cells"
                    )
                wanted[place] = Wanted(places[own], mode)
        return wanted

    def times(self, table: Table) -> Iterator[NDArray[Any]]:
        """Of each stretch of rows, with no other column read."""
        assert self.clock
        if (wanted := self.wanted(table).get(self.clock.place)) is None:
            raise InputError(f"{table.name} has no column {quote(self.clock.name)} to cut it by.")
        return (self.seconds(batch, table, 0) for batch in Scan(table, [wanted]))

    def seconds(self, batch: Batch, table: Table, place: int | None = None) -> NDArray[Any]:
        """The rows' times. `place` is the clock's in the batch, if not as `scan` gives it."""
        assert self.clock
        place = self.clock.place if place is None else place
        where = f"{table.name}: column {quote(self.clock.name)}"
        numbers = read_moments(batch, place, where, self.clock.style)[0]
        if place in batch.words or np.isnan(numbers).all():
            return numbers
        if table.is_dated(self.wanted(table)[self.clock.place].place):
            return numbers
        if (seconds := calendar_seconds(numbers)) is None:
            raise InputError(
                f"{where} holds numbers from {np.nanmin(numbers):.15g} to "
                f"{np.nanmax(numbers):.15g}, which are not all dates."
            )
        return seconds

    def scan(self, table: Table) -> Iterator[Batch]:
        """With the reference's columns in their places. Those that it lacks are empty."""
        wanted = self.wanted(table)
        for batch in map(
            join, in_runs(Scan(table, [*wanted.values()]), len, RUN_CELLS // len(wanted))
        ):
            if len(wanted) < len(self.choice.columns):
                numbers = np.full((len(batch), len(self.choice.columns)), np.nan, order="F")
                numbers[:, [*wanted]] = batch.numbers
                batch = Batch(
                    batch.rows, numbers, {[*wanted][i]: w for i, w in batch.words.items()}
                )
            yield batch

    def rows(self, batch: Batch) -> NDArray[Any]:
        rows = np.full((len(batch), len(self.coders) + len(self.watched) + 1), np.nan, order="F")
        for j, coder in enumerate(self.coders):
            rows[:, j] = self._level_codes(j, batch) if coder.field.levels else coder.read(batch)
            if j in self.flags and coder.place in batch.words:
                codes, labels = batch.levels(coder.place)
                truths = [
                    {"true": 1, "false": 0}.get(MEANINGS.get(own.lower(), ""), np.nan)
                    for own in labels
                ]
                rows[:, j] = np.fmax(rows[:, j], np.array([*truths, np.nan])[codes])
            if not coder.field.levels and coder.place in batch.words:
                rows[np.isnan(rows[:, j]) & batch.is_word(coder.place), -1] = j
        rows[:, len(self.coders) : -1] = self.hashes(batch)
        return rows

    def hashes(self, batch: Batch) -> NDArray[Any]:
        """Rows x watched columns. They only tell whether two cells are the same."""
        hashes = batch.numbers[:, [own.place for own in self.watched]]
        for cells, own in zip(hashes.T, self.watched, strict=True):
            if own.place in batch.words and own.unique:
                codes, labels = batch.levels(own.place)
                cells[:] = np.array([*(hash(label) >> 12 for label in labels), np.nan])[codes]
            else:
                cells[batch.is_word(own.place)] = 0
        return hashes

    def _level_codes(self, column: int, batch: Batch) -> NDArray[Any]:
        coder = self.coders[column]
        if column not in self.levels:
            self.levels[column] = {level: i for i, level in enumerate(coder.field.levels)}
        known = self.levels[column]
        aliases, (codes, labels) = dict(coder.aliases), batch.levels(coder.place)
        # As 1.0 is 1, so yes is true in a column of booleans.
        truths = {MEANINGS.get(level.lower()): level for level in coder.field.levels}
        truths = {} if None in truths else truths

        def code(label: str) -> int:
            if (label := aliases.get(label, label)) not in known:
                plain = number_label(float(label)) if POINT.is_plain(label) else label
                if (plain := truths.get(MEANINGS.get(plain.lower()), plain)) in known:
                    label = plain
                elif OTHER in known or len(known) >= 2 * MAX_CODED_LEVELS:
                    label = OTHER
            return known.setdefault(label, len(known))

        return np.array([*map(code, labels), np.nan])[codes]
