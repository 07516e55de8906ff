"""Level and power at default settings when rows hang together, and with five samples.

python -m benchmarks.dependence [--data FOLDER] [--only PATTERN] [--trials N]

PATTERN is matched against the table's title and the row's name.
"""

import re
from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.designs import DESIGNS
from benchmarks.level import DEFAULTS
from benchmarks.trials import heading, parser_for, repeat, row, run_test, wanted
from twosample_cli import compare


def many_customers(rng, rows):
    """Five rows a customer on average, in random order."""
    ids = rng.integers(rows // 5, size=(2, rows)) + np.array([[0], [rows]])
    values = rng.normal(size=(2 * rows, 2))[ids] + rng.normal(size=(2, rows, 2))
    return (pd.DataFrame(v).assign(customer_id=own) for v, own in zip(values, ids, strict=True))


def long_log(rng, rows, rho=0.8):
    values = lfilter([1], [1, -rho], rng.normal(size=(2 * rows + 2000, 2)), axis=0)[2000:]
    return values[:rows], values[rows:]


def returning(rng, rows, ratio):
    """Customers in both samples, each with a mood in each; the first may be the larger."""
    usual = rng.normal(size=(rows // 4, 2))
    for size in ratio * rows, rows:
        ids = rng.integers(len(usual), size=size)
        values = (usual + 0.5 * rng.normal(size=usual.shape))[ids] + rng.lognormal(size=(size, 2))
        yield pd.DataFrame(values).assign(rare=rng.random(size) < 0.005, customer_id=ids)


def stores(rng, count, weeks):
    """One row for each store and week. Each store has its own level and its own memory."""
    swings = lfilter([1], [1, -0.6], rng.normal(size=(2 * weeks + 30, count)), axis=0)[30:]
    week, store = np.divmod(np.arange(2 * weeks * count), count)
    sales = (swings + 2 * rng.normal(size=count)).ravel()
    table = pd.DataFrame({"week": week, "store": [f"s{own}" for own in store], "sales": sales})
    return table[week < weeks], table[week >= weeks]


def customers_and_days(rng, rows):
    """New customers in each sample, who also share each day's weather."""
    for later in 0, 1:
        day, customer = rng.integers(40, size=rows), rng.integers(100, size=rows)
        amount = rng.normal(size=100)[customer] + 0.6 * rng.normal(size=40)[day]
        date = pd.Timestamp("2026-01-01") + pd.to_timedelta(day + 40 * later, "D")
        keys = {"date": date, "customer_id": customer + 1000 * later}
        yield pd.DataFrame(keys | {"amount": amount + rng.normal(size=rows)})


def unnamed_customers(rng, rows):
    """Their id has been removed, but their income and age recur."""
    for own in rng.integers(150, size=(2, rows)):
        income, age = rng.lognormal(10, 1, 150).round(), rng.integers(18, 80, 150)
        yield pd.DataFrame({"income": income[own], "age": age[own], "spent": rng.normal(size=rows)})


def bursts(rng, rows, of):
    """A tenth of the time, for 20 rows on end, a rare level or a gap takes over."""
    for _ in range(2):
        on = np.repeat(rng.random(rows // 20) < 0.1, 20)
        table = pd.DataFrame({"load": rng.normal(size=rows), "path": rng.choice([*"abcd"], rows)})
        table.loc[on, of] = {"path": "z", "load": np.nan}[of]
        yield table


LARGE = {
    "customers, 8,000": (many_customers, 8000),
    "log, 8,000": (long_log, 8000),
}
STREAMED = {"customers, 80,000": (many_customers, 80_000), "log, 80,000": (long_log, 80_000)}
HARDER = {
    "returning customers": (returning, 400, 1),
    "the same, 10 to 1": (returning, 400, 10),
    "customers who share days": (customers_and_days, 1000),
    "customers with no id": (unnamed_customers, 600),
    "40 stores x 13 weeks": (stores, 40, 13),
    "bursts of a rare level": (bursts, 2000, "path"),
    "bursts of gaps": (bursts, 2000, "load"),
    "AR(1) at 0.3, 80 rows": (long_log, 80, 0.3),
    "AR(1) at 0.98, 500 rows": (long_log, 500, 0.98),
    "random walk, 500 rows": (long_log, 500, 1),
}
FLIGHTS = "by whole days", "by destination, --unit dest", "by row"


@cache
def flights(data):
    return pd.read_parquet(data / "tables/flights.parquet")


def split_flights(rng, data, how):
    """About 2,000 rows a sample, in the table's order."""
    table = flights(data)
    table = table[rng.random(len(table)) < 0.012]
    key = dict(zip(FLIGHTS, (table.date, table.dest, table.index), strict=True))[how]
    first = key.isin(rng.permutation(key.unique())[::2])
    return table[first], table[~first]


def rejects(test, name, shifted, data, seed):
    rng, options = np.random.default_rng([seed, shifted]), {}
    if name in DESIGNS:
        draw, shift = DESIGNS[name]
        samples = draw(rng, shift * shifted)
    elif name in FLIGHTS:
        samples, options = (
            split_flights(rng, data, name),
            {"unit": "dest"} if "unit" in name else {},
        )
    else:
        draw, *sizes = (LARGE | STREAMED | HARDER)[name]
        samples = draw(rng, *sizes)
    options |= {} if shifted else {"permutations": 199}  # the level does not depend on how many
    return run_test(test, *samples, seed=seed, **options).reject


def table(arguments, title, names, tests, share, shifted=False):
    trials = max(1, int(arguments.trials * share))
    tests = [test for test in tests if re.search(arguments.test, test)]
    if chosen := [name for name in names if tests and wanted(arguments, f"{title} {name}")]:
        heading(f"{title}, {trials:,} trials", "design", *(t.replace("_", "-") for t in tests))
    for name in chosen:
        rates = (
            repeat(arguments, rejects, test, name, shifted, arguments.data, trials=trials).mean()
            for test in tests
        )
        row(name, *(f"{rate:.{2 if shifted else 3}f}" for rate in rates))


def five_arms(shift, seed):
    """Whether it rejects, and whether the last arm is in every pair that differs."""
    arms = np.random.default_rng([seed, int(shift > 0)]).normal(size=(5, 100, 4))
    arms[-1, :, 2] += shift
    result = compare(*arms, seed=seed)
    differing = [own for own in result.contrasts if own.p_adjusted <= result.alpha]
    return result.reject, bool(differing) and all(own.second == "sample 5" for own in differing)


def main():
    parser = parser_for(__doc__, 1000)
    parser.add_argument("--test", default="", help="a regular expression for the tests to run")
    arguments = parser.parse_args()
    table(arguments, "Level", DESIGNS, DEFAULTS, 1)
    table(arguments, "Power", DESIGNS, DEFAULTS[:1], 0.5, shifted=True)
    table(arguments, "Large forms", LARGE, DEFAULTS, 0.1)
    table(arguments, "Streamed", STREAMED, DEFAULTS[1:3], 0.1)
    table(arguments, "Harder", HARDER, DEFAULTS, 0.1)
    table(arguments, "Flights", FLIGHTS if arguments.data else (), DEFAULTS, 0.1)
    if wanted(arguments, "Five arms"):
        trials = max(1, arguments.trials // 4)
        heading(f"Five arms, {trials:,} trials", "shift", "rejects", "names that arm alone")
        for shift in 0.0, 0.7:
            row(shift, *repeat(arguments, five_arms, shift, trials=trials).mean(axis=0))


if __name__ == "__main__":
    main()
