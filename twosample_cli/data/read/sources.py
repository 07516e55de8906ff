"""Anything that a user may pass, opened as a table. Each reader is imported when it is needed."""

import os
from typing import Any

from twosample_cli.data.read.files import locate
from twosample_cli.data.read.formats import open_file
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def open_table(source: Any, name: str, reading: Reading, *, with_index: bool = False) -> Table:
    """`name` is for data in memory. `with_index` makes a DataFrame's dated index a column."""
    if is_path(source):
        return _open_path(os.fspath(source), reading)
    if hasattr(source, "collect_schema") and hasattr(source, "collect"):
        source = source.collect()  # a lazy frame of polars
    if hasattr(source, "iloc") or hasattr(source, "__arrow_c_stream__") or isinstance(source, dict):
        from twosample_cli.data.read.frames import open_frame

        return open_frame(source, name, reading, with_index)
    from twosample_cli.data.read.arrays import open_array

    return open_array(source, name, reading)


def _open_path(name: str, reading: Reading) -> Table:
    try:
        file = locate(name)
        if file.path.is_dir():
            from twosample_cli.data.read.folders import open_folder

            return open_folder(file, reading)
        return open_file(file, reading)
    except OSError as error:
        where = error.filename or name
        raise InputError(f"{where} cannot be read: {error.strerror or error}.") from None
