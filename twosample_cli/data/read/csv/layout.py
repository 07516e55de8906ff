"""Where the table starts in a text file, and whether its first row holds the names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from twosample_cli.data.cells.numerals import is_number
from twosample_cli.data.phrases import quote
from twosample_cli.data.read.csv.dialect import split, usual_width
from twosample_cli.data.table import default_names, require_width, tidy_names
from twosample_cli.errors import InputError

MOST_TITLE_ROWS = 50
ROWS_FOR_TYPES = 20
DATE_START = re.compile("[0-9]{1,4}[-/.:][0-9]{1,2}[-/.:][0-9]")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    has_header: bool
    title_lines: int
    data_line: int  # lines above the first row of data
    rows: list[Row]  # the first rows of data
    header: Row  # as written
    starts_with_value: bool  # whether the first column holds numbers or dates


@dataclass(frozen=True)
class Body:
    """What the rows further down look like, against which the upper ones are judged."""

    width: int
    numeric: list[bool]
    rows: list[Row]
    missing: tuple[str, ...]

    def contrast(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's words, and its numbers and dates, in columns of numbers and dates."""
        cells = [c for c, numeric in zip(row, self.numeric, strict=False) if numeric]
        found: tuple[list[str], list[str]] = [], []
        for cell in cells:
            if cell not in self.missing:
                found[is_value(cell)].append(cell)
        return found

    def spans(self, row: Row) -> bool:
        """Whether the row is as wide as the table, give or take row names and empty cells."""
        short = len(row) == self.width - 1 and len(row) > 1 and not any(map(is_value, row))
        return short or (len(row) >= self.width and not any(row[self.width :]))


def find_layout(
    name: str,
    lines: Sequence[str],
    delimiter: str,
    missing: tuple[str, ...],
    header: bool | None,
    skip_rows: int | None,
) -> Layout:
    """`lines` are the file's first, below any that `skip_rows` names."""
    reader, rows, starts = split(lines, delimiter), [], [skip_rows or 0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(starts[0] + reader.line_num)
    if not any(map(any, rows)):
        raise InputError(f"{name} is empty.")
    body = _body(rows, missing)
    require_width(name, body.width)
    first = next(index for index, row in enumerate(rows) if any(row))
    top = _table_start(rows, first, body) if skip_rows is None else first
    if header is None:
        header = _is_header(name, rows[top], rows[top + 1 :], body)
    above = [i for i in range(top) if len(rows[i]) > 1 and not rows[i][0].startswith("#")]
    for index in above:
        # A header or a row of data of the wrong width must not pass for a title.
        words, values = body.contrast(rows[index])
        is_data = len(values) > len(words) and all(map(any, rows[index:top]))
        if is_data or (index == top - 1 and not header and _filled(rows[index]) > 1):
            raise ragged(name, starts[index] + 1, len(rows[index]), body.width)
    if not body.spans(rows[top]):
        raise ragged(name, starts[top] + 1, len(rows[top]), body.width)
    names = _names(rows[top], body) if header else default_names(body.width)
    titles = starts[top] if top > first else 0
    data = rows[top + header :]
    if header and len(data) > 2 and _is_second_header(data[0], body):
        raise InputError(
            f"{name} has two header rows: line {starts[top + 1] + 1:,} holds "
            f"{quote(', '.join(filter(None, data[0])))}. Join them into one, or take the second "
            f"for the names with --skip-rows {starts[top + 1]}."
        )
    written = rows[top] if header else []
    return Layout(names, header, titles, starts[top + header], data, written, body.numeric[0])


def _is_second_header(row: Row, body: Body) -> bool:
    """Names or units above every column of numbers. A single word might be a stray one."""
    words, values = body.contrast(row)
    units = all(word[0] in "([" for word in words) or not row[0]
    return not values and (len(words) > 1 or (len(words) == 1 and units))


def ragged(name: str, line: int, cells: int, width: int) -> InputError:
    return InputError(
        f"{name} is ragged: line {line:,} has {cells} fields where other rows have {width}. "
        "Mend or remove that line, or check --delimiter and --skip-rows."
    )


def is_value(cell: str) -> bool:
    return is_number(cell) or DATE_START.match(cell) is not None


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _body(rows: list[Row], missing: tuple[str, ...]) -> Body:
    width = usual_width(rows)
    alike = [row for row in rows if len(row) == width and any(row)]
    lower = (alike[1:] or alike)[-ROWS_FOR_TYPES:]
    columns = [
        [cell for cell in cells if cell not in missing] for cells in zip(*lower, strict=True)
    ]
    numeric = [2 * sum(map(is_value, cells)) >= max(1, len(cells)) for cells in columns]
    return Body(width, numeric, lower, missing)


def _table_start(rows: list[Row], first: int, body: Body) -> int:
    """The header, or the first row of data. Spreadsheets pad titles to the table's width."""
    upper = range(first, min(len(rows), first + MOST_TITLE_ROWS))
    wide = [index for index in upper if any(rows[index]) and body.spans(rows[index])]
    # A comment holds the names only if data comes right below it, as numpy writes them.
    comments = [index for index in wide if rows[index][0].startswith("# ")]
    remarks = {i for i in comments if i + 1 not in wide or not body.contrast(rows[i + 1])[1]}
    wide = [index for index in wide if index not in remarks] or wide
    if not wide:
        return first
    start = wide[0]
    last_data = next((i for i in reversed(range(len(rows))) if body.contrast(rows[i])[1]), 0)
    contrast = cache(lambda index: body.contrast(rows[index]))
    for index in wide[1:]:
        words, values = contrast(index)
        above = [i for i in range(wide[0], index) if any(rows[i])]
        if any(body.numeric):
            is_names = bool(words) and not values and index < last_data
            fuller = _filled(rows[index]) > max(_filled(rows[i]) for i in above)
            apart = not any(rows[index - 1]) and len(above) < 10
            data = sum(bool(contrast(i)[1]) and not contrast(i)[0] for i in above)
            if is_names and ((fuller and not contrast(above[-1])[1]) or apart) and data < 5:
                start = index
            if data >= 5:
                break
        elif _filled(rows[index]) > 1 and all(rows[i][0] and _filled(rows[i]) == 1 for i in above):
            return index
    return start


def _is_header(name: str, top: Row, below: list[Row], body: Body) -> bool:
    if len(top) < body.width:
        return True
    words, values = body.contrast(top)
    if not values:
        # Names do not come again in their columns; the values of categories do.
        columns = zip(*(row for row in below if len(row) == len(top)), strict=True)
        recurs = [cell in column for cell, column in zip(top, columns, strict=False) if cell]
        only_missing = any(body.numeric) and any(c in body.missing and c for c in top)
        repeated = top in below and any(body.numeric)
        return bool(words) or repeated or not (only_missing or (recurs and all(recurs)))
    counts = all(re.fullmatch("[0-9]{1,9}", value) for value in values) and all(
        int(a) < int(b) for a, b in pairwise(values)
    )
    if words and ((len(values) > 1 and counts) or len(words) > len(values)):
        return True
    numbered = counts and int(values[-1]) - int(values[0]) == len(values) - 1
    whole = any(all(cell.isdigit() for cell in body.contrast(row)[1]) for row in body.rows)
    if numbered and values[0] == "0" and not whole:
        return True  # as pandas names the columns of an array
    years = numbered and len(values) > 1 and 1900 <= int(values[0]) <= 2100
    if words or years or (numbered and values[0] == "0" and len(values) > 3):
        raise InputError(
            f"{name}: the first row, {quote(', '.join(top))}, could be column names or data. "
            "Give --header or --no-header."
        )
    return False


def _names(top: Row, body: Body) -> tuple[str, ...]:
    top = [top[0].removeprefix("# "), *top[1 : body.width]]
    if len(top) < body.width:
        # Either the rows end in a delimiter, or they start with a name, as R writes them.
        top = ["", *top] if any(row[-1] for row in body.rows) else [*top, ""]
    return tidy_names(top)
