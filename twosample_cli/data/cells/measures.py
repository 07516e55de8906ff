"""Numbers inside words: 12.5 kg, USD 30, <1, 10+, and the first part of a ZIP+4."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from twosample_cli.data.cells.numerals import CURRENCY, MINUS, SPACES, Numerals
from twosample_cli.data.cells.words import Words, among, lengths, matches, read_cells

ZIP_PLUS_FOUR = r"^(\d{5})-\d{4}$"
MEASURE = (
    rf"^(?P<limit>[<>≤≥]=?)? ?(?P<money>USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|(?:R|US)\$)? ?"
    rf"(?P<number>[{MINUS}+(]?{CURRENCY}?[\d.,'{SPACES}]*\d(?:[eE][-+]?\d+)?\)?)(?P<more>\+)?"
    rf"[{SPACES}]?(?P<unit>(?:[\pL°%‰]|{CURRENCY})[^\s@]{{0,11}}(?: \pL{{1,3}})?)?$"
)


@dataclass(frozen=True)
class Measures:
    """One entry for each word."""

    numbers: NDArray[Any]  # NaN where it holds none
    missing: NDArray[Any]
    bare: NDArray[Any]  # whether it is a number and nothing more
    units: Words  # empty or null where there is none


def read_measures(words: Words, numerals: Numerals) -> Measures:
    """A value below a limit counts as half of it, as is usual; one above a limit, as the limit."""
    zips = matches(words, ZIP_PLUS_FOUR)
    parts = pc.extract_regex(pc.replace_substring_regex(words, ZIP_PLUS_FOUR, r"\1"), MEASURE)
    limit, money, digits, _, unit = parts.flatten()
    numbers = _under_either_mark(digits, numerals)
    missing = among(words, numerals.missing) | (
        np.isnan(numerals.blank_out(numbers.copy())) & ~np.isnan(numbers)
    )
    numbers[matches(limit, "^<$") & (numbers > 0)] /= 2
    numbers[missing] = np.nan
    unit = pc.replace_substring_regex(unit, r"(\pL{3})s$", r"\1")  # 1 day, 2 days
    units = pc.if_else(pc.match_substring_regex(money, "."), money, unit)
    return Measures(numbers, missing, (lengths(digits) == lengths(words)) & ~zips, units)


def _under_either_mark(digits: Words, numerals: Numerals) -> NDArray[Any]:
    """The decimal mark that reads more of them, and the other for what is left."""
    marks = ".," if numerals.decimal == "." else ",."
    first, second = (read_cells(digits, Numerals(mark))[0] for mark in marks)
    if np.isnan(second).sum() < np.isnan(first).sum():
        first, second = second, first
    return np.where(np.isnan(first), second, first)
