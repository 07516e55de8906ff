"""Locations that the user gives, in the samples' own units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch, join
from twosample_cli.data.columns.matching import pair_names
from twosample_cli.data.encode.coders import Coder, raw_rows
from twosample_cli.data.encode.encoding import Encoding, Field
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.read.sources import is_path, open_table
from twosample_cli.data.sample.reservoir import Scan
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading


def load_points(source: Any, reading: Reading, encoding: Encoding) -> NDArray[Any]:
    """Raw rows for given locations, their columns matched to the samples' by name."""
    names = [column.name for column in encoding.columns]
    flat = isinstance(source, list | tuple | np.ndarray) and all(map(np.isscalar, source))
    if flat and len(names) > 1:
        source = [source]
    if is_path(source):  # --skip-rows and --header describe the samples' files
        reading = Reading(decimal=reading.decimal, encoding=reading.encoding)
    table = open_table(source, "--at", reading)
    batch = join(list(Scan(table, _places(table, names))))
    fields = [Field(column.name, column.levels, column.dated) for column in encoding.columns]
    raw = raw_rows(
        [Coder(field, i, reading.day_first) for i, field in enumerate(fields)],
        batch,
    )
    for place, column in enumerate(encoding.columns):
        values = raw[:, place]
        fits = values < len(column.levels) if column.levels else np.isfinite(values)
        fits |= batch.is_missing(place) & column.has_missing
        if not fits.all():
            raise _misfit(table, batch, place, int(fits.argmin()), fields[place])
    return np.ascontiguousarray(raw)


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
