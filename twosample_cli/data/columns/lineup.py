"""Which columns of the tables are the same, and what became of the others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.table import Table, whole_name
from twosample_cli.errors import InputError
from twosample_cli.result import Breakage


@dataclass(frozen=True)
class Lineup:
    names: list[str]  # the first table's columns, and then those that it lacks
    places: list[dict[int, int]]  # for each table, where it has them
    breakages: list[tuple[Breakage, set[str]]]  # each with the names by which it may be excluded


def fold(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def pair_names(first: Sequence[str], second: Sequence[str]) -> dict[int, int]:
    """Places in `second` by place in `first`. Case counts only where it tells columns apart."""
    exact = {name: place for place, name in enumerate(second)}
    pairs = {place: exact.pop(name) for place, name in enumerate(first) if name in exact}
    left = {place: fold(name) for place, name in enumerate(first) if place not in pairs}
    folded = {fold(name): place for name, place in exact.items()}
    uses = Counter([*left.values(), *map(fold, exact)])
    pairs |= {place: folded[key] for place, key in left.items() if key in folded and uses[key] == 2}
    return dict(sorted(pairs.items()))


def line_up(tables: Sequence[Table]) -> Lineup:
    first = next((table for table in tables if not table.positional), tables[0])
    names, places = list(first.columns), []
    breakages: list[tuple[Breakage, set[str]]] = []
    for table in tables:
        pairs = _matched(first, table)
        if table is not first and not table.positional:
            breakages += _breakages(first, table, pairs)
        paired = set(pairs.values())
        for place, name in enumerate(table.columns):
            if place not in paired:
                names += [name] * (name not in names)
                pairs[names.index(name)] = place
        places.append(pairs)
    return Lineup(names, places, breakages)


def _matched(first: Table, second: Table) -> dict[int, int]:
    if second is first or second.positional:
        own = [
            i for i, name in enumerate(first.columns) if second is first or name not in first.index
        ]
        if len(own) != len(second.columns):
            raise InputError(
                f"{second.name} has {counted(len(second.columns), 'column')} and {first.name} has "
                f"{len(own):,}. Columns without names are matched by position, "
                "so both need the same number."
            )
        return {column: place for place, column in enumerate(own)}
    if not (pairs := pair_names(first.columns, second.columns)):
        raise InputError(
            f"The samples have no column in common. {first.name} has {listing(first.columns)}; "
            f"{second.name} has {listing(second.columns)}."
        )
    return pairs


def _breakages(
    first: Table, second: Table, pairs: dict[int, int]
) -> Iterator[tuple[Breakage, set[str]]]:
    def contrast(name: str, before: str, after: str) -> str:
        return f"{quote(name)} holds {before} in {first.name} but {after} in {second.name}."

    tables = first, second
    widths = [Counter(map(whole_name, table.columns)) for table in tables]
    gone, new = (
        _unmatched(table, set(matched), other)
        for table, matched, other in zip(tables, (pairs, pairs.values()), tables[::-1], strict=True)
    )
    for name in {**gone, **new}:
        if name in widths[0] and name in widths[1]:
            gone.pop(name, None)
            new.pop(name, None)
            sizes = [
                0 if name in t.columns else w[name] for t, w in zip(tables, widths, strict=True)
            ]
            held = [f"vectors of {size:,}" if size else "no vectors" for size in sizes]
            message = contrast(name, *held)
            yield Breakage(name, "vector-length" if all(sizes) else "retyped", message), {name}
    for name, place in gone.items():
        if renamed := _successor(name, place, new):
            del new[renamed]
            message = (
                f"{quote(name)} of {first.name} is gone, and {second.name} has {quote(renamed)}."
            )
            yield Breakage(name, "renamed", message), {name, renamed}
        else:
            message = f"{quote(name)} is in {first.name} but not in {second.name}."
            yield Breakage(name, "gone", message), {name}
    for name in new:
        message = f"{quote(name)} is in {second.name} but not in {first.name}."
        yield Breakage(name, "new", message), {name}
    for a, b in pairs.items():
        if (before := first.unusable.get(a)) != (after := second.unusable.get(b)):
            name = first.columns[a]
            message = contrast(name, before or "plain values", after or "plain values")
            yield Breakage(name, "retyped", message), {name}


def _unmatched(table: Table, matched: set[int], other: Table) -> dict[str, int]:
    """Places by name. An index, a partition key or a nameless column is a matter of storage."""
    storage = table.index | table.partitions | other.index
    return {
        whole_name(name): place
        for place, name in enumerate(table.columns)
        if place not in matched and name not in storage and not name.startswith("Unnamed: ")
    }


def _successor(name: str, place: int, new: dict[str, int]) -> str | None:
    """The new column that stands in its place, or else one of a like name."""
    from difflib import SequenceMatcher

    same_place = [other for other, own in new.items() if own == place]
    if same_place or len(new) > 100:
        return next(iter(same_place), None)
    alike = (o for o in new if SequenceMatcher(None, name.lower(), o.lower()).ratio() > 0.7)
    return next(alike, None)
