"""A table as one series or several, in time order."""

import re
import sys
from dataclasses import replace
from typing import Any

import numpy as np

from twosample_cli.data import notes
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.columns.matching import (
    UNSELECTED,
    Choice,
    Job,
    choose_columns,
    find_columns,
)
from twosample_cli.data.columns.roles import Judged, judge_columns
from twosample_cli.data.columns.stamps import TIMESTAMP
from twosample_cli.data.columns.tested import keep_columns, refuse_missing
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.read.sources import open_table
from twosample_cli.data.sample.reservoir import Pool, Sample, Scan
from twosample_cli.data.samples import Series
from twosample_cli.data.series.keys import Keys, find_keys, numbers_repeats
from twosample_cli.data.series.restating import restates_calendar
from twosample_cli.data.series.revisions import find_revisions, series_across
from twosample_cli.data.series.rows import row_notes, usable_rows
from twosample_cli.data.series.timeline import Timeline, find_timeline, read_timeline
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading, Selection
from twosample_cli.result import Note

TIME, SERIES, LABEL = "gives the time", "tells the series apart", "names the rows"
PARTITION, CALENDAR, REPEATS = "partition key", "restates the calendar", "numbers the repeats"
MOST_CELLS = 50_000_000  # about 40 seconds and 4 GB, if they are all in a few columns


def load_series(
    source: Any,
    reading: Reading,
    selection: Selection,
    time: str | None = None,
    by: str | None = None,
    label: str | None = None,
) -> Series:
    table = open_table(source, "series", reading, with_index=True)
    _refuse_times_across(table)
    return _load(table, reading, selection, time, by, label)


def _load(
    table: Table,
    reading: Reading,
    selection: Selection,
    time: str | None,
    by: str | None,
    label: str | None,
) -> Series:
    jobs = [
        Job("--label", label, LABEL),
        Job("--by", by, SERIES),
        Job("--time", time, TIME, "cells"),
    ]
    # Unselected columns may still give the time or the series, so --columns changes neither.
    choice = choose_columns([table], selection, jobs, lambda name: time is None or by is None)
    pool, remarks = _read(table, choice)
    columns = judge_columns(choice, pool, numerals_of(reading))
    if label is None and not choice.selected and columns[1:] and (found := find_revisions(columns)):
        # Read again, since a hash such as 8083e09 must keep its spelling.
        series = _load(table, reading, selection, time, by, found)
        note = Note("label-column", f"{quote(found)} names the rows, and is not tested.")
        return replace(series, notes=(note, *series.notes))

    def named(option: str, wanted: str | None) -> list[Judged]:
        names = [column.chosen.name for column in columns]
        return [columns[place] for place in find_columns(wanted, names, option, table.name)]

    if timed := [column.values for column in named("--time", time)]:
        timeline: Timeline | None = read_timeline(table.name, timed, reading.day_first)
    else:
        timeline = _guess_time(table.name, columns, choice.selected, reading, remarks)
    keys, timeline = find_keys(table.name, columns, named("--by", by), timeline, remarks)
    labels = Keys.of(named("--label", label)) if label is not None else None
    if labels and not keys and (keys := series_across(labels, columns)):
        message = f"In each label, {listing(keys.names)} tells {len(keys.values):,} series apart."
        remarks = [own for own in remarks if own.code != "repeated-times"] + [
            Note("series-column", message)
        ]
    columns = _set_aside(columns, timeline, keys, table, choice.selected)
    tested = keep_columns(choice, columns, reading)
    if selection.missing == "error":
        refuse_missing(pool, tested)
    index = usable_rows(tested.raw, timeline, keys, selection.missing == "drop", table.name)
    remarks += row_notes(pool.batch.rows, index, keys)
    if len(index) < len(tested.raw) or (np.diff(index) < 0).any():
        tested = tested.rows(index)
    tested, times = tested.varying(), timeline.times(index) if timeline else None
    if timeline and timeline.dated and not choice.selected:
        restating = restates_calendar(tested, timeline.values[index])
        tested = tested if restating.all() else tested.without(restating, CALENDAR)
    encoding = tested.encoding(selection.scale)
    return Series(
        names=(table.name,),
        rows=(int(pool.batch.rows[-1]) + 1,),
        encoding=encoding,
        ignored=tested.ignored,
        notes=(*remarks, *notes.cell_notes(pool, tested, encoding)),
        raw=tested.raw,
        file_rows=pool.batch.rows[index],
        times=times,
        zoned=bool(timeline and timeline.zoned),
        parts=keys.parts(index) if keys else ((None, slice(0, len(index))),),
        labels=labels.texts(index) if labels else None,
    )


def _read(table: Table, choice: Choice) -> tuple[Pool, list[Note]]:
    scan = Scan(table, choice.wanted(0))
    most = MOST_CELLS // len(scan.columns)
    refusal = InputError(
        f"{table.name} has more than {most:,} rows of {counted(len(scan.columns), 'column')}, and "
        f"a series is limited to {MOST_CELLS:,} cells. Leave columns out with --exclude, or take "
        "means over longer times."
    )
    if (table.rows or 0) > most:
        raise refusal
    sample = Sample(table.name, table, len(scan.columns), sys.maxsize, np.uint64(0))
    for batch in scan:
        sample.add(batch)
        if sample.tally.rows > most:
            raise refusal
    return Pool([sample]), list(notes.reading_notes([scan]))


def _set_aside(
    columns: list[Judged], timeline: Timeline | None, keys: Keys | None, table: Table, named: bool
) -> list[Judged]:
    """With the columns that turned out to give the time or the series marked as not tested."""
    marked = []
    for place, (chosen, values, role) in enumerate(columns):
        if timeline and place in timeline.places:
            role = replace(role, unfit=role.unfit or TIMESTAMP)
        elif keys and chosen.name in keys.names:
            chosen = replace(chosen, aside=SERIES)
        elif not (named or chosen.aside) and numbers_repeats(columns[place]) and columns[1:]:
            chosen = replace(chosen, aside=REPEATS)
        elif chosen.name in table.partitions and not (named or chosen.treated or chosen.aside):
            chosen = replace(chosen, aside=PARTITION)
        marked.append(Judged(chosen, values, role))
    return marked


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
