"""What the simulations share: options, seeded trials on every core, and Markdown tables."""

import argparse
import csv
import os
import re
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import twosample_cli
from twosample_cli import parallel


def parser_for(description, trials):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--trials", type=int, default=trials)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    parser.add_argument("--data", type=Path, help="the public data; see docs/benchmarks.md")
    parser.add_argument("--workers", type=int, default=os.process_cpu_count())
    return parser


def wanted(arguments, name):
    return re.search(arguments.only, name)


def _one_thread():
    parallel.MOST_WORKERS = 1


@cache
def _pool(workers):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(workers, get_context("spawn"), initializer=_one_thread)


def repeat(arguments, trial, *fixed, trials=None):
    """An array of `trial(*fixed, seed)` for consecutive seeds."""
    seeds = range(arguments.first_seed, arguments.first_seed + (trials or arguments.trials))
    chunk = max(1, len(seeds) // 40)
    return np.array(
        list(_pool(arguments.workers).map(partial(trial, *fixed), seeds, chunksize=chunk))
    )


def run_test(test, x, y, **options):
    """`test` is a function's name, or a name and its options."""
    name, own = (test, {}) if isinstance(test, str) else test
    return getattr(twosample_cli, name)(x, y, **(own | options))


def heading(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


@cache
def grouped(path, by):
    """The other columns of a CSV file of numbers, for each value of `by`."""
    groups = {}
    with path.open(encoding="utf-8") as stream:
        for record in csv.DictReader(stream):
            groups.setdefault(record.pop(by), []).append([float(v) for v in record.values()])
    return {name: np.array(rows) for name, rows in groups.items()}
