"""Writes the synthetic sample files again: python sample_data/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent


def customers(rng, rows, later):
    """Later customers are older, more often lack an income, and may be on a new plan."""
    age = rng.gamma(14, 3.0, rows) + 5 * later
    income = np.exp(10.1 + 0.008 * (age - 5 * later) + rng.normal(0, 0.35, rows))
    plans = [0.45, 0.32, 0.13, 0.1] if later else [0.5, 0.35, 0.15, 0]
    return pd.DataFrame(
        {
            "customer_id": rng.choice(900_000, rows, replace=False) + 100_000,
            "age": age.round().astype(int),
            "income": pd.array(income.round(-2), "Int64"),
            "visits": rng.poisson(4, rows),
            "basket": rng.lognormal(3.4, 0.5, rows).round(2),
            "plan": rng.choice(["free", "plus", "pro", "family"], rows, p=plans),
        }
    ).assign(income=lambda table: table.income.mask(rng.random(rows) < (0.15 if later else 0.02)))


def sensor(rng, rows=1200):
    """The temperature steps up at row 400, and the vibration doubles at row 850."""
    noise = rng.normal(size=(rows, 3))
    for row in range(1, rows):
        noise[row] += [0.6, 0.2, 0.8] * noise[row - 1]
    row = np.arange(rows)
    return pd.DataFrame(
        {
            "time": pd.date_range("2026-03-02", periods=rows, freq="10min"),
            "temperature": (61 + 0.4 * noise[:, 0] + 1.8 * (row >= 400)).round(2),
            "vibration": (0.11 * noise[:, 1] * (1 + (row >= 850))).round(3),
            "pressure": (4.2 + 0.03 * noise[:, 2]).round(3),
        }
    )


def simulation(rng, rows, correlation):
    """The same height and weight, one at a time; only their correlation is set."""
    height, weight = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], rows).T
    pulse = rng.normal(72, 9, rows)
    table = {"height": 171 + 9 * height, "weight": 74 + 12 * weight, "pulse": pulse}
    return pd.DataFrame(table).round(1)


def orders(rng, first, days):
    """Each day has its own traffic, mix of channels and prices, and weekends are busier."""
    tables = []
    for day in pd.date_range(first, periods=days):
        rows = rng.poisson(100 * rng.lognormal(0.25 * (day.weekday() > 4), 0.08))
        items = 1 + rng.poisson(1.5, rows)
        table = {
            "day": day,
            "channel": rng.choice(["web", "app", "shop"], rows, p=rng.dirichlet([25, 15, 10])),
            "items": items,
            "total": (items * rng.lognormal(rng.normal(2.5, 0.08), 0.25, rows)).round(2),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def bad_week(rng):
    """One day never arrives, and on the last the app sends its totals in cents."""
    week = orders(rng, "2026-03-02", 7).loc[lambda table: table.day.dt.day != 5]
    cents = (week.day == week.day.max()) & (week.channel == "app")
    return week.assign(total=week.total.mask(cents, (100 * week.total).round()))


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    customers(rng, 800, later=False).to_csv(FOLDER / "before.csv", index=False)
    customers(rng, 650, later=True).to_csv(FOLDER / "after.csv", index=False)
    sensor(rng).to_csv(FOLDER / "sensor.csv", index=False)
    simulation(rng, 500, 0.7).to_parquet(FOLDER / "measured.parquet", index=False)
    simulation(rng, 500, 0.1).to_parquet(FOLDER / "simulated.parquet", index=False)
    rng = np.random.default_rng(2)
    orders(rng, "2026-01-19", 42).to_csv(FOLDER / "orders-history.csv", index=False)
    bad_week(rng).to_csv(FOLDER / "orders-week.csv", index=False)
