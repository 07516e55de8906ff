"""Columns that name rows, or tell apart the series of a file in long format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.cells.moments import show_moment
from twosample_cli.data.columns.names import REPLICATE_NAME, is_time_name, spelled
from twosample_cli.data.columns.roles import Judged
from twosample_cli.data.columns.values import Values
from twosample_cli.data.phrases import counted, listing
from twosample_cli.data.series.timeline import Timeline, read_timeline
from twosample_cli.result import Note

REPEATED = 1.3  # rows for each time, from which a file may hold several series
ONCE = 0.98  # of the rows: those whose time is new to their series; a log may repeat a few lines
FEWEST_ROWS = 5  # in the typical series; a column of shorter runs is an identifier
MOST_CANDIDATES, MOST_KEYS = 8, 3  # speed: columns that are tried, and how many of them together
MISSING = "(missing)"


@dataclass(frozen=True)
class Keys:
    names: tuple[str, ...]
    codes: NDArray[Any]  # of each row, in the order in which the values first appear
    values: list[str | None]

    @classmethod
    def of(cls, columns: Sequence[Judged]) -> Keys:
        levels = [_levels(column.values) for column in columns]
        codes = np.zeros(len(levels[0][0]), int)
        for own, labels in levels:
            _, firsts, codes = np.unique(codes * len(labels) + own, True, True)
        order = np.argsort(firsts)
        texts = [[labels[code] for code in own[firsts[order]].tolist()] for own, labels in levels]
        joined = (", ".join(text or MISSING for text in own) for own in zip(*texts, strict=True))
        names = tuple(column.chosen.name for column in columns)
        return cls(names, np.argsort(order)[codes], texts[0] if len(texts) == 1 else [*joined])

    def texts(self, index: NDArray[Any]) -> NDArray[Any]:
        return np.array(self.values, object)[self.codes[index]]

    def parts(self, index: NDArray[Any]) -> tuple[tuple[str, slice], ...]:
        """Each series' name and place among the rows at `index`, which are sorted by series."""
        codes = self.codes[index]
        edges = [*np.flatnonzero(np.diff(codes, prepend=-1)).tolist(), len(codes)]
        return tuple((self.values[codes[a]] or MISSING, slice(a, b)) for a, b in pairwise(edges))


def _levels(values: Values) -> tuple[NDArray[Any], list[str | None]]:
    """Code 0 is for a missing cell."""
    codes, labels = values.pool.batch.levels(values.place)
    if values.is_dated:
        labels = [show_moment(float(label), "zoned time" in values.stored) for label in labels]
    return codes + 1, [None, *labels]


def find_keys(
    source: str,
    columns: list[Judged],
    told: list[Judged],
    timeline: Timeline | None,
    remarks: list[Note],
) -> tuple[Keys | None, Timeline | None]:
    """The columns of --by, or else those that make each time unique; and the time, which in long
    format may be a number, such as a year, that only shows once the series are apart."""
    numbered = (
        read_timeline(source, [own.values], None)
        for own in columns
        if own.role.kind == "number" and is_time_name(own.chosen.name) and own not in told
    )
    for clock in [timeline] if timeline else numbered:
        keys = Keys.of(told) if told else None
        if keys and timeline:
            return keys, timeline
        moments = _repeated_moments(clock.values)
        if moments is None:
            continue
        keys = keys or _telling_keys(columns, clock, moments)
        if keys and _tells_apart(keys.codes, moments):
            if not timeline:
                remarks.append(
                    Note("time-column", f"The time is taken from {listing(clock.names)}.")
                )
            if told:
                return keys, clock
            telling = [own for own in columns if own.chosen.name in keys.names]
            telling = [own for own in telling if not numbers_repeats(own)]
            if keys := Keys.of(telling) if telling else None:
                tell = f"tell{'s' * (len(telling) == 1)} {len(keys.values):,} series apart"
                message = f"Times repeat, and {listing(keys.names)} {tell}."
                remarks.append(Note("series-column", message))
            return keys, clock
        if timeline:
            each = counted(round(len(moments) / (moments.max() + 1)), "row")
            message = f"A time has about {each}. If they belong to several series, name --by."
            remarks.append(Note("repeated-times", message))
    return Keys.of(told) if told else None, timeline


def _repeated_moments(times: NDArray[Any]) -> NDArray[Any] | None:
    """A code for each row's time, if times repeat."""
    if (times[1:] > times[:-1]).all():
        return None
    distinct, codes = np.unique(times, return_inverse=True)
    return codes if np.count_nonzero(~np.isnan(times)) >= REPEATED * len(distinct) else None


def _tells_apart(codes: NDArray[Any], moments: NDArray[Any]) -> bool:
    pairs = np.sort(codes * (moments.max() + 1) + moments)
    return bool(np.count_nonzero(pairs[1:] != pairs[:-1]) + 1 >= ONCE * len(pairs))


def _telling_keys(columns: list[Judged], clock: Timeline, moments: NDArray[Any]) -> Keys | None:
    """The fewest columns, words before numbers. A measurement may also make each time unique, but
    its values are not there at most times, as a series is."""
    each = len(moments) / (moments.max() + 1)
    candidates = [
        own
        for place, own in enumerate(columns)
        if place not in clock.places and (own.role.kind == "category" or _is_whole(own))
    ]
    candidates.sort(key=lambda own: own.role.kind != "category")
    codes = [_levels(own.values)[0].astype(np.int64) for own in candidates[:MOST_CANDIDATES]]
    # A column that has too many values alone has no fewer beside another.
    narrow = [i for i, own in enumerate(codes) if np.count_nonzero(np.bincount(own)) <= 2 * each]
    for count in range(1, MOST_KEYS + 1):
        for places in combinations(range(len(codes)) if count == 1 else narrow, count):
            joint = reduce(lambda a, b: a * (b.max() + 1) + b, (codes[i] for i in places))
            if _tells_apart(joint, moments):
                keys, first = Keys.of([candidates[i] for i in places]), candidates[places[0]].role
                worded = count == 1 and (first.kind == "category" or first.unfit)
                if len(keys.values) <= (len(moments) / FEWEST_ROWS if worded else 2 * each):
                    return keys
    return None


def numbers_repeats(column: Judged) -> bool:
    """Whether it counts the repeats of one measurement, which belong in one series."""
    named = REPLICATE_NAME.fullmatch(spelled(column.chosen.name))
    if not named or column.chosen.treated or not _is_whole(column):
        return False
    counts = column.values.counts[0]
    return bool(len(counts) > 1 and 2 * counts.min() >= max(counts.max(), 2 * FEWEST_ROWS))


def _is_whole(column: Judged) -> bool:
    numbers = column.values.numbers[:1000]
    return column.role.kind == "number" and bool((numbers == np.round(numbers)).all())
