"""Columns that label rows instead of measuring them. A name may raise the question; values decide.

Each rule treats the samples alike. One that looks at the order of rows, or within a sample, asks
for a pattern that independent draws all but never show, so that p-values stay valid.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.names import (
    DEAL_NAME,
    ID_NAME,
    INDEX_NAME,
    NUMBERING_NAME,
    SUBJECT_NAME,
    is_id_name,
    spelled,
)
from twosample_cli.data.columns.values import Values
from twosample_cli.data.sample.reservoir import Pool

COUNTER, INDEX, IDENTIFIER, FREE_TEXT = "row counter", "saved index", "identifier", "free text"
FEWEST_STEPS = 8
# Values drawn independently from a range repeat; this many expected repeats never all fail to.
EXPECTED_REPEATS = 10
MOST_SHARED_LEVELS = 50  # recurring values in both samples are a category up to here, by any name
FEWEST_OWN_VALUES = 10  # in each sample, to tell another set of things from new levels
NEARLY_ALL = 0.8

AMOUNT_SHAPE = r"^-?\d+([.,]\d*[1-9]\d*( ?[^\d\s.,-]\S*)?| [^\d\s]\S*)$"
ID_SHAPE = r"(?i)^(\{?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}\}?|\S+@\S+\.\S+)$"
HASH_SHAPE = r"(?i)^[0-9a-f]{8,}$"  # and some have a letter, as dates such as 20240131 do not


def numeric_label(values: Values, indexed: bool) -> str | None:
    """Why a column of numbers is no measurement, if it is not one. `indexed`: pandas says so."""
    numbers, name, pool = values.numbers, spelled(values.name), values.pool
    if indexed and (INDEX_NAME.fullmatch(name) or are_many(values)):
        return INDEX
    # Most columns of measurements end here, after a look at a few cells.
    if any(number % 1 > 0 for number in numbers[:4].tolist()):
        return None
    present = numbers[~np.isnan(numbers)]
    if not (np.isfinite(present).all() and (present == np.floor(present)).all()):
        return None
    is_index = INDEX_NAME.fullmatch(name)
    if _counts_by_one(pool, numbers) or _never_repeats(pool, numbers):
        return INDEX if is_index else COUNTER
    named = is_index or ID_NAME.fullmatch(name) or (DEAL_NAME.fullmatch(name) and _is_dense(values))
    if not (named or NUMBERING_NAME.fullmatch(name)):
        return None
    if _share_of_steps(pool, numbers, 2) >= NEARLY_ALL:
        return INDEX if is_index else COUNTER
    if named and are_many(values) and not _has_a_shape(values):
        return INDEX if is_index else IDENTIFIER
    rising = steps(pool, numbers)
    return IDENTIFIER if len(rising) >= 2 * FEWEST_STEPS and (rising > 0).all() else None


def is_named_label(values: Values, indexed: bool) -> bool:
    """For words: whether they are called or shaped like ids, and recur as ids do."""
    from twosample_cli.data.cells.words import matches

    some = values.words[:50]
    if len(some) and matches(some, AMOUNT_SHAPE).mean() >= 0.5:
        return False
    shaped = len(some) > 0 and matches(some, ID_SHAPE).all()
    hashed = matches(some, HASH_SHAPE).all() and matches(some, "(?i)[a-f]").any()
    return bool(indexed or is_id_name(values.name) or shaped or hashed) and are_many(values)


def are_many(values: Values) -> bool:
    """Whether every sample has too many values for a category, or a whole set of its own."""
    counts = values.counts[values.counts.any(axis=1)]
    cells, distinct = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
    unique = (distinct >= NEARLY_ALL * cells) & (cells.sum() >= 6)
    subject = bool(SUBJECT_NAME.fullmatch(spelled(values.name)))
    many = (distinct > MOST_SHARED_LEVELS) & (subject | (distinct >= 0.1 * cells))
    own = counts[:, np.count_nonzero(counts, axis=0) == 1].sum() >= 0.5 * cells.sum()
    fewest = 2 if subject else FEWEST_OWN_VALUES
    return bool(len(counts) and (unique | many | (own & (distinct >= fewest))).all())


def unique_text(values: Values) -> str | None:
    """Words that hardly ever recur, in any sample, say nothing about a distribution."""
    from twosample_cli.data.cells.words import matches

    counts = values.counts[values.counts.any(axis=1)]
    cells, singles = counts.sum(axis=1), (counts == 1).sum(axis=1)
    if not len(values.words) or np.count_nonzero(counts.any(axis=0)) < 6:
        return None
    # Where one sample has no repeat, those of another are copies: its rows are still labelled.
    copied = (singles == cells).any() and (2 * np.count_nonzero(counts, axis=1) >= cells).all()
    if (singles < NEARLY_ALL * cells).any() and not (copied and cells.min() >= 20):
        return None
    sentences = matches(values.words[:500], r"\S+ \S+ \S+ \S").mean() >= 0.5
    return FREE_TEXT if sentences else IDENTIFIER


@np.errstate(all="ignore")
def steps(pool: Pool, numbers: NDArray[Any]) -> NDArray[Any]:
    """The change from one row of the file to the next, within each sample."""
    rows = pool.batch.rows
    return np.concatenate([np.diff(numbers[s]) / np.diff(rows[s]) for s in _filled(pool, numbers)])


def _filled(pool: Pool, numbers: NDArray[Any]) -> list[slice]:
    return [span for span in pool.spans if not np.isnan(numbers[span]).all()] or pool.spans


@np.errstate(all="ignore")
def _share_of_steps(pool: Pool, numbers: NDArray[Any], least: int) -> float:
    """The share of steps that count by one, up or down, over the file's rows or the sample's."""
    by_row = steps(pool, numbers)
    if len(by_row) < least:
        return 0
    own = np.concatenate([np.diff(numbers[span]) for span in _filled(pool, numbers)])
    return max(float(((by_row == step) | (own == step)).mean()) for step in (1, -1))


@np.errstate(all="ignore")
def _counts_by_one(pool: Pool, numbers: NDArray[Any]) -> bool:
    # Most columns fail at their first step.
    first = _filled(pool, numbers)[0]
    gap, rows = (np.abs(np.diff(own[first][:2])) for own in (numbers, pool.batch.rows))
    return all((gap == 1) | (gap == rows)) and _share_of_steps(pool, numbers, FEWEST_STEPS) == 1


def _never_repeats(pool: Pool, numbers: NDArray[Any]) -> bool:
    """Whole numbers that fill most of their range without a repeat: a shuffled counter."""
    span = float(numbers.max()) - float(numbers.min()) + 1
    pairs = sum((own.stop - own.start) ** 2 / 2 for own in pool.spans)
    if not (len(numbers) / 2 <= span <= 2 * pool.rows and pairs / span >= EXPECTED_REPEATS):
        return False
    return all(np.diff(np.sort(numbers[own])).all() for own in pool.spans)


def _is_dense(values: Values) -> bool:
    """Whether each sample takes nearly every number of a long range, as amounts do not."""
    distinct = (np.unique(values.numbers[span]) for span in _filled(values.pool, values.numbers))
    ranges = (own[~np.isnan(own)] for own in distinct)
    return all(len(own) > max(MOST_SHARED_LEVELS, NEARLY_ALL * np.ptp(own)) for own in ranges)


def _has_a_shape(values: Values) -> bool:
    """Counts and amounts recur most where they lie densest. How often an id recurs is its own."""
    for counts in values.counts:
        seen = counts[counts > 0]
        if len(seen) >= 2 * FEWEST_STEPS and seen.std() > 0:
            scores = np.log(seen) - np.log(seen).mean()
            if scores[1:] @ scores[:-1] > (0.2 + 3 / np.sqrt(len(seen))) * (scores @ scores):
                return True
    return False
