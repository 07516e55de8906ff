"""Columns that would alarm for every batch, only because time goes on."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batches.cutting import Cut
from twosample_cli.data.columns.names import spelled
from twosample_cli.data.columns.tested import Tested
from twosample_cli.data.series.loading import CALENDAR
from twosample_cli.data.series.restating import CALENDAR_NAME, restates_calendar

MOVES_ON = "moves on with every batch"
FEWEST_STEPS = 6  # a day's price rises or falls so often in a row once in 32 references
NEARLY_ALL = 0.95


def without_ticking(tested: Tested, seconds: NDArray[Any] | None, cut: Cut) -> Tested:
    """Some column always stays."""
    if seconds is not None and np.isfinite(seconds).all():
        # A constant follows any calendar, and it is news when one changes, unless it is the year.
        named = [bool(CALENDAR_NAME.fullmatch(spelled(own.field.name))) for own in tested.coders]
        varies = (tested.raw != tested.raw[0]).any(axis=0)
        restating = restates_calendar(tested, seconds) & (varies | named)
        tested = tested if restating.all() else tested.without(restating, CALENDAR)
    if len(cut.keys) <= FEWEST_STEPS:
        return tested
    batches = cut.members()
    moving = np.array(
        [
            (_is_label if own.field.levels else _is_total)(cells, batches)
            for own, cells in zip(tested.coders, tested.raw.T, strict=True)
        ]
    )
    return tested if moving.all() else tested.without(moving, MOVES_ON)


def _is_label(codes: NDArray[Any], batches: list[NDArray[Any]]) -> bool:
    """Such as the name of each night's run."""
    firsts = codes[[rows[0] for rows in batches]]
    if len(np.unique(firsts)) < NEARLY_ALL * len(firsts):
        return False
    return all((codes[rows] == codes[rows[0]]).all() for rows in batches)


def _is_total(numbers: NDArray[Any], batches: list[NDArray[Any]]) -> bool:
    """Such as a running total, or a file's number: each batch lies wholly beyond the last."""
    rises = falls = 0
    for step, (before, after) in enumerate(pairwise(numbers[rows] for rows in batches), 1):
        rises += before.max() <= after.min() and before.max() < after.max()
        falls += before.min() >= after.max() and before.min() > after.min()
        if step - max(rises, falls) > (1 - NEARLY_ALL) * len(batches):
            return False
    return True
