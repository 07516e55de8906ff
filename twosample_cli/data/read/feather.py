"""Arrow's own files and streams, a record batch at a time. Feather is the same format."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa

from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.read.files import File, damage_named
from twosample_cli.data.read.frames import ArrowRows
from twosample_cli.data.read.schema import describe
from twosample_cli.data.table import Table
from twosample_cli.options import Reading


def open_file(file: File, reading: Reading) -> Table:
    with _opened(file, []) as reader:
        schema = reader.schema
        names = schema.names
    rows = sum(map(len, _records(file, names, names[:1])))
    read = partial(_records, file, names)
    columns, fields = describe(file.name, schema, read, numerals_of(reading))
    return Table(pieces=(ArrowRows(read, 0, columns),), rows=rows, **fields)


@contextmanager
def _opened(file: File, places: list[int]) -> Iterator[Any]:
    opener = pa.ipc.open_file if file.start().startswith(b"ARROW1") else pa.ipc.open_stream
    with damage_named(file, "Arrow"), pa.OSFile(str(file.path)) as source:
        yield opener(source, options=pa.ipc.IpcReadOptions(included_fields=places))


def _records(file: File, names: list[str], fields: list[str]) -> Iterator[Any]:
    wanted = set(fields)
    with _opened(file, [i for i, name in enumerate(names) if name in wanted]) as reader:
        records = reader
        if isinstance(reader, pa.ipc.RecordBatchFileReader):
            records = map(reader.get_batch, range(reader.num_record_batches))
        for record in records:
            record.validate(full=True)  # nothing else checks that its offsets lie within the file
            yield record
