"""The delimiter and the decimal mark of a text file, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile, islice
from typing import Any

from twosample_cli.data.cells.numerals import COMMA, MISSING, POINT, is_number
from twosample_cli.data.phrases import quote
from twosample_cli.errors import InputError

DELIMITERS = "\t;|,"  # a tie goes to the first: the later ones are likelier inside a cell
NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
NO_DELIMITER = "\x1f"  # for a file of one column
LINES_FOR_DECIMAL = 5_000


def split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    if delimiter == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def given_delimiter(text: str) -> str:
    delimiter = NAMED_DELIMITERS.get(text.lower(), text)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter must be one ASCII character, or 'tab', not {text!r}.")
    return delimiter


def find_delimiter(lines: Sequence[str], decimal: str | None) -> str:
    """The one that splits most rows alike; among those, the one that leaves most numbers."""
    if declared := re.fullmatch('"?sep=([\t -~])"?', lines[0].rstrip("\r\n")):
        return given_delimiter(declared[1])
    filled = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    if _is_one_column(filled, decimal):
        return NO_DELIMITER
    text = "".join(filled)
    present = [delimiter for delimiter in DELIMITERS if delimiter in text]
    scores = {delimiter: _score(filled, delimiter) for delimiter in present}
    best = max(present, key=scores.__getitem__, default=NO_DELIMITER)
    if present and scores[best][0] > 0:
        return best
    return " " if _score(filled, " ") >= (1, 0.5) and not _all_numbers(filled[1:]) else best


def _is_one_column(lines: Sequence[str], decimal: str | None) -> bool:
    """Whether commas belong to the numbers, as in "1,5" under a header without a comma."""
    below = list(dropwhile(_is_one_name, lines))
    return bool(below) and (len(below) < len(lines) or decimal == ",") and _all_numbers(below)


def _is_one_name(line: str) -> bool:
    return not any(delimiter in line for delimiter in DELIMITERS) and not _all_numbers([line])


def _all_numbers(lines: Sequence[str]) -> bool:
    return all(is_number(text) or text in MISSING for text in (s.strip(' "\r\n') for s in lines))


def _score(lines: Sequence[str], delimiter: str) -> tuple[int, float]:
    """How evenly the rows split (0, 1 or 2), and the share of cells that are numbers."""
    rows = list(split(lines, delimiter))
    width = usual_width(rows)
    alike = [row for row in rows if len(row) == width]
    if width == 1:
        return 0, 0
    cells = [cell.strip() for row in alike[-10:] for cell in row[:50]]
    below_titles = len(rows) - rows.index(alike[0])
    return 1 + (len(alike) >= 0.9 * below_titles), sum(map(is_number, cells)) / len(cells)


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells, but for the upper rows, where titles may outnumber data."""
    widths = [len(row) for row in rows if any(row)]
    lower = Counter(widths[len(widths) // 2 :] if len(widths) > 6 else widths)
    return max(lower, key=lambda width: (lower[width] + (width > 1), width == widths[0]), default=1)


def find_decimal(name: str, lines: Iterable[str], delimiter: str) -> str:
    """The mark under which more cells are numbers. `lines` are read only as far as needed."""
    if delimiter == ",":
        lines = islice(lines, LINES_FOR_DECIMAL)
    marked = islice((line for line in lines if "," in line or "." in line), LINES_FOR_DECIMAL)
    votes: Counter[str] = Counter()
    doubtful = ""
    for line in marked:
        if delimiter == "," and '"' not in line and "." not in line:
            continue
        for cell in map(str.strip, next(split([line], delimiter))):
            if "." not in cell and "," not in cell:
                continue
            point, comma = POINT.read(cell), COMMA.read(cell)
            if (point is None) != (comma is None) and (delimiter != "," or cell.count(".") < 2):
                votes["," if point is None else "."] += 1
            elif point != comma and delimiter != "," and (delimiter == ";" or "," in cell):
                doubtful = doubtful or cell
        if votes.total() >= 200:
            break
    if doubtful and not votes:
        raise InputError(
            f"{name}: {quote(doubtful)} could be {POINT.read(doubtful):g} or "
            f"{COMMA.read(doubtful):g}. Give the decimal mark: --decimal . or --decimal ,"
        )
    return "," if votes[","] > votes["."] else "."
