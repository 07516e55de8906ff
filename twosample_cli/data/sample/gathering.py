"""The first pass: the sources opened, their columns chosen, and each sample's rows gathered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twosample_cli.data.cells.numerals import as_texts
from twosample_cli.data.columns.matching import Choice, Job, choose_columns
from twosample_cli.data.columns.names import may_be_key
from twosample_cli.data.phrases import listing, quote
from twosample_cli.data.read.sources import is_path, open_table
from twosample_cli.data.sample.filling import Filler, fill, fill_on_workers
from twosample_cli.data.sample.groups import Census, Splitter, choose_groups, too_many
from twosample_cli.data.sample.reservoir import Pool, Reservoir, Sample, Scan
from twosample_cli.data.samples import Holding
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Dependence, Grouping, Reading, Selection
from twosample_cli.parallel import exhaust_both, ordered_map
from twosample_cli.result import Note

SPLITS, UNIT = "splits the samples", "gives the unit"
PAIR, TIME = "gives the pair", "gives the time"


class Request(NamedTuple):
    """What the user says of the input."""

    reading: Reading
    selection: Selection
    grouping: Grouping
    dependence: Dependence
    scheduler: str | None = None  # of a Dask cluster, whose workers then read the rows


@dataclass(frozen=True)
class Gathered:
    choice: Choice
    scans: list[Scan]
    pool: Pool
    notes: list[Note]
    splitter: Splitter | None = None


def gather(
    sources: Sequence[Any], request: Request, holding: Holding, rng: np.random.Generator
) -> Gathered:
    _check_sources(sources, request.grouping, holding.samples)
    if request.scheduler is None:
        return _gather(sources, request, holding, rng, fill)
    from twosample_cli.data.read.cluster import connected

    paths = [Path(source) for source in sources if is_path(source)]
    stored = [str(path.resolve()) for path in paths if path.is_file() or path.is_dir()]
    with connected(request.scheduler, stored) as cluster:
        # Rows that are in this machine's memory are quicker to sample than to send.
        filler = partial(fill_on_workers, cluster.map) if paths else fill
        return _gather(sources, request, holding, rng, filler)


def _gather(
    sources: Sequence[Any],
    request: Request,
    holding: Holding,
    rng: np.random.Generator,
    filler: Filler,
) -> Gathered:
    reading, selection, grouping, dependence, _ = request
    salts = rng.integers(2**64, size=max(2, len(sources)), dtype=np.uint64)
    tables = _open_tables(sources, reading)
    jobs = [
        Job("--by", grouping.by, SPLITS, "verbatim"),
        Job("--unit", dependence.unit, UNIT),
        Job("--pair", dependence.pair, PAIR),
        Job("--time", dependence.time, TIME, "cells"),
    ]
    choice = choose_columns(tables, selection, jobs, may_be_key)
    width = len(choice.columns)
    capacity = holding.capacity(sum(not own.aside for own in choice.columns), max(2, len(tables)))
    spare = holding.spare_cells // width
    scans = [Scan(table, choice.wanted(i), spare) for i, table in enumerate(tables)]
    if grouping.by is None:
        samples = [
            Sample(name, table, width, capacity, salt)
            for name, table, salt in zip(_names(tables), tables, salts, strict=True)
        ]
        adding = [
            filler(sample, scan, partial(Reservoir, width, capacity, sample.salt))
            for sample, scan in zip(samples, scans, strict=True)
        ]
        exhaust_both(chain(*adding[::2]), chain(*adding[1::2]))
        return Gathered(choice, scans, Pool(samples), [])
    places = [place for place, column in enumerate(choice.columns) if column.aside == SPLITS]
    if len(places) != 1:
        raise InputError(f"--by needs one column of plain values, not {quote(str(grouping.by))}.")
    by = choice.columns[places[0]]
    splitter = Splitter(by.name, places[0], by.stored[0])
    reservoir = partial(Reservoir, width, capacity, salts[0])
    new = partial(Census, splitter, as_texts(grouping.group), holding.samples, reservoir)
    census = new()
    for _step in filler(census, scans[0], new):
        if census.hopeless:
            break
    groups, left_out = choose_groups(tables[0].name, census)
    samples = [Sample(name, tables[0], width, capacity, salts[0]) for name in groups]
    for sample in samples:
        sample.merge(groups.pop(sample.name))
    return Gathered(choice, scans, Pool(samples), left_out, splitter)


def _check_sources(sources: Sequence[Any], grouping: Grouping, most: int) -> None:
    groups = as_texts(grouping.group)
    if len(groups) == 1:
        raise InputError(f"--group needs two different values, not {listing(groups)}.")
    if grouping.by is not None and len(sources) != 1:
        raise InputError(f"--by splits one file into samples, but {len(sources)} were given.")
    if grouping.by is None and len(sources) < 2:
        raise InputError("Give two files, or one file and --by COLUMN.")
    if max(len(sources), len(groups)) > most:
        raise InputError(f"{max(len(sources), len(groups))} samples were given. {too_many(most)}.")
    if grouping.by is None and groups:
        raise InputError("--group needs --by COLUMN, the column that holds the groups.")
    if sum(is_path(source) and str(source) == "-" for source in sources) > 1:
        raise InputError("Only one sample can come from standard input (-).")


def _open_tables(sources: Sequence[Any], reading: Reading) -> list[Table]:
    sheets = as_texts(reading.sheet)
    if len(sheets) not in (0, 1, len(sources)):
        raise InputError("Give --sheet once, or once for each file.")
    names = ["x", "y", *(f"sample {i}" for i in range(3, len(sources) + 1))]

    def opened(i: int) -> Table:
        return open_table(sources[i], names[i], replace(reading, sheet=sheets[i : i + 1] or sheets))

    # Opening is most of the work on a workbook. A thread that waits on a pipe could not be stopped.
    stored = all(is_path(source) and Path(source).is_file() for source in sources)
    return list((ordered_map if stored else map)(opened, range(len(sources))))


def _names(tables: Sequence[Table]) -> list[str]:
    names = [table.name for table in tables]
    return [f"{n} ({i})" if names.count(n) > 1 else n for i, n in enumerate(names, 1)]
