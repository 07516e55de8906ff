"""The rows of a text file. Arrow parses them, and slower readers take over where it stops."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.cells.words import from_texts, is_valid, lengths, take
from twosample_cli.data.read.csv.dialect import split
from twosample_cli.data.read.csv.layout import ragged
from twosample_cli.data.read.csv.lines import open_lines
from twosample_cli.data.read.csv.strays import MOST_REMARKS, are_remarks, swallowing_row
from twosample_cli.data.read.files import File
from twosample_cli.data.table import batch_rows, default_names
from twosample_cli.errors import InputError

BLOCK_BYTES = 1 << 21
COLUMN_BYTES = 1 << 14  # each column of a block has a fixed cost, so wide tables take larger ones
WHOLE_FILE_BYTES = 1 << 25  # smaller files are parsed at once, on every core


@dataclass(frozen=True)
class Records:
    file: File
    encoding: str
    delimiter: str
    numerals: Numerals
    data_line: int
    numeric: tuple[bool, ...]  # the columns that hold plain numbers at the head of the file
    irregular: bool  # whether the head holds what Arrow would misread
    starts_with_value: bool

    def read(self, skipped: Counter[str]) -> Iterator[Any]:
        """Every row once. Lines that are no rows are counted in `skipped`."""
        done = 0
        for record in self._attempts(skipped):
            self._refuse_swallowed(record, done)
            done += len(record)
            yield record

    def _refuse_swallowed(self, record: Any, first_row: int) -> None:
        if (row := swallowing_row(record, self.delimiter, self.numeric)) is not None:
            raise InputError(
                f"{self.file.name}, row {first_row + row + 1:,}: a stray quote opens a cell that "
                'swallows the rows below it. Remove it, or write the cell as """text".'
            )

    def _attempts(self, skipped: Counter[str]) -> Iterator[Any]:
        """Each goes on where the last one stopped."""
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
                    if (len(nulls) > 1 and empty_rows(record).any()) or _ends_in_quote(record):
                        break
                    yield record.slice(len(record) - (seen - done))
                    done = seen
                else:
                    return
            except pa.ArrowException, OSError, UnicodeError:
                continue
        yield from self._parse_slowly(done, skipped)

    def _parse(self, numeric: Sequence[bool], nulls: Sequence[str]) -> Iterator[Any]:
        names = default_names(len(numeric))
        types = (pa.float64() if plain else pa.string() for plain in numeric)
        options = (
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=self.data_line,
                encoding=self.encoding,
                block_size=int(np.clip(len(names) * COLUMN_BYTES, BLOCK_BYTES, WHOLE_FILE_BYTES)),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=len(names) > 1
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=nulls,
                strings_can_be_null=len(names) == 1,
                quoted_strings_can_be_null=len(names) > 1,
                decimal_point=self.numerals.decimal,
            ),
        )
        stream = self.file.open()
        if stream.seekable() and stream.size() < WHOLE_FILE_BYTES:
            return iter(pyarrow.csv.read_csv(stream, *options).to_batches())
        return pyarrow.csv.open_csv(stream, *options)

    def _parse_slowly(self, done: int, skipped: Counter[str]) -> Iterator[Any]:
        """Python's reader bears uneven rows, and knows the line of one that it cannot bear."""
        width = len(self.numeric)
        with open_lines(self.file, self.encoding, self.data_line) as lines:
            reader = split(lines, self.delimiter, strict=True)
            rows = islice(self._even_rows(reader, skipped), done, None)
            while chunk := list(islice(rows, batch_rows(width))):
                index = np.array([i if any(row) else -1 for i, row in enumerate(chunk)])
                arrays = [take(from_texts(cells), index) for cells in zip(*chunk, strict=True)]
                yield pa.RecordBatch.from_arrays(arrays, default_names(width))

    def _even_rows(self, reader: Any, skipped: Counter[str]) -> Iterator[list[str]]:
        width = len(self.numeric)
        for row in reader:
            if len(row) == width:
                yield row
            elif not "".join(row).strip():
                if width == 1:
                    yield [""]
            elif len(row) > width and not "".join(row[width:]).strip():
                yield row[:width]
            elif row[0].startswith("#") and row[0] not in self.numerals.missing:
                skipped["comment"] += 1
            else:
                line = self.data_line + reader.line_num
                rest = list(islice(filter(any, reader), MOST_REMARKS))
                if not are_remarks([row, *rest], width, self.starts_with_value):
                    raise ragged(self.file.name, line, len(row), width)
                skipped["remark"] += 1 + len(rest)


def empty_rows(record: Any) -> Any:
    empty = np.ones(len(record), bool)
    for column in record.columns:
        text = column.type != pa.float64() and record.num_columns > 1
        empty &= lengths(column) == 0 if text else ~is_valid(column)
        if not empty.any():
            break
    return empty


def _ends_in_quote(record: Any) -> bool:
    """Arrow lets a quote that is never closed swallow the rest of the file."""
    last = record.column(record.num_columns - 1)[-1].as_py()
    return isinstance(last, str) and "\n" in last
