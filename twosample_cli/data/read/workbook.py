"""Excel and OpenDocument workbooks. A sheet becomes CSV, whose titles and totals it shares."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from twosample_cli.data.cells.numerals import COMMA, POINT, as_texts
from twosample_cli.data.phrases import listing, quote
from twosample_cli.data.read.csv import delimited
from twosample_cli.data.read.files import File, damage_named, temporary
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading
from twosample_cli.result import Note

COVER_ROWS = 10  # a sheet of fewer, beside a longer one, is a cover or a list of notes
SPELLINGS = 1 << 15  # speed: most cells recur, so the latest ones' text is kept


def open_file(file: File, reading: Reading) -> Table:
    with damage_named(file, "a workbook", CalamineError), file.path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        wanted = as_texts(reading.sheet)
        names = [_named(file, book, wanted[0])] if wanted else _visible(book)
        merges = file.start()[30:38] != b"mimetype"  # the library has none for OpenDocument
        sheet = _only_table(
            file, [book.get_sheet_by_name(n, load_merged_cells=merges) for n in names]
        )
        merged = sheet.merged_cell_ranges if merges else []
    mark = reading.decimal or _decimal_mark(sheet.to_python(nrows=200))
    name = f"{file.name} [{sheet.name}]" if wanted else file.name
    copy, spelled = temporary(name), lru_cache(SPELLINGS, typed=True)(partial(_spelled, mark))
    with copy.path.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows(map(spelled, row) for row in _rows(sheet, merged))
    table = delimited.open_file(
        copy, replace(reading, delimiter=",", decimal=mark, encoding="utf-8")
    )
    if wanted or len(book.sheet_names) == 1:
        return table
    note = Note("sheet", f"{file.name}: read the sheet {quote(sheet.name)}; --sheet names another.")
    return replace(table, notes=(note, *table.notes))


def _named(file: File, book: Any, wanted: str) -> str:
    """By its name, or else by its number from 1."""
    numbered = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
    names = numbered | {name.strip().casefold(): name for name in book.sheet_names}
    if wanted.casefold() not in names:
        raise InputError(
            f"--sheet: {file.name} has no sheet {quote(wanted)}, only {listing(book.sheet_names)}."
        )
    return names[wanted.casefold()]


def _visible(book: Any) -> list[str]:
    return [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _only_table(file: File, sheets: list[Any]) -> Any:
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.height >= COVER_ROWS] or filled
    if not tables:
        raise InputError(f"{file.name} is empty.")
    if len(tables) > 1:
        names = listing([sheet.name for sheet in tables])
        raise InputError(f"{file.name} has several sheets: {names}. Choose one with --sheet.")
    return tables[0]


def _rows(sheet: Any, merged: Any) -> Iterator[list[Any]]:
    """Rows above the table stay, for --skip-rows to count; the margin at its left goes.
    A cell that is merged down its column holds for each of those rows."""
    margin, copied = (sheet.start or (0, 0))[1], defaultdict(list)
    for (top, left), (bottom, right) in merged:
        if left == right and 0 <= left - margin < sheet.width:
            for number in range(top + 1, min(bottom, sheet.total_height) + 1):
                copied[number].append(left - margin)
    above: list[Any] = []
    for number, row in enumerate(sheet.iter_rows() if sheet.height else ()):
        for place in copied.get(number, ()):
            row[place] = above[place]
        yield (above := row)


def _decimal_mark(rows: list[list[Any]]) -> str:
    """Of the numbers that were typed in as text."""
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    points, commas = (sum(mark.read(t) is not None for t in texts) for mark in (POINT, COMMA))
    return "," if commas > points else "."


def _spelled(decimal: str, cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    text = str(cell)
    return text.removesuffix(".0").replace(".", decimal) if isinstance(cell, float) else text
