"""The time of each row of a series, from the column that was named or plainly is the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch, number_label
from twosample_cli.data.columns.counters import COUNTER, TIMESTAMP, is_time_name
from twosample_cli.data.columns.roles import Role
from twosample_cli.data.encode.coders import read_moments
from twosample_cli.data.phrases import listing
from twosample_cli.errors import InputError


@dataclass(frozen=True)
class Timeline:
    names: tuple[str, ...]
    places: tuple[int, ...]  # in the batch
    values: NDArray[Any]  # NaN where missing
    dated: bool  # whether they are seconds since 1970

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


def _is_clock(batch: Batch, place: int) -> bool:
    if place not in batch.words:
        return False
    from twosample_cli.data.cells.times import is_clock

    return is_clock(batch.words[place])


def read_timeline(
    source: str, batch: Batch, names: dict[int, str], dated: bool, day_first: bool | None
) -> Timeline:
    """From one column, or from a date and a time of day. `names` are by place in the batch."""
    where = f"{source}, column {listing(list(names.values()))}"
    clocks = [place for place in names if _is_clock(batch, place)]
    if len(names) > 1 and (len(names), len(clocks)) != (2, 1):
        raise InputError(f"{where}: --time takes one column, or a date and a time of day.")
    values = np.zeros(len(batch))
    for place in names:
        numbers = batch.numbers[:, place]
        odd = np.flatnonzero(~np.isnan(numbers) if place in batch.words else np.isinf(numbers))
        if len(odd) and len(odd) <= batch.is_word(place).sum() + np.isinf(numbers).sum():
            raise InputError(
                f"{where}, row {batch.rows[odd[0]] + 1:,}: {number_label(float(numbers[odd[0]]))} "
                "is not a time like the others. Mend it, or list it in --na-values."
            )
        values += read_moments(batch, place, where, day_first)[0]
    dated = dated or any(place in batch.words and place not in clocks for place in names)
    return Timeline(tuple(names.values()), tuple(names), values, dated)


def find_timeline(
    source: str, batch: Batch, names: Sequence[str], roles: Sequence[Role], day_first: bool | None
) -> Timeline | None:
    """The one column of dates, or else of numbers under a name such as "year", if there is one."""
    dates = [place for place, role in enumerate(roles) if role.kind == "time"]
    numbers = [
        place
        for place, role in enumerate(roles)
        if role.kind == "number" and is_time_name(names[place]) and _counts_time(batch, place, role)
    ]
    places = dates or numbers
    clocks = sum(_is_clock(batch, place) for place in places)
    if len(places) == len(roles) or (len(places), clocks) not in ((1, 0), (1, 1), (2, 1)):
        return None
    named = {place: names[place] for place in places}
    dated = any(place not in batch.words for place in dates)
    timeline = read_timeline(source, batch, named, dated, day_first)
    # A date of birth is no reason to reorder rows, nor is a clock that passes midnight.
    titled = clocks < len(places) and any(
        name.lower() in ("date", "time", "datetime", "timestamp", "day", "index")
        for name in timeline.names
    )
    complete = np.isnan(timeline.values).mean() <= 0.1
    return timeline if complete and (titled or _direction(timeline.values)) else None


def _counts_time(batch: Batch, place: int, role: Role) -> bool:
    values = batch.numbers[:, place]
    if role.unfit in (COUNTER, TIMESTAMP):
        return True
    return len(values) >= 10 and bool((values[1:] > values[:-1]).all())
