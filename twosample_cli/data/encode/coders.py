"""From batches to raw rows: one float for each cell of the columns that are tested."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.encode.encoding import Field
from twosample_cli.data.phrases import quote

MAX_LEVELS = 50
OTHER = "(other)"


@dataclass(frozen=True)
class Coder:
    """Reads one column of a batch."""

    field: Field
    place: int
    day_first: bool | None = None

    def read(self, batch: Batch) -> NDArray[Any]:
        if self.field.levels:
            codes, labels = batch.levels(self.place)
            index = {level: i for i, level in enumerate(self.field.levels)}
            # A level that was never held, with no pool to join, sets no feature.
            unknown = index.get(OTHER, len(index))
            return np.array([*(index.get(label, unknown) for label in labels), np.nan])[codes]
        where = f"Column {quote(self.field.name)}"
        return read_moments(batch, self.place, where, self.day_first)[0]


def read_moments(
    batch: Batch, place: int, where: str, day_first: bool | None
) -> tuple[NDArray[Any], bool | None]:
    """A column's numbers, with seconds since 1970 for its words; and the order of their dates."""
    numbers = batch.numbers[:, place]
    if place not in batch.words:
        return numbers, day_first
    from twosample_cli.data.cells.times import read_times

    seconds, day_first = read_times(batch.words[place], batch.rows, where, day_first)
    return np.where(np.isnan(seconds), numbers, seconds), day_first


def fit_coder(name: str, kind: str, batch: Batch, place: int, day_first: bool | None) -> Coder:
    if kind == "category":
        return Coder(Field(name, _levels(batch, place)), place)
    if kind == "time":
        day_first = read_moments(batch, place, f"Column {quote(name)}", day_first)[1]
    return Coder(Field(name, dated=kind == "time"), place, day_first)


def _levels(batch: Batch, place: int) -> tuple[str, ...]:
    codes, labels = batch.levels(place)
    if len(labels) <= MAX_LEVELS:
        return tuple(sorted(labels)) or (OTHER,)
    counts = np.bincount(codes[codes >= 0], minlength=len(labels)).tolist()
    commonest = sorted(zip((-count for count in counts), labels, strict=True))[: MAX_LEVELS - 1]
    return (*sorted(label for _, label in commonest if label != OTHER), OTHER)


def raw_rows(coders: Sequence[Coder], batch: Batch) -> NDArray[Any]:
    places = [coder.place for coder in coders]
    coded = [i for i, coder in enumerate(coders) if coder.field.levels or coder.field.dated]
    if not coded and places == list(range(len(places))):
        return batch.numbers[:, : len(places)]
    raw = batch.numbers.T[places].T
    for index in coded:
        raw[:, index] = coders[index].read(batch)
    return raw
