"""An Arrow schema as columns. A struct s gives s.a and s.b; a vector v gives v[0] and v[1]."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from pyarrow import types

from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.cells.vectors import ELIDED, vector_items
from twosample_cli.data.read.arrow import ArrowColumns, Slot, is_text, list_lengths
from twosample_cli.data.table import Stored, require_distinct, require_width, tidy_names

HEAD_ROWS = 20
UNTYPED = {b"twosample": b"untyped"}  # marks a field whose text is to be read as a file's would be

# Yields record batches of the given fields, from the first row on.
Read = Callable[[list[str]], Iterator[Any]]


@dataclass(frozen=True)
class Leaf:
    slot: Slot
    kind: Any
    typed: bool


def describe(
    name: str, schema: Any, head: Read, numerals: Numerals, titles: Sequence[str] = ()
) -> tuple[ArrowColumns, dict[str, Any]]:
    """The columns, and the fields of `Table` that describe them."""
    require_width(name, len(schema))
    require_distinct(name, titles or schema.names)
    leaves = [
        leaf
        for field, title in zip(schema, titles or tidy_names(schema.names), strict=True)
        for leaf in _leaves(field, Slot(title, field.name))
    ]
    lengths, unusable = _vector_lengths(leaves, head), {}
    slots: list[Slot] = []
    names, stored = [], []
    for leaf in leaves:
        items = max(0, lengths.get(leaf.slot, 0))
        require_width(name, len(slots) + max(1, items))
        if lengths.get(leaf.slot) == -1:
            unusable[len(slots)] = f"vectors shortened with {ELIDED}"
        elif not items and _stored(leaf) is None:
            unusable[len(slots)] = f"type {str(leaf.kind).partition('<')[0]}"
        slots += [replace(leaf.slot, item=item, items=items) for item in range(items)] or [
            leaf.slot
        ]
        names += [f"{leaf.slot.title}[{item}]" for item in range(items)] or [leaf.slot.title]
        stored += ["cells"] * items or [_stored(leaf) or "cells"]
    fields = {"columns": tuple(names), "stored": tuple(stored), "unusable": unusable}
    return ArrowColumns(name, tuple(slots), numerals), {"name": name, **fields, **_index(schema)}


def _leaves(field: Any, slot: Slot) -> Iterator[Leaf]:
    kind, metadata = field.type, field.metadata or {}
    kind = kind.value_type if types.is_dictionary(kind) else kind
    # Periods are a type of their own once pandas has been imported, and metadata until then.
    period = getattr(kind, "freq", None)
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        period = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    kind = pa.timestamp("s") if period else getattr(kind, "storage_type", kind)
    if types.is_struct(kind) and kind.num_fields:
        for index, child in enumerate(kind):
            title, path = f"{slot.title}.{child.name}", (*slot.path, index)
            yield from _leaves(child, Slot(title, slot.field, path))
    else:
        yield Leaf(replace(slot, period=period) if period else slot, kind, metadata != UNTYPED)


def _stored(leaf: Leaf) -> Stored | None:
    kind = leaf.kind
    if types.is_timestamp(kind) or types.is_date(kind):
        return "zoned time" if getattr(kind, "tz", None) else "time"
    if not leaf.typed or types.is_null(kind) or types.is_boolean(kind) or types.is_time(kind):
        return "cells"
    return "number" if _is_number(kind) else "text" if is_text(kind) else None


def _is_number(kind: Any) -> bool:
    tests = types.is_integer, types.is_floating, types.is_decimal, types.is_duration, types.is_null
    return any(test(kind) for test in tests)


def _is_number_list(kind: Any) -> bool:
    tests = types.is_list, types.is_large_list, types.is_fixed_size_list
    return any(test(kind) for test in tests) and _is_number(kind.value_type)


def _vector_lengths(leaves: Sequence[Leaf], head: Read) -> dict[Slot, int]:
    """From the first rows of text, and from the first list that is there. -1 if it was elided."""
    waiting = {
        leaf.slot: is_text(leaf.kind)
        for leaf in leaves
        if is_text(leaf.kind) or _is_number_list(leaf.kind)
    }
    lengths: dict[Slot, int] = {}
    for record in head(list(dict.fromkeys(slot.field for slot in waiting))) if waiting else ():
        for slot, as_text in list(waiting.items()):
            if as_text:
                items = vector_items(slot.array(record[:HEAD_ROWS]).to_pylist())
                lengths[slot] = -1 if ELIDED in items else len(items)
            else:
                lengths[slot] = int(next(filter(None, list_lengths(slot.array(record))), 0))
            if as_text or lengths[slot]:
                del waiting[slot]
        if not waiting:
            break
    return lengths


def _index(schema: Any) -> dict[str, frozenset[str]]:
    """pandas keeps a plain range in the metadata alone, and any other index as columns."""
    try:
        entries = (schema.pandas_metadata or {}).get("index_columns", [])
    except ValueError:  # the metadata is damaged, but the columns are whole
        entries = []
    names = (entry["name"] if isinstance(entry, dict) else entry for entry in entries)
    return {"index": frozenset(tidy_names([name for name in names if name]))}
