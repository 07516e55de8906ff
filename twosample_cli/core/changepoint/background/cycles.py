"""Cycles: those that the calendar suggests or the periodogram shows, each a sum of harmonics.

The series is whitened first, so that trends and steps hardly leak into a harmonic. One is kept if
its power stands out from that of the frequencies around it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.noise import noises
from twosample_cli.core.changepoint.background.wild import block_means, middle, whiten
from twosample_cli.core.changepoint.regression import Fit

# Powers are in units of the noise's at that frequency, so exponential with mean 1 if there is no
# cycle. A cycle that is missed costs level and power; one that is imagined costs a little power.
HARMONIC, ONCE_FOUND = 5.0, 2.0  # what a harmonic needs to count for a cycle, and to be kept in it
CYCLE = 6.0  # what a suggested cycle's harmonics need beyond that, in all
PEAK = 9.0  # what a cycle that nothing suggests needs, beyond the log of the frequencies
FEWEST_SUGGESTED, FEWEST_UNSUGGESTED = 2, 5  # turns; fewer could as well be a few changes
BAND = 24  # the fewest frequencies whose median gives the noise's power
MOST_UNSUGGESTED, MOST_MULTIPLE = 3, 12  # speed; a peak may be up to this harmonic of its cycle
SIDEBAND = 6  # frequencies on either side of a harmonic that are not another cycle
PHASES = 4096  # for a period that is no whole number
PARTS, STEADY_PARTS = 8, 6  # a cycle must help in most parts of the series, as a gait does not
SLOW_TURNS, MOST_SLOW = 12, 4  # harmonics of so few turns are fitted again with the changes
FIRST_HARMONICS, SLOW_BLOCKS = 3, 256
SHORTEST_WINDOW = 24  # ticks
GAIN_COST = 3.0  # in deviance, for each window in which a cycle has a strength of its own
CLIPPED = 5.0  # times the mean size of a shock


@dataclass(frozen=True)
class Cycles:
    periods: tuple[float, ...]  # in ticks
    values: Array | float  # at each row
    slow: tuple[float, ...] = ()  # frequencies

    def waves(self, ticks: Array) -> Array:
        angles = 2 * np.pi * np.outer(self.slow, ticks)
        return np.vstack([np.cos(angles), np.sin(angles)])


def find_cycles(
    values: Array, ticks: Array, suggested: Collection[float], search: bool, told: bool = False
) -> Cycles:
    """`ticks` are rising whole numbers. If `told`, every suggested period is taken."""
    length = int(ticks[-1] - ticks[0]) + 1
    usable = [period for period in suggested if 2 <= period <= length / FEWEST_SUGGESTED]
    if (length < 4 * PARTS and not usable) or not (usable or search):
        return Cycles((), 0.0)
    ticks = ticks - ticks[0]
    periods: list[float] = []
    cycles, spectrum = Cycles((), 0.0), Spectrum.of(_on_grid(values, ticks))
    for period in [*usable, *[0.0] * (MOST_UNSUGGESTED * search)]:
        guess = period or spectrum.strongest_period(periods)
        shown = guess and spectrum.excess(guess) > CYCLE and spectrum.is_steady(guess)
        if told or shown or (period and _is_slow_cycle(values - cycles.values, ticks, period)):
            periods.append(float(guess))
            cycles = fit_cycles(values, ticks, periods)
            spectrum = Spectrum.of(_on_grid(values - cycles.values, ticks))
        elif not period:
            break
    return cycles


def _is_slow_cycle(values: Array, ticks: Array, period: float) -> bool:
    """A cycle of few turns has too few frequencies around it to tell the noise, so its first
    harmonics are weighed against every noise instead."""
    block = -(-len(values) // SLOW_BLOCKS)
    if ticks[-1] > SLOW_TURNS * period or period < 8 or len(values) < 20:
        return False
    means, clock = block_means(values, block), block_means(ticks + 0.5, block)
    deviances = []
    for count in range(FIRST_HARMONICS + 1):
        waves = Cycles((), 0.0, tuple(np.arange(1, count + 1) / period)).waves(clock)
        fit = Fit.of(means - means.mean(), clock, waves, noises(len(means), True), 0)
        deviances.append(fit.deviance + 2 * (HARMONIC - 1) * count)
    return deviances[0] - min(deviances) > 2 * CYCLE


@dataclass(frozen=True)
class Spectrum:
    shocks: Array  # a series on every tick, whitened
    rho: float
    powers: Array  # its periodogram, padded
    bands: tuple[Array, Array]  # frequencies, and the noise's power at each

    @classmethod
    def of(cls, grid: Array) -> "Spectrum":
        shocks, rho = whiten(grid)
        size = 2 ** int(np.ceil(np.log2(len(grid) * (1.5 if len(grid) < 2**16 else 1))))
        transform = np.fft.rfft(shocks, size)
        powers = transform.real**2 + transform.imag**2
        band = min(size // 2, max(int(BAND * size / len(grid)), size // 2048))
        places, noise = _medians(powers, band)
        # Memory makes the lowest frequencies steep, so there narrower bands may raise the noise.
        low, steep = _medians(powers[: 2 * band], max(band // 3, 1))
        steep = np.maximum(steep, np.interp(low, places, noise))
        places, noise = np.concatenate([low, places[2:]]), np.concatenate([steep, noise[2:]])
        return cls(shocks, rho, powers, (places / size, noise + 1e-12 * powers.max() + 1e-300))

    def harmonics(self, period: float, shocks: Array | None = None) -> tuple[Array, Array]:
        """The complex amplitude of each, from 0 up, and its power."""
        phases, count = _phases(len(self.shocks), period)
        sums = np.bincount(phases, self.shocks if shocks is None else shocks, count)
        if count == period:  # the last turn may be partial
            sums *= len(phases) / count / np.maximum(np.bincount(phases, minlength=count), 1)
        amplitudes = np.fft.rfft(sums - sums.mean())[: int(min(period, count) / 2) + 1]
        noise = np.interp(np.arange(len(amplitudes)) / period, *self.bands)
        return amplitudes / len(phases), np.abs(amplitudes) ** 2 / noise

    def excess(self, period: float) -> float:
        """Less what so many harmonics would have by chance."""
        powers = self.harmonics(period)[1]
        return float(np.maximum(powers - HARMONIC, 0).sum() - 0.05 * len(powers))

    def is_steady(self, period: float) -> bool:
        amplitudes, powers = self.harmonics(period)
        wave = _wave(amplitudes * (powers > HARMONIC), period, len(self.shocks))
        starts = np.arange(PARTS) * len(wave) // PARTS
        shown = np.add.reduceat(wave * self.shocks, starts) > np.add.reduceat(wave**2, starts) / 4
        return np.count_nonzero(shown) >= STEADY_PARTS

    def strongest_period(self, known: Sequence[float]) -> float:
        """The period that has the highest peak as a harmonic, or 0 if no peak stands out."""
        length, size = len(self.shocks), 2 * (len(self.powers) - 1)
        first = -(-FEWEST_UNSUGGESTED * size // length)
        frequencies = np.arange(first, len(self.powers)) / size
        ratios = self.powers[first:] / np.interp(frequencies, *self.bands)
        clear = np.flatnonzero(ratios > np.log(length) + PEAK)
        for period in known:  # a cycle that alters slowly leaves peaks beside its harmonics
            turns = frequencies[clear] * period
            clear = clear[np.abs(turns - np.round(turns)) > min(SIDEBAND * period / length, 0.2)]
        if not len(clear):
            return 0.0
        peak = self._refined(frequencies[clear[self.powers[first:][clear].argmax()]], 1 / size)
        best, most = 0.0, 0.0
        for multiple in range(1, min(MOST_MULTIPLE, int(peak * length / FEWEST_UNSUGGESTED)) + 1):
            period = multiple / peak
            whole = abs(multiple / round(period) - peak) < 0.25 / length
            for own in [float(round(period))] * whole + [period] * (period > 2):
                if (excess := self.excess(own)) > 1.05 * most + CYCLE:
                    best, most = own, excess
        return best

    def _refined(self, frequency: float, step: float) -> float:
        """The top of the peak, from the series turned to that frequency and summed in parts."""
        length = len(self.shocks)
        starts = np.unique(np.arange(256) * length // 256)
        turned = self.shocks * np.exp(-2j * np.pi * frequency * np.arange(length))
        offsets = np.linspace(-step, step, 201)
        sums = np.exp(-2j * np.pi * np.outer(offsets, starts)) @ np.add.reduceat(turned, starts)
        return float(min(frequency + offsets[np.abs(sums).argmax()], 0.5))


def _medians(powers: Array, band: int) -> tuple[Array, Array]:
    """The middle of each band, and the mean that its median power implies."""
    count = len(powers) // band
    medians = middle(powers[: count * band].reshape(count, band))
    return (np.arange(count) + 0.5) * band, medians / np.log(2)


def fit_cycles(values: Array, ticks: Array, periods: Sequence[float]) -> Cycles:
    """By backfitting. Each round has a better noise, and clips the shocks that changes leave."""
    if not periods:
        return Cycles((), 0.0)
    ticks = ticks - ticks[0]
    length = int(ticks[-1]) + 1
    waves, total, slow = [np.zeros(length)] * len(periods), np.zeros(length), set()
    for clipping in (False, True, True):
        spectrum = Spectrum.of(_on_grid(values - total[ticks], ticks))
        shocks, slow = spectrum.shocks, set()
        if clipping:
            limit = CLIPPED * np.abs(shocks).mean()
            shocks = shocks.clip(-limit, limit)
        for i, period in enumerate(periods):
            shocks = shocks - _turn_means(shocks, max(periods))
            shocks = shocks + _filtered(waves[i], spectrum.rho)
            amplitudes, powers = spectrum.harmonics(period, shocks)
            frequencies = np.arange(len(powers)) / period
            # Where few harmonics stand out, most that pass a low bar would be noise.
            dense = len(powers) < 8 or np.mean(powers > HARMONIC) > 0.1
            kept = powers > (ONCE_FOUND if dense else HARMONIC + 1)
            response = 1 - min(spectrum.rho, 1 - 1e-9) * np.exp(-2j * np.pi * frequencies)
            waves[i] = _wave(amplitudes * kept / response, period, length)
            shocks = shocks - _filtered(waves[i], spectrum.rho)
            kept[1 : FIRST_HARMONICS + 1] = True  # a change can hide them
            slow |= set(frequencies[kept & (frequencies * length <= SLOW_TURNS)].tolist())
        total = np.sum(waves, axis=0)
    fast = [period for period in periods if period * FEWEST_SUGGESTED * 2 <= length]
    if fast:
        total *= _strength(shocks, _filtered(total, spectrum.rho), max(fast))
    return Cycles(tuple(periods), total[ticks], tuple(sorted(slow)[:MOST_SLOW]))


def _turn_means(values: Array, period: float) -> Array:
    """The mean over a moving turn holds no cycle, and the trend that would leak into one."""
    turn = round(period * np.ceil(SHORTEST_WINDOW / period))
    if turn >= len(values):
        return np.zeros(1)
    sums = np.concatenate([[0], np.cumsum(values)])
    ends = (turn - 1) // 2, turn // 2
    return np.pad((sums[turn:] - sums[:-turn]) / turn, ends, "reflect", reflect_type="odd")


def _strength(shocks: Array, wave: Array, period: float) -> Array | float:
    """A cycle may swell or fade: its factor in a moving window of whole turns, if that pays."""
    cross, own = (np.concatenate([[0], np.cumsum(wave * other)]) for other in (shocks, wave))
    variance, best, most = shocks @ shocks / len(shocks), 0, 2 * CYCLE
    window = round(period * np.ceil(SHORTEST_WINDOW / period))
    while 2 * window <= len(wave) and own[-1]:
        gains = np.diff(cross[::window]) ** 2 / (np.diff(own[::window]) + 1e-9 * own[-1])
        if (gain := gains.sum() / (variance + 1e-300) - GAIN_COST * len(gains)) > most:
            best, most = window, gain
        window *= 3
    if not best:
        return 1.0
    factors = (cross[best:] - cross[:-best]) / (own[best:] - own[:-best] + 1e-9 * own[-1])
    return 1 + np.pad(factors, ((best - 1) // 2, best // 2), "edge")


def _filtered(wave: Array, rho: float) -> Array:
    return np.concatenate([[0], wave[1:] - rho * wave[:-1]])


def _on_grid(values: Array, ticks: Array) -> Array:
    """One value a tick: the mean of its rows, or else a line between its neighbours."""
    if len(ticks) == ticks[-1] + 1 and (ticks[1:] > ticks[:-1]).all():
        return values
    counts = np.bincount(ticks)
    held = np.flatnonzero(counts)
    return np.interp(np.arange(len(counts)), held, np.bincount(ticks, values)[held] / counts[held])


def _phases(length: int, period: float) -> tuple[Array, int]:
    if period == int(period):
        return np.resize(np.arange(int(period)), length), int(period)
    return (np.arange(length) * (PHASES / period) + 0.5).astype(int) % PHASES, PHASES


def _wave(amplitudes: Array, period: float, length: int) -> Array:
    phases, count = _phases(length, period)
    return np.fft.irfft(amplitudes * count, count)[phases]
