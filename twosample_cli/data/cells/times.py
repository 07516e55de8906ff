"""Dates and times as people write them, as seconds since 1970 in UTC."""

import re
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twosample_cli.data.cells.words import Words, distinct, matches, take, to_numpy
from twosample_cli.data.phrases import quote
from twosample_cli.errors import InputError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = f"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}[.]?"
_DAY, _YEAR, _MONTH = r"\d{1,2}(?:st|nd|rd|th|[.])?", r"(?:\d{4}|\d\d)", "(?:0[1-9]|1[0-2])"
_DATE = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d",
        rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}|{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"\d{{4}}[-/ ]{_NAME}(?:[-/ ]\d\d?)?|{_NAME}[-/, ]+{_YEAR}",
        rf"[12]\d{{3}}[-/m]{_MONTH}|{_MONTH}[-/][12]\d{{3}}|\d{{4}}[- ]?q[1-4]|q[1-4][- ]\d{{4}}",
        r"\d{4}-?w\d\d",
    ]
)
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
MOMENT = f"(?i)^{_WEEKDAY}(?P<date>{_DATE})(?:(?:t|,? +){_CLOCK})?$"
# Without a date, 18.00.00 is a time but 18.00 is a number.
CLOCK = f"(?i)^{_CLOCK}$"
EPOCH = date(1970, 1, 1).toordinal()


def mostly_times(words: Words) -> bool:
    """Whether nearly all of the words are dates or times of day."""
    return (matches(words, MOMENT) | matches(words, CLOCK)).mean() >= 0.9


def is_clock(words: Words) -> bool:
    """Whether the words are times of day. 10.03.04 is a date unless a value says otherwise."""
    labels = words.drop_null()
    if not len(labels) or not matches(labels[:1], CLOCK).all() or not matches(labels, CLOCK).all():
        return False
    dates = distinct(labels)[1]
    return not matches(dates, MOMENT).all() or None in _days(dates.to_pylist(), True)


def read_times(
    words: Words, rows: NDArray[Any], where: str, day_first: bool | None
) -> tuple[NDArray[Any], bool]:
    """The seconds, NaN for null; and whether the day was taken to come before the month."""
    for zone in (None, "UTC"):
        kind = pa.timestamp("us", zone)
        try:
            words.drop_null()[:1].cast(kind)  # fails much sooner than the whole column
            return to_numpy(words.cast(kind), np.int64, np.nan) / 1e6, bool(day_first)
        except pa.ArrowInvalid:
            continue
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
    if pattern == MOMENT:
        index, dates = distinct(parts.field("date"))
        days, day_first = _settle(dates.to_pylist(), where, day_first)
        seconds += 86_400 * days[index]
        if np.isnan(seconds).any():
            raise unreadable(int(np.isnan(seconds).argmax()))
    return np.append(seconds, np.nan)[codes], bool(day_first)


def _clock_seconds(parts: Any) -> NDArray[Any]:
    def number(name: str) -> NDArray[Any]:
        texts = pc.replace_substring(parts.field(name), ",", ".")
        texts = take(texts, np.where(matches(texts, "."), np.arange(len(texts)), -1))
        return to_numpy(texts.cast(pa.float64()), float, 0)

    hours, half = number("hour"), parts.field("half")
    hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "(?i)p"), hours)
    zone = 60 * number("zone_hour") + number("zone_minute")
    zone = np.where(matches(parts.field("sign"), "-"), -zone, zone)
    return 60 * (60 * hours + number("minute") - zone) + number("second")


def _settle(dates: list[str], where: str, day_first: bool | None) -> tuple[NDArray[Any], bool]:
    """Days since 1970, in the order of day and month that fits every date."""
    if day_first is not None:
        return np.array(_days(dates, day_first), float), day_first
    by_day, by_month = _days(dates, True), _days(dates, False)
    if by_day != by_month and None not in by_day + by_month:
        index = next(i for i, day in enumerate(by_day) if day != by_month[i])
        first, second = (np.datetime64(days[index] or 0, "D") for days in (by_day, by_month))
        raise InputError(
            f"{where}: {quote(dates[index])} could be {first} (day first) or {second} (month "
            "first). Give --day-first or --no-day-first."
        )
    day_first = by_day.count(None) <= by_month.count(None)
    return np.array(by_day if day_first else by_month, float), day_first


def _days(dates: list[str], day_first: bool) -> list[int | None]:
    days: list[int | None] = []
    for text in dates:
        try:
            days.append(_read_date(text.lower(), day_first).toordinal() - EPOCH)
        except ValueError:
            days.append(None)
    return days


def _read_date(text: str, day_first: bool) -> date:
    digits = re.findall("[0-9]+", text)
    written = digits.pop(0 if len(digits[0]) == 4 else -1)
    year = int(written) + (0 if len(written) == 4 else 2000 if int(written) < 69 else 1900)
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
    if len(digits) == 2 and not year_first and (day_first or "." in text):
        return date(year, numbers[1], numbers[0])
    return date(year, numbers[0], numbers[1])
