"""How often each test rejects when both samples come from one distribution.

python -m benchmarks.level [--data FOLDER] [--only PATTERN] [--trials N]

Each cell is the rate at alpha 0.05 / 0.01. A * marks a rate above alpha + 3 standard errors.
"""

from functools import cache

import numpy as np

from benchmarks.trials import heading, parser_for, repeat, row, run_test, wanted

NULLS = {
    "Gaussian, d = 2": ((100, 100), lambda rng, n: rng.normal(size=(n, 2))),
    "Gaussian, d = 50": ((100, 100), lambda rng, n: rng.normal(size=(n, 50))),
    "Cauchy": ((100, 100), lambda rng, n: rng.standard_cauchy((n, 3))),
    "binary": ((100, 100), lambda rng, n: 1.0 * (rng.random((n, 3)) < [0.5, 0.3, 0.1])),
    "mostly zero": (
        (100, 100),
        lambda rng, n: rng.normal(size=(n, 2)) * (rng.random((n, 1)) < 0.1),
    ),
    "15 + 15": ((15, 15), lambda rng, n: rng.normal(size=(n, 3))),
    "40 + 400": ((40, 400), lambda rng, n: rng.lognormal(size=(n, 3))),
}
TABLES = {"penguins": ("penguins.csv", ","), "wine": ("winequality-red.csv", ";")}
DEFAULTS = "compare", "l1_me", "l1_scf", "rank_energy", "soft_rank", "projected", "mmd"
VARIANTS = {
    "l1-me --optimize grid": ("l1_me", {"optimize": "grid"}),
    "l1-scf --optimize grid": ("l1_scf", {"optimize": "grid"}),
    "l1-me --norm l2": ("l1_me", {"norm": "l2"}),
    "l1-scf --no-whiten": ("l1_scf", {"whiten": False}),
    "mmd --estimator linear": ("mmd", {"estimator": "linear"}),
    "rank-energy --kernel gaussian": ("rank_energy", {"kernel": "gaussian"}),
    "soft-rank --kernel laplace": ("soft_rank", {"kernel": "laplace"}),
}
# Sizes at which the linear forms and the limit law take over.
LARGE_NULLS = {
    "Gaussian, 8,000 + 8,000": ((8000, 8000), NULLS["Gaussian, d = 2"][1]),
    "lognormal, 2,000 + 14,000": ((2000, 14_000), NULLS["40 + 400"][1]),
    "mostly zero, 8,000 + 8,000": ((8000, 8000), NULLS["mostly zero"][1]),
}
STREAMED_NULLS = {
    "lognormal, 60,000 + 120,000": ((60_000, 120_000), NULLS["40 + 400"][1]),
    "binary, 60,000 + 60,000": ((60_000, 60_000), NULLS["binary"][1]),
}


@cache
def real_table(data, name):
    import pandas as pd

    file, delimiter = TABLES[name]
    return pd.read_csv(data / "tables" / file, sep=delimiter)


def draw_null(null, data, rng):
    if null in TABLES:
        table = real_table(data, null)
        return (table.iloc[half] for half in np.array_split(rng.permutation(len(table))[:340], 2))
    sizes, draw = (NULLS | LARGE_NULLS | STREAMED_NULLS)[null]
    return (draw(rng, rows) for rows in sizes)


def p_values(test, null, data, seed):
    """The test's p-value and, for compare, the least of the columns' adjusted ones."""
    result = run_test(test, *draw_null(null, data, np.random.default_rng(seed)), seed=seed)
    return result.p_value, min((column.p_adjusted for column in result.by_column or ()), default=1)


def rates(values):
    def rate(alpha):
        found = np.mean(values <= alpha)
        return f"{found:.3f}" + "*" * int(
            found > alpha + 3 * np.sqrt(alpha * (1 - alpha) / len(values))
        )

    return f"{rate(0.05)} / {rate(0.01)}"


def table(arguments, title, tests, nulls, share):
    trials = max(1, int(arguments.trials * share))
    chosen = {name: test for name, test in tests.items() if wanted(arguments, f"{title} {name}")}
    if chosen:
        heading(f"{title}, {trials:,} trials", "test", *nulls)
    for name, test in chosen.items():
        found = [
            repeat(arguments, p_values, test, null, arguments.data, trials=trials) for null in nulls
        ]
        row(name, *(rates(values[:, 0]) for values in found))
        if test == "compare":
            row("compare, any column", *(rates(values[:, 1]) for values in found))


def main():
    arguments = parser_for(__doc__, 2000).parse_args()
    defaults = {name.replace("_", "-"): name for name in DEFAULTS}
    table(arguments, "Defaults", defaults, [*NULLS, *(TABLES if arguments.data else ())], 1)
    table(arguments, "Variants", VARIANTS, ["Gaussian, d = 50", "binary", "40 + 400"], 0.15)
    ambient = {"projected --ambient": ("projected", {"ambient": True, "permutations": 19})}
    table(arguments, "Slow variant", ambient, ["15 + 15"], 0.1)
    table(arguments, "Large forms", defaults, list(LARGE_NULLS), 0.05)
    streamed = {"l1-me": "l1_me", "l1-scf": "l1_scf"}
    table(arguments, "Streamed", streamed, list(STREAMED_NULLS), 0.05)


if __name__ == "__main__":
    main()
