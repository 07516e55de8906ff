"""Which reader a file needs. Its first bytes tell, since a pipe has no name."""

import re
from importlib import import_module
from pathlib import Path

from twosample_cli.data.read.files import File, damage_named, spool
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.options import Reading

TEXT = "csv.delimited"
BOM = rb"(?:\xef\xbb\xbf)?\s*"
# Modules beside this one, each with an `open_file(file, reading)`.
READERS = {
    "parquet": rb"PAR1",
    "feather": rb"ARROW1|\xff\xff\xff\xff",
    "arrays": rb"\x93NUMPY",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "json_lines": BOM + rb'\{\s*["}]',
}
# For a file too damaged, or in too strange an encoding, to show what it is.
SUFFIXES = {".parquet": "parquet", ".jsonl": "json_lines", ".ndjson": "json_lines"}
ONE_DOCUMENT = "one JSON document. Write an object a line, as jq -c '.[]' does for a list"
EXPORT = "Save the table as CSV or Parquet"
REFUSED = {
    BOM + rb'\[\s*[-\[\]{"0-9]': ONE_DOCUMENT,
    BOM + rb"(?i:<\?xml|<!doctype|<html|<table)": f"HTML or XML. {EXPORT}",
    rb"SQLite format 3": "an SQLite database. Pipe a table in: sqlite3 -csv -header FILE QUERY",
    rb"(?s:.{8})DUCK": f"a DuckDB database. {EXPORT}",
    rb"\x89HDF|CDF[\x01\x02]|MATLAB \d": f"an HDF5, NetCDF or MATLAB file. {EXPORT}",
    rb"ORC[\x00-\x1f]|Obj\x01": f"an ORC or Avro file. {EXPORT}",
    rb"FEA1": f"a Feather file of version 1. {EXPORT}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which can run any code. {EXPORT}",
    rb"RD[XA]\d\n|X\n\x00": f"an R data file. {EXPORT}",
    rb"<stata_dta>|\$FL[23]|\x00{12}\xc2\xea": f"a Stata, SPSS or SAS file. {EXPORT}",
    rb"%PDF|\x89PNG|\xff\xd8\xff": "a document or a picture, not a table",
    rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar": "an archive. Unpack it first",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the data with git lfs pull",
}
XZ = b"\xfd7zXZ"
# Text never holds these, except as halves of UTF-16 characters.
CONTROLS = rb"(?s)(?!\xff\xfe|\xfe\xff)(?:.*?[\x01-\x08\x0e-\x19]){3}"


def open_file(file: File, reading: Reading) -> Table:
    file = _unpacked(file)
    reader = find_reader(file)
    if reader in (TEXT, "json_lines"):
        _refuse_foreign(file, reading)
    elif file.compression:  # these need to seek
        with damage_named(file, file.compression), file.open() as stream:
            file = spool(file.name, stream)
    return import_module(f"{__package__}.{reader}").open_file(file, reading)


def find_reader(file: File) -> str:
    start = file.start()
    found = (reader for reader, magic in READERS.items() if re.match(magic, start))
    return next(found, SUFFIXES.get(file.path.suffix.lower(), TEXT) if start else TEXT)


def _refuse_foreign(file: File, reading: Reading) -> None:
    start = file.start()
    for magic, kind in REFUSED.items():
        if re.match(magic, start):
            raise InputError(f"{file.name} is {kind}.")
    if reading.encoding == "utf-8" and re.match(CONTROLS, start):
        raise InputError(f"{file.name} is a binary file of a kind that is not read. {EXPORT}.")


def _unpacked(file: File) -> File:
    """The file within xz, or within a zip archive that is no workbook."""
    start = file.start()
    if start.startswith(XZ):
        import lzma

        with damage_named(file, "xz", lzma.LZMAError), lzma.open(file.open()) as stream:
            return spool(file.name, stream)
    if not start.startswith(b"PK") or find_reader(file) != "workbook" or file.compression:
        return file
    import zipfile
    import zlib

    errors = zipfile.BadZipFile, zlib.error, RuntimeError
    with (
        damage_named(file, "an Excel workbook or a zip archive", *errors),
        zipfile.ZipFile(file.path) as archive,
    ):
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not Path(name).name.startswith(".")]
        if {"[Content_Types].xml", "mimetype"} & {*names}:
            return file
        if len(names) != 1:
            raise InputError(f"{file.name} is an archive of {len(names)} files. Unpack it first.")
        with archive.open(names[0]) as member:
            return spool(file.name, member)
