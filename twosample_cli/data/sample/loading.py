"""Two samples, from two tables or from two groups of one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data import notes
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.columns.breakages import value_breakages
from twosample_cli.data.columns.roles import judge_columns
from twosample_cli.data.columns.tested import Tested, keep_columns, refuse_missing
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.phrases import counted
from twosample_cli.data.sample.gathering import Gathered, gather
from twosample_cli.data.sample.reservoir import EVERY_ROW, Pool
from twosample_cli.data.sample.rest import Rest, Unheld
from twosample_cli.data.samples import Holding, Samples
from twosample_cli.errors import InputError
from twosample_cli.options import Grouping, Reading, Selection
from twosample_cli.result import Note


def load_samples(
    sources: Sequence[Any],
    reading: Reading,
    selection: Selection,
    grouping: Grouping,
    holding: Holding,
    rng: np.random.Generator,
) -> Samples:
    gathered = gather(sources, reading, selection, grouping, holding, rng)
    choice, pool = gathered.choice, gathered.pool
    columns = judge_columns(choice, pool, numerals_of(reading), reading.day_first)
    breakages = (*choice.breakages, *value_breakages(columns, grouping.by is not None))
    tested = keep_columns(choice, columns, reading, bool(breakages))
    if selection.missing == "error":
        refuse_missing(pool, tested)
    dropping = selection.missing == "drop"
    usable = ~np.isnan(tested.raw).any(axis=1) if dropping else np.ones(len(tested.raw), bool)
    dropped = list(_dropped(pool, usable))
    tested = (tested.rows(np.flatnonzero(usable)) if dropped else tested).varying()
    encoding = tested.encoding(selection.scale)
    x, y = _held(pool, tested, usable, holding.capacity(encoding.width))
    names = (pool.samples[0].name, pool.samples[1].name)
    remarks = (
        *notes.reading_notes(gathered.scans),
        *gathered.notes,
        *(dropped if dropping else notes.missing_note(pool, tested)),
        *notes.cell_notes(pool, tested, encoding),
        *notes.new_levels(encoding, (x, y), names),
        *notes.copied_rows((x, y)),
    )
    return Samples(
        names=names,
        rows=tuple(sample.tally.rows for sample in pool.samples),
        encoding=encoding,
        ignored=tested.ignored,
        notes=remarks,
        breakages=breakages,
        x=encoding.encode(x),
        y=encoding.encode(y),
        raw=(x, y),
        rest=tuple(_rest(gathered, tested, dropping, encoding)),
    )


def _dropped(pool: Pool, usable: NDArray[Any]) -> Iterator[Note]:
    for sample, span in zip(pool.samples, pool.spans, strict=True):
        held, lost = len(usable[span]), int((~usable[span]).sum())
        if lost == held:
            raise InputError(
                f"Every row of {sample.name} has a missing cell, so --missing drop leaves none. "
                "Leave out the emptiest columns with --exclude, or use --missing include."
            )
        if lost:
            whole = held == sample.tally.rows
            rows = counted(lost, "row") if whole else f"about {100 * lost / held:.2g}% of the rows"
            yield Note("dropped-rows", f"Dropped {rows} of {sample.name} for missing cells.")


def _held(
    pool: Pool, tested: Tested, usable: NDArray[Any], capacity: int
) -> Iterator[NDArray[Any]]:
    """Each sample's raw rows, thinned again where levels have made the rows wider."""
    start = 0
    for sample, span in zip(pool.samples, pool.spans, strict=True):
        rows = pool.batch.rows[span][usable[span]]
        raw = tested.raw[start : start + len(rows)]
        start += len(rows)
        if len(rows) > capacity:
            raw = raw[sample.thin(rows, capacity)]
        yield raw


def _rest(gathered: Gathered, tested: Tested, complete: bool, encoding: Encoding) -> Iterator[Rest]:
    """The second pass reads only the columns that it needs."""
    places = [coder.place for coder in tested.coders]
    coders = [replace(coder, place=place) for place, coder in enumerate(tested.coders)]
    if splitter := gathered.splitter:
        places.append(splitter.place)
        splitter = replace(splitter, place=len(coders))
    for scan in gathered.scans:
        unheld = [
            Unheld(index, sample.name, sample.salt, sample.last_key)
            for index, sample in enumerate(gathered.pool.samples)
            if sample.table is scan.table and sample.last_key < EVERY_ROW
        ]
        columns = [scan.columns[place] for place in places]
        for piece in scan.table.pieces if unheld else ():
            yield Rest(piece, columns, unheld, splitter, coders, complete, encoding)
