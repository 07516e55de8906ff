"""Frozen results. Field names are the JSON keys; schema.json describes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.result.batches import Batch
from twosample_cli.result.changes import Breakage, ColumnChange, Contrast, Effect, Segment
from twosample_cli.result.locations import Direction, Location
from twosample_cli.result.pictures import Picture
from twosample_cli.result.series import Background, ChangePoint

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Calibration:
    kind: str
    permutations: int | None = None


@dataclass(frozen=True)
class SampleSize:
    name: str
    rows: int
    rows_used: int


@dataclass(frozen=True)
class TimeRange:
    sample: str
    first: str | float
    last: str | float


@dataclass(frozen=True)
class IgnoredColumn:
    name: str
    reason: str
    ranges: tuple[TimeRange, ...] = ()  # of a column of times


@dataclass(frozen=True)
class Design:
    """How the rows were taken to hang together."""

    kind: str  # rows, units, pairs or blocks
    column: str | None
    units: tuple[int, ...]  # in each sample
    reason: str
    independent_p_value: float | None = None  # about what independent rows would give
    too_few: bool = False  # whether nothing was found, with too few units for that to mean much


@dataclass(frozen=True)
class Note:
    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Result:
    method: str
    statistic: float
    threshold: float
    p_value: float
    alpha: float
    reject: bool
    calibration: Calibration
    samples: tuple[SampleSize, ...]
    columns: tuple[str, ...]
    ignored_columns: tuple[IgnoredColumn, ...]
    breakages: tuple[Breakage, ...] = ()
    design: Design | None = None
    locations: tuple[Location, ...] = ()
    directions: tuple[Direction, ...] | None = None
    effect: Effect | None = None
    by_column: tuple[ColumnChange, ...] | None = None
    segments: tuple[Segment, ...] | None = None
    contrasts: tuple[Contrast, ...] | None = None
    change_points: tuple[ChangePoint, ...] | None = None
    candidate: ChangePoint | None = None  # the strongest, when no change passes
    background: tuple[Background, ...] | None = None
    batches: tuple[Batch, ...] | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    seed: int
    notes: tuple[Note, ...] = ()
    # For drawing only: not compared, and not in the JSON.
    null: NDArray[Any] | None = field(default=None, compare=False, repr=False)
    pictures: tuple[Picture, ...] = field(default=(), compare=False, repr=False)
    pictured: tuple[str, ...] = field(default=(), compare=False, repr=False)  # if not all samples
    # With `scores=True`: columns of equal length, ready for a DataFrame.
    scores: Mapping[str, NDArray[Any]] | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form. Parts that belong to other tests are left out."""
        parts = {key: value for key, value in _plain(self).items() if value is not None}
        return {"schema_version": SCHEMA_VERSION, **parts}


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.compare}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and np.isinf(
        value
    ):  # a cell may be so, and JSON has no word for it
        return str(float(value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
