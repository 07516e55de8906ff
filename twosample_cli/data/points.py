"""Locations that the user gives, in the samples' own units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch, join, number_label
from twosample_cli.data.cells.moments import DateStyle
from twosample_cli.data.cells.numerals import MISSING, POINT
from twosample_cli.data.columns.lineup import pair_names
from twosample_cli.data.design.copies import COPIES
from twosample_cli.data.encode.coders import Coder, raw_rows
from twosample_cli.data.encode.encoding import Encoding, Field
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.read.sources import is_path, open_table
from twosample_cli.data.sample.reservoir import Scan
from twosample_cli.data.table import Table, Wanted
from twosample_cli.errors import InputError
from twosample_cli.options import Reading


def load_points(source: Any, reading: Reading, encoding: Encoding) -> NDArray[Any]:
    """Raw rows for given locations, their columns matched to the samples' by name."""
    names = [column.name for column in encoding.columns]
    if COPIES in names:
        raise InputError(
            "One sample has far more copied rows than the other, which no location can show. "
            "Remove the copies, or give --independent with --at."
        )
    flat = isinstance(source, list | tuple | np.ndarray) and all(map(np.isscalar, source))
    if flat and len(names) > 1:
        source = [source]
    if is_path(source):  # --skip-rows and --header describe the samples' files
        reading = Reading(decimal=reading.decimal, encoding=reading.encoding)
    table = open_table(source, "--at", reading)
    places = _places(table, names)
    wanted = [
        Wanted(
            place,
            ("verbatim" if {*column.levels} & {*MISSING} else "spelled")
            if column.levels
            else "cells",
        )
        for place, column in zip(places, encoding.columns, strict=True)
    ]
    batch = join(list(Scan(table, wanted)))
    coders = [_coder(column, i, batch, reading) for i, column in enumerate(encoding.columns)]
    raw = raw_rows(coders, batch)
    for place, column in enumerate(encoding.columns):
        values = raw[:, place]
        fits = values < len(column.levels) if column.levels else np.isfinite(values)
        fits |= batch.is_missing(place) & column.has_missing
        if not fits.all():
            raise _misfit(table, batch, place, int(fits.argmin()), column)
    return np.ascontiguousarray(raw)


def _coder(column: Field, place: int, batch: Batch, reading: Reading) -> Coder:
    """A level is matched by its spelling, or else as 1.0 is 1 and True is true."""
    aliases = []
    for label in batch.levels(place)[1] if column.levels else ():
        plain = number_label(float(label)) if POINT.is_plain(label) else label.lower()
        aliases += [(label, plain)] * (label not in column.levels)
    return Coder(
        column, place, tuple(aliases), DateStyle(reading.day_first) if column.dated else None
    )


def _places(table: Table, names: list[str]) -> list[int]:
    if table.positional:
        if len(table.columns) != len(names):
            raise InputError(
                f"{table.name} has {counted(len(table.columns), 'column')}, but "
                f"{len(names):,} are tested: {listing(names)}."
            )
        return list(range(len(names)))
    pairs = pair_names(names, table.columns)
    absent = [name for i, name in enumerate(names) if i not in pairs or pairs[i] in table.unusable]
    if absent:
        raise InputError(f"{table.name} needs every tested column, and lacks {listing(absent)}.")
    return list(pairs.values())


def _misfit(table: Table, batch: Batch, place: int, row: int, field: Field) -> InputError:
    needed = f"one of {listing(field.levels)}" if field.levels else "a finite number"
    return InputError(
        f"{table.name}, row {batch.rows[row] + 1:,}: column {quote(field.name)} must hold {needed}."
    )
