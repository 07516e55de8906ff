"""compare on one real table in every input format, beside the bare cost of reading that format.

python -m benchmarks.formats --data FOLDER [--only 'flights 168000 JSON'] [--files FOLDER]
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.timing import TWOSAMPLE, call, process, script
from benchmarks.trials import heading, parser_for, row, wanted
from twosample_cli import compare

SIZES = {"flights": (16_800, 168_000), "adult": (2_400, 24_000)}  # rows a sample
PARTS = 24
ADULT = (
    "age workclass fnlwgt education years marital occupation relationship race sex gain loss hours "
    "country income"
)


@cache
def halves(data, name, rows):
    """Two random parts of the table, each in its order."""
    if name == "flights":
        table = pd.read_parquet(data / "tables/flights.parquet")
    else:
        options = {"names": ADULT.split(), "skipinitialspace": True, "na_values": "?"}
        files = (data / f"tables/adult.{own}" for own in ("data", "test"))
        table = pd.concat(pd.read_csv(file, comment="|", **options) for file in files)
        table["income"] = table.income.str.rstrip(".")
    chosen = np.random.default_rng(0).permutation(len(table))[: 2 * rows].reshape(2, rows)
    return [table.iloc[np.sort(own)].reset_index(drop=True) for own in chosen]


def save_parts(table, path, method):
    path.mkdir()
    for number, rows in enumerate(np.array_split(table.index, PARTS)):
        getattr(table.loc[rows], method)(path / f"part-{number}{path.suffix}", index=False)


def save_records(table, path):
    texts = table.select_dtypes(exclude=["number", "datetime"]).astype(str).fillna("")
    columns = [np.array(texts[c], str) if c in texts else table[c].to_numpy() for c in table]
    np.save(path, np.rec.fromarrays(columns, names=[*table]))


@dataclass(frozen=True)
class Format:
    suffix: str
    save: Callable
    module: str
    bare: str  # reads `path` with the quickest common library


save_csv = partial(pd.DataFrame.to_csv, index=False)
READ_CSV = "pyarrow.csv", "pyarrow.csv.read_csv(path)"
FORMATS = {
    "CSV": Format(".csv", save_csv, *READ_CSV),
    "CSV with ; and decimal commas": Format(
        ".de.csv",
        partial(save_csv, sep=";", decimal=",", date_format="%d.%m.%Y"),
        "pyarrow.csv as c",
        "c.read_csv(path, parse_options=c.ParseOptions(delimiter=';'), "
        "convert_options=c.ConvertOptions(decimal_point=','))",
    ),
    "CSV, gzipped": Format(".csv.gz", save_csv, *READ_CSV),
    "CSV, one on standard input": Format(".csv", save_csv, *READ_CSV),
    f"CSV in {PARTS} parts": Format(
        ".parts.csv",
        partial(save_parts, method="to_csv"),
        "pyarrow.csv, pathlib",
        "[*map(pyarrow.csv.read_csv, pathlib.Path(path).iterdir())]",
    ),
    "Parquet": Format(
        ".parquet", pd.DataFrame.to_parquet, "pyarrow.parquet as p", "p.ParquetFile(path).read()"
    ),
    f"Parquet in {PARTS} parts": Format(
        ".parts.parquet",
        partial(save_parts, method="to_parquet"),
        "pyarrow.parquet as p, pathlib",
        "[p.ParquetFile(own).read() for own in pathlib.Path(path).iterdir()]",
    ),
    "Feather": Format(
        ".feather", pd.DataFrame.to_feather, "pyarrow", "pyarrow.ipc.open_file(path).read_all()"
    ),
    "JSON Lines": Format(
        ".jsonl",
        partial(pd.DataFrame.to_json, orient="records", lines=True, date_format="iso"),
        "pyarrow.json",
        "pyarrow.json.read_json(path)",
    ),
    "xlsx": Format(
        ".xlsx",
        partial(pd.DataFrame.to_excel, index=False),
        "python_calamine",
        "python_calamine.load_workbook(path)"
        ".get_sheet_by_index(0, load_merged_cells=False).to_python()",
    ),
    "npy records": Format(".npy", save_records, "numpy", "numpy.load(path)"),
}
FRAMES = {"pandas frames": pd.DataFrame, "polars frames": pl.from_pandas}


def saved(tables, stem, form):
    paths = [Path(f"{stem}-{side}{form.suffix}") for side in "ab"]
    for table, path in zip(tables, paths, strict=True):
        if not path.exists():
            form.save(table, path)
    return [*map(str, paths)]


def file_row(label, form, paths):
    code = f"import sys, typer, numpy, {form.module}\nfor path in paths: {form.bare}"
    floor = script(code.replace("in paths", "in sys.argv[1:]"), *paths)
    if "standard input" in label:
        ours = process("sh", "-c", 'cat "$1" | "$0" compare - "$2"', TWOSAMPLE, *paths)
        row(label, floor, ours, ours.seconds / floor.seconds, "", "")
        return
    ours, bare = process(TWOSAMPLE, "compare", *paths), call(exec, code, {"paths": paths})
    row(label, floor, ours, ours.seconds / floor.seconds, f"{bare:.3f}", call(compare, *paths))


def table(arguments, folder, name, rows):
    columns = "bare script", "command", "ratio", "bare call, s", "function, s"
    labels = [own for own in (*FORMATS, *FRAMES) if wanted(arguments, f"{name} {rows} {own}")]
    if labels:
        heading(f"{name}, {rows:,} rows a sample", "format", *columns)
    for label in labels:
        tables = halves(arguments.data, name, rows)
        if form := FORMATS.get(label):
            file_row(label, form, saved(tables, folder / f"{name}-{rows}", form))
        else:
            row(label, "", "", "", "", call(compare, *map(FRAMES[label], tables)))


def main():
    parser = parser_for(__doc__, 1)
    parser.add_argument("--files", type=Path, help="keep the files here, for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, sizes in SIZES.items():
            for rows in sizes:
                table(arguments, arguments.files or Path(folder), name, rows)


if __name__ == "__main__":
    main()
