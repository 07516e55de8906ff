"""Columns that only restate the calendar, such as a month, a weekday or a weekend flag."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.names import spelled
from twosample_cli.data.columns.tested import Tested

CALENDAR_NAME = re.compile(
    r"(.* )?(year|yr|season|quarter|qtr|month|mnth|mon|week|wk|weekday|weekend|day|dow|hour|hr)"
    r"( (of .*|name|no|num|number))?"
)
MOST_ROWS = 20_000  # speed: that are compared
FEWEST_TURNS = 2  # of a cycle; within one turn, any column follows it


def restates_calendar(tested: Tested, seconds: NDArray[Any]) -> NDArray[Any]:
    """For each column: whether a part of the date gives its value. Unless its name says so, that
    part must come round again, since a price that is raised each New Year also follows the year."""
    rows = np.arange(len(seconds))
    if len(rows) > MOST_ROWS:  # at random, since a stride could keep step with a cycle
        rows = np.random.default_rng(0).integers(len(rows), size=MOST_ROWS)
    raw = tested.raw[rows]
    restating = np.zeros(raw.shape[1], bool)
    whole = np.flatnonzero((raw == np.round(raw)).all(axis=0))
    if not len(whole):
        return restating
    named = np.array([bool(CALENDAR_NAME.fullmatch(spelled(c.field.name))) for c in tested.coders])
    span = np.ptp(seconds) / 86_400
    for part, days in _parts(seconds[rows]):
        _, firsts, codes = np.unique(part, return_index=True, return_inverse=True)
        follows = (raw[:, whole] == raw[firsts[codes]][:, whole]).all(axis=0)
        repeats = span >= FEWEST_TURNS * days - 1 and len(rows) >= FEWEST_TURNS * len(firsts)
        counts = len(firsts) > 2 and (raw[:, whole] == part[:, None]).all(axis=0)
        restating[whole] |= counts | follows & (repeats | named[whole] & (len(firsts) < len(rows)))
    return restating


def _parts(seconds: NDArray[Any]) -> Iterator[tuple[NDArray[Any], float]]:
    """Each part of the date, and the days after which it comes round."""
    days = (seconds // 86_400).astype(np.int64)
    dates = days.view("datetime64[D]")
    months, years = dates.astype("datetime64[M]"), dates.astype("datetime64[Y]")
    month, day = months.view(np.int64) % 12 + 1, (dates - months).view(np.int64) + 1
    thursdays = (days - (days + 3) % 7 + 3).view("datetime64[D]")
    yield seconds // 60 % 60, 1 / 24
    yield seconds // 3_600 % 24, 1
    yield days % 7, 7
    yield day, 31
    yield month, 365
    yield 32 * month + day, 365
    yield (dates - years).view(np.int64) + 1, 365
    yield (thursdays - thursdays.astype("datetime64[Y]")).view(np.int64) // 7 + 1, 365
    yield years.view(np.int64) + 1970, np.inf
