"""The numbers that a picture draws. Tests fill these in, so that rendering computes nothing."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from twosample_cli.result.series import Scan


@dataclass(frozen=True)
class Scatter:
    """A bounded number of rows of each sample, on one axis or two."""

    title: str
    axes: tuple[str, ...]
    samples: tuple[NDArray[Any], NDArray[Any]]  # rows x len(axes); NaN is not drawn
    marks: NDArray[Any] | None = None  # learned locations on the same axes, strongest first
    levels: tuple[tuple[str, ...], ...] = ((), ())  # names of the codes on a category's axis


@dataclass(frozen=True)
class Histogram:
    """One column's shares in each sample: over `edges` for numbers, by `levels` for categories."""

    title: str
    shares: tuple[NDArray[Any], NDArray[Any]]
    edges: NDArray[Any] | None = None
    levels: tuple[str, ...] = ()


Picture = Scatter | Histogram | Scan
