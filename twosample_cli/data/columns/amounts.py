"""Words that may yet be numbers: with a unit, as typed text, or beside a stray word."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.cells.measures import MEASURE, ZIP_PLUS_FOUR, Measures, read_measures
from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.cells.words import Words, distinct, matches, take
from twosample_cli.data.columns.values import Values
from twosample_cli.data.phrases import listing, quote
from twosample_cli.errors import InputError
from twosample_cli.result import Breakage

MOST_CODES = 10  # distinct numbers that may be codes, as in 0, 1, 2, 3+
MOST_STRAYS = 5  # distinct words that may be ways to write a missing number
MOST_UNITS = 6
CODE = r"^\d+-?[A-Z]{1,2}$"  # 11A
ATTACHED = r"^\d+-?\pL\S*$"  # 11a, 2nd, and 12kg
IN_UNITS = r"(?i)\d([kmgt]i?b|[kmµn][gs]|[kmc]m|ml|lbs?|oz|min)$"
LEADING_ZERO = r"^0\d+$"


@dataclass(frozen=True)
class Amounts:
    numbers: NDArray[Any] | None  # of each held row; None if a sample no longer holds numbers
    unit: str = ""
    breakage: Breakage | None = None


def find_amounts(values: Values, numerals: Numerals, insist: bool) -> Amounts | None:
    """None for a category. Words among measurements are an error, and never quietly levels."""
    words, numeral = values.words, f"{MEASURE}|{ZIP_PLUS_FOUR}"
    plain = values.counts.shape[1] - len(words)  # distinct numbers that were read as such
    if not (insist or plain or _mostly(words[:200], "[0-9]", numeral)):
        return None
    measures = read_measures(words, numerals)
    # In a file, a bare number that is still a word has the wrong decimal mark.
    readable = ~np.isnan(measures.numbers) & (_is_typed_text(values) | ~measures.bare)
    units = len(take(measures.units, np.flatnonzero(readable)).unique())
    if not insist and _are_codes(values, measures, readable, units):
        return None
    readable &= insist or units <= MOST_UNITS
    numeric = np.pad(readable, (0, plain), constant_values=True)
    stray = np.pad(~readable & ~measures.missing, (0, plain))
    if stray.any():
        marked = bool(measures.bare[stray[: len(words)]].all() and units == 0)
        return _with_words(values, numeric, stray, insist or (marked and plain > MOST_CODES))
    return _with_units(values, measures, numeric, insist)


def _mostly(words: Words, *patterns: str) -> bool:
    return len(words) > 0 and all(matches(words, pattern).mean() >= 0.5 for pattern in patterns)


def _is_typed_text(values: Values) -> bool:
    return set(values.stored) == {"text"}


def _with_units(
    values: Values, measures: Measures, numeric: NDArray[Any], insist: bool
) -> Amounts | None:
    padding = 0, len(numeric) - len(values.words)
    inside = np.append(np.pad(measures.numbers, padding), np.nan)[values.codes]
    numbers = np.where(np.isnan(values.numbers), inside, values.numbers)
    codes, units = distinct(measures.units)
    names = np.array([*units.to_pylist(), ""])[np.pad(codes, padding, constant_values=-1)]
    needs_unit = numeric.copy()
    needs_unit[values.codes[numbers == 0]] = False
    found = [np.unique(names[needs_unit & (own > 0)]).tolist() for own in values.counts]
    if not insist and max(map(len, found)) > 1:
        if numeric.sum() <= 2 * MOST_CODES:
            return None
        where, word = values.first_of(needs_unit & (names != ""))
        mixed = listing([unit or "none" for unit in max(found, key=len)])
        raise InputError(
            f"{where}: column {quote(values.name)} mixes units ({mixed}), as in {quote(word)}. "
            f"Bring them to one, or give --treat {quote(values.name + '=category')}."
        )
    # A few values are levels, such as 4G and 5G, if every sample spells them alike.
    alike = len({tuple(own) for own in found if own}) <= 1
    if not insist and alike and numeric.sum() <= min(MOST_CODES, values.counts.sum() - 1):
        return None
    samples = {own[0]: sample for sample, own in enumerate(found) if len(own) == 1 and own[0]}
    if len(samples) <= 1:
        return Amounts(numbers, next(iter(samples), ""))
    both = " but ".join(f"in {unit} in {values.sample_name(i)}" for unit, i in samples.items())
    return Amounts(numbers, "", Breakage(values.name, "unit", f"{quote(values.name)} is {both}."))


def _are_codes(values: Values, measures: Measures, readable: NDArray[Any], units: int) -> bool:
    words, counts = values.words, values.counts
    if _is_typed_text(values) and measures.bare[readable].all():
        # Typed text stays text, unless it holds too many numbers for a category.
        alike = len(np.unique(measures.numbers[readable])) < readable.sum() <= 5 * MOST_CODES
        few = readable.sum() <= MOST_CODES and readable.sum() < counts[:, : len(words)].sum()
        return bool(few or alike or matches(words, LEADING_ZERO).any())
    dressed, numbers = ~(measures.bare | measures.missing), values.numbers
    bare = measures.numbers[measures.bare & readable]
    whole = not (np.floor(numbers) < numbers).any() and not (np.floor(bare) < bare).any()
    if not whole or counts[:, : len(words)][:, dressed].sum() < 3:
        return False
    # One letter may be a unit, unless it is a capital that most of the numbers go without.
    if units - bool(len(bare)) > 1:
        return bool((matches(words, ATTACHED) & ~matches(words, IN_UNITS))[dressed].all())
    lettered = counts[:, : len(words)][:, dressed].sum(axis=1)
    beside_numbers = ((lettered > 0) & (2 * lettered < counts.sum(axis=1))).any()
    return bool(beside_numbers and matches(words, CODE)[dressed].all())


def _with_words(
    values: Values, numeric: NDArray[Any], stray: NDArray[Any], insist: bool
) -> Amounts | None:
    counts = values.counts
    numbers, words = counts[:, numeric].sum(axis=1), counts[:, stray].sum(axis=1)
    share, shares = words.sum() / (words + numbers).sum(), words / np.maximum(words + numbers, 1)
    clean = (numbers > 0) & (words == 0)
    # One sample holds numbers alone, which is beyond chance, and another many kinds of word.
    turned = shares.max() >= 0.05 and stray.sum() > MOST_STRAYS and numeric.sum() > MOST_CODES
    turned &= share * numbers[clean].sum() >= 5
    if not insist and clean.any() and (shares.max() == 1 or turned):
        first, second = (values.sample_name(int(i)) for i in (clean.argmax(), shares.argmax()))
        part = "" if shares.max() == 1 else f"{shares.max():.0%} of "
        message = (
            f"{quote(values.name)} holds numbers in {first} but text, such as "
            f"{quote(values.first_of(stray)[1])}, in {part}{second}."
        )
        return Amounts(None, breakage=Breakage(values.name, "retyped", message))
    codes = numeric.sum() <= MOST_CODES and words.sum() >= 3 and share >= 0.02
    ids = stray.sum() > 2 * MOST_CODES and share >= 0.1
    measured = share <= 0.5 or (numeric.sum() > MOST_CODES and stray.sum() <= MOST_STRAYS)
    if not insist and (codes or ids or not measured):
        return None
    where, word = values.first_of(stray)
    as_category = f"give --treat {quote(values.name + '=category')}"
    remedy = "check --decimal" if re.fullmatch("[-0-9.,]*[0-9]", word) else as_category
    raise InputError(
        f"{where}: {quote(word)} in column {quote(values.name)} is not a number. If it means "
        f"missing, give --na-values {quote(word)}; if not, mend it or {remedy}."
    )
