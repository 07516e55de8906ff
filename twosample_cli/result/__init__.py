"""What a test returns: frozen records, their JSON form, and the data behind the pictures."""

from twosample_cli.result.records import (
    Calibration,
    ColumnChange,
    Direction,
    Effect,
    IgnoredColumn,
    Location,
    Note,
    Result,
    SampleSize,
)
from twosample_cli.result.series import ChangePoint

__all__ = [
    "Calibration",
    "ChangePoint",
    "ColumnChange",
    "Direction",
    "Effect",
    "IgnoredColumn",
    "Location",
    "Note",
    "Result",
    "SampleSize",
]
