"""Timings by commit, with no option."""

import pandas as pd
import pytest

from twosample_cli import changepoint


@pytest.mark.parametrize("by_benchmark", [False, True])
@pytest.mark.parametrize("repeats", [1, 3])
def test_the_commit_and_the_benchmark_are_named(rng, save, by_benchmark, repeats):
    commits = [f"{rng.integers(16**7):07x}" for _ in range(60)]
    commits[40] = "8083e09"
    rows = [
        (commit, name, base * (1.2 if i >= 40 and name == "parse" else 1) * rng.lognormal(0, 0.02))
        for i, commit in enumerate(commits)
        for name, base in [("parse", 120), ("render", 45)] * repeats
    ]
    table = pd.DataFrame(rows, columns=["at", "benchmark", "ms"])
    table = table.sort_values("benchmark", kind="stable") if by_benchmark else table
    points = changepoint(save("timings.csv", table)).change_points
    assert [(own.series, own.label) for own in points] == [("parse", "8083e09")]


def test_a_measurement_or_a_few_versions_are_still_tested(rng):
    table = {
        "build_seconds": rng.poisson([60] * 50 + [90] * 50),
        "version": ["v1"] * 70 + ["v2"] * 30,
    }
    assert changepoint(table).columns == ("build_seconds", "version")


@pytest.mark.parametrize("dated", [False, True])
def test_numbered_repeats_are_one_series(rng, dated):
    rows = [
        (f"{1000003 * i + 0xAAAAAAA:x}", day, name, run, rng.normal(50 + 5 * (i >= 40) * slow))
        for i, day in enumerate(pd.date_range("2026-01-01", periods=60))
        for name, slow in [("parse", 1), ("render", 0)]
        for run in range(3)
    ]
    table = pd.DataFrame(rows, columns=["commit", "date", "benchmark", "run", "ms"])
    result = changepoint(table if dated else table.drop(columns="date"))
    assert result.columns == ("ms",)
    assert [(own.series, own.label) for own in result.change_points] == [("parse", rows[240][0])]
