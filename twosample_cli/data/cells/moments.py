"""A time is a number of seconds since 1970, in UTC if it has a zone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch

DATE_RANGE = (-62_135_596_800, 253_402_300_799)  # the years 1 to 9999


@dataclass(frozen=True)
class DateStyle:
    """What a column's dates have settled between them, and a single date could not."""

    day_first: bool | None = None
    last_year: int | None = None  # years of two digits lie in the hundred that end here
    zoned: bool = False


def read_moments(
    batch: Batch, place: int, where: str, style: DateStyle
) -> tuple[NDArray[Any], DateStyle]:
    """A column's numbers, with seconds for its words. `where` names it in an error."""
    numbers = batch.numbers[:, place]
    if place not in batch.words:
        return numbers, style
    from twosample_cli.data.cells.times import read_times

    seconds, style = read_times(batch.words[place], batch.rows, where, style)
    return np.where(np.isnan(seconds), numbers, seconds), style


def show_moment(seconds: float, zoned: bool = False) -> str:
    """In ISO 8601, to the second."""
    text = str(np.datetime64(round(np.clip(seconds, *DATE_RANGE)), "s"))
    return text + "Z" if zoned else text.removesuffix("T00:00:00")
