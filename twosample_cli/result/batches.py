"""What is found in each batch, and the numbers behind their picture."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from twosample_cli.result.changes import Breakage, ColumnChange


@dataclass(frozen=True)
class Batch:
    name: str
    rows: int
    p_value: float | None  # None if it has no rows to judge
    alarm: bool
    statistic: float | None = None
    by_column: tuple[ColumnChange, ...] = ()
    breakages: tuple[Breakage, ...] = ()
    volume: str | None = None  # in words, if its number of rows is unusual


@dataclass(frozen=True)
class Drift:
    """Scores are on the scale of the statistic."""

    columns: tuple[str, ...]
    scores: NDArray[Any]  # batches x columns; NaN where a batch has no rows
    ordinary: NDArray[Any]  # the statistic of each of the reference's own batches
    usual_rows: tuple[float, float] | None
