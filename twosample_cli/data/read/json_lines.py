"""JSON Lines: an object on each line."""

import re
import sys
from typing import Any

import pyarrow as pa
import pyarrow.json

from twosample_cli.data.read.files import File, damage_named, wrong_encoding
from twosample_cli.data.read.formats import ONE_DOCUMENT
from twosample_cli.data.read.frames import arrow_table
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading

BLOCK_BYTES = 1 << 21  # which is also the longest line
# Python writes these, though JSON has no such numbers.
NOT_JSON = {"NaN": "null", "Infinity": repr(sys.float_info.max)}


def open_file(file: File, reading: Reading) -> Table:
    with damage_named(file, "JSON Lines"), file.open() as stream:
        data = stream.read()
    try:
        text = data.decode(reading.encoding)
    except UnicodeError:
        raise wrong_encoding(file, reading.encoding) from None
    for word, number in NOT_JSON.items():
        if word in text:
            text = re.sub(rf"([:,\[] ?-?){word}(?= ?[,\]}}])", rf"\g<1>{number}", text)
    lines = pa.py_buffer(text.encode(errors="replace"))
    try:
        frame = _parse(lines, None)
        # Arrow makes times of text that looks like them, and forgets their zone.
        as_text = pa.schema(field.with_type(_without_times(field.type)) for field in frame.schema)
        if as_text != frame.schema:
            frame = _parse(lines, as_text)
    except pa.ArrowException as error:
        cause = str(error).partition(" in row ")[0].removeprefix("JSON parse error: ").rstrip(".")
        retyped = "changed from" in cause
        remedy = "Each column must keep one type" if retyped else "Each line must be one object"
        raise InputError(f"{file.name} cannot be read as JSON Lines: {cause}. {remedy}.") from None
    if len(frame) == 1 and any(pa.types.is_nested(field.type) for field in frame.schema):
        raise InputError(f"{file.name} is {ONE_DOCUMENT}.")
    return arrow_table(frame, file.name, reading)


def _parse(lines: Any, schema: Any) -> Any:
    options = pyarrow.json.ReadOptions(block_size=BLOCK_BYTES), pyarrow.json.ParseOptions(schema)
    return pyarrow.json.read_json(pa.BufferReader(lines), *options)


def _without_times(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    return pa.string() if pa.types.is_timestamp(kind) else kind
