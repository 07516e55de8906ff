"""The reference: read once, and cut into batches like those that it will judge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data import notes
from twosample_cli.data.batches.periods import NO_TIME, SECONDS, Period
from twosample_cli.data.batches.reader import Clock, Reader, Watched
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.columns.identifiers import COUNTER, FREE_TEXT, IDENTIFIER
from twosample_cli.data.columns.matching import Job, choose_columns
from twosample_cli.data.columns.names import may_be_key
from twosample_cli.data.columns.roles import Judged, judge_columns
from twosample_cli.data.columns.stamps import TIMESTAMP, read_column_times
from twosample_cli.data.columns.tested import MAX_CODED_LEVELS, keep_columns, refuse_missing
from twosample_cli.data.phrases import counted, quote
from twosample_cli.data.sample.gathering import TIME
from twosample_cli.data.sample.reservoir import Pool, Sample, Scan
from twosample_cli.data.samples import Dataset, Holding
from twosample_cli.data.series.loading import CALENDAR, PARTITION
from twosample_cli.data.series.restating import restates_calendar
from twosample_cli.data.table import Table, Wanted
from twosample_cli.errors import InputError
from twosample_cli.options import Reading, Selection
from twosample_cli.result import Note

FEWEST_BATCHES = 4  # that show a spread with one left out, and a tail
FEWEST_ROWS = 40


@dataclass(frozen=True)
class Cut:
    """The reference's own batches."""

    kind: str  # a period's name, rows, parts, or none
    of_row: NDArray[Any]  # each held row's batch; -1 if it has no time
    keys: NDArray[Any]  # of each batch
    volumes: NDArray[Any] | None = None  # each one's rows for a whole period, if they are alike

    @property
    def timed(self) -> bool:
        return self.kind in SECONDS


@dataclass(frozen=True, kw_only=True)
class Reference(Dataset):
    raw: NDArray[Any]
    hashes: NDArray[Any]  # of the watched columns
    cut: Cut
    reader: Reader


def load_reference(
    table: Table,
    reading: Reading,
    selection: Selection,
    time: str | None,
    every: Period | int | Callable[[Reader], Period | None],
    rng: np.random.Generator,
) -> Reference:
    """`every` may be a look at the batches, to see which period they are."""
    choice = choose_columns([table], selection, [Job("--time", time, TIME, "cells")], may_be_key)
    scan, width = Scan(table, choice.wanted(0)), len(choice.columns)
    sample = Sample(
        table.name, table, width, Holding().capacity(width), rng.integers(2**64, dtype=np.uint64)
    )
    for batch in scan:
        sample.add(batch)
    pool = Pool([sample])
    columns = judge_columns(choice, pool, numerals_of(reading), reading.day_first)
    clock, seconds = _clock(columns, table, reading, isinstance(every, Period))
    if not choice.selected:
        columns = [_unless_partition(own, table) for own in columns]
    tested = keep_columns(choice, columns, reading, levels=MAX_CODED_LEVELS)
    if selection.missing == "error":
        refuse_missing(pool, tested)
    if seconds is not None and not choice.selected and np.isfinite(seconds).all():
        restating = restates_calendar(tested, seconds)
        tested = tested if restating.all() else tested.without(restating, CALENDAR)
    watched = tuple(
        Watched(chosen.name, values.place, role.unfit in (IDENTIFIER, COUNTER))
        for chosen, values, role in columns
        if role.unfit in (IDENTIFIER, COUNTER, FREE_TEXT, TIMESTAMP)
        and not chosen.aside
        and all(coder.place != values.place for coder in tested.coders)
    )
    binary = ((tested.raw == 0) | (tested.raw == 1) | np.isnan(tested.raw)).all(axis=0)
    flags = frozenset(
        j for j, own in enumerate(tested.coders) if binary[j] and not own.field.levels
    )
    reader = Reader(table, choice, selection, tested.coders, watched, clock, flags)
    cut, remarks = _cut(table, pool, seconds, every(reader) if callable(every) else every)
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
    )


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
    for chosen, values, role in told or [own for own in columns if own.role.unfit == TIMESTAMP]:
        times = role.times or (
            read_column_times(values, reading.day_first) if told or needed else None
        )
        if times and times.dated:
            numerals = not (values.is_dated or values.has_words)
            return Clock(chosen.name, values.place, times.style, numerals), times.seconds
    if told:
        raise InputError(f"--time: {quote(told[0].chosen.name)} of {table.name} holds no dates.")
    return None, None


def _cut(
    table: Table, pool: Pool, seconds: NDArray[Any] | None, every: Period | int | None
) -> tuple[Cut, list[Note]]:
    rows, scale = pool.batch.rows, pool.rows / len(pool.batch)

    def by(kind: str, keys: NDArray[Any], covered: Callable[[int], float] | None) -> Cut:
        known = keys != NO_TIME
        own, index, counts = np.unique(keys[known], return_inverse=True, return_counts=True)
        of_row = np.full(len(keys), -1)
        of_row[known] = index
        return Cut(kind, of_row, own, covered and scale * counts / [*map(covered, own)])

    cuts = []
    if isinstance(every, int):
        # A reference too short for that many rows shows its spread in shorter stretches.
        size = min(every, max(pool.rows // FEWEST_BATCHES, FEWEST_ROWS))
        cuts = [by("rows", np.minimum(rows // size, pool.rows // size - 1), None)]
    elif table.parts[FEWEST_BATCHES - 1 :] and every is None:
        cuts = [by("parts", _part_ends(table).searchsorted(rows, "right"), lambda _: 1)]
    elif seconds is not None and every and np.isfinite(seconds).any():
        ends = np.nanmin(seconds), np.nanmax(seconds)
        for period in every.finer():
            covered = (lambda key: every.covered(key, *ends)) if period == every else None
            cuts.append(by(period.name, period.keys(seconds), covered))
            if len(cuts[-1].keys) >= FEWEST_BATCHES:
                break
    if cuts and len(cuts[-1].keys) >= FEWEST_BATCHES:
        message = (
            f"The reference holds {counted(len(cuts[0].keys), cuts[0].kind)}, so it was cut by the "
            f"{cuts[-1].kind}. Those vary more, so only a larger change will alarm."
        )
        return cuts[-1], [Note("finer-batches", message)] * (len(cuts) > 1)
    if table.parts[FEWEST_BATCHES - 1 :] and every is not None:
        return _cut(table, pool, None, None)
    message = (
        f"The reference has no times or parts that give {FEWEST_BATCHES} batches, so it shows only "
        "sampling noise, and any real drift will alarm. Give it a column of dates, make it a "
        "folder of past batches, or use --every ROWS."
    )
    return Cut("none", np.zeros(len(rows), int), np.zeros(1, int)), [
        Note("sampling-noise", message)
    ]


def _part_ends(table: Table) -> NDArray[Any]:
    def rows(part: Table) -> int:
        batches = (batch for piece in part.pieces for batch in piece([Wanted(0)]))
        return max((int(batch.rows[-1]) + 1 for batch in batches if len(batch)), default=0)

    return np.cumsum([part.rows or rows(part) for part in table.parts])
