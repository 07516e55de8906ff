"""A centre and a unit for each column of numbers, from the pooled values alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.parallel import each

KNEE = 4.0  # robust standard deviations within which values are only shifted and scaled
WINSORISED = 0.1  # the share of each tail that does not reach the unit
GAUSSIAN_WINSORISED_SD = 0.8238
WIDEST_SPREAD = 2.0  # root mean square that a column may have, tails included
LARGEST = float(np.finfo(float).max)
SMALLEST = float(np.finfo(float).tiny)
FARTHEST_STANDARD = 1e15  # its square fits float32
CELLS_AT_ONCE = 1 << 16


def compress(z: NDArray[Any]) -> NDArray[Any]:
    """The identity up to the knee, then so slow that 1e16 maps to 13 and infinity to 25."""
    size = np.minimum(np.abs(z), LARGEST)
    beyond = KNEE * np.log1p(np.log1p(np.maximum(size - KNEE, 0)) / KNEE)
    return np.copysign(np.minimum(size, KNEE) + beyond, z)


def expand(z: NDArray[Any]) -> NDArray[Any]:
    """The inverse of `compress`."""
    size = np.abs(z)
    beyond = np.expm1(KNEE * np.expm1(np.maximum(size - KNEE, 0) / KNEE))
    return np.copysign(np.minimum(size, KNEE) + beyond, z)


@dataclass(frozen=True)
class Scaling:
    """Maps a value to gain * compress((value - centre) / unit). Only "robust" compresses."""

    kind: str
    centres: NDArray[Any]
    units: NDArray[Any]
    gains: NDArray[Any]
    lows: NDArray[Any]  # what stands for -inf and inf where nothing compresses them
    highs: NDArray[Any]

    @np.errstate(over="ignore")
    def apply(self, values: NDArray[Any]) -> NDArray[Any]:
        """Finite scaled values, with the centre in place of missing ones."""
        if self.kind != "robust":
            values = np.where(np.isinf(values), np.where(values > 0, self.highs, self.lows), values)
        if self.kind == "none":
            return np.where(np.isnan(values), self.centres, values)
        offsets, factors = np.subtract(values, self.centres, order="F"), 1 / self.units
        # Rounding hides the last bits, in which metres and millimetres would differ.
        z = np.multiply(offsets, factors, out=np.empty_like(offsets, np.float32))
        cells = z.reshape(-1, order="F")
        far = np.flatnonzero(~(np.abs(cells) <= KNEE))
        if len(far):
            tail = offsets.reshape(-1, order="F")[far] * factors[far // (z.size // len(factors))]
            tail[np.isnan(tail)] = 0
            robust = self.kind == "robust"
            cells[far] = (
                compress(tail) if robust else tail.clip(-FARTHEST_STANDARD, FARTHEST_STANDARD)
            )
        if (self.gains != 1).any():
            z *= self.gains.astype(np.float32)
        return z

    @np.errstate(over="ignore")
    def invert(self, z: NDArray[Any]) -> NDArray[Any]:
        if self.kind == "none":
            return z
        z = expand(z / self.gains) if self.kind == "robust" else z
        return (z * self.units + self.centres).clip(-LARGEST, LARGEST)


def fit_scaling(values: NDArray[Any], kind: str) -> Scaling:
    """Everything is computed from sorted values, so neither labels nor row order reach it."""
    fitted = np.empty((5, values.shape[1]))
    step = max(1, CELLS_AT_ONCE // max(1, len(values)))

    @np.errstate(over="ignore", under="ignore")
    def fit(start: int) -> None:
        ordered = np.array(values[:, start : start + step].T, order="C")
        ordered.sort(axis=1)
        whole = np.isfinite(ordered[:, 0]) & np.isfinite(ordered[:, -1])
        fitted[:, start + np.flatnonzero(whole)] = _fit_sorted(ordered[whole], kind)
        for index in np.flatnonzero(~whole):
            finite = ordered[index][np.isfinite(ordered[index])]
            finite = finite if len(finite) else np.zeros(1)
            fitted[:, start + index] = _fit_sorted(finite[None], kind)[:, 0]

    each(fit, range(0, values.shape[1], step), len(values) * step)
    return Scaling(kind, *fitted)


def _fit_sorted(ordered: NDArray[Any], kind: str) -> NDArray[Any]:
    """The fields of `Scaling` for finite sorted columns, one in each row of `ordered`."""
    count = ordered.shape[1]
    low, high = ordered[:, 0], ordered[:, -1]
    centres = ordered[:, (count - 1) // 2] / 2 + ordered[:, count // 2] / 2
    units = gains = np.ones(len(ordered))
    if kind == "standard":
        centres, units = _moments(ordered)
        units = np.where(high > low, units.clip(SMALLEST, LARGEST), 1)
    elif kind == "robust":
        units = _robust_units(ordered, centres).clip(SMALLEST, LARGEST)
        gains = _gains((ordered - centres[:, None]) / units[:, None])
    margin = np.where(high > low, high - low, np.maximum(np.abs(high), 1))
    lows, highs = np.maximum(low - margin, -LARGEST), np.minimum(high + margin, LARGEST)
    return np.array([centres, units, gains, lows, highs])


def _moments(ordered: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Means and standard deviations, where the squares themselves might overflow."""
    size = np.maximum(np.maximum(-ordered[:, 0], ordered[:, -1]), SMALLEST)
    shrunk = ordered / size[:, None]
    return shrunk.mean(axis=1) * size, shrunk.std(axis=1) * size


def _robust_units(ordered: NDArray[Any], centres: NDArray[Any]) -> NDArray[Any]:
    """The winsorised standard deviation: unlike the IQR, it has no jump between two clusters."""
    count = ordered.shape[1]
    cut = max(int(WINSORISED * count), int(count > 4))
    low, high = ordered[:, cut], ordered[:, count - 1 - cut]
    units = _moments(ordered.clip(low[:, None], high[:, None]))[1] / GAUSSIAN_WINSORISED_SD
    for index in np.flatnonzero(low == high):
        # Nearly all tied: the standard deviation if every other value were a typical one.
        others = np.sort(np.abs(ordered[index][ordered[index] != low[index]] - centres[index]))
        share = len(others) / count
        units[index] = others[(len(others) - 1) // 2] * np.sqrt(share) if share else 1
    return units


def _gains(z: NDArray[Any]) -> NDArray[Any]:
    """Below 1 where so many values lie far out that the column would drown the others."""
    far = np.abs(z) > KNEE
    z[far] = compress(z[far])
    spread = np.sqrt(np.einsum("ij,ij->i", z, z) / z.shape[1])
    return WIDEST_SPREAD / np.maximum(spread, WIDEST_SPREAD)
