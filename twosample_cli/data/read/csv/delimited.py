"""CSV and its relatives, as a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals, as_texts
from twosample_cli.data.cells.words import TEXT, from_texts
from twosample_cli.data.phrases import counted
from twosample_cli.data.read.arrow import ArrowColumns
from twosample_cli.data.read.csv.dialect import (
    NO_DELIMITER,
    find_decimal,
    find_delimiter,
    given_delimiter,
)
from twosample_cli.data.read.csv.layout import Layout, find_layout
from twosample_cli.data.read.csv.lines import open_lines, read_head
from twosample_cli.data.read.csv.records import Records, empty_rows
from twosample_cli.data.read.csv.strays import closing_rows, repeated_headers
from twosample_cli.data.read.files import File
from twosample_cli.data.read.schema import HEAD_ROWS, UNTYPED, describe
from twosample_cli.data.table import Table, Wanted, default_names
from twosample_cli.errors import InputError
from twosample_cli.options import Reading
from twosample_cli.result import Note


@dataclass(frozen=True)
class TextRows:
    records: Records
    columns: ArrowColumns
    header: Sequence[str]

    def __call__(self, columns: Sequence[Wanted]) -> Iterator[Batch]:
        spelled = {self.columns.slots[c.place].field for c in columns if c.mode != "cells"}
        fields = zip(default_names(len(self.records.numeric)), self.records.numeric, strict=True)
        numeric = tuple(plain and field not in spelled for field, plain in fields)
        skipped: Counter[str] = Counter()
        records = replace(self.records, numeric=numeric).read(skipped)
        row = given = 0
        for record, following in pairwise(chain(records, [None])):
            empty, headers = empty_rows(record), repeated_headers(record, self.header)
            skipped["header"] += int(headers.sum())
            kept = np.flatnonzero(~empty & ~headers)
            if following is None:
                closing = closing_rows(record, kept, self.records.starts_with_value)
                skipped.update(closing)
                kept = kept[: len(kept) - sum(closing.values())]
            batch = self.columns.batch(record, columns, row)
            row += len(batch)
            if len(numeric) > 1:
                skipped["empty"] += int(empty.sum())
                yield batch.take(kept) if len(kept) < len(batch) else batch
            elif len(kept):
                # In a file of one column a blank line is a missing cell, unless no row follows.
                gap = np.arange(given, batch.rows[0])
                yield Batch(gap, np.full((len(gap), len(columns)), np.nan))
                given = batch.rows[kept[-1]] + 1
                yield batch.take(np.arange(kept[-1] + 1))
        yield Batch(np.arange(0), np.empty((0, len(columns))), skipped=skipped)


def open_file(file: File, reading: Reading) -> Table:
    na_values, skip = as_texts(reading.na_values), reading.skip_rows or 0
    with open_lines(file, reading.encoding, skip) as lines:
        head = read_head(lines)
        if not head:
            raise InputError(f"{file.name} is empty{' below --skip-rows' if skip else ''}.")
        delimiter = (
            find_delimiter(head, reading.decimal)
            if reading.delimiter is None
            else given_delimiter(reading.delimiter)
        )
        missing = Numerals(na_values=na_values).missing
        layout = find_layout(file.name, head, delimiter, missing, reading.header, reading.skip_rows)
        data = head[layout.data_line - skip :]
        decimal = reading.decimal or find_decimal(file.name, chain(data, lines), delimiter)
    numerals = Numerals(decimal, na_values)
    full = [row for row in layout.rows if len(row) == len(layout.names)] or [[*layout.names]]
    numeric = tuple(
        all(numerals.is_plain(cell) or cell in missing for cell in cells)
        for cells in zip(*full[:50], strict=True)
    )
    irregular = delimiter == " " or any(f'{delimiter} "' in line for line in data)
    records = Records(
        file,
        reading.encoding,
        delimiter,
        numerals,
        layout.data_line,
        numeric,
        irregular,
        layout.starts_with_value,
    )
    names = default_names(len(numeric))
    schema = pa.schema(
        pa.field(name, pa.float64() if plain else TEXT, metadata=UNTYPED)
        for name, plain in zip(names, numeric, strict=True)
    )

    def first_rows(fields: list[str]) -> Iterator[Any]:
        cells = dict(zip(names, zip(*full[:HEAD_ROWS], strict=True), strict=True))
        yield pa.RecordBatch.from_arrays([from_texts(cells[field]) for field in fields], fields)

    columns, fields = describe(file.name, schema, first_rows, numerals, layout.names)
    return Table(
        pieces=(TextRows(records, columns, layout.header),),
        positional=not layout.has_header,
        notes=tuple(_guesses(file.name, layout, reading, records)),
        **fields,
    )


def _guesses(name: str, layout: Layout, reading: Reading, records: Records) -> Iterator[Note]:
    if layout.title_lines:
        lines = counted(layout.title_lines, "line")
        yield Note("title-rows", f"{name}: skipped {lines} above the table.")
    if reading.header is None and not layout.has_header:
        yield Note("no-header", f"{name} has no header, so its columns go by position.")
    if (reading.decimal, records.numerals.decimal, records.delimiter) == (None, ",", NO_DELIMITER):
        yield Note("decimal-comma", f"{name} is read as one column, with decimal commas.")
