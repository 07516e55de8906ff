"""What every kind of input becomes: named columns, and pieces that yield batches of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from twosample_cli.data.batch import Batch
from twosample_cli.data.phrases import quote
from twosample_cli.errors import InputError
from twosample_cli.result import Note

MAX_COLUMNS = 20_000
BATCH_CELLS = 1 << 19
PIECE_CELLS = 1 << 22

# A picklable stretch of a table's rows. It is called with the columns to read.
Piece = Callable[[Sequence[int]], Iterator[Batch]]


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    columns: tuple[str, ...]
    pieces: tuple[Piece, ...]
    rows: int | None = None  # where known before reading
    positional: bool = False  # the names are ours, so columns are matched by position
    dated: frozenset[int] = frozenset()  # columns whose numbers are seconds since 1970
    unusable: Mapping[int, str] = field(default_factory=dict)  # columns, with the reason
    notes: tuple[Note, ...] = ()

    def __post_init__(self) -> None:
        require_width(self.name, len(self.columns))
        seen: set[str] = set()
        for name in self.columns:
            if name in seen:
                raise InputError(
                    f"{self.name} has duplicate column names: {quote(name)} appears more than "
                    "once. Rename one."
                )
            seen.add(name)


def require_width(name: str, width: int) -> None:
    if not width:
        raise InputError(f"{name} is empty: it has no columns.")
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Each row should be one observation."
        )


def default_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{index}" for index in range(width))


def tidy_names(names: Sequence[Any]) -> tuple[str, ...]:
    """Names without padding or line breaks. Blank ones are named as pandas names them."""
    return tuple(" ".join(str(name).split()) or f"Unnamed: {i}" for i, name in enumerate(names))


def batch_rows(width: int) -> int:
    return min(max(256, BATCH_CELLS // max(1, width)), 1 << 17)
