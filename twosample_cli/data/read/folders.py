"""The files in a folder that are parts of one table."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from twosample_cli.data.phrases import listing
from twosample_cli.data.read.files import File
from twosample_cli.data.read.formats import TEXT, find_reader, open_file
from twosample_cli.data.read.parts import Part, join_parts
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading
from twosample_cli.result import Note

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
TABLE_NAME = re.compile(r"(?i).*\.(csv|tsv|psv|parquet|jsonl|ndjson|xls[xmb]?|ods)(\.\w+)?")
PROSE_NAME = re.compile(r"(?i)(readme|license|licence|manifest).*|.*\.(md|crc|ya?ml|toml|log)")
# These keep the files that they have replaced, and only their log says which are live.
LOGGED_TABLES = {"_delta_log": "Delta", "metadata/*.metadata.json": "Iceberg", ".hoodie": "Hudi"}


def open_folder(folder: File, reading: Reading) -> Table:
    root = folder.path
    while "=" in root.name or root.name == "data":
        root = root.parent
        _refuse_logged(folder, root)
    files: dict[Path, File] = {}
    repeats = []
    for path in sorted(_walk(folder, folder.path, ()), key=_natural_order):
        file = File(str(folder.name / path.relative_to(folder.path)), path)
        if files.setdefault(path.resolve(), file) is not file:
            repeats.append(file)
    parts = _parts(folder, list(files.values()))
    others = [file for file in files.values() if file not in parts and _size(file)]
    notes = [
        Note(code, f"{folder.name}: left out, {why}: {_listed(folder, own)}.")
        for code, why, own in (
            ("other-files", "as no part of the table", others),
            ("linked-twice", "as links to files that are read already", repeats),
        )
        if own
    ]
    opened = [Part(open_file(file, reading), _partition(folder, file)) for file in parts]
    table = join_parts(folder.name, opened, reading)
    return replace(table, notes=(*notes, *table.notes))


def _walk(folder: File, path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, unless back to a folder above."""
    _refuse_logged(folder, path)
    above = (*above, path.resolve())
    for entry in path.iterdir():
        if (entry.name[0] in "._" and "=" not in entry.name) or entry.name.startswith("~$"):
            continue
        if not entry.exists():
            raise InputError(f"{folder.name} has a broken link: {entry} to {entry.readlink()}.")
        if entry.is_file():
            yield entry
        elif entry.is_dir() and entry.resolve() not in above:
            yield from _walk(folder, entry, above)


def _refuse_logged(folder: File, path: Path) -> None:
    for pattern, kind in LOGGED_TABLES.items():
        if any(path.glob(pattern)):
            raise InputError(
                f"{folder.name} holds the files of a table in {kind} format, replaced ones among "
                "them. Export its live rows to Parquet, or pass them from Python as an Arrow table."
            )


def _listed(folder: File, files: Iterable[File]) -> str:
    return listing([str(file.path.relative_to(folder.path)) for file in files])


def _size(file: File) -> int:
    return file.path.stat().st_size


def _parts(folder: File, files: list[File]) -> dict[File, str]:
    """Each with its reader. Files of other names count only where no file is plainly a table."""
    readers = {
        file: find_reader(file)
        for file in files
        if not PROSE_NAME.fullmatch(file.path.name)
        and (_size(file) or file.path.suffix == ".parquet")
    }
    plain = {
        file: reader
        for file, reader in readers.items()
        if TABLE_NAME.fullmatch(file.path.name) or reader not in (TEXT, "json_lines")
    }
    parts = plain or readers
    kinds = {reader: file for file, reader in parts.items()}
    if not kinds:
        raise InputError(f"{folder.name} is a folder with no table in it.")
    if len(kinds) > 1:
        raise InputError(
            f"{folder.name} mixes formats, as in {_listed(folder, kinds.values())}, and they "
            "may or may not hold the same rows. Keep one format, or name a file."
        )
    return parts


def _partition(folder: File, file: File) -> dict[str, str]:
    steps = file.path.relative_to(folder.path).parts[:-1]
    pairs = (map(unquote, step.split("=", 1)) for step in steps if "=" in step)
    return {key: "" if value == HIVE_NULL else value for key, value in pairs}


def _natural_order(path: Path) -> list[int | str]:
    """part-2 comes before part-10."""
    return [int(s) if i % 2 else s for i, s in enumerate(re.split("([0-9]+)", os.fspath(path)))]
