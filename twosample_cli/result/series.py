"""What is found in a series, and the numbers behind its picture."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class ChangePoint:
    index: int
    time: str | float | None
    statistic: float
    p_value: float
    columns: tuple[str, ...]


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


@dataclass(frozen=True)
class Background:
    """What was taken as no change in one column."""

    column: str
