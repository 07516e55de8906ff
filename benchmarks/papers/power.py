"""The power of the papers' tests, and whether their locations are where the difference is.

python -m benchmarks.papers.power [--data FOLDER] [--only 'l1|food|wine|projected|ball']
"""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.problems import FURTHER, PROBLEMS
from benchmarks.trials import grouped, heading, parser_for, repeat, row, run_test, wanted

# Rows that the authors' code had, its ME and SCF power there, and the rows that ours gets.
L1 = {
    "one_mean": (400, 0.79, 0.51, [100]),
    "one_variance": (4000, 0.57, 0.80, [1000]),
    "blobs": (8000, 0.51, 0.84, [4000]),
    "far_mixture": (1000, 0.24, 0.97, [500]),
    "oblique_variance": (800, 0.55, 0.67, [400]),
    "dense_mean": (600, 0.71, 0.60, [600, 300]),
    "correlation": (800, 0.96, 1.00, [800, 400]),
    "higgs": (10_000, 0.54, 0.95, [10_000, 5000]),
}
# The paper's type-II error for L1-opt-ME and MMD-quad.
FAST_FOOD = {
    "Burger King": (0.112, 0.184),
    "Taco Bell": (0.554, 0.666),
    "Wendy's": (0.156, 0.208),
    "Arby's": (0.000, 0.004),
    "KFC": (0.912, 0.980),
}
PROJECTED = {"laplace_shift": 200, "wide_column": 200, "oblique_variance": 400}
WINE = {"quality 5 against 6": 100, "density up by 0.15 sd": 400, "a quarter misjoined": 600}
BALL_TABLES = "flights.parquet", "diamonds.parquet", "winequality-white.csv"


def draw(problem, rows, seed, data=None):
    rng = np.random.default_rng(seed)
    if problem == "higgs":
        events = grouped(data / "higgs_jet_phi.csv", "label").values()
        return [rng.permutation(own)[:rows] for own in events]
    return (PROBLEMS | FURTHER)[problem](rng, rows)


def rejects(tests, problem, rows, options, data, seed):
    x, y = draw(problem, rows, seed, data)
    return [run_test(test, x, y, seed=seed, **options).reject for test in tests]


def l1_table(arguments):
    columns = "problem", "its rows", "its ME", "its SCF", "our rows", "l1-me", "l1-scf"
    heading("The L1 tests at alpha 0.01, beside the authors' code", *columns)
    for problem, (*theirs, sizes) in L1.items():
        options = {"alpha": 0.01, "locations": 3 if problem == "higgs" else 5}
        for rows in sizes if problem != "higgs" or arguments.data else ():
            fixed = ("l1_me", "l1_scf"), problem, rows, options, arguments.data
            row(problem, *theirs, rows, *repeat(arguments, rejects, *fixed).mean(axis=0))


def fast_food_rejects(tests, brand, data, seed):
    """McDonald's against a brand, or against itself in random halves."""
    brands = grouped(data / "fast_food.csv", "brand")
    rng = np.random.default_rng(seed)
    # The file lists neighbours together, where the paper takes the sites as independent.
    x, y = rng.permutation(brands["McDonald's"]), rng.permutation(brands[brand])
    if brand == "McDonald's":
        x, y = np.array_split(x, 2)
    return [run_test(test, x, y, alpha=0.01, seed=seed).reject for test in tests]


def food_table(arguments):
    tests = ("l1_me", {"locations": 3}), ("l1_scf", {"locations": 3}), "mmd"
    columns = "against", "paper's L1-opt-ME", "paper's MMD-quad", "l1-me", "l1-scf", "mmd"
    heading("Type-II error on McDonald's sites at alpha 0.01, J = 3", *columns)
    errors = []
    for brand, theirs in FAST_FOOD.items():
        found = repeat(arguments, fast_food_rejects, tests, brand, arguments.data)
        errors.append([*theirs, *(1 - found.mean(axis=0))])
        row(brand, *(f"{error:.3f}" for error in errors[-1]))
    row("mean", *(f"{error:.3f}" for error in np.mean(errors, axis=0)))
    found = repeat(arguments, fast_food_rejects, tests, "McDonald's", arguments.data)
    row("itself (type-I error)", "", "", *(f"{rate:.3f}" for rate in found.mean(axis=0)))


def projected_table(arguments):
    tests = "projected", "soft_rank"
    heading("projected at alpha 0.05", "problem", "rows", "projected", "soft-rank")
    for problem, rows in PROJECTED.items():
        row(problem, rows, *repeat(arguments, rejects, tests, problem, rows, {}, None).mean(axis=0))


@cache
def numbers_of(data, name):
    """The table's distinct complete rows, in its columns of numbers."""
    path = data / "tables" / name
    table = pd.read_csv(path, sep=";") if path.suffix == ".csv" else pd.read_parquet(path)
    return table.select_dtypes("number").dropna().drop_duplicates().astype(float)


def wine_rejects(change, rows, data, seed):
    rng = np.random.default_rng(seed)
    wine = numbers_of(data, "winequality-white.csv").sample(frac=1, random_state=rng)
    quality, density = wine.pop("quality"), wine.columns.get_loc("density")
    x, y = np.split(wine.to_numpy()[: 2 * rows].copy(), 2)
    if change.startswith("quality"):
        x, y = (wine[quality == grade].to_numpy()[:rows] for grade in (5, 6))
    elif change.startswith("density"):
        y[:, density] += 0.15 * wine.density.std()
    else:
        y[: rows // 4, density] = rng.permutation(y[: rows // 4, density])
    return [run_test(test, x, y, alpha=0.01, seed=seed).reject for test in ("l1_me", "l1_scf")]


def wine_table(arguments):
    heading("White wine, 11 correlated columns, alpha 0.01", "change", "rows", "l1-me", "l1-scf")
    for case in WINE.items():
        row(*case, *repeat(arguments, wine_rejects, *case, arguments.data).mean(axis=0))


def ball_trial(name, data, seed):
    """Whether l1-me rejects, has its first example in the ball, and names the right sample."""
    rng, table = np.random.default_rng(seed), numbers_of(data, name)
    rows = table.iloc[rng.choice(len(table), min(4000, len(table)), replace=False)]
    centre, scales = rows.iloc[0], rows.std()
    distances = np.linalg.norm((rows - centre) / scales, axis=1)
    radius = np.quantile(distances, 0.05)
    second = rng.random(len(rows)) < np.where(distances <= radius, 0.85, 0.5)
    result = run_test("l1_me", rows[~second], rows[second], seed=seed)
    first = result.locations[0]
    gaps = ((pd.Series(first.example) - centre) / scales).dropna()
    return result.reject, np.linalg.norm(gaps) <= radius * (1 + 1e-9), first.denser_in == "y"


def ball_table(arguments):
    columns = "table", "rejects", "example in the ball", "said to be denser in the second"
    heading("A ball with 5% of 4,000 rows, 85% of them the second sample's", *columns)
    for name in BALL_TABLES:
        found = repeat(arguments, ball_trial, name, arguments.data)
        row(name, found[:, 0].mean(), *found[found[:, 0], 1:].mean(axis=0))


def main():
    arguments = parser_for(__doc__, 300).parse_args()
    real = (food_table, wine_table, ball_table) if arguments.data else ()
    for table in (l1_table, projected_table, *real):
        if wanted(arguments, table.__name__):
            table(arguments)


if __name__ == "__main__":
    main()
