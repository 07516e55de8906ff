"""The backgrounds on which changepoint's constants were chosen, in the form of logged.py."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def _rows(rng, low=40, high=3000):
    return int(np.exp(rng.uniform(np.log(low), np.log(high))))


def _ar(shocks, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)


def _memory(rng, n, rho):
    return _ar(rng.normal(size=n + 500), rho)[500:]


def _times(n, every):
    return pd.date_range("2019-05-07", periods=n, freq=every)


def white(rng):
    return None, rng.normal(size=_rows(rng)), 1.0


def memory(rng):
    return None, _memory(rng, _rows(rng, 100), rng.uniform(0.2, 0.95)), 1.0


def two_memories(rng):
    n = _rows(rng, 200)
    return None, 0.8 * _memory(rng, n, 0.5) + 0.6 * _memory(rng, n, rng.uniform(0.9, 0.99)), 1.0


def hidden_swing(rng):
    n, share = _rows(rng, 150), rng.uniform(0.2, 0.7)
    swing = _memory(rng, n, rng.uniform(0.85, 0.97))
    return None, np.sqrt(share) * swing + np.sqrt(1 - share) * rng.normal(size=n), 1.0


def skewed(rng):
    return None, rng.lognormal(3, 0.7, _rows(rng)), 15.0


def heavy(rng):
    return None, rng.standard_t(rng.uniform(1.5, 4), _rows(rng)), 1.5


def spikes(rng):
    n = _rows(rng)
    return None, 40 + rng.normal(size=n) + (rng.random(n) < 0.05) * rng.gamma(2, 6, n), 1.0


def price(rng):
    values = 50 * np.exp(np.cumsum(0.01 * rng.standard_t(4, n := _rows(rng))))
    return _times(n, "B"), values, 0.05 * values


def total(rng):
    return None, np.cumsum(rng.poisson(20, _rows(rng))).astype(float), 20.0


def slope(rng):
    n = _rows(rng)
    return None, rng.uniform(-20, 20) * np.arange(n) / n + _memory(rng, n, 0.3), 1.0


def curve(rng):
    along = np.linspace(0, 1, n := _rows(rng, 80))
    shapes = np.exp(3 * along) / 20, 1 / (1 + np.exp(4 - 8 * along)), np.sin(4 * along), along**2
    return None, rng.uniform(20, 200) * shapes[rng.integers(4)] + rng.normal(size=n), 1.0


def sales(rng):
    """Growing, with a week and a year that grow along."""
    day = np.arange(n := _rows(rng, 750, 2500))
    logs = 5 + day / 1500 + rng.normal(0, 0.3, 7)[day % 7] + 0.2 * np.sin(day / 58.13) ** 3
    return _times(n, "D"), np.exp(logs + 0.06 * _memory(rng, n, 0.4)), 0.06 * np.exp(logs)


def load(rng):
    """Every ten minutes, with a day, and a tenth of the rows lost."""
    n = _rows(rng, 600, 5000)
    level = 30 + 20 * np.maximum(np.sin(np.arange(n) * np.pi / 72), 0) ** 2
    kept = rng.random(n) > 0.1
    return _times(n, "10min")[kept], (level + _memory(rng, n, 0.5))[kept], 1.0


def machine(rng):
    """A sawtooth whose period no calendar tells."""
    n = _rows(rng, 300)
    return None, 8 * (np.arange(n) / rng.uniform(5, 40) % 1) + rng.normal(size=n), 1.0


def quarters(rng):
    n = _rows(rng, 40, 160)
    values = rng.normal(0, 4, 4)[np.arange(n) % 4] + 0.2 * np.arange(n) + rng.normal(size=n)
    return _times(n, "QS"), 80 + values, 1.0


def few_counts(rng):
    rate = np.exp(rng.uniform(-2, 2))
    return None, rng.poisson(rate, _rows(rng, 100)).astype(float), np.sqrt(rate)


def bursts(rng):
    n = _rows(rng, 300)
    return None, 1.0 * (_memory(rng, n, rng.uniform(0.6, 0.9)) > rng.uniform(0, 2)), 0.5


def rounded(rng):
    return None, np.round(20 + _memory(rng, _rows(rng, 200), 0.98)), 1.0


def saturating(rng):
    return None, np.minimum(_memory(rng, _rows(rng, 200), 0.8), rng.uniform(0, 1)), 1.0


def spells(rng):
    n = _rows(rng, 200)
    scale = np.exp(rng.uniform(0.2, 0.6) * _memory(rng, n, rng.uniform(0.9, 0.98)))
    return None, scale * rng.normal(size=n), 1.2


BACKGROUNDS = {
    own.__name__: own
    for kind in (
        (white, memory, two_memories, hidden_swing, skewed, heavy, spikes, spells),
        (price, total, slope, curve, sales, load, machine, quarters),
        (few_counts, bursts, rounded, saturating),
    )
    for own in kind
}
