"""Rows that are no reading: a code for none, a repeat of the last, and a counter's reset."""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import middle
from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS

# Level: with fewer readings each may be a change, and with fewer resets each is one.
FEWEST_READINGS, FEWEST_RESETS = 20, 3
REGULAR = 0.8  # a definition: the share of readings that are held for the usual rows, to within one
SHORTEST_COUNT = 6  # level: rows between resets on average, so that noise does not pass for them


def empty_code(values: Array) -> float | None:
    """A negative whole number that recurs well below all else, as -1 or -999 for no reading do."""
    code = float(np.fmin.reduce(values))
    if not (code < 0 and code.is_integer()) or np.count_nonzero(values == code) < FEWEST_ROWS:
        return None
    others = values[values > code]
    if len(np.unique(others[:: 1 + len(others) // 5000])) < FEWEST_READINGS:
        return None
    low, high = np.quantile(others, [0.25, 0.75], method="nearest")
    return code if others.min() - code > (high - low) / 2 > 0 else None


def fresh_rows(values: Array) -> Array | None:
    """If the column is polled at a steady multiple of its own pace: the rows with a new reading."""
    fresh = np.append(True, values[1:] != values[:-1])
    if not FEWEST_READINGS <= np.count_nonzero(fresh) <= len(values) / 2 + 1:
        return None
    held = np.diff(np.flatnonzero(fresh))
    regular = np.mean((held > 1) & (np.abs(held - middle(held)) <= 1)) >= REGULAR
    return fresh if regular and len(np.unique(values[fresh])) >= FEWEST_READINGS / 2 else None


def counting_rows(values: Array) -> Array | None:
    """If the column only rises, but for falls of more than half: the rows that add to the last."""
    falls = values[1:] < values[:-1]
    if not FEWEST_RESETS <= np.count_nonzero(falls) <= len(values) / SHORTEST_COUNT:
        return None
    rises = np.count_nonzero(values[1:] > values[:-1]) > len(values) / 2
    resets = (values[1:][falls] < values[:-1][falls] / 2).all()
    counts = rises and resets and values.min() >= 0 and np.isfinite(values.max())
    return np.append(False, ~falls) if counts else None
