"""What the user should know about the cells that were tested."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.identifiers import FEWEST_OWN_VALUES
from twosample_cli.data.columns.tested import CONSTANT, MAX_LEVELS, Tested
from twosample_cli.data.encode.coders import OTHER
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.encode.scaling import fit_scaling
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.sample.reservoir import Pool, Scan
from twosample_cli.result import Note

EXTREME = 1_000  # robust standard deviations
MOST_ITEMS = 5


def _summary(code: str, lead: str, items: Sequence[str]) -> Iterator[Note]:
    if items:
        more = f"; and {len(items) - MOST_ITEMS:,} more" if len(items) > MOST_ITEMS else ""
        yield Note(code, f"{lead}: {'; '.join(items[:MOST_ITEMS])}{more}.")


def reading_notes(scans: Sequence[Scan]) -> Iterator[Note]:
    for scan in scans:
        yield from scan.table.notes
        for kind, count in (+scan.skipped).items():
            rows = counted(count, f"{kind} row")
            yield Note(f"{kind}-rows", f"{scan.table.name}: skipped {rows}.")


def cell_notes(pool: Pool, tested: Tested, encoding: Encoding) -> Iterator[Note]:
    constant = [column.name for column in tested.ignored if column.reason == CONSTANT]
    if constant:
        rows = "row" if len(pool.batch) == pool.rows else "row of a random subsample"
        message = f"Left out, as the same in every {rows}: {listing(constant)}."
        yield Note("constant-columns", message)
    coded = [coder for coder in tested.coders if coder.field.levels]
    mixed = [
        quote(coder.field.name)
        for coder in coded
        if pool.numbers[coder.place] and pool.words[coder.place] and not coder.aliases
    ]
    yield from _summary("mixed-types", "Numbers and words together, read as categories", mixed)
    worded = [
        quote(c.field.name) + f" in {c.field.unit}" * bool(c.field.unit)
        for c in tested.coders
        if pool.words[c.place] and not (c.field.levels or c.field.dated)
    ]
    yield from _summary("numbers-in-text", "Numbers were read from the text of", worded)
    pooled = [quote(c.field.name) for c in coded if c.field.levels[-1] == OTHER]
    kept = max((len(coder.field.levels) for coder in coded), default=1) - 1
    lead = f"All but the {kept:,} commonest levels count as one, {OTHER}, in"
    yield from _summary("rare-levels", lead, pooled)
    infinite = [
        f"{sample.tally.infinite[c.place]:,} in {quote(c.field.name)} of {sample.name}, from row "
        f"{sample.tally.first_infinite[c.place] + 1:,}"
        for sample in pool.samples
        for c in tested.coders
        if c.place in sample.tally.first_infinite and not c.field.levels
    ]
    yield from _summary("infinite-values", "Infinite values rank as the most extreme", infinite)
    extreme = list(_extreme_cells(pool, tested, encoding))
    yield from _summary("extreme-values", "Far from the other values", extreme)


def _extreme_cells(pool: Pool, tested: Tested, encoding: Encoding) -> Iterator[str]:
    numeric = [index for index, coder in enumerate(tested.coders) if not coder.field.levels]
    coders = [tested.coders[index] for index in numeric]
    scaling = encoding.scaling
    if scaling.kind != "robust":
        scaling = fit_scaling(tested.raw[:: len(tested.raw) // 5_000 + 1, numeric], "robust")
    for sample in pool.samples:
        extremes = sample.tally.extremes[:, [coder.place for coder in coders]]
        with np.errstate(over="ignore"):
            far = np.abs(extremes - scaling.centres) / scaling.units > EXTREME
        for end, index in np.argwhere(far & np.isfinite(extremes)).tolist():
            row = sample.tally.extreme_rows[end, coders[index].place] + 1
            name = quote(coders[index].field.name)
            yield f"{extremes[end, index]:g} in {name}, row {row:,} of {sample.name}"


def missing_note(pool: Pool, tested: Tested) -> Iterator[Note]:
    gappy = [coder for coder in tested.coders if pool.missing[coder.place]]
    items = [
        f"{quote(c.field.name)} "
        + ", ".join(f"{own.tally.missing[c.place]:,} in {own.name}" for own in pool.samples)
        for c in sorted(gappy, key=lambda coder: -pool.missing[coder.place])
    ]
    yield from _summary("missing-values", "Missing cells count as part of the data", items)


def new_levels(
    encoding: Encoding, raw: Sequence[NDArray[Any]], names: Sequence[str]
) -> Iterator[Note]:
    for index, column in enumerate(encoding.columns):
        if not column.levels:
            continue
        codes = (rows[:, index][~np.isnan(rows[:, index])].astype(int) for rows in raw)
        seen = np.array([np.bincount(own, minlength=len(column.levels)) > 0 for own in codes])
        if seen.sum(axis=1).min() >= FEWEST_OWN_VALUES and seen[:, :-1].sum(axis=0).max() == 1:
            yield Note(
                "own-levels",
                f"The samples share no level of {quote(column.name)}, which counts as a "
                "difference. If it names subjects or sites, give it as --unit.",
            )
        if len(column.levels) > MAX_LEVELS:  # among so many, some are absent by chance
            continue
        items = [
            f"{listing([column.levels[i] for i in np.flatnonzero(own)])} only in {name}"
            for name, own in zip(names, seen & (seen.sum(axis=0) == 1), strict=True)
            if own.any()
        ]
        yield from _summary("new-levels", f"Levels of {quote(column.name)}", items)
