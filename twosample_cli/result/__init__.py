"""What a test returns: frozen records, their JSON form, and the data behind the pictures."""

from twosample_cli.result.changes import Breakage, ColumnChange, Contrast, Effect
from twosample_cli.result.locations import Direction, Location
from twosample_cli.result.records import (
    Calibration,
    Design,
    IgnoredColumn,
    Note,
    Result,
    SampleSize,
    TimeRange,
)
from twosample_cli.result.series import ChangePoint

__all__ = [
    "Breakage",
    "Calibration",
    "ChangePoint",
    "ColumnChange",
    "Contrast",
    "Design",
    "Direction",
    "Effect",
    "IgnoredColumn",
    "Location",
    "Note",
    "Result",
    "SampleSize",
    "TimeRange",
]
