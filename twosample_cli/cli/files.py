"""Files are written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from twosample_cli.errors import InputError


def check_target(option: str, path: Path, inputs: Sequence[str | Path]) -> None:
    if path.is_dir():
        raise InputError(f"{option} {path} is a folder. Give a file name.")
    if not path.absolute().parent.is_dir():
        raise InputError(f"{option} {path}: the folder {path.parent} does not exist.")
    for source in inputs:
        with suppress(OSError):
            read = os.fstat(0) if str(source) == "-" else Path(source).stat()
            in_folder = Path(source).resolve() in path.resolve().parents
            if in_folder or (path.is_file() and os.path.samestat(read, path.stat())):
                where = "is inside the input folder" if in_folder else "would overwrite the input"
                raise InputError(f"{option} {path} {where} {source}. Choose another name.")


def write_whole(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # a pipe or device cannot be replaced
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(target: Path, content: bytes) -> None:
    draft = target.with_name(f".twosample-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.write(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
