"""Options shared by every test. Each is written once, for the command and the function."""

import codecs
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from twosample_cli.errors import InputError

# Level: labels swap within units once more than this share of a sample's rows is in units that span
# samples. It is here because the loader and the core must agree on it.
FEW_SHARED = 0.05

MAX_PERMUTATIONS = 1_000_000
FARTHEST = 1e15  # of a width or a smoothing from 1: its square must fit single precision


def option(default: Any, help: str, *, short: str = "", metavar: str | None = None) -> Any:
    """A dataclass field that is also a command-line option, named after the field."""
    return field(default=default, metadata={"help": help, "short": short, "metavar": metavar})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. Subclasses add their own rules in `__post_init__`."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            if value is None and entry.default is None:
                continue
            for kind in (entry.type, *get_args(entry.type)):
                if get_origin(kind) is Literal:
                    choices = get_args(kind)
                    self.require(entry.name, value in choices, "one of " + ", ".join(choices))
                elif kind is int:
                    self.require(entry.name, isinstance(value, Integral), "a whole number")
                elif kind is float:
                    self.require(entry.name, isinstance(value, Real), "a number")

    def require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise InputError(f"{flag(name)} must be {rule}, not {getattr(self, name)!r}.")

    def require_positive(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            self.require(name, value is None or 0 < value < math.inf, "a positive number")
            holds = value is None or 1 / FARTHEST <= value <= FARTHEST
            self.require(name, holds, f"from {1 / FARTHEST:g} to {FARTHEST:g}")

    def require_fraction(self, name: str) -> None:
        self.require(name, 0 < getattr(self, name) < 1, "between 0 and 1")


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """How to read files. Whatever is left unset is found from the file."""

    delimiter: str | None = option(None, "Field separator, such as ';' or 'tab'.", metavar="CHAR")
    decimal: str | None = option(None, "Decimal mark: '.' or ','.", metavar="CHAR")
    header: bool | None = option(None, "Whether the first row holds the column names.")
    skip_rows: int | None = option(None, "Lines to skip above the table.", metavar="N")
    encoding: str = option("utf-8", "Text encoding, such as cp1252 or utf-16.", metavar="NAME")
    day_first: bool | None = option(None, "Whether 01/02/2024 is 1 February, if dates do not tell.")
    na_values: Sequence[str] = option((), "More values that mean missing.", metavar="TEXT")
    sheet: Sequence[str] = option(
        (), "A workbook's sheet, by name or number; repeat it for each file.", metavar="NAME"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("decimal", self.decimal in (None, ".", ","), "'.' or ','")
        self.require("skip_rows", 0 <= (self.skip_rows or 0) < 2**31, "a count of lines")
        try:
            io.TextIOWrapper(io.BytesIO(), codecs.lookup(self.encoding).name)
        except LookupError, ValueError:
            self.require("encoding", False, "a text encoding, such as cp1252 or utf-16")


@dataclass(frozen=True, kw_only=True)
class Selection(Options):
    """Which columns are tested, and how they become numbers."""

    columns: Sequence[str] = option(
        (), "Test only these columns (repeat, or list with commas).", short="-c", metavar="NAME"
    )
    exclude: Sequence[str] = option((), "Leave these columns out.", short="-x", metavar="NAME")
    treat: Sequence[str] = option(
        (), "Overrule a guess: KIND is number, category, time or id.", metavar="COLUMN=KIND"
    )
    scale: Literal["robust", "standard", "none"] = option(
        "robust", "How columns are brought to a common scale."
    )
    missing: Literal["include", "drop", "error"] = option(
        "include", "Count missing cells as part of the data, drop their rows, or stop."
    )


@dataclass(frozen=True, kw_only=True)
class Grouping(Options):
    """Samples from one table."""

    by: str | None = option(None, "Split one file into samples by this column.", metavar="COLUMN")
    group: Sequence[str] = option(
        (), "With --by: a value to compare; give it for each sample.", metavar="VALUE"
    )


@dataclass(frozen=True, kw_only=True)
class Dependence(Options):
    """How rows hang together. With none of these, it is found from the data."""

    unit: str | None = option(None, "Rows that share a value move together.", metavar="COLUMN")
    pair: str | None = option(None, "Names a subject that is in each sample.", metavar="COLUMN")
    time: str | None = option(None, "Rows close in time move together.", metavar="COLUMN")
    independent: bool = option(False, "Take the rows as independent draws.")

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [flag(entry.name) for entry in fields(self) if getattr(self, entry.name)]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each say how rows hang together. Give one.")


@dataclass(frozen=True, kw_only=True)
class Basics(Options):
    """What every command takes."""

    alpha: float = option(0.05, "Chance of a false alarm that you accept.", metavar="P")
    seed: int = option(0, "Seed for every random choice.", metavar="N")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_fraction("alpha")
        self.require("seed", self.seed >= 0, "0 or more")


@dataclass(frozen=True, kw_only=True)
class Settings(Basics):
    """What a test that permutes takes. Its own settings extend this class."""

    permutations: int | None = option(
        None, "Permutations behind the p-value; 999 or more by default.", metavar="N"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.permutations is not None:
            self.require(
                "permutations",
                0 < self.permutations <= MAX_PERMUTATIONS,
                f"between 1 and {MAX_PERMUTATIONS:,}",
            )
            self.permutation_count()

    def usual_draws(self) -> float:
        """Enough that about 20 lie beyond the threshold."""
        return max(1000, 20 / self.alpha)

    def permutation_count(self) -> int:
        count = self.permutations or math.ceil(min(self.usual_draws(), MAX_PERMUTATIONS)) - 1
        if 1 / (count + 1) > self.alpha:
            needed = 1 / self.alpha - 1
            remedy = (
                f"Use --permutations {math.ceil(needed)} or more, or raise --alpha."
                if needed <= MAX_PERMUTATIONS
                else f"The limit is {MAX_PERMUTATIONS:,} permutations: raise --alpha."
            )
            raise InputError(
                f"{count:,} permutations can never reject at alpha {self.alpha:g}. {remedy}"
            )
        return count


@dataclass(frozen=True, kw_only=True)
class SizedSettings(Settings):
    """Settings of a test that has a linear-time form for large samples."""

    exact: bool = option(False, "Keep the exact form on large files, or refuse.")
