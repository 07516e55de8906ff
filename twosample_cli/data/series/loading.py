"""One series, in time order and without its gaps."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data import notes
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.columns.matching import UNSELECTED, Job, choose_columns
from twosample_cli.data.columns.roles import Judged, judge_columns
from twosample_cli.data.columns.stamps import TIMESTAMP
from twosample_cli.data.columns.tested import Tested, keep_columns, refuse_missing
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.read.sources import open_table
from twosample_cli.data.sample.reservoir import Pool, Sample, Scan
from twosample_cli.data.samples import Series
from twosample_cli.data.series.timeline import Timeline, find_timeline, read_timeline
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading, Selection
from twosample_cli.result import Note

TIME = "gives the time"
EMPTIEST_COLUMN = 1 / 3  # of the rows; a column with more missing would hide too much of the rest
MOST_GAPS = 5


def load_series(
    source: Any,
    reading: Reading,
    selection: Selection,
    time: str | None = None,
) -> Series:
    table = open_table(source, "series", reading, with_index=True)
    _refuse_times_across(table)
    # Unselected columns may still give the time, so that --columns does not change the order.
    jobs = [Job("--time", time, TIME, "cells")]
    choice = choose_columns([table], selection, jobs, lambda name: time is None)
    scan = Scan(table, choice.wanted(0))
    sample = Sample(table.name, table, len(scan.columns), sys.maxsize, np.uint64(0))
    for batch in scan:
        sample.add(batch)
    pool, remarks = Pool([sample]), list(notes.reading_notes([scan]))
    columns = judge_columns(choice, pool, numerals_of(reading))
    timed = [column.values for column in columns if column.chosen.aside == TIME]
    timeline: Timeline | None
    if timed:
        timeline = read_timeline(table.name, timed, reading.day_first)
    else:
        timeline = _guess_time(table.name, columns, choice.selected, reading, remarks)
        for place in timeline.places if timeline else ():
            role = columns[place].role
            columns[place] = columns[place]._replace(
                role=replace(role, unfit=role.unfit or TIMESTAMP)
            )
    tested = keep_columns(choice, columns, reading)
    if selection.missing == "error":
        refuse_missing(pool, tested)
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
        zoned=bool(timeline and timeline.zoned),
    )


def _refuse_times_across(table: Table) -> None:
    times = [
        name for name in table.columns if re.match(r"(1[89]|20)\d\d($|[-/ ]?[QM]?\d\d?\b)", name)
    ]
    if len(times) >= max(10, 0.8 * len(table.columns)):
        raise InputError(
            f"{table.name} has its times across the columns, {quote(times[0])} to "
            f"{quote(times[-1])}. A series needs one row for each time: transpose the table."
        )


def _guess_time(
    source: str, columns: list[Judged], selected: bool, reading: Reading, remarks: list[Note]
) -> Timeline | None:
    tested = [column for column in columns if not column.chosen.aside]
    spare = [column for column in columns if column.chosen.aside == UNSELECTED]
    try:
        candidates = spare if selected or len(tested) == 1 else tested
        timeline = find_timeline(source, candidates, reading.day_first)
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
