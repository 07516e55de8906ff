"""Samples, from several tables or from the groups of one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data import notes
from twosample_cli.data.batch import join
from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.columns.breakages import value_breakages
from twosample_cli.data.columns.roles import judge_columns
from twosample_cli.data.columns.tested import (
    MAX_CODED_LEVELS,
    MAX_LEVELS,
    Tested,
    keep_columns,
    refuse_missing,
)
from twosample_cli.data.design.balance import BALANCED, balanced
from twosample_cli.data.design.copies import COPIES, Copies, copied_unevenly
from twosample_cli.data.design.finding import Search
from twosample_cli.data.design.held import Held
from twosample_cli.data.design.keyers import Keyer
from twosample_cli.data.encode.coders import raw_rows
from twosample_cli.data.encode.encoding import Encoding, Field, fit_encoding
from twosample_cli.data.phrases import counted
from twosample_cli.data.sample.gathering import Gathered, Request, gather
from twosample_cli.data.sample.naming import naming_columns, row_names
from twosample_cli.data.sample.reservoir import EVERY_ROW, Pool
from twosample_cli.data.sample.rest import Rest, Unheld
from twosample_cli.data.samples import Holding, Samples
from twosample_cli.errors import InputError
from twosample_cli.result import Note


def load_samples(
    sources: Sequence[Any], request: Request, holding: Holding, rng: np.random.Generator
) -> Samples:
    reading, selection, grouping, dependence, _ = request
    gathered = gather(sources, request, holding, rng)
    choice, pool, grouped = gathered.choice, gathered.pool, grouping.by is not None
    columns = judge_columns(choice, pool, numerals_of(reading), reading.day_first)
    breakages = (*choice.breakages, *value_breakages(columns, grouped))
    levels = MAX_LEVELS if holding.encoded else MAX_CODED_LEVELS
    tested = keep_columns(choice, columns, reading, bool(breakages), levels)
    if selection.missing == "error":
        refuse_missing(pool, tested)
    dropping = selection.missing == "drop"
    usable = ~np.isnan(tested.raw).any(axis=1) if dropping else np.ones(len(tested.raw), bool)
    dropped = list(_dropped(pool, usable))
    tested = (tested.rows(np.flatnonzero(usable)) if dropped else tested).varying()
    encoding = tested.encoding(selection.scale, holding.encoded)
    cell_notes = list(notes.cell_notes(pool, tested, encoding))

    width = encoding.width if holding.encoded else len(encoding.columns)
    index = _thinned(pool, usable, holding.capacity(width, len(pool.samples)))
    if len(index) < usable.sum():
        tested = tested.rows(np.cumsum(usable)[index] - 1)
    labels = np.searchsorted([span.stop for span in pool.spans], index, "right")
    held = Held(labels, pool.batch.rows[index], tested.raw, encoding, grouped)
    whole = all(sample.last_key == EVERY_ROW for sample in pool.samples)
    head = None if whole else _head(pool, tested, held)
    share = 1 if whole else len(held) / pool.rows
    copies = Copies(tested.raw, held.spans, share)
    search = Search(held, columns, index, share, head, reading.day_first)
    found = search.find(dependence, copies)
    units, thinned = found.units, []
    if found.keyer and not (whole or found.keyer.blocks):
        units = _keyed(found.keyer, pool, index, held)
    elif found.is_copies and units is not None and copied_unevenly(units, held.spans):
        held = _with_copies(held, units, selection.scale)
    if units is not None and len(kept := balanced(held, units)) < len(held):
        held, units, index, thinned = held.take(kept), units[kept], index[kept], [BALANCED]

    names, raw = tuple(own.name for own in pool.samples), tuple(held.raw[s] for s in held.spans)
    remarks = (
        *notes.reading_notes(gathered.scans),
        *gathered.notes,
        *(dropped if dropping else notes.missing_note(pool, tested)),
        *cell_notes,
        *thinned,
        *notes.new_levels(encoding, raw, names),
        *(copies.shared_notes(names) if found.design.kind != "pairs" else ()),
    )
    return Samples(
        names=names,
        rows=tuple(sample.tally.rows for sample in pool.samples),
        encoding=held.encoding,
        ignored=tested.ignored,
        notes=remarks,
        breakages=breakages,
        file_rows=held.rows,
        ids=partial(row_names, naming_columns(columns, tested, found.design.column), index),
        labels=held.labels,
        units=units,
        lingering=found.lingering,
        crossing=found.crossing,
        design=found.design,
        raw=raw,
        rest=tuple(_rest(gathered, tested, dropping, encoding, found.keyer)),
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


def _thinned(pool: Pool, usable: NDArray[Any], capacity: int) -> NDArray[Any]:
    """The usable rows of the pool, thinned again where levels have made the rows wider."""
    kept = []
    for sample, span in zip(pool.samples, pool.spans, strict=True):
        index = span.start + np.flatnonzero(usable[span])
        thin = len(index) > capacity
        kept.append(index[sample.thin(pool.batch.rows[index], capacity)] if thin else index)
    return np.concatenate(kept)


def _head(pool: Pool, tested: Tested, held: Held) -> Held:
    batch = join([batch for sample in pool.samples for batch in sample.head])
    sizes = [sum(map(len, sample.head)) for sample in pool.samples]
    raw, labels = raw_rows(tested.coders, batch), np.repeat(np.arange(len(sizes)), sizes)
    return replace(held, labels=labels, rows=batch.rows, raw=raw)


def _keyed(keyer: Keyer, pool: Pool, index: NDArray[Any], held: Held) -> NDArray[Any]:
    """The held rows' units, as a later pass will find those of the others."""
    parts = (pool.batch.take(index[span]) for span in held.spans)
    return np.concatenate([keyer(i, own, held.raw[held.spans[i]]) for i, own in enumerate(parts)])


def _with_copies(held: Held, units: NDArray[Any], scale: str) -> Held:
    """That one sample has far more copies is a difference, so their number becomes a column."""
    raw = np.column_stack([held.raw, np.bincount(units)[units]])
    fields = [Field(c.name, c.levels, c.dated, c.zoned, c.unit) for c in held.encoding.columns]
    encoding = fit_encoding([*fields, Field(COPIES)], raw, scale)
    return replace(held, raw=raw, encoding=encoding)


def _rest(
    gathered: Gathered, tested: Tested, complete: bool, encoding: Encoding, keyer: Keyer | None
) -> Iterator[Rest]:
    """The second pass reads only the columns that it needs."""
    places = [coder.place for coder in tested.coders]
    coders = [replace(coder, place=place) for place, coder in enumerate(tested.coders)]
    if splitter := gathered.splitter:
        places.append(splitter.place)
        splitter = replace(splitter, place=len(coders))
    if keyer and keyer.place is not None:
        places.append(keyer.place)
        keyer = replace(keyer, place=len(places) - 1)
    for scan in gathered.scans:
        unheld = [
            Unheld(index, sample.name, sample.salt, sample.last_key)
            for index, sample in enumerate(gathered.pool.samples)
            if sample.table is scan.table and sample.last_key < EVERY_ROW
        ]
        columns = [scan.columns[place] for place in places]
        for piece in scan.pieces if unheld else ():
            yield Rest(piece, columns, unheld, splitter, coders, complete, encoding, keyer)
