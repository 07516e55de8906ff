"""A Parquet file, read a few row groups at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pyarrow.parquet import ParquetFile

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.read.arrow import ArrowColumns
from twosample_cli.data.read.files import File, damage_named
from twosample_cli.data.read.schema import describe
from twosample_cli.data.table import PIECE_CELLS, Table, Wanted, batch_rows
from twosample_cli.options import Reading


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    # The first two keep whole row groups from being read ahead into memory. In nanoseconds,
    # Spark's times would overflow after the year 2262.
    options = {"pre_buffer": False, "buffer_size": 1 << 20, "coerce_int96_timestamp_unit": "us"}
    with damage_named(file, "Parquet"), ParquetFile(file.path, **options) as parquet:
        yield parquet


@dataclass(frozen=True)
class RowGroups:
    file: File
    groups: list[int]
    first_row: int
    columns: ArrowColumns

    def __call__(self, columns: Sequence[Wanted]) -> Iterator[Batch]:
        fields, size = self.columns.fields(columns), batch_rows(len(columns))
        with _opened(self.file) as parquet:
            records = parquet.iter_batches(size, self.groups, fields)
            yield from self.columns.batches(records, columns, self.first_row)


def open_file(file: File, reading: Reading) -> Table:
    with _opened(file) as parquet:
        columns, fields = describe(
            file.name,
            parquet.schema_arrow,
            lambda wanted: parquet.iter_batches(256, columns=wanted, use_threads=False),
            numerals_of(reading),
        )
        sizes = [parquet.metadata.row_group(i).num_rows for i in range(parquet.num_row_groups)]
    pieces, groups, first_row, row = [], [], 0, 0
    for group, rows in enumerate(sizes):
        groups.append(group)
        row += rows
        if (row - first_row) * len(columns.slots) >= PIECE_CELLS or group == len(sizes) - 1:
            pieces.append(RowGroups(file, groups, first_row, columns))
            groups, first_row = [], row
    return Table(pieces=tuple(pieces), rows=row, **fields)
