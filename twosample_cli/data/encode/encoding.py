"""One map from the columns of both samples to scaled numbers, and back to the file's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.cells.moments import show_moment
from twosample_cli.data.encode.scaling import Scaling, fit_scaling
from twosample_cli.parallel import ordered_map

# Caps that keep a rare level, or a rare missing cell, about 4 units from the other rows.
HEAVIEST_LEVEL = 3.0
HEAVIEST_INDICATOR = 4.0
BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Field:
    """A column to be tested, before it has a place in the encoding."""

    name: str
    levels: tuple[str, ...] = ()  # empty for numbers
    dated: bool = False  # the numbers are seconds since 1970
    zoned: bool = False
    unit: str = ""  # as its cells wrote it


@dataclass(frozen=True, kw_only=True)
class Column(Field):
    """Its features are the number, or one for each level; then, if needed, one for missing."""

    features: slice  # its place in an encoded row
    has_missing: bool = False
    weight: float = 1.0  # the height of its level and missing features

    @property
    def feature_names(self) -> list[str]:
        names = [f"{self.name}={level}" for level in self.levels] or [self.name]
        return names + [f"{self.name} (missing)"] * self.has_missing

    def show(self, value: float) -> float | str | None:
        if np.isnan(value):
            return None
        if self.dated:
            return show_moment(value, self.zoned)
        return self.levels[int(value)] if self.levels else float(value)


@dataclass(frozen=True)
class Encoding:
    """Raw rows have one float a column: the file's number, or an index into `levels`, or NaN."""

    columns: tuple[Column, ...]
    scaling: Scaling  # of the columns without levels

    @property
    def width(self) -> int:
        return self.columns[-1].features.stop if self.columns else 0

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Such as "age", "age (missing)" and "colour=red"."""
        return tuple(name for column in self.columns for name in column.feature_names)

    @cached_property
    def scales(self) -> NDArray[Any]:
        """For each feature, the file's units in one encoded unit, near the centre."""
        scales = np.ones(self.width)
        for _, column in self._flagged:
            scales[column.features] = 1 / column.weight
        scales[self._numeric[1]] = self.scaling.units / self.scaling.gains
        return scales

    @cached_property
    def _numeric(self) -> tuple[list[int], list[int]]:
        """Where the numbers are in a raw row, and in an encoded row."""
        places = [index for index, column in enumerate(self.columns) if not column.levels]
        return places, [self.columns[index].features.start for index in places]

    @cached_property
    def _flagged(self) -> list[tuple[int, Column]]:
        return [(i, c) for i, c in enumerate(self.columns) if c.levels or c.has_missing]

    @property
    def block_rows(self) -> int:
        """Rows that fit the processor's cache."""
        return max(256, BLOCK_CELLS // max(1, self.width))

    def encode(self, *parts: NDArray[Any], dtype: Any = float) -> NDArray[Any]:
        """One part's rows after another's."""
        step = self.block_rows
        blocks = [raw[start : start + step] for raw in parts for start in range(0, len(raw), step)]
        starts = np.cumsum([0, *map(len, blocks)])
        rows = np.empty((starts[-1], self.width), dtype)

        def fill(place: int) -> None:
            rows[starts[place] : starts[place + 1]] = self.encode_block(blocks[place])

        list((ordered_map if len(blocks) > len(parts) else map)(fill, range(len(blocks))))
        return rows

    def encode_block(self, raw: NDArray[Any]) -> NDArray[Any]:
        """As `encode`, in any memory order, and in float32 where that holds the same values."""
        if not self._flagged:
            return self.scaling.apply(raw)
        places, features = self._numeric
        numbers = self.scaling.apply(raw[:, places])
        rows = np.zeros((len(raw), self.width), numbers.dtype)
        rows[:, features] = numbers
        cells, starts = rows.reshape(-1), np.arange(len(raw)) * self.width
        for index, column in self._flagged:
            values, start = raw[:, index], column.features.start
            if column.levels:
                known = values < len(column.levels)
                cells[(starts + start + values)[known].astype(int)] = column.weight
            if column.has_missing:
                rows[np.isnan(values), column.features.stop - 1] = column.weight
        return rows

    def decode(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The raw rows nearest to any points of the encoded space."""
        rows = np.asarray(rows, float)
        places, features = self._numeric
        raw = np.empty((*rows.shape[:-1], len(self.columns)))
        raw[..., places] = self.scaling.invert(rows[..., features])
        for index, column in self._flagged:
            own = rows[..., column.features]
            if column.levels:
                level = own.argmax(axis=-1)
                raw[..., index] = np.where(level < len(column.levels), level, np.nan)
            else:
                raw[..., index] = np.where(own[..., 1] > column.weight / 2, np.nan, raw[..., index])
        return raw

    def cells(self, raw_row: NDArray[Any]) -> dict[str, float | str | None]:
        """A raw row by column name, with levels by name and None for missing."""
        return {c.name: c.show(v) for c, v in zip(self.columns, raw_row, strict=True)}


def fit_encoding(fields: Sequence[Field], pooled: NDArray[Any], scale: str) -> Encoding:
    """The encoding of the pooled raw rows. It depends on neither their order nor their sample."""
    missing = np.isnan(pooled).sum(axis=0) / max(1, len(pooled))
    columns, start = [], 0
    for index, (field, share) in enumerate(zip(fields, missing.tolist(), strict=True)):
        stop = start + max(1, len(field.levels)) + (share > 0)
        weight = 1.0 if scale == "none" else _weight(field, pooled[:, index], share)
        place = slice(start, stop)
        columns.append(Column(**vars(field), features=place, has_missing=share > 0, weight=weight))
        start = stop
    numeric = [index for index, field in enumerate(fields) if not field.levels]
    numbers = pooled if len(numeric) == len(fields) else pooled[:, numeric]
    return Encoding(tuple(columns), fit_scaling(numbers, scale))


def _weight(field: Field, values: NDArray[Any], missing: float) -> float:
    """The height at which the level features, or the missing one, have a variance of 1 in all."""
    if field.levels:
        shares = np.bincount(values[~np.isnan(values)].astype(int)) / len(values)
        return max(1 - float(shares @ shares) - missing**2, HEAVIEST_LEVEL**-2) ** -0.5
    return max(missing * (1 - missing), HEAVIEST_INDICATOR**-2) ** -0.5
