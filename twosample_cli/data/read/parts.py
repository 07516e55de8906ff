"""Several tables as one, with their key=value folders as further columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import get_args

import numpy as np

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals, numerals_of
from twosample_cli.data.cells.words import from_texts, take
from twosample_cli.data.phrases import listing, quote
from twosample_cli.data.read.arrow import read_column
from twosample_cli.data.table import Piece, Stored, Table, Wanted
from twosample_cli.errors import InputError
from twosample_cli.options import Reading


@dataclass(frozen=True)
class Part:
    table: Table
    partition: dict[str, str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.table.columns, *self.partition]))


@dataclass(frozen=True)
class PartRows:
    """A piece of one part, with the whole table's columns and row numbers."""

    piece: Piece
    sources: tuple[int | str, ...]  # of each column: its place in the part, or its folder's value
    numerals: Numerals
    first_row: int

    def __call__(self, columns: Sequence[Wanted]) -> Iterator[Batch]:
        sources = [self.sources[column.place] for column in columns]
        inner = [place for place, source in enumerate(sources) if isinstance(source, int)]
        wanted = [Wanted(int(sources[place]), columns[place].mode) for place in inner]
        # Some column must be read, to count the rows.
        for batch in self.piece(wanted or [Wanted(0)]):
            numbers = batch.numbers
            words = {inner[place]: own for place, own in batch.words.items() if inner}
            if len(inner) < len(columns):
                numbers = np.empty((len(batch), len(columns)), order="F")
                numbers[:, inner] = batch.numbers[:, : len(inner)]
            for place, source in enumerate(sources):
                if isinstance(source, str):
                    cell = from_texts([source])
                    numbers[:, place], word = read_column(cell, columns[place].mode, self.numerals)
                    if word is not None:
                        words[place] = take(word, np.zeros(len(batch), int))
            yield Batch(batch.rows + self.first_row, numbers, words, batch.skipped)


@dataclass(frozen=True)
class Chained:
    """Parts whose lengths show only as they are read."""

    pieces: Sequence[Piece]

    def __call__(self, columns: Sequence[Wanted]) -> Iterator[Batch]:
        end = 0
        for piece in self.pieces:
            start = end
            for batch in piece(columns):
                end = start + int(batch.rows[-1]) + 1 if len(batch) else end
                yield replace(batch, rows=batch.rows + start)


def join_parts(name: str, parts: Sequence[Part], reading: Reading) -> Table:
    # An empty part may lack columns, or their types.
    parts = [part for part in parts if part.table.rows != 0] or parts[:1]
    first = parts[0]
    sources = [_sources(part, first) for part in parts]
    sizes = [part.table.rows or 0 for part in parts]
    pieces = [
        PartRows(piece, own, numerals_of(reading), start)
        for part, own, start in zip(parts, sources, accumulate([0, *sizes]), strict=False)
        for piece in part.table.pieces
    ]
    counted = first.table.rows is not None
    stored = [
        _common_type(column, parts, [own[place] for own in sources])
        for place, column in enumerate(first.names)
    ]
    notes = {note.code: note for part in reversed(parts) for note in part.table.notes}
    return replace(
        first.table,
        name=name,
        columns=tuple(first.names),
        stored=tuple(stored),
        pieces=tuple(pieces) if counted else (Chained(pieces),),
        rows=sum(sizes) if counted else None,
        partitions=frozenset(first.partition),
        notes=tuple(notes.values()),
        parts=tuple(part.table for part in parts),
    )


def _sources(part: Part, first: Part) -> tuple[int | str, ...]:
    columns = part.table.columns
    # A file that was cut into parts has its header in the first alone.
    if part.table.positional and len(columns) == len(first.table.columns):
        columns = first.table.columns
    found: dict[str, int | str] = {**part.partition, **{c: i for i, c in enumerate(columns)}}
    # pandas saves the index of a part only where it is no plain range.
    found |= {name: "" for name in first.table.index if name not in found}
    indexes = first.table.index | part.table.index
    if odd := sorted((found.keys() ^ first.names) - indexes):
        raise InputError(
            f"{first.table.name} and {part.table.name} are parts of one table, "
            f"but only one has {listing(odd)}."
        )
    return tuple(found[name] for name in first.names)


def _common_type(column: str, parts: Sequence[Part], sources: Sequence[int | str]) -> Stored:
    found = {
        part.table.unusable.get(source) or part.table.stored[source]: part.table.name
        for part, source in zip(parts, sources, strict=True)
        if isinstance(source, int)
    }
    found.pop("cells", None)  # which a column of nothing but nulls is, too
    if "zoned time" in found:
        found.pop("time", None)
    if len(found) > 1:
        both = " but ".join(f"{kind} in {name}" for kind, name in list(found.items())[:2])
        raise InputError(f"The parts of one table disagree: {quote(column)} is {both}.")
    return next((kind for kind in get_args(Stored) if kind in found), "cells")
