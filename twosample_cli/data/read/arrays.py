"""numpy's arrays, in memory or in a .npy file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals, numerals_of
from twosample_cli.data.read.files import File
from twosample_cli.data.table import (
    PIECE_CELLS,
    Table,
    Wanted,
    batch_rows,
    default_names,
    require_width,
)
from twosample_cli.errors import InputError
from twosample_cli.options import Reading


@dataclass(frozen=True)
class ArrayRows:
    array: NDArray[Any]
    first_row: int
    numerals: Numerals

    def __call__(self, columns: Sequence[Wanted]) -> Iterator[Batch]:
        places, step = [column.place for column in columns], batch_rows(len(columns))
        for start in range(0, len(self.array), step):
            numbers = np.asfortranarray(self.array[start : start + step][:, places], float)
            rows = self.first_row + start + np.arange(len(numbers))
            yield Batch(rows, self.numerals.blank_out(numbers))


def open_file(file: File, reading: Reading) -> Table:
    try:
        array = np.load(file.path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{file.name} cannot be read; it may be cut off, or hold Python objects: {error}"
        ) from None
    return open_array(array, file.name, reading)


def open_array(source: Any, name: str, reading: Reading) -> Table:
    array = _as_matrix(source, name)
    if array.dtype.kind not in "biuf":
        from twosample_cli.data.read.frames import open_frame

        return open_frame(array, name, reading)
    rows, width = array.shape
    require_width(name, width)
    step, numerals = max(1, PIECE_CELLS // width), numerals_of(reading)
    return Table(
        name=name,
        columns=default_names(width),
        stored=("number",) * width,
        pieces=tuple(ArrayRows(array[i : i + step], i, numerals) for i in range(0, rows, step)),
        rows=rows,
        positional=True,
    )


def _as_matrix(source: Any, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(source)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(
            f"{name} must be a table, or real values in rows and columns, "
            f"not {type(source).__name__} of shape {array.shape} and type {array.dtype}."
        )
    if array.dtype.names:
        return array
    if hasattr(source, "mask") and array.dtype.kind in "biuf":
        array = np.where(source.mask, np.nan, array)
    return array[:, None] if array.ndim == 1 else array
