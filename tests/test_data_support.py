"""Shorthands for the tests of the data layer, and a check of the entry points themselves."""

import subprocess
import sys

import numpy as np

from twosample_cli.api import pick
from twosample_cli.data.load import Holding, load_samples, load_series
from twosample_cli.options import Grouping, Reading, Selection


def load(*sources, holding=None, seed=0, **options):
    groups = (pick(group, options) for group in (Reading, Selection, Grouping))
    return load_samples(sources, *groups, holding or Holding(), np.random.default_rng(seed))


def series(source, time=None, **options):
    return load_series(source, pick(Reading, options), pick(Selection, options), time)


def write(folder, text, name="a.csv"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def kept(data):
    return [column.name for column in data.encoding.columns]


def left_out(data):
    return {column.name: column.reason for column in data.ignored}


def note(data, code):
    return " ".join(entry.message for entry in data.notes if entry.code == code)


def cells(data, sample=0):
    return [list(data.encoding.cells(row).values()) for row in data.raw[sample]]


def test_arrays_need_no_pyarrow_and_files_no_pandas(tmp_path):
    path = write(tmp_path, "v,colour,day\n1.5,red,13/01/2024\n2.5,blue,14/01/2024\nNA,red,\n")
    script = f"""
import sys, numpy as np
from twosample_cli.data.load import Holding, load_samples, load_series
from twosample_cli.options import Grouping, Reading, Selection
options = Reading(), Selection(), Grouping(), Holding(), np.random.default_rng(0)
load_samples([[1.5, 2, np.nan], [3, 4, 5]], *options)
assert "pyarrow" not in sys.modules
load_samples([{str(path)!r}] * 2, *options)
load_series({str(path)!r}, Reading(), Selection(), "day")
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
