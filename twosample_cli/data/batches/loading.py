"""A reference, and the batches that will be read against it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batches.arrivals import Arrival, Opener, Stretches, whole_tables
from twosample_cli.data.batches.cutting import has_parts
from twosample_cli.data.batches.periods import DAY, SECONDS, Period, extent
from twosample_cli.data.batches.reader import Reader
from twosample_cli.data.batches.reference import Plan, Reference, load_reference
from twosample_cli.data.read.sources import is_path, open_table
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading, Selection
from twosample_cli.result import Note

PEEKED_BATCHES = 3
# The days that a table may span to be one batch. A working week has five.
WHOLE_DAYS = {"week": (4, 7), "month": (25, 31)}
BY_DAY = Note(
    "cut-by-day", "The later rows span several days, so each day is a batch; --every sets another."
)


@dataclass(frozen=True)
class Watch:
    reference: Reference
    arrivals: Iterator[Arrival]
    period: Period | None  # if the batches are consecutive ones


def load_batches(
    sources: Sequence[Any],
    reading: Reading,
    selection: Selection,
    every: str | int | None,
    time: str | None,
    rng: np.random.Generator,
) -> Watch:
    later = [own for source in sources[1:] for own in _several(source)]
    if not later:
        raise InputError("Give the reference, and then one or more batches.")
    if sum(is_path(own) and str(own) == "-" for own in (sources[0], *later)) > 1:
        raise InputError("Only one table can come from standard input (-).")
    openers: list[Opener] = []
    for number, source in enumerate(later, 1):
        name = (
            os.fspath(source) if is_path(source) else f"batch {number}" if later[1:] else "current"
        )
        opener = partial(open_table, source, name, reading, with_index=True)
        openers.append((name, cache(opener) if number <= PEEKED_BATCHES or name == "-" else opener))
    table = _reference_table(sources[0], reading)
    plan: Any = partial(_evident_plan, openers[:PEEKED_BATCHES], time)
    if every is not None:
        plan = Plan(int(every) if str(every).isdigit() else Period(str(every)), True)
    reference = load_reference(table, reading, selection, time, plan, rng)
    (size, split), reader, cut = reference.plan, reference.reader, reference.cut
    if size is None or not split:
        return Watch(reference, whole_tables(openers, reader, cut), None)
    if isinstance(size, int):
        return Watch(reference, Stretches(reader, size).arrivals(openers), None)
    if not reader.clock:
        raise InputError(
            f"--every {every} needs a column of dates in {table.name}. Name it with --time, "
            "or give a number of rows."
        )
    if every is None:
        reference = replace(reference, notes=(*reference.notes, BY_DAY))
    period = cut.period if cut.period and cut.period == size else size
    return Watch(reference, Stretches(reader, period).arrivals(openers), period)


def _several(source: Any) -> list[Any]:
    """A list of tables, and not a table given as a list of rows."""
    listed = isinstance(source, list | tuple) and all(
        is_path(own) or isinstance(own, dict) or hasattr(own, "columns") or np.ndim(own) == 2
        for own in source
    )
    return [*source] if listed else [source]


def _reference_table(source: Any, reading: Reading) -> Table:
    tables = [open_table(own, "reference", reading, with_index=True) for own in _several(source)]
    if len(tables) == 1:
        return tables[0]
    if not tables:
        raise InputError("The reference is an empty list.")
    from twosample_cli.data.read.parts import Part, join_parts

    return join_parts("reference", [Part(table, {}) for table in tables], reading)


def _evident_plan(
    openers: Sequence[Opener], time: str | None, reader: Reader, past: NDArray[Any] | None
) -> Plan:
    """From the times that the first batches span. `past` are the reference's."""
    tables, extents = [], []
    for _, opener in openers if past is not None else ():
        with suppress(InputError):
            tables.append(opener())
            extents.append(extent(np.concatenate([*reader.times(tables[-1])])))
    folders, reference = any(table.parts for table in tables), reader.reference
    if past is None or (has_parts(reference) and not (time or folders or reference.partitions)):
        return Plan(None, False)
    known = (own for own in extents if not np.isnan(own[1]))
    middle, span = max(known, key=lambda own: own[1], default=(np.nan, DAY - 1))
    if span < DAY:
        return Plan(Period.spanning(span), False)
    for name, (fewest, most) in WHOLE_DAYS.items():
        if fewest * DAY < span < most * DAY and not folders:
            return Plan(Period(name), False)
    if span > SECONDS["month"] and middle < np.nanmax(past) and not time:
        return Plan(None, False)  # as in two snapshots of the same customers: no clock at all
    return Plan(Period("day"), True)
