"""The evidence for a step between two windows, when their noise may have any persistence.

The noise is AR(1), on a grid of coefficients from white noise to a random walk. With c the
correlation of neighbours, its precision matrix P is tridiagonal, and

    y'Py = sum c / (1 - c^2) (y_t - y_(t-1))^2 + sum (P1)_t y_t^2
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from twosample_cli.core.arrays import Array

PERSISTENCES = 10


@dataclass(frozen=True)
class NoiseModels:
    """Each array has one column for each model."""

    side: int
    by_difference: Array
    by_square: Array
    contrasts: Array  # level, then step: their least-squares estimates over their standard errors
    step_precision: Array
    log_determinants: Array

    def evidence(self, windows: Array) -> Array:
        """-2 log of the restricted likelihood ratio of no step to a step, each at its best."""
        sides = np.stack([windows[:, : self.side], windows[:, -self.side :]], axis=1)
        means = sides.mean(axis=2, keepdims=True)
        within = (sides - means).reshape(len(sides), -1)
        level, step = np.split(within @ self.contrasts, 2, axis=1)
        residual = np.square(np.diff(within)) @ self.by_difference + within**2 @ self.by_square
        residual -= level**2 + step**2
        step = np.square(step + (means[:, 1] - means[:, 0]) / 2 * np.sqrt(self.step_precision))
        # The floors stand for rounding, which is all that a constant window has.
        residual = np.maximum(residual, 1e-9 * step + 1e-10 * means[:, 0] ** 2 + 1e-30)
        freedom = 2 * self.side - 2
        with_step = freedom * np.log(residual) + self.log_determinants
        without = with_step + (freedom - 0.5) * np.log1p(step / residual)
        return without.min(axis=1) - with_step.min(axis=1)


@cache
def noise_models(side: int, gap: int) -> NoiseModels:
    rhos = np.array([0, *(1 - np.geomspace(0.9, 0.5 / side, PERSISTENCES)), 1 - 1e-4])
    links = np.tile(rhos, (2 * side - 1, 1))
    links[side - 1] **= gap + 1
    by_difference = links / (1 - links**2)
    shares = np.pad(links / (1 + links), ((1, 1), (0, 0)))
    by_square = 1 - shares[1:] - shares[:-1]
    signs = np.repeat([-1, 1], side)[:, None]
    by_step = by_square * signs
    by_step[side - 1 : side + 1] += 2 * by_difference[side - 1] * signs[side - 1 : side + 1]
    precisions = by_square.sum(axis=0), (signs * by_step).sum(axis=0)
    contrasts = np.hstack([by_square, by_step]) / np.sqrt(np.concatenate(precisions))
    log_determinants = np.log(1 - links**2).sum(axis=0) + np.log(precisions).sum(axis=0)
    parts = by_difference, by_square, contrasts, precisions[1], log_determinants
    return NoiseModels(side, *(part.astype(np.float32) for part in parts))
