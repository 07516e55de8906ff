"""One map from the columns of both samples to scaled numbers, and back to the file's units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Column:
    name: str
    features: slice  # its place in an encoded row
    levels: tuple[str, ...] = ()  # empty for numbers


@dataclass(frozen=True)
class Encoding:
    """Raw rows have one float a column: the file's number, or an index into `levels`, or NaN."""

    columns: tuple[Column, ...]
    centres: NDArray[Any]
    scales: NDArray[Any]  # for each feature, the file's units in one encoded unit

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Such as "age", "age (missing)" and "colour=red"."""
        return tuple(column.name for column in self.columns)

    def encode(self, raw: NDArray[Any]) -> NDArray[Any]:
        return (raw - self.centres) / self.scales

    def decode(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The raw rows nearest to any points of the encoded space."""
        return np.asarray(rows * self.scales + self.centres)

    def cells(self, raw_row: NDArray[Any]) -> dict[str, float | str | None]:
        """A raw row by column name, with levels by name and None for missing."""
        return {c.name: float(v) for c, v in zip(self.columns, raw_row, strict=True)}
