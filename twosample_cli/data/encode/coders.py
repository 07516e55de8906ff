"""From batches to raw rows: one float for each cell of the columns that are tested."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.moments import DateStyle, read_moments
from twosample_cli.data.cells.numerals import POINT, Numerals
from twosample_cli.data.encode.encoding import Field
from twosample_cli.data.encode.precision import Rounding
from twosample_cli.data.phrases import quote
from twosample_cli.parallel import each

OTHER = "(other)"


@dataclass(frozen=True)
class Coder:
    """Reads one column of a batch."""

    field: Field
    place: int
    aliases: tuple[tuple[str, str], ...] = ()  # a label, and the level that it stands for
    style: DateStyle | None = None  # if its words are times
    numerals: Numerals = POINT  # if they are numbers
    rounding: Rounding | None = None

    def read(self, batch: Batch) -> NDArray[Any]:
        if self.field.levels:
            codes, labels = batch.levels(self.place)
            index = {level: i for i, level in enumerate(self.field.levels)}
            index |= {alias: index[level] for alias, level in self.aliases if level in index}
            # A level that was never held, with no pool to join, sets no feature.
            unknown = index.get(OTHER, len(self.field.levels))
            return np.array([*(index.get(label, unknown) for label in labels), np.nan])[codes]
        numbers = batch.numbers[:, self.place]
        if self.style:
            numbers = read_moments(
                batch, self.place, f"Column {quote(self.field.name)}", self.style
            )[0]
        elif self.place in batch.words:
            from twosample_cli.data.cells.measures import read_measures
            from twosample_cli.data.cells.words import distinct

            codes, words = distinct(batch.words[self.place])
            inside = np.append(read_measures(words, self.numerals).numbers, np.nan)[codes]
            numbers = np.where(codes < 0, numbers, inside)
        return self.rounding(numbers) if self.rounding else numbers


def raw_rows(coders: Sequence[Coder], batch: Batch) -> NDArray[Any]:
    places = [coder.place for coder in coders]
    coded = [
        index
        for index, coder in enumerate(coders)
        if coder.field.levels or coder.rounding or coder.place in batch.words
    ]
    if not coded and places == list(range(len(places))):
        return batch.numbers[:, : len(places)]
    raw = batch.numbers.T[places].T

    def fill(index: int) -> None:
        raw[:, index] = coders[index].read(batch)

    each(fill, coded, len(batch))
    return raw
