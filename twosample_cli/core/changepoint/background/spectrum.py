"""The periodogram of a whitened series, and the harmonics of a period in it.

Powers are in units of the noise's at the same frequency, so without a cycle they are exponential
with mean 1. Whitening keeps trends and steps from leaking far.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import middle, whiten

# Level against power: a cycle that is missed costs both, and one that is imagined a little power.
# These are heights in the periodogram, as multiples of the noise.
HARMONIC = 5.0  # from which a harmonic counts toward its cycle
CYCLE = 6.0  # what a cycle's harmonics need beyond that, in all
PEAK = 9.0  # what a cycle that nothing suggests needs, beyond the log of the frequencies

FEWEST_TURNS = 5  # power: of a cycle that nothing suggests; fewer could as well be a few changes
MOST_MULTIPLE = 12  # speed: a peak may be up to this harmonic of its cycle
SIDEBAND = 6  # power: frequencies on either side of a harmonic that are not another cycle
# Power: the fewest frequencies whose median gives the noise, at the lowest ones and at the rest.
NARROW, BAND = 8, 24
PARTS, STEADY_PARTS = 8, 6  # power: a cycle must show in most parts, as a gait does not
PHASES = 4096  # speed: the grid for a period that is no whole number


@dataclass(frozen=True)
class Spectrum:
    shocks: Array  # a series on every tick, whitened
    rho: float
    powers: Array  # its periodogram, padded
    bands: tuple[Array, Array]  # frequencies, and the noise's power at each

    @classmethod
    def of(cls, grid: Array) -> Spectrum:
        shocks, rho = whiten(grid)
        size = 2 ** int(np.ceil(np.log2(len(grid) * (1.5 if len(grid) < 2**16 else 1))))
        transform = np.fft.rfft(shocks, size)
        powers = transform.real**2 + transform.imag**2
        band = min(size // 2, max(BAND * size // len(grid), size // 2048))
        places, noise = _medians(powers, band)
        # Memory and steps make the lowest frequencies steep, so there narrower bands may raise it.
        while band > NARROW * size / len(grid):
            low, steep = _medians(powers[: 2 * band], band // 3)
            steep = np.maximum(steep, np.interp(low, places, noise))
            places, noise = np.concatenate([low, places[2:]]), np.concatenate([steep, noise[2:]])
            band //= 3
        return cls(shocks, rho, powers, (places / size, noise + 1e-12 * powers.max() + 1e-300))

    def harmonics(self, period: float, shocks: Array) -> tuple[Array, Array]:
        """The complex amplitude of each, from the constant up, and its power."""
        phases, count = _phases(len(shocks), period)
        sums: Array = np.bincount(phases, shocks, count)
        if count == period:  # the last turn may be partial
            sums = sums * len(phases) / count / np.maximum(np.bincount(phases, minlength=count), 1)
        amplitudes = np.fft.rfft(sums - sums.mean())[: int(min(period, count) / 2) + 1]
        noise = np.interp(np.arange(len(amplitudes)) / period, *self.bands)
        return amplitudes / len(phases), np.abs(amplitudes) ** 2 / noise

    def excess(self, period: float) -> float:
        """Less what so many harmonics would have by chance."""
        powers = self.harmonics(period, self.shocks)[1]
        return float(np.maximum(powers - HARMONIC, 0).sum() - 0.05 * len(powers))

    def shows(self, period: float) -> bool:
        if self.excess(period) <= CYCLE:
            return False
        amplitudes, powers = self.harmonics(period, self.shocks)
        own = wave(amplitudes * (powers > HARMONIC), period, len(self.shocks))
        starts = np.arange(PARTS) * len(own) // PARTS
        shown = np.add.reduceat(own * self.shocks, starts) > np.add.reduceat(own**2, starts) / 4
        return bool(np.count_nonzero(shown) >= STEADY_PARTS)

    def strongest_period(self, known: Sequence[float]) -> float:
        """The period that has the highest peak as a harmonic, or 0 if no peak stands out."""
        length, size = len(self.shocks), 2 * (len(self.powers) - 1)
        first = -(-FEWEST_TURNS * size // length)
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
        for multiple in range(1, min(MOST_MULTIPLE, int(peak * length / FEWEST_TURNS)) + 1):
            period = multiple / peak
            whole = abs(multiple / round(period) - peak) < 0.25 / length
            for own in [float(round(period))] * whole + [period] * (period > 2):
                if (excess := self.excess(own)) > 1.05 * most + CYCLE:
                    best, most = own, excess
        return best

    def _refined(self, frequency: float, step: float) -> float:
        """The top of the peak, from the series turned to that frequency and summed in parts."""
        length = len(self.shocks)
        starts = np.arange(0, length, -(-length // 256))
        turned = self.shocks * np.exp(-2j * np.pi * frequency * np.arange(length))
        offsets = np.linspace(-step, step, 201)
        sums = np.exp(-2j * np.pi * np.outer(offsets, starts)) @ np.add.reduceat(turned, starts)
        return float(min(frequency + offsets[np.abs(sums).argmax()], 0.5))


def wave(amplitudes: Array, period: float, length: int) -> Array:
    """a_0 + 2 Re sum a_k exp(2 pi i k t / period), at each tick t below `length`."""
    phases, count = _phases(length, period)
    return np.fft.irfft(amplitudes * count, count)[phases]


def _phases(length: int, period: float) -> tuple[Array, int]:
    if period == int(period):
        return np.tile(np.arange(int(period)), -(-length // int(period)))[:length], int(period)
    return (np.arange(length) * (PHASES / period) + 0.5).astype(int) & (PHASES - 1), PHASES


def _medians(powers: Array, band: int) -> tuple[Array, Array]:
    """The middle of each band, and the mean that its median power implies."""
    count = len(powers) // band
    medians = middle(powers[: count * band].reshape(count, band))
    return (np.arange(count) + 0.5) * band, medians / np.log(2)
