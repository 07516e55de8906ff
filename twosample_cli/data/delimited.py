"""CSV and its relatives. Arrow parses the file, and slower readers take over where it stops."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from twosample_cli.data.arrow import read_column
from twosample_cli.data.dialect import find_decimal, find_delimiter, given_delimiter, split
from twosample_cli.data.files import File
from twosample_cli.data.layout import Layout, find_layout, ragged
from twosample_cli.data.numerals import Numerals, as_texts
from twosample_cli.data.table import Batch, Table, batch_rows, counted, default_names
from twosample_cli.data.words import from_texts, is_valid, take
from twosample_cli.errors import InputError
from twosample_cli.options import Reading
from twosample_cli.result import Note

MAX_LINE = 1 << 20  # characters
BLOCK_BYTES = 1 << 21
WHOLE_FILE_BYTES = 1 << 25  # smaller files are parsed at once, on every core
HEAD_LINES, HEAD_CHARACTERS = 200, 1 << 16


@contextmanager
def _lines(file: File, encoding: str, skip: int) -> Iterator[Iterator[str]]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))

    def checked(text: io.TextIOWrapper) -> Iterator[str]:
        line = text.readline(MAX_LINE + 1).removeprefix("\ufeff")
        while line:
            if "\0" in line:
                raise UnicodeError
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{file.name} has a line past the limit of {MAX_LINE:,} characters."
                )
            yield line
            line = text.readline(MAX_LINE + 1)

    try:
        with io.TextIOWrapper(file.open(), encoding, newline="") as text:
            yield islice(checked(text), skip, None)
    except UnicodeError:
        raise InputError(
            f"{file.name} is not {encoding} text. Give its encoding, "
            "such as --encoding cp1252 or --encoding utf-16."
        ) from None
    except csv.Error as error:
        raise InputError(f"{file.name} has a misplaced or unclosed quote: {error}.") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{file.name} cannot be read; it may be cut off: {error}") from None


@dataclass(frozen=True)
class TextRows:
    file: File
    encoding: str
    delimiter: str
    numerals: Numerals
    data_line: int
    numeric: tuple[bool, ...]  # the columns that hold plain numbers at the head of the file
    irregular: bool  # whether the head holds what Arrow would misread

    def __call__(self, columns: Sequence[int]) -> Iterator[Batch]:
        row = given = 0
        for record in self._records():
            empty = _empty_rows(record)
            batch = self._batch(record, columns, row)
            row += len(record)
            if len(self.numeric) > 1:
                kept = batch.take(np.flatnonzero(~empty)) if empty.any() else batch
                yield Batch(kept.rows, kept.numbers, kept.words, int(empty.sum()))
            elif not empty.all():
                # In a file of one column a blank line is a missing cell, unless no row follows.
                gap = np.arange(given, batch.rows[0])
                yield Batch(gap, np.full((len(gap), len(columns)), np.nan))
                batch = batch.take(np.arange(np.flatnonzero(~empty)[-1] + 1))
                given = batch.rows[-1] + 1
                yield batch

    def _batch(self, record: Any, columns: Sequence[int], row: int) -> Batch:
        numbers, words = np.empty((len(record), len(columns)), order="F"), {}
        for place, column in enumerate(columns):
            numbers[:, place], text = read_column(record.column(column), self.numerals)
            if text is not None:
                words[place] = text
        return Batch(np.arange(row, row + len(record)), self.numerals.blank_out(numbers), words)

    def _records(self) -> Iterator[Any]:
        """Every row once, all null if it is empty. Each attempt goes on where the last stopped."""
        as_text = (False,) * len(self.numeric)
        attempts = [(self.numeric, self.numerals.missing), (self.numeric, ("",)), (as_text, ("",))]
        done = 0
        for numeric, nulls in [] if self.irregular else attempts:
            seen = 0
            try:
                for record in self._parse(numeric, nulls):
                    seen += len(record)
                    if seen <= done:
                        continue
                    # A row of NA is not an empty row; the next attempt tells them apart.
                    if (len(nulls) > 1 and _empty_rows(record).any()) or _ends_in_quote(record):
                        break
                    yield record.slice(len(record) - (seen - done))
                    done = seen
                else:
                    return
            except (pa.ArrowException, OSError, UnicodeError):
                continue
        yield from self._parse_slowly(done)

    def _parse(self, numeric: Sequence[bool], nulls: Sequence[str]) -> Iterator[Any]:
        names = default_names(len(numeric))
        types = (pa.float64() if plain else pa.string() for plain in numeric)
        options = (
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=self.data_line,
                encoding=self.encoding,
                block_size=BLOCK_BYTES,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=len(names) > 1
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=nulls,
                strings_can_be_null=True,
                quoted_strings_can_be_null=len(names) > 1,
                decimal_point=self.numerals.decimal,
            ),
        )
        stream = self.file.open()
        if stream.seekable() and stream.size() < WHOLE_FILE_BYTES:
            return iter(pyarrow.csv.read_csv(stream, *options).to_batches())
        return pyarrow.csv.open_csv(stream, *options)

    def _parse_slowly(self, done: int) -> Iterator[Any]:
        """Python's reader bears uneven rows, and knows the line of one that it cannot bear."""
        width = len(self.numeric)
        with _lines(self.file, self.encoding, self.data_line) as lines:
            rows = islice(self._even_rows(split(lines, self.delimiter, strict=True)), done, None)
            while chunk := list(islice(rows, batch_rows(width))):
                index = np.array([i if any(row) else -1 for i, row in enumerate(chunk)])
                arrays = [take(from_texts(cells), index) for cells in zip(*chunk, strict=True)]
                yield pa.RecordBatch.from_arrays(arrays, default_names(width))

    def _even_rows(self, reader: Any) -> Iterator[list[str]]:
        width = len(self.numeric)
        for row in reader:
            if len(row) == width:
                yield row
            elif not "".join(row).strip():
                if width == 1:
                    yield [""]
            elif len(row) > width and not "".join(row[width:]).strip():
                yield row[:width]
            elif not row[0].startswith("#"):
                raise ragged(self.file.name, self.data_line + reader.line_num, len(row), width)


def _empty_rows(record: Any) -> Any:
    empty = np.ones(len(record), bool)
    for column in range(record.num_columns):
        empty &= ~is_valid(record.column(column))
        if not empty.any():
            break
    return empty


def _ends_in_quote(record: Any) -> bool:
    """Arrow lets a quote that is never closed swallow the rest of the file."""
    last = record.column(record.num_columns - 1)[-1].as_py()
    return isinstance(last, str) and "\n" in last


def open_delimited(file: File, reading: Reading) -> Table:
    _check(reading)
    na_values, skip = as_texts(reading.na_values), reading.skip_rows or 0
    with _lines(file, reading.encoding, skip) as lines:
        head = _head(lines)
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
    piece = TextRows(
        file, reading.encoding, delimiter, numerals, layout.data_line, numeric, irregular
    )
    return Table(
        name=file.name,
        columns=layout.names,
        pieces=(piece,),
        positional=not layout.has_header,
        notes=tuple(_guesses(file.name, layout, reading)),
    )


def _check(reading: Reading) -> None:
    reading.require("decimal", reading.decimal in (None, ".", ","), "'.' or ','")
    reading.require("skip_rows", 0 <= (reading.skip_rows or 0) < 2**31, "a count of lines")
    try:
        io.TextIOWrapper(io.BytesIO(), codecs.lookup(reading.encoding).name)
    except (LookupError, ValueError):
        reading.require("encoding", False, "a text encoding, such as cp1252 or utf-16")


def _head(lines: Iterator[str]) -> list[str]:
    """The first lines, ending outside quotes where it can."""
    head: list[str] = []
    characters = quotes = 0
    for line in lines:
        head.append(line)
        characters += len(line)
        quotes += line.count('"')
        enough = len(head) >= HEAD_LINES or (characters > HEAD_CHARACTERS and len(head) >= 12)
        if enough and (quotes % 2 == 0 or len(head) >= 2 * HEAD_LINES):
            break
    return head


def _guesses(name: str, layout: Layout, reading: Reading) -> Iterator[Note]:
    if layout.title_lines:
        lines = counted(layout.title_lines, "line")
        yield Note("title-rows", f"{name}: skipped {lines} above the table.")
    if reading.header is None and not layout.has_header:
        yield Note("no-header", f"{name} has no header, so its columns go by position.")
