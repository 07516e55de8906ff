"""Periods with no rows, at times of the week when the reference seldom lacks one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.data.batches.cutting import Cut
from twosample_cli.data.batches.periods import NO_TIME, Period
from twosample_cli.data.batches.reference import Reference
from twosample_cli.result import Breakage
from twosample_cli.result.batches import Batch

MOST_LISTED = 31  # missing periods in a row; a longer run is one batch
SELDOM = 0.5  # level: of alpha. One holiday in six weeks must not excuse every lost day.


def missing_periods(
    reference: Reference, period: Period, keys: Sequence[int], alpha: float
) -> Iterator[tuple[int, Batch]]:
    """Those that lie between the `keys`."""
    clock, due = reference.reader.clock, _due_slots(reference.cut, period, alpha)
    assert clock
    for before, after in pairwise(sorted(key for key in keys if key != NO_TIME)):
        between = np.arange(before + 1, min(after, before + period.slots * (MOST_LISTED + 2)))
        absent = between[due[between % period.slots]].tolist()
        long = len(absent) > MOST_LISTED
        for key in absent[:1] if long else absent:
            name, end = (period.label(own, clock.style.zoned) for own in (key, after))
            when = f"from {name} until {end}" if long else f"for this {period.name}"
            breakage = Breakage(clock.name, "missing-period", f"There are no rows {when}.")
            yield key, Batch(name, 0, None, True, breakages=(breakage,))


def _due_slots(cut: Cut, period: Period, alpha: float) -> Array:
    """For each place in the week, whether rows are due. None is, if gaps are ordinary."""
    if not cut.timed:
        return np.ones(period.slots, bool)
    past, slots = np.unique(period.keys(cut.moments)), np.arange(period.slots)
    filled = np.bincount(past % period.slots, minlength=period.slots)
    spanned = (past[-1] - slots) // period.slots - (past[0] - 1 - slots) // period.slots
    # A reference shorter than a week says nothing against the other days.
    due = (filled > 0) | (spanned == 0)
    return due & (1 - len(past) / spanned[due].sum() <= SELDOM * alpha)
