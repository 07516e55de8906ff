"""A Parquet file, or a folder of parts whose key=value folders are columns too."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.cells.words import TEXT, from_texts, take
from twosample_cli.data.phrases import listing
from twosample_cli.data.read.arrow import ArrowColumns, describe
from twosample_cli.data.read.files import File, is_parquet
from twosample_cli.data.table import PIECE_CELLS, Table, batch_rows
from twosample_cli.errors import InputError

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class PartFile:
    file: File
    partition: dict[str, str]

    @contextmanager
    def open(self) -> Iterator[Any]:
        try:
            # Without these options whole row groups are read ahead into memory.
            with ParquetFile(self.file.path, pre_buffer=False, buffer_size=1 << 20) as parquet:
                yield parquet
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())[:120]
            raise InputError(
                f"{self.file.name} cannot be read as Parquet; it may be cut off or damaged: {cause}"
            ) from None

    def records(self, fields: list[str], size: int, groups: Any = None) -> Iterator[Any]:
        with self.open() as parquet:
            stored = [field for field in fields if field not in self.partition]
            for record in parquet.iter_batches(size, groups, stored):
                for key, value in self.partition.items():
                    column = take(from_texts([value]), np.zeros(len(record), int))
                    record = record.append_column(key, column)
                yield record


@dataclass(frozen=True)
class RowGroups:
    part: PartFile
    groups: list[int]
    first_row: int
    columns: ArrowColumns

    def __call__(self, columns: Sequence[int]) -> Iterator[Batch]:
        fields, size = self.columns.fields(columns), batch_rows(len(columns))
        records = self.part.records(fields, size, self.groups)
        return self.columns.batches(records, columns, self.first_row)


def open_parquet(file: File, numerals: Numerals) -> Table:
    parts, schemas, sizes = zip(*map(_inspect, _part_files(file)), strict=True)

    def read(field: str) -> Iterator[Any]:
        return (record[field] for part in parts for record in part.records([field], 256))

    columns, fields = describe(file.name, _common_schema(parts, schemas), read, numerals)
    pieces, row = [], 0
    for part, group_rows in zip(parts, sizes, strict=True):
        groups, first_row = [], row
        for group, rows in enumerate(group_rows):
            groups.append(group)
            row += rows
            full = (row - first_row) * len(columns.slots) >= PIECE_CELLS
            if full or group == len(group_rows) - 1:
                pieces.append(RowGroups(part, groups, first_row, columns))
                groups, first_row = [], row
    return Table(pieces=tuple(pieces), rows=row, **fields)


def _part_files(file: File) -> list[PartFile]:
    if not file.path.is_dir():
        return [PartFile(file, {})]
    parts = []
    for path in sorted(file.path.rglob("*"), key=_natural_order):
        inside = path.relative_to(file.path)
        hidden = any(step[0] in "._" and "=" not in step for step in inside.parts)
        if hidden or not path.is_file():
            continue
        part = File(str(file.name / inside), path)
        if path.suffix == ".parquet" or is_parquet(part):
            pairs = (unquote(step).split("=", 1) for step in inside.parts[:-1] if "=" in step)
            parts.append(PartFile(part, {k: "" if v == HIVE_NULL else v for k, v in pairs}))
    if not parts:
        raise InputError(f"{file.name} is a folder without Parquet files. Name a file in it.")
    return parts


def _natural_order(path: Path) -> list[Any]:
    """part-2 comes before part-10."""
    return [int(s) if i % 2 else s for i, s in enumerate(re.split("([0-9]+)", str(path)))]


def _inspect(part: PartFile) -> tuple[PartFile, Any, list[int]]:
    """The part, its schema, and the rows of each row group."""
    with part.open() as parquet:
        schema, metadata = parquet.schema_arrow, parquet.metadata
        sizes = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
        partition = {k: v for k, v in part.partition.items() if k not in schema.names}
    for key in partition:
        schema = schema.append(pa.field(key, TEXT))
    return PartFile(part.file, partition), schema, sizes


def _common_schema(parts: Sequence[PartFile], schemas: Sequence[Any]) -> Any:
    if len(schemas) == 1:
        return schemas[0]
    for part, schema in zip(parts, schemas, strict=True):
        if odd := sorted(set(schema.names) ^ set(schemas[0].names)):
            raise InputError(
                f"{parts[0].file.name} and {part.file.name} are parts of one table, "
                f"but only one has {listing(odd)}."
            )
    try:
        return pa.unify_schemas([_undictionary(s) for s in schemas], promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"{parts[0].file.name} and the other parts disagree: {error}") from None


def _undictionary(schema: Any) -> Any:
    fields = [
        f.with_type(f.type.value_type) if pa.types.is_dictionary(f.type) else f for f in schema
    ]
    return pa.schema(fields, schema.metadata)
