"""Which columns the tables share, and which of those the user asked for."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

from twosample_cli.data.cells.numerals import as_texts
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Selection
from twosample_cli.result import IgnoredColumn


@dataclass(frozen=True)
class Choice:
    """The columns to read, in the first table's order."""

    names: tuple[str, ...]
    places: tuple[tuple[int, ...], ...]  # for each table, where they are in it
    dated: frozenset[int]
    selected: bool  # by name, so that none is left out for looking like an id
    ignored: tuple[IgnoredColumn, ...]


def _fold(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def pair_names(first: Sequence[str], second: Sequence[str]) -> dict[int, int]:
    """Places in `second` by place in `first`. Case counts only where it tells columns apart."""
    exact = {name: place for place, name in enumerate(second)}
    pairs = {place: exact.pop(name) for place, name in enumerate(first) if name in exact}
    left = {place: _fold(name) for place, name in enumerate(first) if place not in pairs}
    folded = {_fold(name): place for name, place in exact.items()}
    uses = Counter([*left.values(), *map(_fold, exact)])
    pairs |= {place: folded[key] for place, key in left.items() if key in folded and uses[key] == 2}
    return dict(sorted(pairs.items()))


def find_columns(wanted: object, names: Sequence[str], option: str, where: str) -> list[int]:
    """The places of the names or comma lists in `wanted`. A list column goes by its own name."""
    texts = as_texts(wanted)
    if not texts:
        return []
    known: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        for key in {_fold(name), _fold(re.sub(r"\[[0-9]+\]$", "", name))}:
            known.setdefault(key, []).append(place)
    places = []
    for text in texts:
        parts = text.split(",")
        while parts:
            runs = (",".join(parts[:count]).strip() for count in range(min(len(parts), 9), 0, -1))
            name = next((run for run in runs if _fold(run) in known), parts[0].strip())
            if name and _fold(name) not in known:
                raise _unknown(name, names, option, where)
            found = known.get(_fold(name), [])
            places += [place for place in found if names[place] == name] or found
            parts = parts[name.count(",") + 1 :]
    return list(dict.fromkeys(places))


def _unknown(name: str, names: Sequence[str], option: str, where: str) -> InputError:
    from difflib import get_close_matches

    close = get_close_matches(name, names, 1)
    hint = f"Did you mean {quote(close[0])}?" if close else f"It has {listing(names, 20)}."
    return InputError(f"{option}: there is no column {quote(name)} in {where}. {hint}")


def choose_columns(
    tables: Sequence[Table], selection: Selection, reserved: dict[int, str]
) -> Choice:
    """`reserved` are columns of the first table that have another job, with its description."""
    names, places, reasons = _line_up(tables)
    where = " or ".join(table.name for table in tables)
    for table, own in zip(tables, places, strict=True):
        reasons |= {c: table.unusable[p] for c, p in own.items() if p in table.unusable}
    reasons |= reserved
    excluded = find_columns(selection.exclude, names, "--exclude", where)
    selected = find_columns(selection.columns, names, "--columns", where)
    for column in selected:
        if column in reasons:
            raise InputError(f"Column {quote(names[column])} cannot be tested: {reasons[column]}.")
    if selected:
        reasons = dict.fromkeys(set(range(len(names))) - set(selected), "not selected") | reasons
    reasons |= dict.fromkeys(excluded, "excluded")
    ignored = tuple(IgnoredColumn(names[column], reasons[column]) for column in sorted(reasons))
    chosen = [column for column in range(len(names)) if column not in reasons]
    if not chosen:
        raise nothing_to_test(ignored)
    read = tuple(tuple(own[column] for column in chosen) for own in places)
    dated = frozenset(
        index
        for table, own in zip(tables, read, strict=True)
        for index, place in enumerate(own)
        if place in table.dated
    )
    return Choice(tuple(names[column] for column in chosen), read, dated, bool(selected), ignored)


def nothing_to_test(ignored: Sequence[IgnoredColumn]) -> InputError:
    reasons = ", ".join(f"{quote(column.name)} ({column.reason})" for column in ignored[:8])
    return InputError(f"No column is left to test: {reasons}. Choose columns with --columns.")


def _line_up(tables: Sequence[Table]) -> tuple[list[str], list[dict[int, int]], dict[int, str]]:
    """Every name, each table's places for them, and the reason against those in one table."""
    first, second = tables[0], tables[-1]
    same = {place: place for place in range(len(first.columns))}
    if len(tables) == 1:
        return list(first.columns), [same], {}
    headers = (
        f"{first.name} has {listing(first.columns)}; {second.name} has {listing(second.columns)}."
    )
    if first.positional or second.positional:
        if len(first.columns) != len(second.columns):
            raise InputError(
                f"{first.name} has {counted(len(first.columns), 'column')} and {second.name} has "
                f"{len(second.columns):,}. Columns without names are matched by position, "
                "so both need the same number."
            )
        named = second if first.positional and not second.positional else first
        return list(named.columns), [same, same], {}
    pairs = pair_names(first.columns, second.columns)
    if not pairs:
        raise InputError(f"The samples have no column in common. {headers}")
    reasons = {place: f"only in {first.name}" for place in same if place not in pairs}
    names, paired = list(first.columns), set(pairs.values())
    for place, name in enumerate(second.columns):
        if place not in paired:
            reasons[len(names)] = f"only in {second.name}"
            names.append(name)
    return names, [same, pairs], reasons
