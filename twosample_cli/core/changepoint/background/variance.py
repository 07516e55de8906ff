"""A variance that grows with the level, and the power of the values that evens it out."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import middle, whiten

NARROWEST = 1.25  # speed: the ratio of high to low values below which no power makes a difference
GAIN = 6.0  # level: in deviance, to take an exponent; chi-squared passes it once in 70 series
CLIPPED = 6.0  # power: times the mean size of a shock, so that a change does not pick the exponent


@dataclass(frozen=True)
class Power:
    """Box and Cox's family: 1 leaves the values, 1/2 suits counts, and 0 (the log) suits growth."""

    exponent: float = 1.0
    offset: float = 0.0  # keeps zeros finite
    unit: float = 1.0  # that the values were divided by

    def apply(self, values: Array) -> Array:
        if self.exponent == 1:
            return values
        shifted = np.maximum(values, 0) + self.offset
        return np.sqrt(shifted) if self.exponent else np.log(shifted)

    def invert(self, values: Array) -> Array:
        if self.exponent == 1:
            return values
        return (np.maximum(values, 0) ** 2 if self.exponent else np.exp(values)) - self.offset


def find_unit(values: Array) -> float:
    """1, unless the usual value is so large or small that its square could leave the floats."""
    sizes = np.abs(values[:: 1 + len(values) // 200])
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    usual = float(middle(sizes)) if len(sizes) else 1.0
    return 1.0 if 1e-40 < usual < 1e40 else usual


def powers_to_try(values: Array) -> list[Power]:
    """The root and the log, if no value is negative and their range is wide enough to matter."""
    if values.min() < 0 or values.max() < NARROWEST * values.min():
        return []
    offset = 0.0 if values.min() else float(values[values > 0].min()) / 2
    return [Power(0.5, offset), Power(0.0, offset)]


def misfit(values: Array, power: Power, adjusted: Array) -> float:
    """-2 log likelihood of the positive values, from their shocks under this power (Box and Cox
    1964). Shocks count as Laplace's, and the few that changes make are clipped."""
    positive = values > 0
    sizes = np.abs(whiten(adjusted)[0][positive])
    scale = np.minimum(sizes, CLIPPED * sizes.mean()).mean() + 1e-300
    if power.exponent == 1:
        return 2 * len(sizes) * np.log(scale) - GAIN
    slopes = (power.exponent - 1) * np.log(values[positive] + power.offset).mean()
    return 2 * len(sizes) * (np.log(scale / (power.exponent or 1)) - slopes)
