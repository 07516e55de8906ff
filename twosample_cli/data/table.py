"""What every kind of input becomes: named columns, and pieces that yield batches of rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from twosample_cli.data.batch import Batch
from twosample_cli.data.phrases import quote
from twosample_cli.errors import InputError
from twosample_cli.result import Note

MAX_COLUMNS = 20_000
BATCH_CELLS = 1 << 19
PIECE_CELLS = 1 << 22


# What a source says of a column's type. Text files say nothing, so theirs are all "cells".
Stored = Literal["cells", "number", "text", "time", "zoned time"]
Mode = Literal["cells", "spelled", "verbatim"]


class Wanted(NamedTuple):
    """A column to read, and what becomes of its text.

    "cells": numbers are parsed, and NA is missing. "spelled": 1.10 stays a word, and NA is
    missing. "verbatim": NA is a word too.
    """

    place: int
    mode: Mode = "cells"


# A picklable stretch of a table's rows.
Piece = Callable[[Sequence[Wanted]], Iterator[Batch]]


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    columns: tuple[str, ...]
    stored: tuple[Stored, ...]
    pieces: tuple[Piece, ...]
    rows: int | None = None  # where known before reading
    positional: bool = False  # the names are ours, so columns are matched by position
    unusable: Mapping[int, str] = field(default_factory=dict)  # columns, with the reason
    index: frozenset[str] = frozenset()  # the names in pandas' index, be they columns here or not
    partitions: frozenset[str] = frozenset()  # columns that come from the names of folders
    notes: tuple[Note, ...] = ()
    parts: tuple[Table, ...] = ()  # if it was joined from several

    def is_dated(self, place: int) -> bool:
        """Whether the column's numbers are seconds since 1970."""
        return self.stored[place] in ("time", "zoned time")

    def __post_init__(self) -> None:
        require_width(self.name, len(self.columns))
        require_distinct(self.name, self.columns)


def require_distinct(name: str, columns: Sequence[str]) -> None:
    for column, count in Counter(columns).most_common(1):
        if count > 1:
            raise InputError(
                f"{name} has duplicate column names: {quote(column)} appears more than once. "
                "Rename one."
            )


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


def whole_name(name: str) -> str:
    """v for the item v[3] of a vector; any other name as it is."""
    return re.sub(r"\[[0-9]+\]$", "", name)


def tidy_names(names: Sequence[Any]) -> tuple[str, ...]:
    """Names without padding or line breaks. Blank ones are named as pandas names them."""
    return tuple(" ".join(str(name).split()) or f"Unnamed: {i}" for i, name in enumerate(names))


def batch_rows(width: int) -> int:
    return min(max(256, BATCH_CELLS // max(1, width)), 1 << 17)
