"""Cycles: those that the calendar suggests or the periodogram shows, each a sum of harmonics."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.noise import noises
from twosample_cli.core.changepoint.background.spectrum import CYCLE, HARMONIC, Spectrum, wave
from twosample_cli.core.changepoint.background.wild import block_means, moving_mean
from twosample_cli.core.changepoint.regression import Fit

# Power: on less, a step passes for a cycle. The turns for a cycle to be looked for, and for its
# spectrum to be enough; the ticks for the periodogram to be searched.
FEWEST_TURNS, PLAIN_TURNS, FEWEST_TICKS = 2, 3, 32
MOST_UNSUGGESTED = 3  # speed
ONCE_FOUND = 2.0  # power: where a harmonic adds more to a cycle than it costs, by Akaike's rule
# Level: a change can hide or feign a harmonic of so few turns, so up to MOST_SLOW of them are
# fitted again with the changes. The first few of a cycle are always kept for that.
SLOW_TURNS, MOST_SLOW, FIRST_HARMONICS, SLOW_BLOCKS = 12, 4, 3, 256
SHORTEST_WINDOW = 24  # power: the ticks over which a cycle has a strength of its own
WINDOW_COST = 3.0  # power: in deviance, for each such window, so that noise is not fitted
STEADY = 0.005  # power: times within this share of their span from an even pace count as even
CLIPPED = 5.0  # power: times the mean size of a shock, so that a change is not read as a cycle


@dataclass(frozen=True)
class Cycles:
    periods: tuple[float, ...] = ()  # in ticks
    values: Array | float = 0.0  # at each row
    slow: tuple[float, ...] = ()  # frequencies

    def waves(self, ticks: Array) -> Array:
        angles = 2 * np.pi * np.array(self.slow)[:, None] * ticks
        return np.vstack([np.cos(angles), np.sin(angles)])


def steady(ticks: Array) -> Array:
    """Without the kinks of a few lost rows, by which a slow curve could fit a step there."""
    even = np.linspace(ticks[0], ticks[-1], len(ticks))
    return even if np.abs(ticks - even).max() <= STEADY * (ticks[-1] - ticks[0]) else ticks


def find_cycles(values: Array, ticks: Array, suggested: Collection[float], search: bool) -> Cycles:
    """Of the `suggested` periods, in their order, and then by a search. `ticks` never fall."""
    length = int(ticks[-1] - ticks[0]) + 1
    usable = [period for period in suggested if 2 <= period <= length / FEWEST_TURNS]
    tries = [*usable, *[0.0] * (MOST_UNSUGGESTED * (search and length >= FEWEST_TICKS))]
    cycles = Cycles()
    if not tries:
        return cycles
    ticks = ticks - ticks[0]
    spectrum = Spectrum.of(_on_grid(values, ticks))
    first, least = tries[0], min(usable, default=0)
    if least < first and spectrum.excess(least) > max(0.8 * spectrum.excess(first), CYCLE):
        tries.insert(0, tries.pop(tries.index(least)))  # the day may be only its hours
    for known in tries:
        period = known or spectrum.strongest_period(cycles.periods)
        shown = period and length >= PLAIN_TURNS * period and spectrum.shows(period)
        if shown or (known and _is_slow_cycle(values - cycles.values, ticks, known)):
            cycles = fit_cycles(values, ticks, [*cycles.periods, float(period)])
            spectrum = Spectrum.of(_on_grid(values - cycles.values, ticks))
        elif not known:
            break
    return cycles


def _is_slow_cycle(values: Array, ticks: Array, period: float) -> bool:
    """A cycle of few turns has too few frequencies around it to tell the noise, so its first
    harmonics are weighed against every noise instead."""
    if ticks[-1] > SLOW_TURNS * period or period <= 2 * FIRST_HARMONICS or len(values) < 20:
        return False
    block = -(-len(values) // SLOW_BLOCKS)
    means, clock = block_means(values, block), block_means(steady(ticks) + 0.5, block)
    deviances = []
    for count in range(FIRST_HARMONICS + 1):
        waves = Cycles(slow=tuple(np.arange(1, count + 1) / period)).waves(clock)
        fit = Fit.of(means - means.mean(), clock, waves, noises(len(means), True), 0)
        deviances.append(fit.deviance + 2 * (HARMONIC - 1) * count)
    return deviances[0] - min(deviances) > 2 * CYCLE


def fit_cycles(values: Array, ticks: Array, periods: Sequence[float]) -> Cycles:
    """By backfitting. Each round has a better noise, and clips the shocks that changes leave."""
    length = int(ticks[-1] - ticks[0]) + 1
    periods = [period for period in periods if 2 <= period <= length / FEWEST_TURNS]
    if not periods:
        return Cycles()
    ticks = ticks - ticks[0]
    waves, total = [np.zeros(length)] * len(periods), np.zeros(length)
    for clipping in (False, True, True):
        spectrum, slow = Spectrum.of(_on_grid(values - total[ticks], ticks)), list[float]()
        limit = CLIPPED * np.abs(spectrum.shocks).mean() if clipping else np.inf
        shocks = spectrum.shocks.clip(-limit, limit)
        # The mean over a moving turn holds no cycle, only the trend that would leak into one.
        shocks -= moving_mean(shocks, _window(max(periods)))
        for i, period in enumerate(periods):
            shocks += _filtered(waves[i], spectrum.rho)
            amplitudes, powers = spectrum.harmonics(period, shocks)
            frequencies = np.arange(len(powers)) / period
            # Where few harmonics stand out, most that pass a low bar would be noise.
            kept = powers > (ONCE_FOUND if np.mean(powers > HARMONIC) > 0.1 else HARMONIC + 1)
            kept[1 : FIRST_HARMONICS + 1] = True
            response = 1 - min(spectrum.rho, 1 - 1e-9) * np.exp(-2j * np.pi * frequencies)
            waves[i] = wave(amplitudes * kept / (response + 1e-9), period, length)
            shocks -= _filtered(waves[i], spectrum.rho)
            slow += frequencies[kept & (frequencies * length <= SLOW_TURNS)].tolist()
        total = np.sum(waves, axis=0)
    if fast := [period for period in periods if 2 * FEWEST_TURNS * period <= length]:
        total *= _strength(shocks, _filtered(total, spectrum.rho), _window(max(fast)))
    return Cycles(tuple(periods), total[ticks], tuple(sorted({*slow})[:MOST_SLOW]))


def _strength(shocks: Array, cycle: Array, window: int) -> Array | float:
    """A cycle may swell or fade: its factor in a moving window of whole turns, if that pays."""
    cross, own = (np.concatenate([[0], np.cumsum(cycle * other)]) for other in (shocks, cycle))
    variance, best, most = shocks @ shocks / len(shocks), 0, 2 * CYCLE
    while 2 * window <= len(cycle) and own[-1]:
        gains = np.diff(cross[::window]) ** 2 / (np.diff(own[::window]) + 1e-9 * own[-1])
        if (gain := gains.sum() / (variance + 1e-300) - WINDOW_COST * len(gains)) > most:
            best, most = window, gain
        window *= 3
    if not best:
        return 1.0
    factors = (cross[best:] - cross[:-best]) / (own[best:] - own[:-best] + 1e-9 * own[-1])
    return 1 + np.pad(factors, ((best - 1) // 2, best // 2), "edge")


def _window(period: float) -> int:
    return round(period * np.ceil(SHORTEST_WINDOW / period))


def _filtered(values: Array, rho: float) -> Array:
    return np.concatenate([[0], values[1:] - rho * values[:-1]])


def _on_grid(values: Array, ticks: Array) -> Array:
    """One value a tick: the mean of its rows, or else a line between its neighbours."""
    if len(ticks) == ticks[-1] + 1 and (ticks[1:] > ticks[:-1]).all():
        return values
    counts = np.bincount(ticks)
    held = np.flatnonzero(counts)
    return np.interp(np.arange(len(counts)), held, np.bincount(ticks, values)[held] / counts[held])
