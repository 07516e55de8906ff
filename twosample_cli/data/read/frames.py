"""DataFrames, Arrow tables, and arrays that hold more than numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.read.arrow import ArrowColumns
from twosample_cli.data.read.schema import UNTYPED, Read, describe
from twosample_cli.data.table import (
    PIECE_CELLS,
    Table,
    Wanted,
    batch_rows,
    default_names,
    tidy_names,
)
from twosample_cli.errors import InputError
from twosample_cli.options import Reading


@dataclass(frozen=True)
class ArrowRows:
    read: Read
    first_row: int
    columns: ArrowColumns

    def __call__(self, columns: Sequence[Wanted]) -> Iterator[Batch]:
        step = batch_rows(len(columns))
        records = (
            record.slice(start, step)
            for record in self.read(self.columns.fields(columns))
            for start in range(0, len(record), step)
        )
        return self.columns.batches(records, columns, self.first_row)


def arrow_table(frame: Any, name: str, reading: Reading) -> Table:
    columns, fields = describe(name, frame.schema, partial(_held, frame), numerals_of(reading))
    step = max(1, PIECE_CELLS // max(1, len(columns.slots)))
    pieces = tuple(
        ArrowRows(partial(_held, frame.slice(start, step)), start, columns)
        for start in range(0, len(frame), step)
    )
    return Table(pieces=pieces, rows=len(frame), **fields)


def _held(frame: Any, fields: list[str]) -> Iterator[Any]:
    return iter(frame.select(fields).to_batches())


def open_frame(source: Any, name: str, reading: Reading, with_index: bool = False) -> Table:
    try:
        if hasattr(source, "iloc") or not hasattr(source, "__arrow_c_stream__"):
            frame, facts = _from_pandas(source, with_index)
        elif pa.types.is_struct((stream := pa.chunked_array(source)).type):
            frame, facts = pa.table(source), {}
        else:
            frame, facts = pa.table([stream], names=default_names(1)), {"positional": True}
    except (pa.ArrowException, ValueError, TypeError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}") from None
    return replace(arrow_table(frame, name, reading), **facts)


def _from_pandas(source: Any, with_index: bool) -> tuple[Any, dict[str, Any]]:
    """The data, and the fields of `Table` that it does not show."""
    import pandas as pd

    frame = pd.DataFrame(source)
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    names = default_names(frame.shape[1]) if unnamed else map(str, frame.columns)
    columns = list(zip(names, (column for _, column in frame.items()), strict=True))
    timed = with_index and isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
    index = {
        str(name or "index"): frame.index.get_level_values(level).to_series()
        for level, name in enumerate(frame.index.names)
        if (name is not None or timed) and str(name or "index") not in dict(columns)
    }
    positional = unnamed or isinstance(source, pd.Series)
    columns += index.items() if with_index or not positional else ()
    arrays = [_to_array(*column) for column in columns]
    facts = {"positional": positional, "index": frozenset(tidy_names(list(index)))}
    return pa.table([array for _, array in arrays], pa.schema(field for field, _ in arrays)), facts


def _to_array(name: str, column: Any) -> tuple[Any, Any]:
    if column.dtype.name.startswith("period"):
        column = column.dt.to_timestamp()
    try:
        array = pa.array(column, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
            return pa.field(name, array.type), array
    except pa.ArrowException, OverflowError, TypeError:
        pass
    # Mixed objects and intervals are read as their text would be in a file.
    array = pa.array(column.astype(object).map(str, na_action="ignore"), from_pandas=True)
    return pa.field(name, array.type, metadata=UNTYPED), array
