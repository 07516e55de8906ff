"""How high the peaks of the sliding rank energy rise when nothing changes.

The statistic is the squared length of a contrast between two windows, in the features of the energy
kernel. With no change it is a weighted sum of chi-squares, whose weights are the eigenvalues of the
features' long-run covariance. Slow cosines within each window are contrasts of the same kind, which
a change between the windows does not reach, so they measure that covariance, memory included. The
sum is matched in three cumulants (Pearson 1959), and the chance that it passes a height anywhere is
bounded by its expected upcrossings (Rice 1944).
"""

import math
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array

# These serve the level, and were chosen on white noise, AR(1) and random walks at a window of 50.
COSINES = 8  # in a window; faster ones would say little of the slowest swings
ENOUGH, FEWEST_COSINES = 40, 3  # cosines in all windows, from which only the slowest are read
# The spectrum is taken to fall as floor + 1 / (1 + (k / corner)^2) with the cosine's order k: white
# noise, ten of AR(1) up to a random walk, and three slow swings under noise, which is how a
# wandering variance shows in the ranks.
CORNERS = np.array([np.inf, 16, 8, 5.6, 4, 2.8, 2, 1.4, 1, 0.5, 0.1, 0.5, 0.5, 0.5])
FLOORS = np.array([0] * 11 + [1 / 2, 1 / 5, 1 / 12])
PRIOR = np.array([5 / 12] + [5 / 120] * 10 + [2 / 36] * 3)
STEP_ORDER = 3 / np.pi**2  # a definition: the k^2 at which a walk's spectrum is the contrast's
# Three cumulants make the far tail a tenth too short. Memory also widens the peaks, which the
# filter favours, and its largest swings are set aside as if they were changes.
MARGINS = 1.1 * np.where(FLOORS, 1, np.minimum(1 + 1 / CORNERS, 3))
# Power: a window may hold a change that no peak marks. So the noise is first read at this quantile,
# and only windows that it explains, as it would this share of ordinary ones, are averaged.
CALM, EXPLAINED = 0.3, 0.97
OWN_SHARE = 0.4  # level: of the noise in its own two windows, below which a peak's is never put
DEVIATIONS = np.arange(-5, 25, 0.25)  # level: the grid over which doubt in the log noise is summed
# Level: a series wanders if its slow cosines have this many times the energy of its fast ones. Its
# peaks are then where it moved most, so their windows count too, up to this many times the noise.
STEEP, LARGEST_SWING = 2.0, 2.0
SILENT = 1e-20  # a numerical guard: the energy of a window whose rows are all alike


def cosines(window: int) -> Array:
    """Orthonormal contrasts x rows."""
    orders = np.arange(1, min(COSINES, window - 1) + 1)
    own = np.cos(np.pi * np.outer(orders, np.arange(window) + 0.5) / window)
    return own * np.sqrt(2 / window)


@dataclass(frozen=True)
class Sweep:
    """What the filter and the sliding do to white noise in one feature."""

    powers: Array  # the summed eigenvalues of the filtered statistic, their squares and cubes
    roughness: float  # 1 - its correlation from one position to the next
    spacing: float  # in windows, between positions
    positions: int

    @classmethod
    def of(cls, taps: Array, spacing: float, positions: int) -> Sweep:
        """`taps` are the filter's weights."""
        step = len(taps) // 64 + 1  # speed: a smooth filter needs no finer grid
        taps = np.add.reduceat(taps, np.arange(0, len(taps), step))
        lags = np.subtract.outer(*[np.arange(len(taps))] * 2) * step * spacing
        values = np.linalg.eigvalsh(_overlap(lags) * np.sqrt(np.outer(taps, taps)))
        here, next_one = (taps @ _overlap(lags + by * spacing) ** 2 @ taps for by in (0, step))
        powers = (values[:, None] ** [1, 2, 3]).sum(axis=0)
        return cls(powers, float(1 - next_one / here) / step**2, spacing, positions)


def _overlap(lags: Array) -> Array:
    """The correlation of two contrasts that are `lags` windows apart."""
    return np.interp(np.abs(lags), [0, 1, 2], [1, -0.5, 0])


@dataclass(frozen=True)
class PeakLaw:
    sweep: Sweep
    powers: Array  # the features' eigenvalues, their squares and cubes, summed; the first is 1
    levels: Array  # values that the unfiltered statistic's mean may have
    chances: Array  # of each
    noise: float  # the cosines' mean energy
    count: int  # the cosines that it is the mean of

    @classmethod
    def fit(
        cls, every: Array, clean: Array, windows: float, sweep: Sweep, switching: bool
    ) -> PeakLaw:
        """`every` is windows x cosines x cosines. Those that are `clean` of changes overlap, and
        cover `windows` windows' rows.

        A series that is `switching` between regimes has no one spectrum, so it is taken as flat.
        """
        from scipy.special import chdtr, chdtri

        grams = every[clean]
        energies = np.maximum(np.einsum("wkk->wk", grams), SILENT)
        calm = energies.mean(axis=1) <= _quantile(energies.mean(axis=1), 0.5)
        powers = _eigenvalue_powers(grams[calm], energies[calm].mean(axis=0))
        if switching:
            noise = _quantile(energies.mean(axis=1), CALM)
            return cls(sweep, powers, np.array([noise]), np.ones(1), noise, grams.shape[1])

        count = min(max(int(ENOUGH / windows), FEWEST_COSINES), grams.shape[1])
        own, spectrum = energies[:, :count].mean(axis=1), energies[calm, :count].mean(axis=0)
        freedom = spectrum.sum() ** 2 / (spectrum @ spectrum) / powers[1]
        low, high = chdtri(freedom, [1 - CALM, 1 - EXPLAINED])
        usual = own <= _quantile(own, CALM) * high / low
        spectrum = energies[usual, :count].mean(axis=0) * EXPLAINED / chdtr(freedom + 2, high)
        if _wanders(energies):
            across = np.einsum("wkk->wk", every)[:, :count]
            bounds = np.minimum(LARGEST_SWING * spectrum.mean() / (across.mean(axis=1) + SILENT), 1)
            spectrum = np.maximum(spectrum, bounds @ across / len(across))
        powers = _eigenvalue_powers(grams[usual], energies[usual].mean(axis=0))
        levels, chances = _levels(spectrum, max(windows * usual.mean(), 1) / powers[1])
        return cls(sweep, powers, levels, chances, spectrum.mean(), count)

    def p_value(self, height: float, noise: float = 0.0) -> float:
        """The chance of so high a peak anywhere, given the `noise` in its own windows."""
        from scipy.special import chdtrc

        mean, second, third = self.powers * self.sweep.powers
        scale, freedom = third / second, second**3 / third**2
        louder = max(1, OWN_SHARE * noise / self.noise)
        x = np.maximum((height / (louder * self.levels) - mean) / scale + freedom, 1e-9)
        half = freedom / 2
        density = np.exp((half - 1) * np.log(x / 2) - x / 2 - math.lgamma(half)) / 2
        tail = chdtrc(freedom, x)
        # A rough curve crosses in clumps, which Pickands' rate counts once.
        rise = np.minimum(np.sqrt(2 * x * self.sweep.roughness / np.pi), 3 * x * self.sweep.spacing)
        crossings = np.where(x > freedom, np.minimum(density * rise, tail), tail)
        anywhere = tail + (1 - tail) * -np.expm1(-(self.sweep.positions - 1) * crossings)
        return min(float(anywhere @ self.chances), 1.0)

    def threshold(self, alpha: float) -> float:
        """The height whose p-value is alpha, under the common noise."""
        low, high = -80.0, 20.0
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if self.p_value(math.exp(middle)) > alpha else (low, middle)
        return math.exp(high)


def _wanders(energies: Array) -> bool:
    """Whether the slower half of the cosines is plainly the louder one in the usual window."""
    slow, fast = (half.mean(axis=1) for half in np.array_split(energies, 2, axis=1))
    return bool(np.median(slow / fast) > STEEP)


def _quantile(energies: Array, share: float) -> float:
    """Among the windows that have any noise."""
    return float(np.quantile(energies[energies >= min(2 * SILENT, energies.max())], share))


def _eigenvalue_powers(grams: Array, spectrum: Array) -> Array:
    """From products of different contrasts, whose squares and cycles of three are unbiased."""
    count = len(spectrum)
    grams = grams / np.sqrt(np.outer(spectrum, spectrum))
    size = np.einsum("wkk->w", grams) / count + 1e-30
    apart = grams * (1 - np.eye(count))
    second = np.square(apart).sum() / (count * (count - 1)) / np.square(size).sum()
    cycles = np.einsum("wij,wji->", apart @ apart, apart)
    third = cycles / (count * (count - 1) * (count - 2)) / (size**3).sum()
    second = np.clip(second, 1e-4, 1)
    return np.array([1, second, np.clip(third, second**2, second**1.5)])


def _levels(spectrum: Array, freedom: float) -> tuple[Array, Array]:
    """The posterior of the contrast's mean energy, by Whittle's likelihood of the cosines' mean
    energies, each of which has `freedom` degrees of freedom."""
    squares = np.append(STEP_ORDER, np.arange(1, len(spectrum) + 1) ** 2)
    spectra = FLOORS[:, None] + 1 / (1 + squares / CORNERS[:, None] ** 2)
    shapes = spectra[:, 1:] / spectra[:, :1]
    best, half = (spectrum / shapes).mean(axis=1), freedom * len(spectrum) / 2
    fits = np.log(PRIOR) - half * (np.log(best) + np.log(shapes).mean(axis=1))
    logs = DEVIATIONS / np.sqrt(half)
    posterior = fits[:, None] - half * (logs + np.expm1(-logs))
    chances = np.exp(np.maximum(posterior - posterior.max(), -700)).ravel()
    return np.outer(best * MARGINS, np.exp(logs)).ravel(), chances / chances.sum()
