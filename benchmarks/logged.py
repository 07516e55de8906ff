"""Seeded series of the kinds that people log, each with random length, shape and noise.

A background gives (times, values, unit): `unit` is the size, at each row, of the noise that its
trend and cycles leave over. None of them holds a change. These check the
defaults; tuning.py has wider kinds for choosing them.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def _times(n, every):
    return pd.date_range("2021-01-04", periods=n, freq=every)


def _ar(rng, n, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=n + 200))[200:]


def flat(rng):
    n = rng.integers(100, 600)
    return _times(n, "D"), 50 + rng.normal(size=n), 1.0


def trend(rng):
    n = rng.integers(150, 700)
    return _times(n, "D"), np.linspace(0, rng.uniform(-30, 30), n) + _ar(rng, n, 0.2), 1.0


def growth(rng):
    n = rng.integers(200, 700)
    level = 100 * np.exp(np.linspace(0, rng.uniform(1.5, 4), n))
    return _times(n, "D"), level * np.exp(0.08 * rng.normal(size=n)), 0.08 * level


def weekly(rng):
    n = rng.integers(150, 500)
    week = np.r_[rng.normal(size=5), rng.normal(-rng.uniform(4, 12), 1, 2)]
    drift = np.linspace(0, rng.uniform(-8, 8), n)
    return _times(n, "D"), 100 + week[np.arange(n) % 7] + drift + _ar(rng, n, 0.2), 1.0


def yearly(rng):
    """Daily, with a week and three or four years."""
    n = rng.integers(1100, 1500)
    day = np.arange(n)
    year = rng.uniform(3, 8) * np.sin(2 * np.pi * (day / 365.25 + rng.random()))
    return _times(n, "D"), 100 + year - 6 * (day % 7 > 4) + _ar(rng, n, 0.3), 1.0


def monthly(rng):
    n = rng.integers(96, 240)
    month = 5 * np.sin(np.pi * np.arange(12) / 6) + 3 * rng.normal(size=12)
    drift = np.linspace(0, rng.uniform(0, 25), n)
    return _times(n, "MS"), 100 + month[np.arange(n) % 12] + drift + rng.normal(size=n), 1.0


def traffic(rng):
    """Hourly counts, busy in office hours."""
    hour = np.arange(168 * rng.integers(5, 9))
    busy = (hour % 24 > 8) & (hour % 24 < 18) & (hour // 24 % 7 < 5)
    rate = 150 + rng.uniform(100, 600) * busy
    return _times(len(hour), "h"), rng.poisson(rate).astype(float), np.sqrt(rate)


def timings(rng):
    """A benchmark by commit, with the odd slow run."""
    n = rng.integers(60, 300)
    slow = (rng.random(n) < 0.04) * rng.exponential(15, n)
    return _times(n, "D"), 100 + rng.normal(size=n) + slow, 1.0


def stormy(rng):
    """GARCH(1, 1): calm and stormy spells."""
    values, variance = [], 1.0
    for shock in rng.normal(size=rng.integers(600, 1200)):
        values.append(shock * np.sqrt(variance))
        variance = 0.05 + 0.1 * values[-1] ** 2 + 0.85 * variance
    return _times(len(values), "D"), np.array(values), 1.0


def swell(rng):
    """A slow swing under measurement noise."""
    n = rng.integers(400, 1000)
    return _times(n, "h"), 0.7 * _ar(rng, n, 0.93) + 0.7 * rng.normal(size=n), 1.0


BACKGROUNDS = {
    f.__name__: f
    for f in (flat, trend, growth, weekly, yearly, monthly, traffic, timings, stormy, swell)
}
PERIODS = {"weekly": 7, "yearly": 365.25, "monthly": 12, "traffic": 168}
CHANGES = ("step", "bend", "late")


def draw(rng, background, change=None):
    """A table of time and value, the row of the change, and how near a finding must be.

    step: 2.5 units. bend: the slope changes, and adds 10 units by the end.
    late: 8 units, in the last 3 to 6 rows, as when yesterday's release broke something.
    dip: 4 units for 8 rows, which is two changes.
    """
    times, values, unit = background(rng)
    n = len(values)
    at = n - rng.integers(3, 7) if change == "late" else int(n * rng.uniform(0.3, 0.7))
    since = np.maximum(np.arange(n) - at + 1, 0)
    shape, margin = {
        None: (0, 0),
        "step": (2.5 * (since > 0), 5),
        "bend": (10 * since / since[-1], n // 12),
        "dip": (4.0 * ((since > 0) & (since <= 8)), 2),
        "late": (8.0 * (since > 0), 2),
    }[change]
    values = values + rng.choice([-1, 1]) * shape * unit
    return pd.DataFrame({"time": times, "value": values}), at, margin
