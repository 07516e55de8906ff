"""What is found in a series, and the numbers behind its picture."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Detail:
    """What moved in one column, in the file's units."""

    column: str
    kind: str  # level, slope, spread, dependence or missing
    before: float
    after: float
    value: str | None = None  # of a category: `before` and `after` are then its shares
    other: str | None = None  # the second column of a dependence; None for the row before
    unit: str = ""


@dataclass(frozen=True)
class ChangePoint:
    index: int
    time: str | float | None
    statistic: float
    p_value: float
    columns: tuple[str, ...]
    series: str | None = None
    label: str | None = None
    details: tuple[Detail, ...] = ()


@dataclass(frozen=True)
class Background:
    """What was taken as no change in one column."""

    column: str
    series: str | None = None
    trend: str | None = None  # line or curve
    periods: tuple[float, ...] = ()  # in rows
    cycles: tuple[str | None, ...] = ()  # the calendar's name for each period
    memory: str | None = None  # short or long
    variance: str | None = None  # follows the level, or switches


@dataclass(frozen=True)
class Scan:
    """A series in time order, and its score wherever that was computed."""

    columns: tuple[str, ...]
    values: NDArray[Any]  # rows x columns, in the file's units
    rows: NDArray[Any]  # the file's data row at each position
    times: NDArray[Any] | None  # datetime64 or numbers, one a position
    changes: tuple[int, ...]  # positions
    positions: NDArray[Any]  # where `raw` and `filtered` were computed
    raw: NDArray[Any]
    filtered: NDArray[Any]
    threshold: float | None  # if there is one on the scale of `filtered`
    series: str | None = None
    levels: tuple[tuple[str, ...], ...] = ()  # of each column; empty for numbers
    # For each column: positions, and its fitted segments there.
    outlines: tuple[tuple[NDArray[Any], NDArray[Any]] | None, ...] = ()
