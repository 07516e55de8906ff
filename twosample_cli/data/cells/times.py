"""Dates and times as people write them, as seconds since 1970 in UTC."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twosample_cli.data.cells.moments import DateStyle
from twosample_cli.data.cells.numerals import MISSING
from twosample_cli.data.cells.words import (
    Words,
    distinct,
    is_valid,
    matches,
    read_words,
    take,
    to_numpy,
)
from twosample_cli.data.phrases import quote
from twosample_cli.errors import InputError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    "(?:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|apr(?:il)?|may|jun[ei]?|jul[iy]?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)[.]?"
)
_SHORT, _LONG = r"(?:[0-2]?\d|3[01])", r"(?:[12]\d{3}|9999|000[01])"  # a day or month; a year
_DAY, _YEAR, _MONTH = rf"{_SHORT}(?:st|nd|rd|th|[.])?", rf"(?:{_LONG}|\d\d)", "(?:0[1-9]|1[0-2])"
_DATE = "|".join(
    [
        rf"{_LONG}[-/.]{_SHORT}[-/.]{_SHORT}|{_SHORT}[-/.]{_SHORT}[-/.]{_LONG}",
        rf"{_SHORT}/{_SHORT}/\d\d|[0-3]\d\.{_MONTH}\.\d\d|[0-3]\d-[0-3]\d-\d\d",
        rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}|{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"{_LONG}[-/ ]{_NAME}(?:[-/ ]{_SHORT})?|{_NAME}[-/, ]+{_YEAR}",
        rf"[12]\d{{3}}[-/m]{_MONTH}|{_MONTH}[-/][12]\d{{3}}|{_LONG}[- ]?q[1-4]|q[1-4][- ]{_LONG}",
        rf"{_LONG}-?w[0-5]\d",
    ]
)
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<utc>z|utc|gmt)?"
    r" ?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
MOMENT = f"(?i)^{_WEEKDAY}(?P<date>{_DATE})(?:(?:t|,? +){_CLOCK})?$"
CLOCK = rf"(?i)^(?:(?P<days>\d+) days?,? )?{_CLOCK}$"  # Python writes long durations so
# Without a date, 18.00.00 is a time, but 18.00 is a number and 1.10.12 a version.
NO_CLOCK = r"^(?:\d+\.\d+|\d\.\d\d\.\d\d)$"
PLAIN_CLOCK = r"^[^:]+[-/., ]\d+,? \d\d?:[0-5]\d(:[0-5]\d(\.\d+)?)?( [AP]M)?$"
EPOCH = date(1970, 1, 1).toordinal()
LATEST_SHORT_YEAR = 2040


def are_times(words: Words) -> NDArray[Any]:
    """Which of the words are dates or times of day."""
    if not matches(words, "[0-9]").any():  # the patterns are slow to compile
        return np.zeros(len(words), bool)
    return matches(words, MOMENT) | (matches(words, CLOCK) & ~matches(words, NO_CLOCK))


def is_clock(words: Words) -> bool:
    """Whether the words are times of day. 10.03.04 is a date unless a value says otherwise."""
    labels = words.drop_null()
    if not len(labels) or not matches(labels[:1], CLOCK).all() or not matches(labels, CLOCK).all():
        return False
    dates = distinct(labels)[1]
    return not matches(dates, MOMENT).all() or None in _days(dates.to_pylist(), DateStyle(True))


def read_times(
    words: Words, rows: NDArray[Any], where: str, style: DateStyle
) -> tuple[NDArray[Any], DateStyle]:
    """The seconds, NaN for null; and `style`, with what these words have settled."""
    words = read_words(words, MISSING)  # typed text has kept its NA
    with suppress(pa.ArrowInvalid):  # and its numbers, such as years
        words.drop_null()[:1].cast(pa.float64())
        return to_numpy(words.cast(pa.float64()), float, np.nan), style
    for zone in (None, "UTC"):
        kind = pa.timestamp("us", zone)
        try:
            words.drop_null()[:1].cast(kind)  # fails much sooner than the whole column
            seconds = to_numpy(words.cast(kind), np.int64, np.nan) / 1e6
            return seconds, replace(style, zoned=style.zoned or bool(zone))
        except pa.ArrowInvalid:
            continue
    if (matches(words, PLAIN_CLOCK) == is_valid(words)).all():
        return _with_plain_clocks(words, rows, where, style)
    codes, labels = distinct(words)

    def unreadable(label: int) -> InputError:
        row = rows[np.argmax(codes == label)] + 1
        return InputError(
            f"{where}, row {row:,}: {quote(labels[label].as_py())} cannot be read as a date like "
            "the others. Write it as 2024-01-31 18:30, or list it in --na-values."
        )

    pattern = CLOCK if is_clock(labels) else MOMENT
    known = matches(labels, pattern)
    if not known.all():
        raise unreadable(int(known.argmin()))
    parts = pc.extract_regex(labels, pattern)
    seconds = _clock_seconds(parts)
    if pattern == CLOCK:
        seconds += 86_400 * _number(parts, "days")
    else:
        index, dates = distinct(parts.field("date"))
        days, style = _settle(dates.to_pylist(), where, style)
        seconds += 86_400 * days[index]
        if np.isnan(seconds).any():
            raise unreadable(int(np.isnan(seconds).argmax()))
    zoned = any(matches(parts.field(name), ".").any() for name in ("utc", "sign"))
    return np.append(seconds, np.nan)[codes], replace(style, zoned=style.zoned or zoned)


def _with_plain_clocks(
    words: Words, rows: NDArray[Any], where: str, style: DateStyle
) -> tuple[NDArray[Any], DateStyle]:
    """The commonest form beside ISO. Splitting is ten times as fast as capturing its parts."""
    valid = is_valid(words)
    texts = words.drop_null()
    morning, evening = (matches(texts, f" {half}$") for half in ("AM", "PM"))
    halves = pc.split_pattern(pc.ascii_rtrim(texts, " APM"), " ", max_splits=1, reverse=True)
    dates, clocks = (take(halves.flatten(), np.arange(i, 2 * len(texts), 2)) for i in (0, 1))
    parts = pc.split_pattern(clocks, ":")
    numbers = to_numpy(parts.flatten().cast(pa.float64()), float, np.nan)
    starts = to_numpy(parts.offsets, np.int32, 0)
    hours = numbers[starts[:-1]]
    hours = np.where(morning | evening, hours % 12 + 12 * evening, hours)
    clock = 3600 * hours + 60 * numbers[starts[:-1] + 1]
    clock += numbers[starts[1:] - 1] * (np.diff(starts) == 3)
    seconds = np.full(len(words), np.nan)
    seconds[valid], style = read_times(pc.ascii_rtrim(dates, ","), rows[valid], where, style)
    seconds[valid] += clock
    return seconds, style


def _number(parts: Any, name: str) -> NDArray[Any]:
    texts = pc.replace_substring(parts.field(name), ",", ".")
    texts = take(texts, np.where(matches(texts, "."), np.arange(len(texts)), -1))
    return to_numpy(texts.cast(pa.float64()), float, 0)


def _clock_seconds(parts: Any) -> NDArray[Any]:
    number = partial(_number, parts)
    hours, half = number("hour"), parts.field("half")
    hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "(?i)p"), hours)
    zone = 60 * number("zone_hour") + number("zone_minute")
    zone = np.where(matches(parts.field("sign"), "-"), -zone, zone)
    return 60 * (60 * hours + number("minute") - zone) + number("second")


def _settle(dates: list[str], where: str, style: DateStyle) -> tuple[NDArray[Any], DateStyle]:
    """Days since 1970, in the order of day and month that fits every date."""
    style = replace(style, last_year=style.last_year or _last_year(dates))
    if style.day_first is not None:
        return np.array(_days(dates, style), float), style
    by_day, by_month = (_days(dates, replace(style, day_first=first)) for first in (True, False))
    if by_day != by_month and None not in by_day + by_month:
        index = next(i for i, day in enumerate(by_day) if day != by_month[i])
        first, second = (np.datetime64(days[index] or 0, "D") for days in (by_day, by_month))
        raise InputError(
            f"{where}: {quote(dates[index])} could be {first} (day first) or {second} (month "
            "first). Give --day-first or --no-day-first."
        )
    day_first = by_day.count(None) <= by_month.count(None)
    return np.array(by_day if day_first else by_month, float), replace(style, day_first=day_first)


def _last_year(dates: list[str]) -> int | None:
    """Years of two digits are taken as one run, which ends where they leave their widest gap."""
    years = sorted({int(text[-2:]) for text in dates if not re.search("[0-9]{4}", text)})
    if not years:
        return None
    gaps = np.diff(years, append=years[0] + 100)
    last = years[int(gaps.argmax())] if gaps.max() > 1 else LATEST_SHORT_YEAR % 100
    return LATEST_SHORT_YEAR - (LATEST_SHORT_YEAR - last) % 100


def _days(dates: list[str], style: DateStyle) -> list[int | None]:
    days: list[int | None] = []
    for text in dates:
        try:
            days.append(_read_date(text.casefold(), style).toordinal() - EPOCH)
        except ValueError:
            days.append(None)
    return days


def _read_date(text: str, style: DateStyle) -> date:
    digits = re.findall("[0-9]+", text)
    written = digits.pop(0 if len(digits[0]) == 4 else -1)
    last = style.last_year or LATEST_SHORT_YEAR
    year = int(written) if len(written) == 4 else last - (last - int(written)) % 100
    numbers = [*map(int, digits), 1]
    named = [month for month, name in enumerate(MONTHS, 1) if name in text]
    if named:
        return date(year, named[0], numbers[0])
    if "q" in text:
        return date(year, 3 * numbers[0] - 2, 1)
    if "w" in text:
        return date.fromisocalendar(year, numbers[0], 1)
    year_first = len(written) == 4 and text.startswith(written)
    # Dates with points are day first wherever they are written.
    if len(digits) == 2 and not year_first and (style.day_first or "." in text):
        return date(year, numbers[1], numbers[0])
    return date(year, numbers[0], numbers[1])
