"""Timing whole processes and single calls, and the files that they read."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

# An installed wheel starts sooner than a checkout among the tools of development.
TWOSAMPLE = os.environ.get("TWOSAMPLE") or str(Path(sys.executable).with_name("twosample"))
PATIENCE_SECONDS = 8  # a run is repeated, and the best time kept, until this much has passed
FLOOR = """
import sys, typer, numpy, pyarrow.csv
for path in sys.argv[1:]:
    pyarrow.csv.read_csv(path)
"""
BARE_SCAN = """
import sys, numpy, pyarrow.parquet
for path in sys.argv[1:]:
    for batch in pyarrow.parquet.ParquetFile(path).iter_batches():
        numpy.asarray(batch.to_tensor(row_major=False))
"""
HYPPO = """
import sys, pandas
from hyppo.ksample import MMD
MMD().test(*(pandas.read_csv(path).to_numpy() for path in sys.argv[1:]))
"""
KS = """
import sys, pandas, scipy.stats
scipy.stats.ks_2samp(*(pandas.read_csv(path).to_numpy() for path in sys.argv[1:]))
"""
# Linux hands a parent's peak memory down to its child, so a small process starts the measured one.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True, text=True).stdout
seconds = time.perf_counter() - start
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, output]))
"""


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    megabytes: float = 0
    output: str = ""

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def _best(once):
    runs = [once()]
    while sum(run.seconds for run in runs) < PATIENCE_SECONDS and len(runs) < 7:
        runs.append(once())
    return min(runs)


def process(*command):
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    return _best(lambda: Run(*json.loads(subprocess.check_output(launch))))


def script(code, *arguments):
    return process(sys.executable, "-c", code, *arguments)


def call(function, *arguments, **options):
    def once():
        start = time.perf_counter()
        function(*arguments, **options)
        return Run(time.perf_counter() - start)

    return _best(once).seconds


def save(path, rows, mixed=False):
    """With `mixed`, a category, a boolean, an id and missing cells join the numbers."""
    columns = {f"c{i}": column for i, column in enumerate(np.ascontiguousarray(rows.T))}
    if mixed:
        rng = np.random.default_rng(len(rows))
        columns["c0"] = pa.array(columns["c0"], mask=rng.random(len(rows)) < 0.05)
        columns["region"] = rng.choice(["north", "south", "east", "west"], len(rows))
        columns["member"] = rng.random(len(rows)) < 0.3
        columns["order_id"] = [os.urandom(6).hex() for _ in rows]
    write = pyarrow.parquet.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv
    write(pa.table(columns), path)
    return path


def save_pair(folder, x, y, suffix=".csv", mixed=False):
    return save(folder / f"a{suffix}", x, mixed), save(folder / f"b{suffix}", y, mixed)


def gaussian_pair(n, m, width, shift=0.0):
    rng = np.random.default_rng(n + m + width)
    x, y = rng.normal(size=(n, width)), rng.normal(size=(m, width))
    y[:, rng.integers(width)] += shift
    return x, y
