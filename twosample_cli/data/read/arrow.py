"""Arrow's record batches as our own. Every format but numpy's comes through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types

from twosample_cli.data.batch import Batch, in_runs
from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.cells.vectors import read_vectors
from twosample_cli.data.cells.words import TEXT, Words, is_valid, read_cells, read_words, to_numpy
from twosample_cli.data.table import Mode, Wanted
from twosample_cli.errors import InputError

TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
JOINED_CELLS = 1 << 15  # short columns of text are read as one, since each reading has a fixed cost


@dataclass(frozen=True)
class Slot:
    """Where one of a table's columns is in the Arrow data."""

    title: str
    field: str
    path: tuple[int, ...] = ()  # through nested structs
    item: int = 0
    items: int = 0  # the length of the vectors, if it is one item of a vector
    period: str | None = None  # pandas' frequency, if the values count periods

    def array(self, record: Any) -> Any:
        array = _plain(record[self.field])
        for index in self.path:
            array = _plain(array.flatten()[index])
        if not self.period:
            return array
        import pandas as pd

        ordinals = to_numpy(array, np.int64, np.iinfo(np.int64).min)
        return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=self.period).to_timestamp())


def _plain(array: Any) -> Any:
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    return getattr(array, "storage", array)


@dataclass(frozen=True)
class ArrowColumns:
    name: str
    slots: tuple[Slot, ...]
    numerals: Numerals

    def fields(self, columns: Sequence[Wanted]) -> list[str]:
        return list(dict.fromkeys(self.slots[column.place].field for column in columns))

    def batches(
        self, records: Iterable[Any], columns: Sequence[Wanted], first_row: int
    ) -> Iterator[Batch]:
        for record in records:
            yield self.batch(record, columns, first_row)
            first_row += len(record)

    def batch(self, record: Any, columns: Sequence[Wanted], first_row: int) -> Batch:
        numbers, words = np.empty((len(record), len(columns)), order="F"), {}
        vectors: dict[tuple[str, tuple[int, ...]], NDArray[Any]] = {}
        texts = {}
        for place, column in enumerate(columns):
            slot = self.slots[column.place]
            if slot.items:
                if (key := (slot.field, slot.path)) not in vectors:
                    vectors[key] = self._vectors(slot.array(record), slot, first_row)
                numbers[:, place] = vectors[key][:, slot.item]
                continue
            array = slot.array(record)
            if column.mode == "cells" and is_text(array.type):
                texts[place] = array
                continue
            numbers[:, place], words[place] = read_column(array, column.mode, self.numerals)
        for run in in_runs(texts, lambda _: len(record), JOINED_CELLS):
            joined = [texts[place].cast(TEXT) for place in run]
            cells, text = read_cells(pa.concat_arrays(joined), self.numerals)
            numbers[:, run] = cells.reshape(len(run), len(record)).T
            for turn, place in enumerate(run):
                own = text and text.slice(turn * len(record), len(record))
                words[place] = own if own and own.null_count < len(own) else None
        words = {place: own for place, own in words.items() if own is not None}
        rows = np.arange(first_row, first_row + len(record))
        return Batch(rows, self.numerals.blank_out(numbers), words)

    def _vectors(self, array: Any, slot: Slot, first_row: int) -> NDArray[Any]:
        try:
            lists = read_vectors(array, self.numerals.missing) if is_text(array.type) else array
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{self.name}: column {slot.title!r} holds vectors, but not only of numbers. "
                f"{str(error).partition(' as a scalar')[0]}. Mend it, or use --exclude."
            ) from None
        lengths = list_lengths(lists)
        odd = np.flatnonzero((lengths != slot.items) & (lengths > 0))
        if len(odd):
            raise InputError(
                f"{self.name}: the vectors in column {slot.title!r} differ in length: "
                f"{lengths[odd[0]]} in row {first_row + odd[0] + 1:,}, {slot.items} before. "
                "Mend it, or leave it out with --exclude."
            )
        vectors = np.full((len(lists), slot.items), np.nan, order="F")
        if lengths.any():
            vectors[lengths > 0] = _numbers(lists.flatten()).reshape(-1, slot.items)
        return vectors


def read_column(array: Any, mode: Mode, numerals: Numerals) -> tuple[Any, Words | None]:
    """Its numbers and its words."""
    kind = array.type
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_null(kind):
        return _numbers(array), None
    if mode != "cells":
        missing = numerals.missing if mode == "spelled" else ("", *numerals.na_values)
        return np.nan, read_words(array, (*missing, *["nan"] * types.is_floating(kind)))
    if is_text(kind) or types.is_boolean(kind) or types.is_time(kind):
        return read_cells(array, numerals)
    return _numbers(array), None


def _numbers(array: Any) -> NDArray[Any]:
    kind = array.type
    if types.is_date(kind):
        return _numbers(array.cast(pa.timestamp("ms")))
    if types.is_timestamp(kind) or types.is_duration(kind):
        return to_numpy(array, np.int64, np.nan) / TICKS_A_SECOND[kind.unit]
    if types.is_decimal(kind):
        array = array.cast(TEXT)  # a direct cast can miss the nearest float
    if array.type != pa.float64():
        array = array.cast(pa.float64(), safe=False)
    return to_numpy(array, float, np.nan)


def is_text(kind: Any) -> bool:
    return types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)


def list_lengths(array: Any) -> NDArray[Any]:
    if not is_valid(array).any():
        return np.zeros(len(array), int)
    return to_numpy(array.value_lengths().cast(pa.int64()), np.int64, 0)
