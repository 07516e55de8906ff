"""The papers' tests on large files, their scan beside changeforest, and POT's sparse solver.

python -m benchmarks.papers.speed --data FOLDER [--only 'flights|large|scan|simplex']
"""

import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import timing
from benchmarks.speed import CHANGEFOREST
from benchmarks.timing import TWOSAMPLE, call, gaussian_pair, process, save_pair, script
from benchmarks.trials import heading, parser_for, row, wanted
from twosample_cli import rank_energy
from twosample_cli.core.transport import assignment


def _beside(title, floor, files, tests):
    heading(title, "command", "ours", "floor", "floors")
    for test in tests:
        ours = process(TWOSAMPLE, test, *files)
        row(test, ours, floor, ours.seconds / floor.seconds)


def flights_table(folder, data):
    import pandas as pd

    flights, files = pd.read_parquet(data / "tables/flights.parquet"), ("a.csv", "b.csv")
    files = [folder / name for name in files]
    for start, path in enumerate(files):
        flights[start::2].to_csv(path, index=False)
    _beside("Flights, 168,000 rows", script(timing.FLOOR, *files), files, ["l1-me", "soft-rank"])


def large_table(folder, _):
    files = save_pair(folder, *gaussian_pair(10**7, 10**7, 10, 0.02), ".parquet")
    _beside("10 million x 10", script(timing.BARE_SCAN, *files), files, ["l1-me", "l1-scf"])


def scan_table(_, data):
    path, options = data / "hasc/person020051.csv", ("--statistic", "soft-rank", "--window", 250)
    heading("person020051, 27,998 x 3", "the paper's scan", "changeforest")
    row(process(TWOSAMPLE, "changepoint", path, *options), script(CHANGEFOREST, path))


def _network_simplex(pairs, copies, owners, prices):
    """In place of the shortest paths, on the same likely pairs and from the same prices."""
    import ot
    from scipy.sparse import coo_array

    values, starts = pairs.scores - prices[pairs.rows], pairs.starts()
    costs = np.repeat(np.maximum.reduceat(values, starts[:-1]), np.diff(starts)) - values
    matrix = coo_array((costs / costs.max() + 1e-9, (pairs.rows, pairs.targets)))
    plan, log = ot.emd(1.0 * copies, np.ones(len(owners)), matrix, numItermax=10**9, log=True)
    assert log["result_code"] == 1
    plan, owners = coo_array(plan), owners.copy()
    owners[plan.col[plan.data > 0.5]] = plan.row[plan.data > 0.5]
    return owners, prices - log["u"] * costs.max()


def simplex_table(*_):
    heading("rank_energy(exact=True), seconds", "rows a sample", "shortest paths", "POT's simplex")
    for rows, width in (2000, 3), (10_000, 3), (10_000, 10):
        pair = gaussian_pair(rows, rows, width)
        ours = call(rank_energy, *pair, exact=True)
        with patch.multiple(assignment, _balance=_network_simplex, ROUNDING=1e-9):
            row(f"{rows:,} x {width}", ours, call(rank_energy, *pair, exact=True))


def main():
    arguments = parser_for(__doc__, 1).parse_args()
    real = (flights_table, scan_table) if arguments.data else ()
    with tempfile.TemporaryDirectory() as folder:
        for table in (*real, large_table, simplex_table):
            if wanted(arguments, table.__name__):
                table(Path(folder), arguments.data)


if __name__ == "__main__":
    main()
