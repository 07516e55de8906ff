"""Typed Arrow columns as batches. A list column becomes name[0], name[1] and so on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.cells.words import TEXT, Words, is_valid, read_cells, to_numpy
from twosample_cli.data.table import require_width, tidy_names
from twosample_cli.errors import InputError

TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


@dataclass(frozen=True)
class Slot:
    """Where one of a table's columns is in the Arrow data."""

    field: str
    item: int = 0
    items: int = 0  # the length of the lists, if it is one item of a list column


@dataclass(frozen=True)
class ArrowColumns:
    name: str
    slots: tuple[Slot, ...]
    numerals: Numerals

    def fields(self, columns: Sequence[int]) -> list[str]:
        return list(dict.fromkeys(self.slots[column].field for column in columns))

    def batches(
        self, records: Iterator[Any], columns: Sequence[int], first_row: int
    ) -> Iterator[Batch]:
        places: dict[str, list[int]] = {}
        for place, column in enumerate(columns):
            places.setdefault(self.slots[column].field, []).append(place)
        for record in records:
            numbers, words = np.empty((len(record), len(columns)), order="F"), {}
            for field, own in places.items():
                slots = [self.slots[columns[place]] for place in own]
                if slots[0].items:
                    lists = self._lists(record[field], slots[0], first_row)
                    numbers[:, own] = lists[:, [slot.item for slot in slots]]
                    continue
                numbers[:, own[0]], text = read_column(record[field], self.numerals)
                if text is not None:
                    words[own[0]] = text
            rows = np.arange(first_row, first_row + len(record))
            yield Batch(rows, self.numerals.blank_out(numbers), words)
            first_row += len(record)

    def _lists(self, array: Any, slot: Slot, first_row: int) -> NDArray[Any]:
        lengths = _list_lengths(array)
        odd = np.flatnonzero((lengths != slot.items) & (lengths > 0))
        if len(odd):
            raise InputError(
                f"{self.name}: the lists in column {slot.field!r} differ in length: "
                f"{lengths[odd[0]]} in row {first_row + odd[0] + 1:,}, {slot.items} before. "
                "Leave it out with --exclude."
            )
        lists = np.full((len(array), slot.items), np.nan)
        if lengths.any():
            lists[lengths > 0] = _numbers(array.flatten()).reshape(-1, slot.items)
        return lists


def describe(
    name: str, schema: Any, read: Callable[[str], Iterator[Any]], numerals: Numerals
) -> tuple[ArrowColumns, dict[str, Any]]:
    """The columns, and the fields of `Table` that describe them. `read` yields a field's arrays."""
    slots: list[Slot] = []
    names, dated, unusable = [], set(), {}
    for field, title in zip(schema, tidy_names(schema.names), strict=True):
        kind = field.type.value_type if types.is_dictionary(field.type) else field.type
        items = _first_length(read(field.name)) if _is_number_list(kind) else 0
        require_width(name, len(slots) + max(1, items))
        if types.is_timestamp(kind) or types.is_date(kind):
            dated.add(len(slots))
        elif field.name.startswith("__index_level_"):
            unusable[len(slots)] = "saved index"
        elif not (items or _is_number(kind) or _is_text(kind)):
            unusable[len(slots)] = f"type {str(kind).partition('<')[0]}"
        slots += [Slot(field.name, item, items) for item in range(max(1, items))]
        names += [f"{title}[{item}]" for item in range(items)] or [title]
    fields = {"columns": tuple(names), "dated": frozenset(dated), "unusable": unusable}
    return ArrowColumns(name, tuple(slots), numerals), {"name": name, **fields}


def read_column(array: Any, numerals: Numerals) -> tuple[NDArray[Any], Words | None]:
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    return read_cells(array, numerals) if _is_text(array.type) else (_numbers(array), None)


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


def _is_number(kind: Any) -> bool:
    tests = types.is_integer, types.is_floating, types.is_decimal, types.is_duration, types.is_null
    return any(test(kind) for test in tests)


def _is_text(kind: Any) -> bool:
    tests = types.is_string, types.is_large_string, types.is_string_view
    return any(test(kind) for test in (*tests, types.is_boolean, types.is_time))


def _is_number_list(kind: Any) -> bool:
    tests = types.is_list, types.is_large_list, types.is_fixed_size_list
    return any(test(kind) for test in tests) and _is_number(kind.value_type)


def _list_lengths(array: Any) -> NDArray[Any]:
    if not is_valid(array).any():
        return np.zeros(len(array), int)
    return to_numpy(array.value_lengths().cast(pa.int64()), np.int64, 0)


def _first_length(arrays: Iterator[Any]) -> int:
    lengths = (length for array in arrays for length in _list_lengths(array))
    return int(next(filter(None, lengths), 0))
