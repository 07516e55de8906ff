"""Places and directions in which samples differ, and the rows drawn around them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Location:
    """A point in the file's units (None is a missing cell), or a frequency per unit."""

    values: Mapping[str, float | str | None]
    denser_in: str | None  # None without evidence of its own
    score: float
    key_columns: tuple[str, ...] = ()  # the columns that matter most here, first to last
    example: Mapping[str, float | str | None] | None = None  # a real row that it stands for
    shares: tuple[float, ...] | None = None  # of each sample's rows that it stands for


@dataclass(frozen=True)
class Direction:
    loadings: Mapping[str, float]


@dataclass(frozen=True)
class Region:
    """The rows that a location stands for, on the axes of a picture."""

    rows: NDArray[Any]
    denser: int | None  # the sample, if there is evidence


@dataclass(frozen=True)
class Scatter:
    """A bounded number of rows of each sample, on one axis or two."""

    title: str
    axes: tuple[str, ...]
    samples: tuple[NDArray[Any], NDArray[Any]]  # rows x len(axes); NaN is not drawn
    marks: NDArray[Any] | None = None  # a point for each location, strongest first
    levels: tuple[tuple[str, ...], ...] = ((), ())  # names of the codes on a category's axis
    regions: tuple[Region, ...] = ()
