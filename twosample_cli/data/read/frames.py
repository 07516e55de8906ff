"""DataFrames, Arrow tables, and arrays that hold more than numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.read.arrow import ArrowColumns, describe
from twosample_cli.data.table import PIECE_CELLS, Table, batch_rows, default_names
from twosample_cli.errors import InputError


@dataclass(frozen=True)
class FrameRows:
    frame: Any
    first_row: int
    columns: ArrowColumns

    def __call__(self, columns: Sequence[int]) -> Iterator[Batch]:
        chosen = self.frame.select(self.columns.fields(columns))
        records = iter(chosen.to_batches(batch_rows(len(columns))))
        return self.columns.batches(records, columns, self.first_row)


def open_frame(source: Any, name: str, numerals: Numerals, with_index: bool) -> Table:
    try:
        frame, positional = _to_arrow(source, with_index)
    except (pa.ArrowException, ValueError, TypeError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}") from None
    columns, fields = describe(name, frame.schema, lambda f: iter(frame[f].chunks), numerals)
    step = max(1, PIECE_CELLS // max(1, len(columns.slots)))
    pieces = tuple(FrameRows(frame.slice(i, step), i, columns) for i in range(0, len(frame), step))
    return Table(pieces=pieces, rows=len(frame), positional=positional, **fields)


def _to_arrow(source: Any, with_index: bool) -> tuple[Any, bool]:
    """The data, and whether its columns are known by position alone."""
    if not hasattr(source, "iloc") and hasattr(source, "__arrow_c_stream__"):
        stream = pa.chunked_array(source)
        if pa.types.is_struct(stream.type):
            return pa.table(source), False
        return pa.table([stream], names=default_names(1)), True
    import pandas as pd

    frame = pd.DataFrame(source)
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    names = list(default_names(frame.shape[1]) if unnamed else map(str, frame.columns))
    arrays = [_to_array(column) for _, column in frame.items()]
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    timed = isinstance(index, pd.DatetimeIndex) or index.name is not None
    if with_index and timed and str(index.name or "index") not in names:
        names.append(str(index.name or "index"))
        arrays.append(_to_array(index.to_series()))
    return pa.table(arrays, names=names), unnamed or isinstance(source, pd.Series)


def _to_array(column: Any) -> Any:
    if column.dtype.name.startswith("period"):
        column = column.dt.to_timestamp()
    try:
        array = pa.array(column, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
            return array
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    # Mixed objects and intervals are read as their text would be in a file.
    return pa.array(column.astype(object).map(str, na_action="ignore"), from_pandas=True)
