"""Numbers and missing values as people write them. The patterns suit both `re` and RE2."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from twosample_cli.options import Reading

NULLS = ("null", "Null", "NULL", "?", "\\N")
FAILED_FORMULAS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?")
NANS = ("NaN", "nan", "NAN", "NaT")
MISSING = ("", "NA", "N/A", "na", "n/a", "<NA>", *NANS, *NULLS, *FAILED_FORMULAS)
MINUS = "-\u2212"
SPACES = " \u00a0\u202f"
CURRENCY = "[$€£¥₹]"
EXPONENT = "(?:[eE][-+]?[0-9]+)?"


@dataclass(frozen=True)
class Numerals:
    """How one input writes numbers, and which values in it mean missing."""

    decimal: str = "."
    na_values: tuple[str, ...] = ()

    @property
    def missing(self) -> tuple[str, ...]:
        return MISSING + self.na_values

    @property
    def thousands(self) -> str:
        return ("," if self.decimal == "." else ".") + SPACES + "'\u2019"

    @property
    def plain(self) -> str:
        """What any parser reads, once the decimal mark is a point."""
        mark = f"[{self.decimal}]"
        return f"[-+]?(?:(?:[0-9]+{mark}?[0-9]*|{mark}[0-9]+){EXPONENT}|(?i:inf|infinity))"

    @property
    def formatted(self) -> str:
        """Such as 1,234.5, $12, 45%, (3.5) and 12-."""
        mark, gap = f"[{self.decimal}]", f"[{self.thousands}]"
        whole = f"(?:[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}|[0-9]+)"
        digits = f"(?:{whole}(?:{mark}[0-9]+)?|{mark}[0-9]+){EXPONENT}"
        amount = f"(?:{CURRENCY}[{SPACES}]?[{MINUS}]?)?{digits}(?:[{SPACES}]?(?:%|{CURRENCY}))?"
        return f"[{MINUS}+]?{amount}|{amount}[{MINUS}]|[(]{amount}[)]"

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return re.compile(self.plain), re.compile(self.formatted)

    def is_plain(self, text: str) -> bool:
        return self._patterns[0].fullmatch(text) is not None

    def read(self, text: str) -> float | None:
        if self.is_plain(text):
            return float(text.replace(self.decimal, "."))
        if not self._patterns[1].fullmatch(text):
            return None
        digits = re.sub(f"(?<![eE])[-+]|[^-+0-9eE{self.decimal}]", "", text)
        negative = re.search(f"(?<![eE])[{MINUS}(]", text)
        return float(digits.replace(self.decimal, ".")) * (-1 if negative else 1)

    def blank_out(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """NaN in place of numbers that mean missing, however the cell spelled them."""
        for text in self.na_values:
            number = POINT.read(text) if POINT.is_plain(text) else self.read(text)
            if number is not None:
                numbers[numbers == number] = np.nan
        return numbers


def numerals_of(reading: Reading) -> Numerals:
    return Numerals(reading.decimal or ".", as_texts(reading.na_values))


POINT, COMMA = Numerals("."), Numerals(",")


@lru_cache(4096)  # a head's cells are judged several times over
def is_number(text: str) -> bool:
    """Whether it is a number under either decimal mark."""
    return POINT.is_plain(text) or POINT.read(text) is not None or COMMA.read(text) is not None


def as_texts(value: object) -> tuple[str, ...]:
    """An option that takes several values may be given one, and they may be numbers."""
    if value is None:
        return ()
    several = isinstance(value, Sequence | set | np.ndarray) or hasattr(value, "to_numpy")
    items = value if several and not isinstance(value, str) else [value]
    return tuple(str(item).strip() for item in items)  # type: ignore[attr-defined]
