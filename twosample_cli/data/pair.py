"""Two samples, from two tables or from two groups of one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data import notes
from twosample_cli.data.columns.matching import Choice, choose_columns, find_columns
from twosample_cli.data.columns.tested import Tested, find_roles, keep_columns, refuse_missing
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.phrases import counted, quote
from twosample_cli.data.read.sources import is_path, open_table
from twosample_cli.data.sample.groups import gather_groups, group_labels
from twosample_cli.data.sample.reservoir import EVERY_ROW, Pool, Sample, Scan
from twosample_cli.data.sample.rest import Rest, Unheld
from twosample_cli.data.samples import Holding, Samples
from twosample_cli.errors import InputError
from twosample_cli.options import Grouping, Reading, Selection
from twosample_cli.parallel import exhaust_both
from twosample_cli.result import Note


@dataclass(frozen=True)
class Gathered:
    choice: Choice
    scans: list[Scan]
    pool: Pool
    notes: list[Note]


def load_samples(
    sources: Sequence[Any],
    reading: Reading,
    selection: Selection,
    grouping: Grouping,
    holding: Holding,
    rng: np.random.Generator,
) -> Samples:
    _check_sources(sources, grouping)
    salts = rng.integers(2**64, size=2, dtype=np.uint64)
    if grouping.by is None:
        gathered = _from_tables(sources, reading, selection, holding, salts)
    else:
        gathered = _from_groups(sources[0], reading, selection, grouping, holding, salts[0])
    choice, pool = gathered.choice, gathered.pool
    tested = keep_columns(choice, pool, find_roles(choice, pool), reading.day_first)
    if selection.missing == "error":
        refuse_missing(pool, tested.coders)
    dropping = selection.missing == "drop"
    complete = [coder.place for coder in tested.coders if dropping and pool.missing[coder.place]]
    usable = ~np.isnan(tested.raw).any(axis=1) if complete else np.ones(len(tested.raw), bool)
    dropped = list(_dropped(pool, usable))
    tested = (tested.rows(np.flatnonzero(usable)) if complete else tested).varying()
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
        x=encoding.encode(x),
        y=encoding.encode(y),
        raw=(x, y),
        rest=tuple(_rest(gathered, tested, complete, encoding)),
    )


def _check_sources(sources: Sequence[Any], grouping: Grouping) -> None:
    if grouping.by is not None and len(sources) != 1:
        raise InputError(f"--by splits one file in two, but {len(sources)} were given.")
    if grouping.by is None and len(sources) != 2:
        raise InputError("Give two files, or one file and --by COLUMN.")
    if grouping.by is None and group_labels(grouping.group, dated=False):
        raise InputError("--group needs --by COLUMN, the column that holds the groups.")
    if sum(is_path(source) and str(source) == "-" for source in sources) > 1:
        raise InputError("Only one sample can come from standard input (-).")


def _from_tables(
    sources: Sequence[Any],
    reading: Reading,
    selection: Selection,
    holding: Holding,
    salts: NDArray[Any],
) -> Gathered:
    tables = [open_table(source, name, reading) for source, name in zip(sources, "xy", strict=True)]
    names = [table.name for table in tables]
    if names[0] == names[1]:
        names = [f"{names[0]} (1)", f"{names[1]} (2)"]
    choice = choose_columns(tables, selection, {})
    width = len(choice.names)
    scans, samples = [], []
    for name, table, places, salt in zip(names, tables, choice.places, salts, strict=True):
        scans.append(Scan(table, places))
        samples.append(Sample(name, table, width, holding.capacity(width), salt))
    exhaust_both(map(samples[0].add, scans[0]), map(samples[1].add, scans[1]))
    return Gathered(choice, scans, Pool(samples), [])


def _from_groups(
    source: Any,
    reading: Reading,
    selection: Selection,
    grouping: Grouping,
    holding: Holding,
    salt: np.uint64,
) -> Gathered:
    table = open_table(source, "x", reading)
    found = find_columns(grouping.by, table.columns, "--by", table.name)
    if len(found) != 1 or found[0] in table.unusable:
        raise InputError(f"--by needs one column of plain values, not {quote(str(grouping.by))}.")
    by = found[0]
    wanted = group_labels(grouping.group, by in table.dated)
    choice = choose_columns([table], selection, {by: "splits the samples"})
    width = len(choice.names)
    scan = Scan(table, (*choice.places[0], by))
    new = partial(Sample, table=table, width=width, capacity=holding.capacity(width), salt=salt)
    samples, left_out = gather_groups(scan, table, by, wanted, new)
    return Gathered(choice, [scan], Pool(samples), left_out)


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


def _rest(
    gathered: Gathered, tested: Tested, complete: list[int], encoding: Encoding
) -> Iterator[Rest]:
    grouped = len(gathered.scans) == 1
    for scan in gathered.scans:
        unheld = [
            Unheld(index, sample.name if grouped else None, sample.salt, sample.last_key)
            for index, sample in enumerate(gathered.pool.samples)
            if sample.table is scan.table and sample.last_key < EVERY_ROW
        ]
        dated = scan.columns[-1] in scan.table.dated
        for piece in scan.table.pieces if unheld else ():
            yield Rest(piece, scan.columns, unheld, dated, tested.coders, complete, encoding)
