"""Arrow's own files and streams, a record batch at a time. Feather is the same format."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa

from twosample_cli.data.read.files import File, damage_named
from twosample_cli.data.read.frames import streamed_table
from twosample_cli.data.table import Table
from twosample_cli.options import Reading


def open_file(file: File, reading: Reading) -> Table:
    with _opened(file, []) as reader:
        schema = reader.schema
        names = schema.names
    rows = sum(map(len, _records(file, names, names[:1])))
    return streamed_table(partial(_records, file, names), schema, rows, file.name, reading)


@contextmanager
def _opened(file: File, places: list[int]) -> Iterator[Any]:
    opener = pa.ipc.open_file if file.start().startswith(b"ARROW1") else pa.ipc.open_stream
    with damage_named(file, "Arrow"), pa.OSFile(str(file.path)) as source:
        yield opener(source, options=pa.ipc.IpcReadOptions(included_fields=places))


def _records(file: File, names: list[str], fields: list[str]) -> Iterator[Any]:
    wanted = set(fields)
    with _opened(file, [i for i, name in enumerate(names) if name in wanted]) as reader:
        indexed = isinstance(reader, pa.ipc.RecordBatchFileReader)
        for record in (
            map(reader.get_batch, range(reader.num_record_batches)) if indexed else reader
        ):
            record.validate(full=True)  # nothing else checks that its offsets lie within the file
            yield record
