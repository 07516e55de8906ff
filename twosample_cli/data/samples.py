"""What the data layer hands to a test."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.result import Breakage, IgnoredColumn, Note

# A picklable piece of the rows that are not held. Calling it reads the piece and yields
# (0 or 1 for the sample, a block of encoded rows).
Part = Callable[[], Iterator[tuple[int, NDArray[Any]]]]

FEWEST_HELD = 1_000


@dataclass(frozen=True)
class Holding:
    """How much of each sample is held in memory; beyond it a random subsample is."""

    rows: int = 2_000_000
    cells: int = 20_000_000

    def capacity(self, width: int) -> int:
        return min(self.rows, max(FEWEST_HELD, self.cells // max(1, width)))


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """What became of the input's rows and columns."""

    names: tuple[str, ...]
    rows: tuple[int, ...]  # in the input, whether or not they are held or used
    encoding: Encoding
    ignored: tuple[IgnoredColumn, ...]
    notes: tuple[Note, ...]
    breakages: tuple[Breakage, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Samples(Dataset):
    """Two samples: every row in the input's order, or a random subsample when there are many."""

    x: NDArray[Any]  # rows x features: encoded, scaled, finite float64
    y: NDArray[Any]
    raw: tuple[NDArray[Any], NDArray[Any]]  # the same rows x columns, as `Encoding.encode` takes
    rest: tuple[Part, ...] = ()  # every usable row that is not in x or y

    @property
    def usable_rows(self) -> tuple[int, ...]:
        """Of each sample; at most this many if some are not held."""
        return self.rows if self.rest else (len(self.x), len(self.y))


@dataclass(frozen=True, kw_only=True)
class Series(Dataset):
    """One series, in time order."""

    values: NDArray[Any]  # rows x features, encoded as for two samples
    raw: NDArray[Any]
    file_rows: NDArray[Any]  # the input's 0-based data row of each
    times: NDArray[Any] | None  # datetime64 or numbers
    zoned: bool = False  # whether the times had a zone, and so are now in UTC
