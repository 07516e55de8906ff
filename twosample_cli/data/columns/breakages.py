"""Faults that need no p-value: a column whose cells were emptied, overwritten or retyped."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from twosample_cli.data.columns.identifiers import IDENTIFIER
from twosample_cli.data.columns.names import ID_NAME, spelled
from twosample_cli.data.columns.roles import Judged, Role
from twosample_cli.data.columns.values import Values
from twosample_cli.data.phrases import counted, quote
from twosample_cli.result import Breakage

# A fault must be one that the sound sample would show by chance less often than exp(-SURPRISE).
SURPRISE = 10
HARDLY, CLEARLY = 0.01, 0.05  # shares of a sample's rows


def value_breakages(columns: Sequence[Judged], grouped: bool) -> Iterator[Breakage]:
    for chosen, values, role in columns:
        if not chosen.aside and (found := role.breakage or _breakage(values, role, grouped)):
            yield found


def _breakage(values: Values, role: Role, grouped: bool) -> Breakage | None:
    """Within one table, a tested column may well be empty or constant in one of its groups."""
    name, stored = quote(values.name), [values.stored[sample] for sample in values.filled]
    checks = [_emptied, _no_longer_unique, _constant] if role.unfit or not grouped else []
    for check in checks:
        for sound, broken in permutations(range(len(values.stored)), 2):
            if 0 in (sound, broken) and (found := check(values, role, sound, broken)):
                kind, words = found
                where = {"sound": values.sample_name(sound), "broken": values.sample_name(broken)}
                return Breakage(values.name, kind, f"{name} {words.format_map(where)}.")
    # Ids are not parsed, so nothing else sees them turn from numbers into words.
    tallies = [values.pool.samples[sample].tally for sample in values.filled]
    if (
        role.unfit == IDENTIFIER
        and "text" not in stored
        and min(t.rows for t in tallies) >= SURPRISE
    ):
        shares = [
            tally.words[values.place] / (tally.rows - tally.missing[values.place])
            for tally in tallies
        ]
        stored = ["number" if share == 0 else "text" if share == 1 else "cells" for share in shares]
    if "number" in stored and "text" in stored:
        first, second = (
            values.sample_name(values.filled[stored.index(k)]) for k in ("number", "text")
        )
        message = f"{name} is stored as numbers in {first} but as text in {second}."
        return Breakage(values.name, "retyped", message)
    return None


def _emptied(values: Values, role: Role, sound: int, broken: int) -> tuple[str, str] | None:
    """Wholly; or in part, for a column whose missing cells no test will see."""
    tallies = [values.pool.samples[sample].tally for sample in (sound, broken)]
    usual, share = (tally.missing[values.place] / tally.rows for tally in tallies)
    fewest = min(tally.rows for tally in tallies)
    if share == 1 > usual and (fewest * (1 - usual) >= SURPRISE or (usual == 0 and fewest > 2)):
        return "emptied", "is empty in {broken}, but not in {sound}"
    gap = share - usual
    if (
        role.unfit
        and (gap > 0.5 or (usual <= HARDLY and gap > CLEARLY))
        and fewest * gap >= SURPRISE
    ):
        return "emptied", f"is empty in {share:.0%} of {{broken}}, and in {usual:.0%} of {{sound}}"
    return None


def _no_longer_unique(
    values: Values, role: Role, sound: int, broken: int
) -> tuple[str, str] | None:
    """A small sample has few repeats by chance, so they are counted in pairs of rows."""
    if not (role.unfit or role.kind == "category" or ID_NAME.fullmatch(spelled(values.name))):
        return None
    counts = values.counts[[sound, broken]]
    cells, distinct = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
    if cells.min() < 2:
        return None
    usual, repeats = 1 - distinct / cells
    pairs = (counts * (counts - 1)).sum(axis=1) / 2
    expected = pairs[1] * (cells[0] / cells[1]) ** 2
    least = HARDLY if usual == 0 and role.kind != "time" else CLEARLY
    if usual > HARDLY or repeats < least or min(expected, pairs[1]) < SURPRISE + 10 * pairs[0]:
        return None
    few = f"{counted(distinct[1], 'value')} in {cells[1]:,} rows of {{broken}}"
    if not role.unfit and sound > broken:
        return "overwritten", f"has {few}, but a new one in each row of {{sound}}"
    return "duplicated", f"is unique in {{sound}}, but has {few}"


def _constant(values: Values, role: Role, sound: int, broken: int) -> tuple[str, str] | None:
    low, high = values.pool.samples[broken].tally.extremes[:, values.place]
    if role.unfit or low < high:
        return None
    usual, counts = values.counts[[sound, broken]]
    value = int(counts.argmax())
    if np.count_nonzero(counts) != 1 or np.count_nonzero(usual) < 2:
        return None
    if usual[value] > usual.sum() / 2 or min(usual.sum(), counts.sum()) < 2 * SURPRISE:
        return None
    label = quote(values.label(value)).replace("{", "{{").replace("}", "}}")
    return "overwritten", f"is {label} throughout {{broken}}, but varies in {{sound}}"
