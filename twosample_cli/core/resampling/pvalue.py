"""The one rule for p-values: (1 + #{T* >= T}) / (1 + B), where ties count."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array

TIE_TOLERANCE = 1e-9  # values within rounding of each other are tied


@dataclass(frozen=True)
class Decision:
    """`statistic > threshold` exactly when `p_value <= alpha`."""

    statistic: float
    threshold: float
    p_value: float
    null: Array | None = None  # the permuted statistics; None under an asymptotic law
    least_p: float = 0.0  # below which no data could have brought the p-value, with these units
    independent_p: float | None = None  # about what it would be, were the rows independent


def decide(statistics: Array, alpha: float, tolerance: float = TIE_TOLERANCE) -> Decision:
    """`statistics` has one value for each labelling, the observed one first."""
    if not np.isfinite(statistics).all():
        raise FloatingPointError("a permuted statistic is not finite")
    statistics = statistics.astype(float)
    raised = _raised(statistics, tolerance)
    allowed = np.count_nonzero(np.arange(1, len(raised) + 1) / len(raised) <= alpha)
    threshold = np.sort(raised[1:])[-allowed] if allowed else raised.max()
    p_value = tail(statistics, statistics[0], tolerance)
    return Decision(float(statistics[0]), float(threshold), float(p_value), statistics[1:])


def tail(statistics: Array, values: Array, tolerance: float = TIE_TOLERANCE) -> Array:
    """The share of the statistics that reach each value."""
    below = np.sort(_raised(statistics, tolerance)).searchsorted(values)
    return (len(statistics) - below) / len(statistics)


def _raised(statistics: Array, tolerance: float) -> Array:
    sizes = np.abs(statistics)
    return statistics + tolerance * (sizes + np.median(sizes) + 1e-9)
