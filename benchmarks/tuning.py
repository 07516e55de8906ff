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


def _states(rng, n, leaving):
    """A Markov chain on 0 and 1, which leaves each with its own chance."""
    lengths = rng.geometric(np.resize(leaving, 2 * n))
    return np.repeat(np.arange(2 * n) % 2, lengths)[n : 2 * n]


def queue(rng):
    """Lindley's recursion: jobs that wait for a server that is busy 60% to 90% of the time."""
    n = _rows(rng, 200)
    walk = np.cumsum(rng.poisson(3 * rng.uniform(0.6, 0.9), n + 200) - rng.poisson(3, n + 200))
    waiting = (walk - np.minimum.accumulate(walk))[200:]
    return None, waiting.astype(float), 2 * waiting.std()


def rain(rng):
    wet = _states(rng, n := _rows(rng, 200), [rng.uniform(0.1, 0.3), 0.4])
    return _times(n, "D"), np.round(wet * rng.gamma(0.7, 8, n), 1), 4.0


def orders(rng):
    """Overdispersed counts, at a rate that swings."""
    n, rate = _rows(rng, 100), np.exp(rng.uniform(0, 4))
    rates = rate * np.exp(0.3 * _memory(rng, n, 0.8)) * rng.gamma(3, 1 / 3, n)
    return None, rng.poisson(rates).astype(float), np.sqrt(rate + rate**2 / 2)


def conversion(rng):
    """A share of visits that are few at night."""
    n = _rows(rng, 200)
    visits = 1 + rng.poisson(110 + 100 * np.sin(np.arange(n) * np.pi / 12))
    return _times(n, "h"), rng.binomial(visits, 0.05) / visits, 0.03


def incidents(rng):
    """A latency whose spikes die away over a few rows."""
    n = _rows(rng, 200)
    spikes = (rng.random(n) < 0.02) * rng.exponential(15, n)
    return None, 50 + rng.normal(size=n) + lfilter([1], [1, -rng.uniform(0.4, 0.8)], spikes), 2.0


def two_modes(rng):
    """Timings on a fast machine or a slow one."""
    n = _rows(rng, 60)
    return None, 100 + 8 * (rng.random(n) < rng.uniform(0.1, 0.5)) + rng.normal(size=n), 4.0


def solar(rng):
    n = _rows(rng, 300)
    sun = np.maximum(np.sin(np.arange(n) * np.pi / 12) - 0.1, 0)
    return _times(n, "h"), sun / (1 + np.exp(-1 - 1.5 * _memory(rng, n, 0.9))), 0.2


def weather(rng):
    n = _rows(rng, 300)
    day = (4 + _memory(rng, n, 0.98)) * np.sin(np.arange(n) * np.pi / 12)
    return _times(n, "h"), np.round(12 + day + 3 * _ar(_memory(rng, n, 0.6), 0.98) / 2, 1), 3.0


def swelling(rng):
    """A daily cycle that grows to several times its size."""
    hour = np.arange(n := _rows(rng, 300))
    day = rng.uniform(2, 6) * (1 + 3 * hour / n) * np.sin(hour * np.pi / 12)
    return _times(n, "h"), day + rng.normal(size=n), 1.0


def thermostat(rng):
    """Up and down between two bounds, at an uneven pace."""
    n = _rows(rng, 300)
    phase = np.cumsum(np.exp(0.3 * _memory(rng, n, 0.9))) / rng.uniform(10, 40)
    return None, 20 + 2 * np.abs(phase % 1 - 0.5) + 0.05 * rng.normal(size=n), 0.3


def rolling(rng):
    """A moving average, as dashboards export."""
    n, window = _rows(rng, 100), rng.choice([3, 7, 28])
    sums = np.convolve(rng.normal(size=n + window - 1), np.ones(window), "valid")
    return None, 50 + sums / np.sqrt(window), 1.0


def held(rng):
    """Polled more often than it is measured, so each reading repeats."""
    n, repeats = _rows(rng, 200), rng.integers(2, 11)
    return None, np.repeat(50 + _memory(rng, n, 0.3), repeats)[:n], 1.0


def cron(rng):
    """Every five minutes, with a job each hour and a longer one each night."""
    tick = np.arange(n := _rows(rng, 900, 5000))
    jobs = 20 * (tick % 12 == 3) + 40 * (tick % 288 // 8 == 5)
    return _times(n, "5min"), 10 + jobs * rng.normal(1, 0.1, n) + _memory(rng, n, 0.4), 1.0


def month_end(rng):
    times = _times(n := _rows(rng, 200, 1500), "D")
    return times, 100 + 10 * (times.days_in_month - times.day < 3) + rng.normal(size=n), 1.0


def day_so_far(rng):
    """A counter that starts again at midnight."""
    days = _rows(rng, 10, 100)
    return _times(24 * days, "h"), rng.poisson(30.0, (days, 24)).cumsum(axis=1).ravel(), 20.0


def training(rng):
    """A loss that falls as a power of the steps."""
    n = _rows(rng, 100)
    loss = 0.5 + 5 * (np.arange(n) + rng.uniform(2, 20)) ** -rng.uniform(0.3, 0.8)
    return None, loss * np.exp(0.03 * rng.normal(size=n)), 0.03 * loss


def uptime(rng):
    n = _rows(rng, 100)
    return None, np.round(100 - (rng.random(n) < 0.2) * rng.lognormal(-2, 1.5, n), 2), 0.3


def flicker(rng):
    """Long memory: the power falls as one over the frequency, to a power of 0.4 to 1."""
    n = _rows(rng, 200)
    shape = np.arange(1, 2 * n + 2) ** -rng.uniform(0.2, 0.5)
    values = np.fft.irfft(np.fft.rfft(rng.normal(size=4 * n)) * shape)
    return None, values[:n] / values.std(), 1.0


def status(rng):
    """A flag that keeps its state for 3 to 30 rows on average."""
    return None, 1.0 * _states(rng, _rows(rng, 300), 1 / rng.uniform(3, 30, 2)), 0.5


BACKGROUNDS = {
    own.__name__: own
    for kind in (
        (white, memory, two_memories, hidden_swing, skewed, heavy, spikes, spells),
        (price, total, slope, curve, sales, load, machine, quarters),
        (few_counts, bursts, rounded, saturating),
        (queue, rain, orders, conversion, incidents, two_modes, solar, weather, swelling),
        (thermostat, rolling, held, cron, month_end, day_so_far, training, uptime, flicker, status),
    )
    for own in kind
}
