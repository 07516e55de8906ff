"""Anything that a user may pass, opened as a table. Each reader is imported when it is needed."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals, as_texts
from twosample_cli.data.table import PIECE_CELLS, Table, batch_rows, default_names
from twosample_cli.errors import InputError
from twosample_cli.options import Reading


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def open_table(source: Any, name: str, reading: Reading, *, with_index: bool = False) -> Table:
    """`name` is for data in memory. `with_index` makes a DataFrame's dated index a column."""
    numerals = Numerals(na_values=as_texts(reading.na_values))
    if is_path(source):
        return _open_path(os.fspath(source), reading, numerals)
    labelled = hasattr(source, "iloc") or hasattr(source, "__arrow_c_stream__")
    if not labelled and not isinstance(source, dict):
        array = _as_matrix(source, name)
        if array.dtype.kind in "biuf":
            return _array_table(array, name, numerals)
        source = array
    from twosample_cli.data.read.frames import open_frame

    return open_frame(source, name, numerals, with_index)


def _open_path(name: str, reading: Reading, numerals: Numerals) -> Table:
    from twosample_cli.data.read import files

    try:
        file = files.locate(name)
        if files.is_parquet(file):
            from twosample_cli.data.read.parquet import open_parquet

            return open_parquet(file, numerals)
        from twosample_cli.data.read.csv.delimited import open_delimited

        files.refuse_foreign(file)
        return open_delimited(file, reading)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None


def _as_matrix(source: Any, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(source)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(
            f"{name} must be a path, a DataFrame, or real values in rows and columns, "
            f"not {type(source).__name__} of shape {array.shape} and type {array.dtype}."
        )
    if array.dtype.names:
        return array
    if hasattr(source, "mask") and array.dtype.kind in "biuf":
        array = np.where(source.mask, np.nan, array)
    return array[:, None] if array.ndim == 1 else array


@dataclass(frozen=True)
class ArrayRows:
    array: NDArray[Any]
    first_row: int
    numerals: Numerals

    def __call__(self, columns: Sequence[int]) -> Iterator[Batch]:
        step = batch_rows(len(columns))
        for start in range(0, len(self.array), step):
            numbers = np.asfortranarray(self.array[start : start + step][:, list(columns)], float)
            rows = self.first_row + start + np.arange(len(numbers))
            yield Batch(rows, self.numerals.blank_out(numbers))


def _array_table(array: NDArray[Any], name: str, numerals: Numerals) -> Table:
    rows, width = array.shape
    step = max(1, PIECE_CELLS // max(1, width))
    pieces = tuple(ArrayRows(array[i : i + step], i, numerals) for i in range(0, rows, step))
    return Table(name=name, columns=default_names(width), pieces=pieces, rows=rows, positional=True)
