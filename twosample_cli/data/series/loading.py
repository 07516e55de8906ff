"""One series, in time order and without its gaps."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data import notes
from twosample_cli.data.columns.matching import Choice, choose_columns, find_columns
from twosample_cli.data.columns.roles import Role
from twosample_cli.data.columns.tested import Tested, find_roles, keep_columns, refuse_missing
from twosample_cli.data.phrases import counted, listing
from twosample_cli.data.read.sources import open_table
from twosample_cli.data.sample.reservoir import Pool, Sample, Scan
from twosample_cli.data.samples import Series
from twosample_cli.data.series.timeline import Timeline, find_timeline, read_timeline
from twosample_cli.errors import InputError
from twosample_cli.options import Reading, Selection
from twosample_cli.result import Note

TIME = "gives the time"
EMPTIEST_COLUMN = 1 / 3  # of the rows; a column with more missing would hide too much of the rest
MOST_GAPS = 5


def load_series(source: Any, reading: Reading, selection: Selection, time: str | None) -> Series:
    table = open_table(source, "series", reading, with_index=True)
    timed = find_columns(time, table.columns, "--time", table.name)
    if unusable := [table.columns[place] for place in timed if place in table.unusable]:
        raise InputError(f"--time: column {listing(unusable)} holds neither dates nor numbers.")
    choice = choose_columns([table], selection, dict.fromkeys(timed, TIME))
    # Unselected columns may still give the time, so that --columns does not change the order.
    spare = [] if timed else _unselected(table.columns, choice, set(table.unusable))
    scan = Scan(table, (*choice.places[0], *timed, *spare))
    sample = Sample(table.name, table, len(scan.columns), sys.maxsize, np.uint64(0))
    for batch in scan:
        sample.add(batch)
    pool, width = Pool([sample]), len(choice.names)
    names = [table.columns[place] for place in scan.columns]
    roles, remarks = find_roles(choice, pool), list(notes.reading_notes([scan]))
    timeline: Timeline | None
    if timed:
        named = dict(enumerate(names[width:], width))
        dated = not table.dated.isdisjoint(timed)
        timeline = read_timeline(table.name, pool.batch, named, dated, reading.day_first)
    else:
        others = [_spare_role(names[i], pool, i, scan) for i in range(width, len(names))]
        own = [Role("category")] * width if choice.selected else roles
        timeline = _guess_time(table.name, pool, names, own + others, reading, remarks)
        for place in timeline.places if timeline else ():
            if place < width:
                roles[place] = replace(roles[place], unfit=roles[place].unfit or "timestamp")
    tested = keep_columns(choice, pool, roles, reading.day_first)
    if selection.missing == "error":
        refuse_missing(pool, tested.coders)
    tested, index = _close_gaps(tested, pool, timeline, choice.selected, selection, remarks)
    tested = tested.varying()
    encoding = tested.encoding(selection.scale)
    return Series(
        names=(table.name,),
        rows=(int(pool.batch.rows[-1]) + 1,),
        encoding=encoding,
        ignored=tested.ignored,
        notes=(*remarks, *notes.cell_notes(pool, tested, encoding)),
        values=encoding.encode(tested.raw),
        raw=tested.raw,
        file_rows=pool.batch.rows[index],
        times=timeline.times(index) if timeline else None,
    )


def _unselected(columns: tuple[str, ...], choice: Choice, unusable: set[int]) -> list[int]:
    names = {column.name for column in choice.ignored if column.reason == "not selected"}
    return [place for place, name in enumerate(columns) if name in names and place not in unusable]


def _spare_role(name: str, pool: Pool, place: int, scan: Scan) -> Role:
    from twosample_cli.data.columns.roles import find_role

    try:
        return find_role(name, pool, place, scan.columns[place] in scan.table.dated)
    except InputError:  # a fault in a column that is not tested stops nothing
        return Role("category")


def _guess_time(
    source: str,
    pool: Pool,
    names: list[str],
    roles: list[Role],
    reading: Reading,
    remarks: list[Note],
) -> Timeline | None:
    try:
        timeline = find_timeline(source, pool.batch, names, roles, reading.day_first)
    except InputError as error:
        remarks.append(Note("time-unread", f"Rows are taken in the file's order. {error}"))
        return None
    if timeline:
        remarks.append(Note("time-column", f"The time is taken from {listing(timeline.names)}."))
    return timeline


def _close_gaps(
    tested: Tested,
    pool: Pool,
    timeline: Timeline | None,
    selected: bool,
    selection: Selection,
    remarks: list[Note],
) -> tuple[Tested, NDArray[Any]]:
    """The rows to analyse, in time order and with no missing cell, and their places in the pool."""
    missing = np.isnan(tested.raw)
    present = ~missing.all(axis=1) & (~np.isnan(timeline.values) if timeline else True)
    if not present.any():
        raise InputError(f"{pool.samples[0].name} has no row with both a time and a value.")
    lenient = selection.missing == "include"
    sparse = (missing & present[:, None]).sum(axis=0) > EMPTIEST_COLUMN * present.sum()
    if lenient and not selected and not sparse.all():
        tested, missing = tested.without(sparse, "too many missing values"), missing[:, ~sparse]
    complete = present & ~missing.any(axis=1)
    scattered = lenient and complete.sum() < present.sum() / 2
    index = np.flatnonzero(present if scattered else complete)
    if not len(index):
        raise InputError("Every row has a missing cell, so --missing drop leaves none.")
    remarks += _gap_note(pool.batch.rows[index], int(pool.batch.rows[-1]) + 1)
    if timeline and (np.diff(index := timeline.order(index)) < 0).any():
        message = "The file is not in time order, so its rows were sorted; an index is still"
        remarks.append(Note("reordered", f"{message} the row in the file."))
    tested = tested.rows(index)
    if scattered:
        cells = counted(_fill(tested.raw), "missing cell")
        remarks.append(
            Note("filled-cells", f"Most rows have a gap, so {cells} took the last value.")
        )
    return tested, index


def _fill(raw: NDArray[Any]) -> int:
    """Give each missing cell the last value before it, or the first value; count them."""
    known = ~np.isnan(raw)
    source = np.where(known, np.arange(len(raw))[:, None], known.argmax(axis=0))
    raw[:] = np.take_along_axis(raw, np.maximum.accumulate(source, axis=0), axis=0)
    return int((~known).sum())


def _gap_note(kept: NDArray[Any], rows: int) -> Iterator[Note]:
    edges = np.concatenate([[-1], kept, [rows]])
    gaps = np.flatnonzero(np.diff(edges) > 1)
    if len(gaps):
        spans = [(edges[gap] + 1, edges[gap + 1] - 1) for gap in gaps[:MOST_GAPS]]
        shown = ", ".join(f"{a} to {b}" if b > a else f"{a}" for a, b in spans)
        more = f" and {counted(len(gaps) - MOST_GAPS, 'more gap')}" if len(gaps) > MOST_GAPS else ""
        skipped = counted(rows - len(kept), "row")
        yield Note("gaps", f"Skipped {skipped} with missing values, at index {shown}{more}.")
