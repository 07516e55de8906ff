"""Columns that say when a row happened, and the stretch of time that each sample covers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.cells.moments import DateStyle, read_moments, show_moment
from twosample_cli.data.columns.identifiers import FEWEST_STEPS, NEARLY_ALL, steps
from twosample_cli.data.columns.names import (
    DATE_NAME,
    PERIOD_NAME,
    TIME_NAME,
    is_time_name,
    spelled,
)
from twosample_cli.data.columns.values import Values
from twosample_cli.data.phrases import quote
from twosample_cli.result import TimeRange

TIMESTAMP = "timestamp"
UNIX_SECONDS = 6.3e8, 4.1e9  # 1990 to 2100
SERIAL_DAYS = 2e4, 7e4  # a spreadsheet's dates, 1954 to 2091
YEAR = 365.25 * 86_400
JUDGED_ROWS = 200


def is_stamp(values: Values) -> bool:
    """For numbers: under a time's name, evenly spaced, or a calendar's in every sample."""
    if not is_time_name(values.name):
        return False
    moves, name = steps(values.pool, values.numbers), spelled(values.name)
    if len(moves) >= FEWEST_STEPS and np.isfinite(moves).all():
        sizes = np.abs(moves)
        if sizes.min() > 0.9 * sizes.max() and abs(np.sign(moves).sum()) == len(moves):
            return True
    if _counts_periods(values):
        return True
    numbers = values.numbers[~np.isnan(values.numbers)]
    seconds = calendar_seconds(numbers, bool(DATE_NAME.fullmatch(name)))
    if seconds is None:
        return False
    # Amounts fall in these ranges too, but are in no order and spread over decades.
    whole = (numbers == np.floor(numbers)).all()
    unix = numbers[0] >= UNIX_SECONDS[0]
    called = DATE_NAME.fullmatch(name) and (unix or numbers[0] > SERIAL_DAYS[1])
    recent = np.ptp(seconds) < (20 if whole and DATE_NAME.fullmatch(name) else 3) * YEAR
    return bool((called and whole) or _in_order(moves) or (recent and (whole or unix)))


def _counts_periods(values: Values) -> bool:
    """Whether each sample has a stretch of weeks, say, of its own, about evenly filled."""
    if len(values.filled) < 2 or not PERIOD_NAME.fullmatch(spelled(values.name)):
        return False
    ends = []
    for sample in values.filled:
        own = values.numbers[values.pool.spans[sample]]
        periods, counts = np.unique(own[np.isfinite(own)], return_counts=True)
        inner = counts[1:-1]  # a sample may start or end within a period
        if not len(inner) or (np.diff(periods) != 1).any() or 3 * inner.min() < counts.max():
            return False
        ends.append(periods[[0, -1]])
    return bool((np.diff(np.ravel(sorted(ends, key=min))) >= 0).all())


def calendar_seconds(numbers: NDArray[Any], as_dates: bool = True) -> NDArray[Any] | None:
    """Unix times in any usual unit as seconds; `as_dates`, also 20240131 and 45322."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    for unit in (1, 1e3, 1e6, 1e9):
        if UNIX_SECONDS[0] * unit <= low and high <= UNIX_SECONDS[1] * unit:
            return numbers / unit
    if as_dates and SERIAL_DAYS[0] <= low and high <= SERIAL_DAYS[1]:
        return (numbers - 25_569) * 86_400
    if not (as_dates and low >= 1.8e7 and high <= 2.2e7):
        return None
    year, month, day = numbers // 10_000, numbers // 100 % 100, numbers % 100
    if ((month < 1) | (month > 12) | (day < 1) | (day > 31)).any():
        return None
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    return months.astype("datetime64[s]").astype(float) + (day - 1) * 86_400


def _in_order(moves: NDArray[Any]) -> bool:
    rises, falls = int((moves > 0).sum()), int((moves < 0).sum())
    return rises + falls >= FEWEST_STEPS and max(rises, falls) >= 0.95 * (rises + falls)


def time_shares(values: Values) -> list[float]:
    """In each sample that is not empty, the share of cells that are dates or times of day."""
    shares = []
    for sample in values.filled:
        if values.stored[sample] in ("time", "zoned time"):
            shares.append(1.0)
            continue
        if not values.has_words:
            shares.append(0.0)
            continue
        from twosample_cli.data.cells.times import are_times
        from twosample_cli.data.cells.words import take

        span, batch = values.pool.spans[sample], values.pool.batch
        rows = span.start + np.flatnonzero(~batch.is_missing(values.place)[span])
        judged = rows[:: len(rows) // JUDGED_ROWS + 1]
        found = len(judged) and values.place in batch.words
        shares.append(
            float(are_times(take(batch.words[values.place], judged)).mean()) if found else 0
        )
    return shares


def is_duration(values: Values) -> bool:
    """3:45 is a lap time, and so a measurement, unless it runs on as a clock does."""
    if not values.has_words:
        return False
    from twosample_cli.data.cells.times import is_clock

    batch = values.pool.batch
    if not is_clock(batch.words.get(values.place, values.words)):
        return False
    seconds = read_moments(batch, values.place, f"Column {quote(values.name)}", DateStyle())[0]
    moves = steps(values.pool, seconds)
    moving = moves[np.abs(moves) > 0]
    if not len(moving) or (moving == np.median(moving)).mean() >= NEARLY_ALL:
        return False
    name, (low, high) = spelled(values.name), np.nanquantile(seconds, [0.1, 0.9]) / 3600
    running = (np.sign(moving) == np.sign(np.median(moving))).mean() >= NEARLY_ALL
    all_day = high - low >= 6 and np.nanmax(seconds) < 86_400
    return not ((TIME_NAME.fullmatch(name) or DATE_NAME.fullmatch(name)) and (running or all_day))


class Times(NamedTuple):
    seconds: NDArray[Any]  # of each held row; plain numbers unless `dated`
    style: DateStyle
    dated: bool


def read_column_times(values: Values, day_first: bool | None) -> Times:
    batch, seconds = values.pool.batch, values.numbers
    style = DateStyle(day_first, zoned="zoned time" in values.stored)
    if values.has_words and values.place in batch.words:
        from twosample_cli.data.cells.times import is_clock

        seconds, style = read_moments(batch, values.place, f"Column {quote(values.name)}", style)
        if max(time_shares(values)):
            return Times(seconds, style, not is_clock(batch.words[values.place]))
    dates = seconds if values.is_dated else calendar_seconds(seconds)
    return Times(seconds if dates is None else dates, style, dates is not None)


def time_ranges(values: Values, times: Times) -> Iterator[TimeRange]:
    """Of the held rows."""
    for sample, span in enumerate(values.pool.spans):
        own = times.seconds[span][np.isfinite(times.seconds[span])]
        if len(own):
            first, last = (
                show_moment(end, times.style.zoned) if times.dated else float(end)
                for end in (own.min(), own.max())
            )
            yield TimeRange(values.sample_name(sample), first, last)
