"""What changepoint must take as no change."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from series_support import autoregression, changepoint, dated

import twosample_cli

ROWS = np.arange(400)
QUIET = {
    "white, 15 rows": lambda rng: rng.normal(size=15),
    "white": lambda rng: rng.normal(size=400),
    "memory": lambda rng: autoregression(rng, 400, 0.9),
    "walk": lambda rng: rng.normal(size=200).cumsum(),
    "swing under noise": lambda rng: autoregression(rng, 400, 0.93) + 2 * rng.normal(size=400),
    "wandering variance": lambda rng: rng.normal(0, np.exp(0.13 * autoregression(rng, 400, 0.95))),
    "Cauchy": lambda rng: rng.standard_cauchy(200),
    "growth": lambda rng: rng.lognormal(ROWS / 100, 0.1),
    "curve": lambda rng: rng.normal(60 * np.sin(ROWS / 90)),
    "weeks": lambda rng: dated(rng.poisson(100 + ROWS / 4 + 80 * (ROWS % 7 < 5))),
    "rare flag": lambda rng: 1 * (rng.random(5000) < 0.002),
    "short flags": lambda rng: 1 * (rng.random(20) < 0.3),
    "levels": lambda rng: {"v": rng.choice(list("abcdefgh"), 300)},
}


@pytest.mark.parametrize("kind", QUIET)
def test_a_background_seldom_has_a_change(kind):
    series = (QUIET[kind](np.random.default_rng(seed)) for seed in range(50))
    assert sum(twosample_cli.changepoint(own).reject for own in series) <= 6


def queue(rng):
    walk = np.cumsum(rng.poisson(2.2, 400) - rng.poisson(3, 400))
    return walk - np.minimum.accumulate(walk)


MISTAKEN = {
    "bursts": lambda rng: 1 * (autoregression(rng, 400, 0.85) > 3),
    "queue": queue,
    "at a limit": lambda rng: np.minimum(autoregression(rng, 400, 0.8), 0),
    "loss": lambda rng: (0.5 + 5 / np.sqrt(ROWS + 5)) * rng.lognormal(0, 0.03, 400),
    "held readings": lambda rng: np.repeat(rng.normal(size=80), 8),
    "daily counter": lambda rng: dated(rng.poisson(30, (12, 24)).cumsum(axis=1).ravel(), "h"),
}


@pytest.mark.parametrize("kind", MISTAKEN)
def test_what_a_series_does_all_along_is_no_change(kind):
    series = (MISTAKEN[kind](np.random.default_rng(seed)) for seed in range(12))
    assert sum(twosample_cli.changepoint(own).reject for own in series) <= 1


def test_a_huge_shock_that_lingers_is_seldom_a_step():
    shocks = np.random.default_rng(0).standard_t(3, (150, 60))
    series = lfilter([1], [1, -0.9], shocks)[:, -20:]
    assert np.mean([twosample_cli.changepoint(own).reject for own in series]) <= 0.1


@pytest.mark.parametrize(("rows", "width", "trials"), [(60, 1, 300), (60, 12, 50)])
def test_false_alarms_stay_below_alpha(rows, width, trials):
    """In white noise. At so large an alpha, twice the rate is many standard errors away."""
    series = np.random.default_rng(1).normal(size=(trials, rows, width))
    alarms = [twosample_cli.changepoint(own, alpha=0.2).reject for own in series]
    assert np.mean(alarms) <= 0.2


@pytest.mark.parametrize(
    "values", [0.3 * ROWS + 0.1, 1.02**ROWS, np.sin(ROWS / 60), 5 + np.sin(ROWS / 3), ROWS % 2]
)
def test_a_curve_without_noise_has_no_change(values):
    assert not changepoint({"v": values}, columns="v").reject


def test_two_cycles_that_no_calendar_tells(rng):
    rows = np.arange(3000)
    values = rng.normal(4 * (rows % 17 < 3) + 3 * np.sin(2 * np.pi * rows / 140.6))
    result = changepoint(values)
    assert result.background[0].periods == pytest.approx((17, 140.6), rel=0.005)
    assert not result.reject


@pytest.mark.parametrize(("period", "name"), [(12, "hour"), (288, "day")])
def test_a_cycle_has_its_own_name_and_not_its_harmonics(rng, period, name):
    values = rng.normal(10.0 * (np.arange(2000) % period < 5))
    assert changepoint(dated(values, "5min")).background[0].cycles == (name,)


@pytest.mark.parametrize("rows", [500, 200_000])
def test_a_step_is_no_cycle(rng, rows):
    result = changepoint(rng.normal(2.0 * (np.arange(rows) > rows / 2)))
    assert (result.background[0].periods, result.reject) == ((), True)


def test_cycles_and_trends_follow_the_times_and_not_the_rows(rng):
    times = pd.Timestamp("2024") + pd.to_timedelta(rng.exponential(600, 2000).cumsum(), unit="s")
    values = rng.normal(5 * np.sin((times.hour + times.minute / 60) * np.pi / 12))
    result = changepoint(pd.DataFrame({"time": times, "v": values}))
    assert (result.reject, result.background[0].cycles) == (False, ("day",))
    assert not changepoint(dated(rng.normal(ROWS / 5)).drop(range(150, 250))).reject
