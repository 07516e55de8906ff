"""JSON Lines. Any line may bring a new key, so all are first parsed into a temporary file."""

import io
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyarrow.json import ParseOptions, ReadOptions, read_json

from twosample_cli.data.read import feather
from twosample_cli.data.read.files import File, damage_named, temporary, wrong_encoding
from twosample_cli.data.read.formats import ONE_DOCUMENT
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading
from twosample_cli.parallel import ordered_map

BLOCK_CHARACTERS = 1 << 21
HEAD_CHARACTERS = 1 << 15  # speed: its types are tried first, which spares most files a second pass
# Python writes these, though JSON has no such numbers.
NOT_JSON = {"NaN": "null", "Infinity": repr(sys.float_info.max)}
ONE_TYPE = "Each column must keep one type, with null for a missing value"


@dataclass(frozen=True)
class Block:
    name: str
    first_line: int
    text: str

    def parse(self, schema: Any = None) -> Any:
        text = self.text
        for word, number in NOT_JSON.items():
            if word in text:
                text = re.sub(rf"([:,\[] ?-?){word}(?= ?[,\]}}])", rf"\g<1>{number}", text)
        data = text.encode(errors="replace")
        options = ReadOptions(use_threads=False, block_size=len(data) + 1), ParseOptions(schema)
        frame = read_json(pa.BufferReader(data), *options)
        return _with_infinities(frame) if "Infinity" in self.text else frame

    def parse_like(self, schema: Any) -> Any:
        """With types of its own where those do not fit."""
        try:
            return self.parse(schema)
        except pa.ArrowException:
            try:
                return self.parse()
            except pa.ArrowException as error:
                raise self._fault(str(error).removeprefix("JSON parse error: ")) from None

    def _fault(self, cause: str) -> InputError:
        """Arrow says where only for some faults, and counts no blank lines."""
        lines = [own for own in enumerate(self.text.split("\n"), self.first_line) if own[1].strip()]
        if found := re.fullmatch(r"Column\(/(.*)\) (.*) in row (\d+)", cause):
            number = lines[min(int(found[3]), len(lines) - 1)][0]
            remedy = ONE_TYPE if "changed" in found[2] else "Rename one"
            return InputError(f"{self.name}, line {number:,}: {found[1]!r} {found[2]}. {remedy}.")
        where = next((f", line {n:,}" for n, line in lines if not _is_object(line)), "")
        return InputError(
            f"{self.name}{where} cannot be read as JSON Lines: {cause.rstrip('.')}. "
            "Each line must be one whole object."
        )


def open_file(file: File, reading: Reading) -> Table:
    try:
        head = next(_blocks(file, reading.encoding, HEAD_CHARACTERS)).parse().schema
    except pa.ArrowException, StopIteration:
        head = pa.schema([])
    copy, head = temporary(file.name), _without_times(head)
    schema, whole = _convert(file, reading.encoding, head, copy)
    if not whole and not _convert(file, reading.encoding, schema, copy)[1]:
        raise InputError(f"{file.name} changed while it was read.")
    if not len(schema):
        raise InputError(f"{file.name} is empty.")
    table = feather.open_file(copy, reading)
    if table.rows == 1 and any(pa.types.is_nested(field.type) for field in schema):
        raise InputError(f"{file.name} is {ONE_DOCUMENT}.")
    return table


def _convert(file: File, encoding: str, schema: Any, copy: File) -> tuple[Any, bool]:
    """The schema that fits every line, and whether `schema` did, so that the copy is whole."""
    common, whole = schema, True
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_file(str(copy.path), schema, options=options) as writer:
        for frame in ordered_map(lambda own: own.parse_like(schema), _blocks(file, encoding)):
            common = _joined(file, common, _without_times(frame.schema))
            if whole := whole and frame.schema == schema:
                writer.write_table(frame)
    return common, whole


def _blocks(file: File, encoding: str, size: int | None = None) -> Iterator[Block]:
    line = 1
    with damage_named(file, "JSON Lines"), io.TextIOWrapper(file.open(), encoding) as stream:
        try:
            while text := stream.read(size or BLOCK_CHARACTERS) + stream.readline():
                yield Block(file.name, line, text.replace("\ufeff", ""))
                line += text.count("\n")
        except UnicodeError:
            raise wrong_encoding(file, encoding) from None


def _joined(file: File, *schemas: Any) -> Any:
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        cause = str(error).removeprefix("Unable to merge: ")
        raise InputError(f"{file.name}: {cause}. {ONE_TYPE}.") from None


def _without_times(schema: Any) -> Any:
    """Arrow makes times of text that looks like them, and forgets their zone."""

    def as_text(kind: Any) -> Any:
        if pa.types.is_struct(kind):
            return pa.struct(_without_times(kind))
        if pa.types.is_list(kind):
            return pa.list_(as_text(kind.value_type))
        return pa.string() if pa.types.is_timestamp(kind) else kind

    return pa.schema(field.with_type(as_text(field.type)) for field in schema)


def _with_infinities(frame: Any) -> Any:
    import pyarrow.compute as pc

    def restored(cells: Any) -> Any:
        largest = pc.equal(pc.abs(cells), sys.float_info.max)
        return pc.if_else(largest, pc.multiply(cells, 2.0), cells)

    columns = [restored(own) if own.type == pa.float64() else own for own in frame.columns]
    return pa.table(columns, frame.schema)


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError, RecursionError:
        return False
