"""What the data layer hands to a test."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.result import Breakage, Design, IgnoredColumn, Note

# A picklable piece of the rows that are not held. Calling it reads the piece and yields
# the sample, a block of encoded rows, and their units if rows hang together.
Part = Callable[[], Iterator[tuple[int, NDArray[Any], NDArray[Any] | None]]]

FEWEST_HELD = 1_000
DOUBLE_CELLS = 100_000


@dataclass(frozen=True)
class Holding:
    """How much of each sample is held in memory; beyond it a random subsample is."""

    rows: int = 2_000_000
    cells: int = 20_000_000
    spare_cells: int = 0  # a table up to this size is kept as read, for the pass over `rest`
    samples: int = 2  # the most that the test takes
    encoded: bool = True  # whether it reads `values`, where each level is a feature of its own

    def capacity(self, width: int, samples: int = 2) -> int:
        """Each pair of several samples is a test of its own, so they share the rows' budget."""
        pairs = samples * (samples - 1) // 2
        return min(
            self.rows // (1 if pairs == 1 else 2 * pairs),
            max(FEWEST_HELD, self.cells // max(1, width)),
        )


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
    """Every row in the input's order, or a random subsample when there are many."""

    labels: NDArray[Any]  # each row's sample
    units: NDArray[Any] | None  # each row's unit, unless rows are independent
    lingering: float  # the correlation of neighbouring blocks, if they are shorter than the memory
    crossing: float  # the factor that a second key adds to the variance of a difference
    design: Design
    raw: tuple[NDArray[Any], ...]  # each sample's rows x columns, as `Encoding.encode` takes
    rest: tuple[Part, ...] = ()  # every usable row that is not held
    file_rows: NDArray[Any]  # the input's 0-based data row of each
    ids: Callable[[NDArray[Any]], dict[str, NDArray[Any]]]  # of some rows: the text that names them

    @cached_property
    def values(self) -> NDArray[Any]:
        """Rows x features, one sample after the other: encoded and finite.

        Many come in single precision, which holds scaled values without loss.
        """
        many = len(self.labels) * self.encoding.width > DOUBLE_CELLS
        single = many and self.encoding.scaling.kind != "none"
        return self.encoding.encode(*self.raw, dtype="float32" if single else float)

    @property
    def x(self) -> NDArray[Any]:
        return self.values[: len(self.raw[0])]

    @property
    def y(self) -> NDArray[Any]:
        return self.values[len(self.raw[0]) :]

    @property
    def usable_rows(self) -> tuple[int, ...]:
        """Of each sample; at most this many if some are not held."""
        return self.rows if self.rest else tuple(map(len, self.raw))

    def pair(self, first: int, second: int) -> Samples:
        if len(self.names) == 2:
            return self
        chosen = (self.labels == first) | (self.labels == second)
        return replace(
            self,
            names=(self.names[first], self.names[second]),
            rows=(self.rows[first], self.rows[second]),
            file_rows=self.file_rows[chosen],
            ids=lambda rows: self.ids(chosen.nonzero()[0][rows]),
            labels=(self.labels[chosen] == second).astype(int),
            units=None if self.units is None else self.units[chosen],
            raw=(self.raw[first], self.raw[second]),
        )


@dataclass(frozen=True, kw_only=True)
class Series(Dataset):
    """One or more series, one after the other, each in time order."""

    raw: NDArray[Any]  # rows x columns, as `Encoding.encode` takes
    file_rows: NDArray[Any]  # the input's 0-based data row of each
    times: NDArray[Any] | None  # datetime64 or numbers
    zoned: bool = False  # whether the times had a zone, and so are now in UTC
    parts: tuple[tuple[str | None, slice], ...] = ()  # each series' name, if it needs one, and rows
    labels: NDArray[Any] | None = None  # the text that names each row, or None

    @cached_property
    def values(self) -> NDArray[Any]:
        """Rows x features, encoded as for two samples."""
        return self.encoding.encode(self.raw)
