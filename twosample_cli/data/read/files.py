"""Paths, pipes and standard input as files that can be read more than once."""

import os
import shutil
import sys
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from twosample_cli.errors import InputError

COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
FOREIGN_FORMATS = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "an Excel workbook or a zip archive",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
    (b"\x93NUMPY",): "a NumPy file",
    (b"ARROW1",): "a Feather file",
}


@dataclass(frozen=True)
class File:
    name: str  # as the user gave it
    path: Path  # absolute

    def start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(8)

    def open(self) -> Any:
        """A stream of the bytes, decompressed."""
        import pyarrow as pa

        start = self.start()
        kinds = (kind for magic, kind in COMPRESSIONS.items() if start.startswith(magic))
        return pa.input_stream(self.path, compression=next(kinds, None))


def locate(name: str) -> File:
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- means standard input, but nothing is piped in.")
        return _spool(name, sys.stdin.buffer)
    path = Path(name)
    if path.is_dir() or (path.is_file() and path.resolve().exists()):
        return File(name, path.resolve())
    with path.open("rb") as stream:
        return _spool(name, stream)


def _spool(name: str, stream: IO[bytes]) -> File:
    """A temporary copy, which lasts as long as the `File` does."""
    import tempfile

    descriptor, path = tempfile.mkstemp(prefix="twosample-")
    file = File(name, Path(path))
    weakref.finalize(file, file.path.unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return file


def is_parquet(file: File) -> bool:
    return file.path.is_dir() or file.start().startswith(b"PAR1") or file.path.suffix == ".parquet"


def refuse_foreign(file: File) -> None:
    start = file.start()
    for magics, kind in FOREIGN_FORMATS.items():
        if start.startswith(magics):
            raise InputError(f"{file.name} looks like {kind}. Save it as CSV or Parquet.")
