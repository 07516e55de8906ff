"""Time and memory, beside the cost of reading the files and beside peers. Use a quiet machine.

python -m benchmarks.speed [--data FOLDER] [--only 'peers|transport|series|shapes|variants|large']
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import twosample_cli
from benchmarks import timing
from benchmarks.timing import TWOSAMPLE, call, gaussian_pair, process, save_pair, script
from benchmarks.trials import heading, parser_for, row, wanted
from twosample_cli.core.transport.reference import reference_points

TESTS = "compare", "l1-me", "l1-scf", "rank-energy", "soft-rank", "projected", "mmd"
SHAPES = (
    (70, 70, 4),
    (900, 900, 300),
    (2500, 2500, 6),
    (7000, 7000, 12),
    (300, 300, 1536),
    (150_000, 150_000, 25),
    (200, 50_000, 8),
)
VARIANTS = (
    "l1-me --optimize grid",
    "l1-me --norm l2",
    "l1-scf --no-whiten",
    "l1-scf --calibration permutation",
    "mmd --estimator linear",
    "rank-energy --kernel gaussian",
    "soft-rank --epsilon 0.01",
    "projected -k 3",
)
CHANGEFOREST = """
import sys, pandas, changeforest
changeforest.changeforest(pandas.read_csv(sys.argv[1]).to_numpy())
"""
KERNEL_CPD = """
import sys, pandas, ruptures
rows = pandas.read_csv(sys.argv[1]).to_numpy()
ruptures.KernelCPD("rbf", min_size=250, params={"gamma": 1.0}).fit(rows).predict(pen=50)
"""


def function(test):
    return getattr(twosample_cli, test.replace("-", "_"))


def peers_table(folder, _):
    heading("Whole commands on CSV files", "command", "ours", "floor", "floors", "hyppo", "faster")
    ours, floor = process(TWOSAMPLE, "--help"), process(sys.executable, "-c", "import typer, numpy")
    row("--help", ours, floor, ours.seconds / floor.seconds, "", "")
    cases = (
        (2000, 10, "l1-me l1-scf compare"),
        (20_000, 50, "l1-me l1-scf"),
        (200, 100, "projected"),
    )
    for rows, width, tests in cases:
        files = save_pair(folder, *gaussian_pair(rows, rows, width))
        floor = script(timing.FLOOR, *files)
        peer = script(timing.HYPPO, *files) if rows <= 2000 else None
        for test in tests.split():
            ours = process(TWOSAMPLE, test, *files)
            against = (peer, peer.seconds / ours.seconds) if peer else ("", "")
            row(f"{test}, {rows:,} x {width}", ours, floor, ours.seconds / floor.seconds, *against)


def _cost(x, y):
    import ot

    pooled = np.vstack([x, y])
    return ot.dist(pooled, reference_points(*pooled.shape, np.random.default_rng(0)))


def _fastest_sinkhorn(cost, epsilon, error):
    """POT's least time to that marginal error, over its solvers and doubling iteration limits."""
    import ot

    mass, times = ot.unif(len(cost)), {}
    for method in "sinkhorn", "sinkhorn_stabilized", "sinkhorn_epsilon_scaling", "sinkhorn_log":
        for limit in 25 * 2 ** np.arange(10):
            options = {"method": method, "numItermax": int(limit), "stopThr": error / len(cost)}
            with warnings.catch_warnings(action="ignore"):
                plan = ot.sinkhorn(mass, mass, cost, epsilon, **options)
                if np.abs([plan.sum(0) - mass, plan.sum(1) - mass]).sum() <= error:
                    times[method] = call(ot.sinkhorn, mass, mass, cost, epsilon, **options)
                    break
    return min(times.items(), key=lambda item: item[1])


def transport_table(folder, _):
    import ot

    heading("The whole test, beside POT's solve alone", "call", "ours, s", "POT, s", "faster")
    cases = {f"2,000 x {width}": gaussian_pair(2000, 2000, width) for width in (2, 3, 10, 50)}
    cases["2,000 x 3, lognormal"] = np.exp(cases["2,000 x 3"])
    for label, (x, y) in cases.items():
        cost = _cost(x, y)
        theirs = call(ot.emd, [], [], cost / cost.max(), numItermax=10**9)
        ours = call(twosample_cli.rank_energy, x, y)
        row(f"rank_energy, {label}", ours, theirs, theirs / ours)
    x, y = gaussian_pair(200, 200, 3)
    options = {"epsilon": 0.01, "scale": "none"}
    error = twosample_cli.soft_rank(x, y, **options).parameters["marginal_error"]
    ours = call(twosample_cli.soft_rank, x, y, **options)
    method, theirs = _fastest_sinkhorn(_cost(x, y), 0.01, error)
    row(f"soft_rank, 200 x 3, epsilon 0.01 ({method})", f"{ours:.3f}", theirs, theirs / ours)
    files = save_pair(folder, *gaussian_pair(10_000, 10_000, 3))
    row(
        "rank-energy --exact, 10,000 x 3",
        process(TWOSAMPLE, "rank-energy", *files, "--exact"),
        "",
        "",
    )


def series_table(_, data):
    path = data / "hasc" / "person020051.csv"
    heading("Change points in person020051, 27,998 x 3", "whole process", "time and memory")
    for options in "--window 250", "", "--window 250 --stride 25":
        row(f"changepoint {options}", process(TWOSAMPLE, "changepoint", path, *options.split()))
    row("changeforest", script(CHANGEFOREST, path))
    row("ruptures KernelCPD, uncalibrated", script(KERNEL_CPD, path))


def design_table(folder, data):
    import pandas as pd

    flights = pd.read_parquet(data / "tables/flights.parquet")
    heading("Seconds on flights", "split", "command", "default", "--independent", "ratio")
    splits = {"by row": flights.index % 2 == 0, "by day": flights.date.dt.day_of_year % 2 == 0}
    for name, first in splits.items():
        for step, size in (34, "5,000"), (1, "168,000"):
            files = folder / "a.csv", folder / "b.csv"
            for path, own in zip(files, (flights[first], flights[~first]), strict=True):
                own[::step].to_csv(path, index=False)
            for test in "l1-me", "compare":
                # In turns, so that a slow spell of the machine falls on both.
                options = [[], ["--independent"]] * 2
                runs = [process(TWOSAMPLE, test, *files, *own) for own in options]
                ours, plain = min(runs[::2]), min(runs[1::2])
                row(
                    f"{name}, {size}",
                    test,
                    ours.seconds,
                    plain.seconds,
                    ours.seconds / plain.seconds,
                )


def shapes_table(folder, _):
    title = "Seconds for the command on CSV / the function on arrays; peers are whole scripts"
    heading(title, "rows and columns", "floor", "KS", "hyppo", *TESTS)
    for n, m, width in SHAPES:
        x, y = gaussian_pair(n, m, width, 0.2)
        files = save_pair(folder, x, y)
        peers = [script(code, *files).seconds for code in (timing.FLOOR, timing.KS)]
        peers.append(script(timing.HYPPO, *files).seconds if n + m <= 5000 else "")
        cells = (
            f"{process(TWOSAMPLE, test, *files).seconds:.2f} / {call(function(test), x, y):.2f}"
            for test in TESTS
        )
        row(f"{n:,} + {m:,} x {width:,}", *peers, *cells)


def variants_table(folder, _):
    forms = {"CSV": (".csv", False), "Parquet": (".parquet", False)}
    forms |= {"mixed CSV": (".csv", True), "mixed Parquet": (".parquet", True)}
    heading("Seconds for the command, 7,000 + 7,000 x 12", "command", *forms)
    x, y = gaussian_pair(7000, 7000, 12, 0.2)
    for command in *TESTS, *VARIANTS:
        files = (save_pair(folder, x, y, *form) for form in forms.values())
        row(command, *(process(TWOSAMPLE, *command.split(), *own).seconds for own in files))


def large_table(folder, _):
    sizes, found = (10_000, 100_000, 1_000_000), {}
    for rows in sizes:
        x, y = gaussian_pair(rows, rows, 10, 0.02)
        files = save_pair(folder, x, y, ".parquet")
        for test in TESTS:
            found.setdefault(test, []).append(process(TWOSAMPLE, test, *files, "--json"))
    title = "Parquet, 10 columns of which one moves by 0.02 sd"
    heading(title, "command", *(f"{rows:,} rows" for rows in sizes), "p at a million")
    for test, runs in found.items():
        row(test, *runs, f"{json.loads(runs[-1].output)['p_value']:.2g}")


def main():
    arguments = parser_for(__doc__, 1).parse_args()
    tables = [peers_table, transport_table, shapes_table, variants_table, large_table]
    tables += [series_table, design_table] if arguments.data else []
    with tempfile.TemporaryDirectory() as folder:
        for table in tables:
            if wanted(arguments, table.__name__):
                table(Path(folder), arguments.data)


if __name__ == "__main__":
    main()
