"""Paths, pipes and standard input as files that can be read more than once."""

import re
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from twosample_cli.errors import InputError

# The compressions that Arrow undoes as it reads. zstd may start with a skippable frame.
STREAMED = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "lz4": rb"\x04\x22\x4d\x18",
}
START_BYTES = 512


@dataclass(frozen=True)
class File:
    name: str  # as the user gave it
    path: Path  # absolute
    temporary: bool = False

    @cached_property
    def compression(self) -> str | None:
        with self.path.open("rb") as stream:
            start = stream.read(8)
        return next((kind for kind, magic in STREAMED.items() if re.match(magic, start)), None)

    def open(self) -> Any:
        """A stream of the bytes, decompressed."""
        import pyarrow as pa

        return pa.input_stream(self.path, compression=self.compression)

    def start(self) -> bytes:
        kind = self.compression
        with damage_named(self, kind) if kind else nullcontext(), self.open() as stream:
            return stream.read(START_BYTES)


@contextmanager
def damage_named(file: File, kind: str, *more: type[Exception]) -> Iterator[None]:
    """`more` are the errors of a library other than Arrow."""
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, EOFError, *more) as error:
        cause = " ".join(str(error).split())[:120]
        raise InputError(
            f"{file.name} cannot be read as {kind}; it may be cut off or damaged: {cause}"
        ) from None


def wrong_encoding(file: File, encoding: str) -> InputError:
    return InputError(
        f"{file.name} is not {encoding} text. Give its encoding, "
        "such as --encoding cp1252 or --encoding utf-16."
    )


def locate(name: str) -> File:
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- means standard input, but nothing is piped in.")
        return spool(name, sys.stdin.buffer)
    path = Path(name)
    if path.is_dir() or (path.is_file() and path.resolve().exists()):
        return File(name, path.resolve())
    with path.open("rb") as stream:
        return spool(name, stream)


def spool(name: str, stream: IO[bytes]) -> File:
    file = temporary(name)
    with file.path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return file


def temporary(name: str) -> File:
    """An empty file, which lasts as long as the `File` does."""
    import tempfile

    with tempfile.NamedTemporaryFile(prefix="twosample-", delete=False) as empty:
        file = File(name, Path(empty.name), temporary=True)
        weakref.finalize(file, file.path.unlink, missing_ok=True)
    return file
