"""The reference, read once: its columns, its clock and its batches."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data import notes
from twosample_cli.data.batches.cutting import FEWEST_BATCHES, FEWEST_ROWS, Cut, cut_reference
from twosample_cli.data.batches.periods import DAY, Period, extent
from twosample_cli.data.batches.reader import Clock, Reader, Watched
from twosample_cli.data.batches.ticking import without_ticking
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.columns.identifiers import COUNTER, FREE_TEXT, IDENTIFIER
from twosample_cli.data.columns.matching import Job, choose_columns
from twosample_cli.data.columns.names import may_be_key
from twosample_cli.data.columns.roles import EMPTY, Judged, judge_columns
from twosample_cli.data.columns.stamps import TIMESTAMP, read_column_times
from twosample_cli.data.columns.tested import MAX_CODED_LEVELS, Tested, keep_columns, refuse_missing
from twosample_cli.data.phrases import quote
from twosample_cli.data.sample.gathering import TIME
from twosample_cli.data.sample.reservoir import Pool, Sample, Scan
from twosample_cli.data.samples import Dataset, Holding
from twosample_cli.data.series.loading import PARTITION
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading, Selection

LONGER = 2  # times the span of another column's dates, for a column not to be the clock


class Plan(NamedTuple):
    """What a batch is."""

    every: Period | int | None  # None: a part of the reference
    split: bool  # whether the later tables are to be cut so, or are such batches already


@dataclass(frozen=True, kw_only=True)
class Reference(Dataset):
    raw: NDArray[Any]
    hashes: NDArray[Any]  # of the watched columns
    cut: Cut
    reader: Reader
    plan: Plan


def load_reference(
    table: Table,
    reading: Reading,
    selection: Selection,
    time: str | None,
    plan: Plan | Callable[[Reader, NDArray[Any] | None], Plan],
    rng: np.random.Generator,
) -> Reference:
    """`plan` may be a look at the batches, given the reference's times, to see what they are."""
    choice = choose_columns([table], selection, [Job("--time", time, TIME, "cells")], may_be_key)
    scan, width = Scan(table, choice.wanted(0)), len(choice.columns)
    sample = Sample(
        table.name, table, width, Holding().capacity(width), rng.integers(2**64, dtype=np.uint64)
    )
    for batch in scan:
        sample.add(batch)
    pool = Pool([sample])
    columns = judge_columns(choice, pool, numerals_of(reading), reading.day_first)
    needed = isinstance(plan, Plan) and isinstance(plan.every, Period)
    clock, seconds = _clock(columns, table, reading, needed)
    if not choice.selected:
        columns = [_unless_partition(own, table) for own in columns]
    tested = keep_columns(choice, columns, reading, levels=MAX_CODED_LEVELS)
    if selection.missing == "error":
        refuse_missing(pool, tested)
    if callable(plan):
        plan = plan(Reader(table, choice, selection, (), (), clock, frozenset()), seconds)
    cut, remarks = cut_reference(table, pool, seconds, plan.every)
    tested = tested if choice.selected else without_ticking(tested, seconds, cut)
    watched = _watched(columns, tested)
    reader = Reader(table, choice, selection, tested.coders, watched, clock, _flags(tested))
    usable = ~np.isnan(tested.raw).any(axis=1) if selection.missing == "drop" else np.s_[:]
    raw, encoding = tested.raw[usable], tested.encoding(selection.scale, encoded=False)
    if len(raw) < FEWEST_ROWS:
        raise InputError(f"{table.name}: a reference needs {FEWEST_ROWS} rows, and has {len(raw)}.")
    return Reference(
        names=(table.name,),
        rows=(pool.rows,),
        encoding=encoding,
        ignored=tested.ignored,
        notes=(*notes.reading_notes([scan]), *remarks, *notes.cell_notes(pool, tested, encoding)),
        raw=raw,
        hashes=reader.hashes(pool.batch)[usable],
        cut=replace(cut, of_row=cut.of_row[usable]),
        reader=reader,
        plan=plan,
    )


def _watched(columns: list[Judged], tested: Tested) -> tuple[Watched, ...]:
    places = {coder.place for coder in tested.coders}
    return tuple(
        Watched(chosen.name, values.place, role.unfit in (IDENTIFIER, COUNTER), role.unfit == EMPTY)
        for chosen, values, role in columns
        if role.unfit in (IDENTIFIER, COUNTER, FREE_TEXT, TIMESTAMP, EMPTY)
        and not chosen.aside
        and values.place not in places
    )


def _flags(tested: Tested) -> frozenset[int]:
    binary = ((tested.raw == 0) | (tested.raw == 1) | np.isnan(tested.raw)).all(axis=0)
    return frozenset(j for j, own in enumerate(tested.coders) if binary[j] and not own.field.levels)


def _unless_partition(column: Judged, table: Table) -> Judged:
    if column.chosen.name in table.partitions and not column.chosen.aside:
        return column._replace(chosen=replace(column.chosen, aside=PARTITION))
    return column


def _clock(
    columns: list[Judged], table: Table, reading: Reading, needed: bool
) -> tuple[Clock | None, NDArray[Any] | None]:
    """The column that was named, or else the first of dates; and the held rows' seconds."""
    told = [own for own in columns if own.chosen.aside == TIME]
    if len(told) > 1:
        raise InputError("--time takes one column.")
    found: list[tuple[Clock, NDArray[Any]]] = []
    for chosen, values, role in told or [own for own in columns if own.role.unfit == TIMESTAMP]:
        insist = told or (needed and not found)
        times = role.times or (read_column_times(values, reading.day_first) if insist else None)
        if times and times.dated:
            found.append((Clock(chosen.name, values.place, times.style), times.seconds))
    if told and not found:
        raise InputError(f"--time: {quote(told[0].chosen.name)} of {table.name} holds no dates.")
    # Dates of birth or of signing up reach much further back than those of the rows themselves.
    spans = [extent(own)[1] if np.isfinite(own).mean() > 0.9 else 0 for _, own in found]
    least = min((span for span in spans if span > FEWEST_BATCHES * DAY), default=np.inf)
    fitting = (own for own, span in zip(found, spans, strict=True) if span <= LONGER * least)
    return next(fitting, (None, None))
