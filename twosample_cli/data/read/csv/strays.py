"""Lines of a text file that are no rows of its table, and rows that a quote has swallowed."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twosample_cli.data.cells.numerals import MISSING, is_number
from twosample_cli.data.cells.words import among, matches, take
from twosample_cli.data.read.csv.layout import is_value

TOTAL = "(?i)^ *(grand )?(totals?|sum):? *$"
REMARK = r"(?i)^ *(((data )?sources?|notes?|quelle|fuente|fonte) *:|copyright|[©*]|# )"
MOST_REMARKS = 20


def are_remarks(rows: Sequence[Sequence[str]], width: int, starts_with_value: bool) -> bool:
    """Whether the file's last lines, of which the first does not fit the table, are prose."""
    data = any(len(row) == width and any(row[1:]) and not re.match(REMARK, row[0]) for row in rows)
    return len(rows) <= MOST_REMARKS and not data and _is_prose(rows[0][0], starts_with_value)


def _is_prose(text: str, among_values: bool) -> bool:
    worded = re.search(r"[^\W\d]{2}", text) and not is_value(text.strip())
    return bool(re.match(REMARK, text) or (worded and len(text.split()) >= 3 - among_values))


def closing_rows(record: Any, filled: NDArray[Any], starts_with_value: bool) -> dict[str, int]:
    """How many of the last `filled` rows are remarks, and whether a total stands above them."""
    first, remarks = record.column(0), 0
    for count, row in enumerate(filled[: -MOST_REMARKS - 1 : -1] if _is_text(first) else (), 1):
        text, rest = first[row].as_py() or "", record.columns[1:]
        alone = all(column[row].as_py() in (None, "") for column in rest)
        apart = count < len(filled) and filled[-count - 1] < row - 1
        if re.match(REMARK, text) and (alone or starts_with_value):
            remarks = count
        elif not alone:
            break
        elif (starts_with_value or apart) and _is_prose(text, starts_with_value):
            remarks = count
    total = len(filled) > remarks and _is_total(record, filled[-remarks - 1])
    return {"remark": remarks, "total": int(total)}


def _is_text(column: Any) -> bool:
    return bool(column.type != pa.float64())


def _is_total(record: Any, row: int) -> bool:
    """Whether the row is a spreadsheet's sum: "Total", as no other row says, and numbers."""
    cells = [(c, (c[row].as_py() or "").strip()) for c in filter(_is_text, record.columns)]
    words = [(c, cell) for c, cell in cells if cell not in MISSING and not is_number(cell)]
    if len(words) != 1 or not re.match(TOTAL, words[0][1]):
        return False
    return bool(matches(words[0][0], TOTAL).sum() == 1)


def repeated_headers(record: Any, header: Sequence[str]) -> NDArray[Any]:
    """Files that were joined end to end bring their headers along."""
    found = np.full(len(record), len(header) > 1 and all(map(_is_text, record.columns)))
    for column, name in zip(record.columns, header, strict=False):
        if not found.any():
            break
        found &= among(column, [name, f" {name}", f"\ufeff{name}"])
    return found


def swallowing_row(record: Any, delimiter: str, numeric: Sequence[bool]) -> int | None:
    """The first row in which a quoted cell runs over lines that are themselves rows."""
    for place, column in enumerate(record.columns):
        data = np.frombuffer(column.buffers()[-1] or b"", np.uint8) if _is_text(column) else None
        if data is None or not ((data == 10).any() or (data == 13).any()):
            continue
        rows = np.flatnonzero(matches(column, "[\r\n]"))
        for row, cell in zip(rows.tolist(), take(column, rows).to_pylist(), strict=True):
            if _holds_rows(cell, place, delimiter, numeric):
                return row
    return None


def _holds_rows(cell: str, place: int, delimiter: str, numeric: Sequence[bool]) -> bool:
    """With the rest of its first and last rows put back, does each line fit the table?"""
    before, after = delimiter * place, delimiter * (len(numeric) - 1 - place)
    lines = [line.split(delimiter) for line in (before + cell + after).splitlines() if line]
    fitting = [
        line
        for line in lines
        if len(line) == len(numeric)
        and all(is_number(c.strip()) or c.strip() in MISSING for c in compress(line, numeric))
    ]
    # Where no column holds numbers, a few lines of prose can fit by chance.
    fewest = 2 if any(numeric) or len(numeric) > 2 else 3 if len(numeric) == 2 else 10
    return len(fitting) >= max(fewest, 0.8 * len(lines))
