"""A reference, and the batches that will be read against it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from twosample_cli.data.batches.arrivals import Arrival, Opener, Stretches, whole_tables
from twosample_cli.data.batches.periods import DAY, Period
from twosample_cli.data.batches.reader import Reader
from twosample_cli.data.batches.reference import FEWEST_BATCHES, Reference, load_reference
from twosample_cli.data.read.sources import is_path, open_table
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading, Selection

PEEKED_BATCHES = 3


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
    size = None if every is None else int(every) if str(every).isdigit() else Period(str(every))
    table = _reference_table(sources[0], reading)
    look = partial(_period_of, openers[:PEEKED_BATCHES], time)
    reference = load_reference(table, reading, selection, time, size or look, rng)
    if size is None:
        return Watch(reference, whole_tables(openers, reference.reader), None)
    if isinstance(size, Period) and not reference.reader.clock:
        raise InputError(
            f"--every {every} needs a column of dates in {table.name}. Name it with --time, "
            "or give a number of rows."
        )
    arrivals = Stretches(reference.reader, size).arrivals(openers)
    return Watch(reference, arrivals, size if isinstance(size, Period) else None)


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


def _period_of(openers: Sequence[Opener], time: str | None, reader: Reader) -> Period | None:
    """The one that the first batches span, unless the reference's parts are such batches."""
    if not reader.clock or (
        reader.reference.parts[FEWEST_BATCHES - 1 :]
        and not time
        and not reader.reference.partitions
    ):
        return None
    spans = []
    for _, opener in openers:
        with suppress(InputError):
            seconds = np.concatenate([own[np.isfinite(own)] for own in reader.times(opener())])
            if len(seconds):
                # A few late rows do not make a day a week, and a bare date stands for its day.
                first, last = np.quantile(seconds, [0.02, 0.98], method="nearest")
                spans.append(last - first + (DAY - 1) * (not (seconds % DAY).any()))
    return Period.spanning(max(spans)) if spans else Period("day")
