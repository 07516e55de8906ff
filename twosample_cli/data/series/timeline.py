"""The time of each row of a series, from the column that was named or plainly is the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import number_label
from twosample_cli.data.cells.moments import DateStyle, read_moments
from twosample_cli.data.columns.identifiers import COUNTER
from twosample_cli.data.columns.names import DATE_NAME, OTHER_DATES, is_time_name, spelled
from twosample_cli.data.columns.roles import Judged
from twosample_cli.data.columns.stamps import TIMESTAMP, calendar_seconds, time_shares
from twosample_cli.data.columns.values import Values
from twosample_cli.data.phrases import listing
from twosample_cli.errors import InputError

TITLES = ("date", "time", "datetime", "timestamp", "day", "index")


@dataclass(frozen=True, eq=False)
class Timeline:
    names: tuple[str, ...]
    places: tuple[int, ...]  # in the batch
    values: NDArray[Any]  # NaN where missing
    dated: bool  # whether they are seconds since 1970
    zoned: bool

    def order(self, index: NDArray[Any]) -> NDArray[Any]:
        """The rows at `index` in time order. Ties in a file that runs backwards do so too."""
        values = self.values[index]
        if _direction(values) < 0:
            return index[::-1]
        return index[np.argsort(values, kind="stable")]

    def times(self, index: NDArray[Any]) -> NDArray[Any]:
        """Numbers, or datetime64 in the coarsest unit that loses nothing."""
        values = self.values[index]
        if not self.dated:
            return values
        for unit, seconds in (("D", 86_400), ("s", 1)):
            if (values == np.round(values / seconds) * seconds).all():
                return (values / seconds).astype(np.int64).view(f"datetime64[{unit}]")
        return np.round(values * 1e6).astype(np.int64).view("datetime64[us]")


def _direction(values: NDArray[Any]) -> int:
    """1 if the values only rise, -1 if they only fall, and 0 otherwise."""
    values = values[~np.isnan(values)]
    return int((values[1:] > values[:-1]).any()) - int((values[1:] < values[:-1]).any())


def _is_clock(column: Values) -> bool:
    if not column.has_words:
        return False
    from twosample_cli.data.cells.times import is_clock

    return is_clock(column.pool.batch.words[column.place])


def _numbered_days(column: Values) -> NDArray[Any] | None:
    """The seconds of dates that are numbers, as 46053 and 20260131 are. Unix times stay numbers."""
    name, numbers = spelled(column.name), column.numbers
    if not DATE_NAME.fullmatch(name) or "epoch" in name or np.isnan(numbers).all():
        return None
    seconds = calendar_seconds(numbers) if calendar_seconds(numbers, False) is None else None
    return None if seconds is None else np.round(seconds)


def read_timeline(source: str, columns: Sequence[Values], day_first: bool | None) -> Timeline:
    """From one column, or from a date and a time of day."""
    names, batch = tuple(column.name for column in columns), columns[0].pool.batch
    where = f"{source}, column {listing(names)}"
    clocks = [_is_clock(column) for column in columns]
    if len(names) > 1 and sorted(clocks) != [False, True]:
        raise InputError(f"{where}: --time takes one column, or a date and a time of day.")
    values, dated, zoned = np.zeros(len(batch)), False, False
    for column, clock in zip(columns, clocks, strict=True):
        numbers, worded = column.numbers, column.has_words
        odd = np.flatnonzero(~np.isnan(numbers) if worded else np.isinf(numbers))
        if len(odd) and len(odd) <= batch.is_word(column.place).sum() + np.isinf(numbers).sum():
            raise InputError(
                f"{where}, row {batch.rows[odd[0]] + 1:,}: {number_label(float(numbers[odd[0]]))} "
                "is not a time like the others. Mend it, or list it in --na-values."
            )
        seconds, style = read_moments(batch, column.place, where, DateStyle(day_first))
        if not (worded or column.is_dated) and (days := _numbered_days(column)) is not None:
            seconds, dated = days, True
        values += seconds
        dated |= column.is_dated or (worded and not clock and time_shares(column)[0] > 0)
        zoned |= style.zoned or "zoned time" in column.stored
    places = tuple(column.place for column in columns)
    return Timeline(names, places, values, dated, zoned and dated)


def find_timeline(
    source: str, columns: Sequence[Judged], day_first: bool | None
) -> Timeline | None:
    """The column that is treated as the time; else one of dates; else numbers such as "year"."""
    told = [own.values for own in columns if own.chosen.treated == "time"]
    if told:
        return read_timeline(source, told, day_first)
    times = [own.values for own in columns if own.role.kind == "time"]
    clocks = [column for column in times if _is_clock(column)]
    dates = [column for column in times if all(column is not clock for clock in clocks)]
    numbers = [own.values for own in columns if _counts_time(own)]
    choices = [[date, *clocks[:1]] for date in dates] or [[own] for own in clocks or numbers]
    timelines = [read_timeline(source, choice, day_first) for choice in choices]
    timelines = [own for own in timelines if np.isnan(own.values).mean() <= 0.1]
    ordered = [own for own in timelines if _direction(own.values)]
    titled = [own for own in timelines if own.names[0].lower() in TITLES]
    # A date of birth is no reason to reorder rows, nor is a clock that passes midnight.
    events = [own for own in timelines if not OTHER_DATES.search(own.names[0])]
    sortable = (titled or events) if dates or not clocks else []
    found = [own for own in titled if own in ordered] or ordered or sortable[: len(sortable) == 1]
    return found[0] if found else None


def _counts_time(column: Judged) -> bool:
    numbers = column.values.numbers
    if column.role.kind != "number" or not is_time_name(column.values.name):
        return False
    rising = len(numbers) >= 10 and bool((numbers[1:] > numbers[:-1]).all())
    return rising or column.role.unfit in (COUNTER, TIMESTAMP)
