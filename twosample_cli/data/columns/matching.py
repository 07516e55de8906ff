"""The columns that the user asked for, and how each is to be read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from twosample_cli.data.cells.numerals import as_texts
from twosample_cli.data.columns.lineup import fold, line_up
from twosample_cli.data.phrases import listing, quote
from twosample_cli.data.table import Mode, Stored, Table, Wanted, whole_name
from twosample_cli.errors import InputError
from twosample_cli.options import Selection
from twosample_cli.result import Breakage, IgnoredColumn

KINDS = ("number", "category", "time", "id")
UNSELECTED, EXCLUDED = "not selected", "excluded"


class Job(NamedTuple):
    """Columns that an option gives another use than being tested."""

    option: str
    columns: object  # as the user gave them
    reason: str
    mode: Mode = "spelled"


@dataclass(frozen=True)
class Chosen:
    name: str
    wanted: tuple[Wanted, ...]  # from each table
    stored: tuple[Stored, ...]
    treated: str | None  # one of `KINDS`
    indexed: bool  # whether pandas has it in an index
    # Why it is read but never tested: it may yet give the time, or tell how rows hang together.
    aside: str | None


@dataclass(frozen=True)
class Choice:
    """The columns to read, in the first table's order."""

    columns: tuple[Chosen, ...]
    selected: bool  # by name, so that none is left out for looking like an id
    ignored: tuple[IgnoredColumn, ...]  # those that are not read
    breakages: tuple[Breakage, ...]

    def wanted(self, table: int) -> list[Wanted]:
        return [column.wanted[table] for column in self.columns]


def find_columns(wanted: object, names: Sequence[str], option: str, where: str) -> list[int]:
    """The places of the names or comma lists in `wanted`. A list column goes by its own name."""
    texts = as_texts(wanted)
    if not texts:
        return []
    known: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        for key in {fold(name), fold(whole_name(name))}:
            known.setdefault(key, []).append(place)
    places = []
    for text in texts:
        parts = text.split(",")
        while parts:
            runs = (",".join(parts[:count]).strip() for count in range(min(len(parts), 9), 0, -1))
            name = next((run for run in runs if fold(run) in known), parts[0].strip())
            if name and fold(name) not in known:
                raise _unknown(name, names, option, where)
            found = known.get(fold(name), [])
            places += [place for place in found if names[place] == name] or found
            parts = parts[name.count(",") + 1 :]
    return list(dict.fromkeys(places))


def _unknown(name: str, names: Sequence[str], option: str, where: str) -> InputError:
    from difflib import get_close_matches

    close = get_close_matches(name, names, 1)
    hint = f"Did you mean {quote(close[0])}?" if close else f"It has {listing(names, 20)}."
    return InputError(f"{option}: there is no column {quote(name)} in {where}. {hint}")


def choose_columns(
    tables: Sequence[Table],
    selection: Selection,
    jobs: Sequence[Job],
    is_spare: Callable[[str], bool],
) -> Choice:
    """`is_spare` picks the names that are worth reading even where they are not tested."""
    lineup, where = line_up(tables), " or ".join(dict.fromkeys(table.name for table in tables))
    names, unread = lineup.names, {}
    for column in range(len(names)):
        owners = [
            (t, own[column]) for t, own in zip(tables, lineup.places, strict=True) if column in own
        ]
        if len(owners) < len(tables):
            unread[column] = "only in " + " and ".join(table.name for table, _ in owners)
        for table, place in owners:
            if place in table.unusable:
                unread[column] = table.unusable[place]
    treated = _treated(selection.treat, names, where)
    excluded = find_columns(selection.exclude, names, "--exclude", where)
    selected = find_columns(selection.columns, names, "--columns", where)
    employed: dict[int, Job] = {}
    for job in jobs:
        for column in find_columns(job.columns, names, job.option, where):
            if column in unread:
                raise InputError(
                    f"{job.option} cannot use {quote(names[column])}: {unread[column]}."
                )
            if (other := employed.setdefault(column, job)) is not job:
                raise InputError(f"{other.option} and {job.option} cannot share a column.")
    broken = {name for _, own in lineup.breakages for name in own}
    for column in selected:
        if column in employed or (column in unread and whole_name(names[column]) not in broken):
            reason = employed[column].reason if column in employed else unread[column]
            raise InputError(f"Column {quote(names[column])} cannot be tested: {reason}.")
    aside = dict.fromkeys(set(range(len(names))) - set(selected) if selected else (), UNSELECTED)
    aside |= dict.fromkeys(excluded, EXCLUDED)
    accepted, asked = ({whole_name(names[c]) for c in own} for own in (excluded, selected))
    breakages = {
        breakage.message: breakage
        for breakage, own in lineup.breakages
        if not own & accepted and (own & asked or not selected)
    }
    unread |= {column: EXCLUDED for column in excluded if column in unread}
    for column in aside.keys() - employed.keys() - treated.keys() - unread.keys():
        name, dated = names[column], tables[0].is_dated(lineup.places[0][column])
        if whole_name(name) != name or not (dated or is_spare(name)):
            unread[column] = aside[column]
    aside |= {column: job.reason for column, job in employed.items()}

    def chosen(column: int) -> Chosen:
        places = [own[column] for own in lineup.places]
        stored = tuple(table.stored[place] for table, place in zip(tables, places, strict=True))
        kind = treated.get(column)
        mode: Mode = employed[column].mode if column in employed else "cells"
        if kind in ("category", "id") and mode == "cells":
            mode = "spelled"
        # Beside a file without types, typed text is read as that file's is, so that both agree.
        if set(stored) == {"text"}:
            mode = "verbatim"
        indexed = any(t.columns[place] in t.index for t, place in zip(tables, places, strict=True))
        wanted = tuple(Wanted(place, mode) for place in places)
        return Chosen(names[column], wanted, stored, kind, indexed, aside.get(column))

    columns = tuple(chosen(column) for column in range(len(names)) if column not in unread)
    ignored = tuple(IgnoredColumn(names[column], unread[column]) for column in sorted(unread))
    if not columns or (all(column.aside for column in columns) and not breakages):
        raise nothing_to_test([*ignored, *(IgnoredColumn(c.name, c.aside or "") for c in columns)])
    return Choice(columns, bool(selected), ignored, tuple(breakages.values()))


def _treated(given: object, names: Sequence[str], where: str) -> dict[int, str]:
    entries = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else given
    kinds: dict[int, str] = {}
    for entry in as_texts(entries):
        columns, _, kind = entry.rpartition("=")
        if not columns or kind.strip().lower() not in KINDS:
            raise InputError(
                f"--treat takes COLUMN=KIND, where KIND is one of {', '.join(KINDS)}; "
                f"not {quote(entry)}."
            )
        kinds |= dict.fromkeys(find_columns(columns, names, "--treat", where), kind.strip().lower())
    return kinds


def nothing_to_test(ignored: Sequence[IgnoredColumn]) -> InputError:
    reasons = ", ".join(f"{quote(column.name)} ({column.reason})" for column in ignored[:8])
    return InputError(f"No column is left to test: {reasons}. Choose columns with --columns.")
