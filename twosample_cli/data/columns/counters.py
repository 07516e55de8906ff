"""Columns of numbers that label rows instead of measuring them.

Each rule treats the samples alike. One that looks at the order of rows, or within a sample, asks
for a pattern that independent draws all but never show, so that p-values stay valid.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.sample.reservoir import Pool

COUNTER, INDEX, IDENTIFIER, TIMESTAMP = "row counter", "saved index", "identifier", "timestamp"
FEWEST_STEPS = 8
# Values drawn independently from a range repeat; this many expected repeats never all fail to.
EXPECTED_REPEATS = 10

INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|index|level 0|index level \d+")
ID_NAME = re.compile(r"(.* )?(id|uuid|guid|idx|row|rowid|rownames?)|id .*|(user|item|movie)id")
NUMBERING_NAME = re.compile(r"(.* )?(no|nr|num|number|key|index|#)\.?")
DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|epoch)( .*)?|.* at")
TIME_NAME = re.compile(r"t|ts|(time|year|month|week|day|period|step|seconds)( ?[(\[].*| m?s)?")


def spelled(name: str) -> str:
    """The name in lower-case words: PassengerId and passenger_id are "passenger id"."""
    return " ".join(re.sub("(?<=[a-z])(?=[A-Z])|[-_]", " ", name).lower().split())


def is_time_name(name: str) -> bool:
    return bool(TIME_NAME.fullmatch(spelled(name)) or DATE_NAME.fullmatch(spelled(name)))


def numeric_label(name: str, pool: Pool, column: int) -> str | None:
    """Why the column is no measurement, if it is not one."""
    values, name = pool.batch.numbers[:, column], spelled(name)
    if DATE_NAME.fullmatch(name) or TIME_NAME.fullmatch(name):
        if _are_moments(values, named_date=bool(DATE_NAME.fullmatch(name))):
            return TIMESTAMP
        if _evenly_spaced(pool, values):
            return TIMESTAMP
    # Most columns of measurements end here, after a look at a few cells.
    if any(value % 1 > 0 for value in values[:4].tolist()):
        return None
    present = values[~np.isnan(values)]
    if not (np.isfinite(present).all() and (present == np.floor(present)).all()):
        return None
    if _share_of_steps(pool, values, least=FEWEST_STEPS) == 1 or _never_repeats(pool, values):
        return INDEX if INDEX_NAME.fullmatch(name) else COUNTER
    labelled = INDEX_NAME.fullmatch(name) or ID_NAME.fullmatch(name)
    if not (labelled or NUMBERING_NAME.fullmatch(name)):
        return None
    if _share_of_steps(pool, values, least=2) >= 0.8:
        return INDEX if INDEX_NAME.fullmatch(name) else COUNTER
    distinct = len(np.unique(present))
    if labelled and distinct >= min(max(20, 0.1 * len(present)), 0.5 * len(present)):
        return INDEX if INDEX_NAME.fullmatch(name) else IDENTIFIER
    return IDENTIFIER if distinct == len(present) >= 20 else None


@np.errstate(all="ignore")
def _steps(pool: Pool, values: NDArray[Any]) -> NDArray[Any]:
    """The change from one row of the file to the next, within each sample."""
    rows = pool.batch.rows
    return np.concatenate([np.diff(values[span]) / np.diff(rows[span]) for span in pool.spans])


def _share_of_steps(pool: Pool, values: NDArray[Any], least: int) -> float:
    """The share of steps that count by one, up or down, over the file's rows or the sample's."""
    steps = _steps(pool, values)
    if len(steps) < least:
        return 0
    with np.errstate(all="ignore"):
        own = np.concatenate([np.diff(values[span]) for span in pool.spans])
    return max(float(((steps == step) | (own == step)).mean()) for step in (1, -1))


def _evenly_spaced(pool: Pool, values: NDArray[Any]) -> bool:
    steps = _steps(pool, values)
    if len(steps) < FEWEST_STEPS or not np.isfinite(steps).all():
        return False
    return bool(steps.min() > 0.9 * steps.max() > 0 or steps.max() < 0.9 * steps.min() < 0)


def _never_repeats(pool: Pool, values: NDArray[Any]) -> bool:
    """Whole numbers that fill most of their range without a repeat: a shuffled counter."""
    span = float(values.max()) - float(values.min()) + 1
    pairs = sum((own.stop - own.start) ** 2 / 2 for own in pool.spans)
    if not (len(values) / 2 <= span <= 2 * pool.rows and pairs / span >= EXPECTED_REPEATS):
        return False
    return all(np.diff(np.sort(values[own])).all() for own in pool.spans)


def _are_moments(values: NDArray[Any], named_date: bool) -> bool:
    """Unix times of 1990 to 2100 in any usual unit; under a date's name, 20240131 and 45322 too."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    ranges = [(6.3e8 * unit, 4.1e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
    ranges += [(1.8e7, 2.2e7), (2e4, 7e4)] if named_date else []
    return any(first <= low and high <= last for first, last in ranges)
