"""CSV and its relatives, as a table."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals, as_texts, is_number
from twosample_cli.data.cells.words import matches
from twosample_cli.data.phrases import counted
from twosample_cli.data.read.arrow import read_column
from twosample_cli.data.read.csv.dialect import (
    NO_DELIMITER,
    find_decimal,
    find_delimiter,
    given_delimiter,
)
from twosample_cli.data.read.csv.layout import Layout, find_layout
from twosample_cli.data.read.csv.lines import open_lines, read_head
from twosample_cli.data.read.csv.records import Records, empty_rows
from twosample_cli.data.read.files import File
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading
from twosample_cli.result import Note

TOTAL = "(?i)^ *(grand )?(totals?|sum):? *$"


@dataclass(frozen=True)
class TextRows:
    records: Records

    def __call__(self, columns: Sequence[int]) -> Iterator[Batch]:
        row = given = 0
        for record, following in pairwise(chain(self.records, [None])):
            empty = empty_rows(record)
            batch, filled = self._batch(record, columns, row), np.flatnonzero(~empty)
            row += len(batch)
            if len(self.records.numeric) > 1:
                total = following is None and len(filled) > 0 and _is_total(record, filled[-1])
                kept = filled[: len(filled) - total]
                batch = batch.take(kept) if len(kept) < len(batch) else batch
                yield replace(batch, skipped={"empty": int(empty.sum()), "total": int(total)})
            elif len(filled):
                # In a file of one column a blank line is a missing cell, unless no row follows.
                gap = np.arange(given, batch.rows[0])
                yield Batch(gap, np.full((len(gap), len(columns)), np.nan))
                given = batch.rows[filled[-1]] + 1
                yield batch.take(np.arange(filled[-1] + 1))

    def _batch(self, record: Any, columns: Sequence[int], row: int) -> Batch:
        numerals = self.records.numerals
        numbers, words = np.empty((len(record), len(columns)), order="F"), {}
        for place, column in enumerate(columns):
            numbers[:, place], text = read_column(record.column(column), numerals)
            if text is not None:
                words[place] = text
        return Batch(np.arange(row, row + len(record)), numerals.blank_out(numbers), words)


def _is_total(record: Any, row: int) -> bool:
    """Whether the row is a spreadsheet's sum: "Total", as no other row says, and numbers."""
    texts = [column for column in record.columns if column.type != pa.float64()]
    cells = [(column, (column[row].as_py() or "").strip()) for column in texts]
    words = [(column, cell) for column, cell in cells if cell and not is_number(cell)]
    if len(words) != 1 or not re.match(TOTAL, words[0][1]):
        return False
    return bool(matches(words[0][0], TOTAL).sum() == 1)


def open_delimited(file: File, reading: Reading) -> Table:
    _check(reading)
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
        file, reading.encoding, delimiter, numerals, layout.data_line, numeric, irregular
    )
    return Table(
        name=file.name,
        columns=layout.names,
        pieces=(TextRows(records),),
        positional=not layout.has_header,
        notes=tuple(_guesses(file.name, layout, reading, records)),
    )


def _check(reading: Reading) -> None:
    reading.require("decimal", reading.decimal in (None, ".", ","), "'.' or ','")
    reading.require("skip_rows", 0 <= (reading.skip_rows or 0) < 2**31, "a count of lines")
    try:
        io.TextIOWrapper(io.BytesIO(), codecs.lookup(reading.encoding).name)
    except (LookupError, ValueError):
        reading.require("encoding", False, "a text encoding, such as cp1252 or utf-16")


def _guesses(name: str, layout: Layout, reading: Reading, records: Records) -> Iterator[Note]:
    if layout.title_lines:
        lines = counted(layout.title_lines, "line")
        yield Note("title-rows", f"{name}: skipped {lines} above the table.")
    if reading.header is None and not layout.has_header:
        yield Note("no-header", f"{name} has no header, so its columns go by position.")
    if (reading.decimal, records.numerals.decimal, records.delimiter) == (None, ",", NO_DELIMITER):
        yield Note("decimal-comma", f"{name} is read as one column, with decimal commas.")
