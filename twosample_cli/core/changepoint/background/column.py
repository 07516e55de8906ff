"""One column with its cycles taken out and its variance evened: what the search looks at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.cycles import Cycles, find_cycles, fit_cycles
from twosample_cli.core.changepoint.background.variance import (
    Power,
    find_unit,
    misfit,
    powers_to_try,
)
from twosample_cli.core.changepoint.background.wild import (
    is_lumpy,
    middle,
    tame,
    within_reason,
    without_extremes,
)

INEXACT = 0.02  # level: of a smooth move from row to row, or of a cycle
STICKY = 0.3  # level: a lumpy column that moves less than this share of chance is a state


@dataclass(frozen=True)
class Periods:
    """Where cycles are looked for. If they are `told`, these are taken and no others."""

    lengths: Sequence[float]
    told: bool = False


@dataclass(frozen=True)
class Adjusted:
    values: Array  # less cycles, with wild rows tamed
    untamed: Array
    power: Power
    cycles: Cycles
    lumps: Array | None = None  # the column itself, if it is lumpy
    floor: float = 0.0  # the variance that rounding hides

    @cached_property
    def _phases(self) -> Array:
        """A few values of the cycles that stand for all."""
        if self.power.exponent == 1 or not self.cycles.periods:
            return np.zeros(1)
        return np.quantile(np.atleast_1d(self.cycles.values)[:100_000], np.arange(0.5, 32) / 32)

    def at_usual_phase(self, values: Array) -> Array:
        """Adjusted values in the file's units, each as its mean over the cycles."""
        return self.power.invert(values[:, None] + self._phases).mean(axis=1) * self.power.unit

    def in_units(self, values: Array) -> float:
        """The mean of adjusted values, in the file's units."""
        stride = 1 + len(values) * (len(self._phases) - 1) // 100_000
        return float(self.at_usual_phase(values[::stride]).mean())

    def less_cycle(self, more: Array) -> Adjusted:
        more = more - more.mean()
        cycles = replace(self.cycles, values=self.cycles.values + more)
        return replace(self, values=self.values - more, untamed=self.untamed - more, cycles=cycles)

    def without_rows(self) -> Adjusted:
        """All that `in_units` needs."""
        cycles = replace(self.cycles, values=self._phases)
        return Adjusted(np.empty(0), np.empty(0), self.power, cycles)


def adjust(values: Array, ticks: Array, periods: Periods) -> Adjusted:
    """Take the Box-Cox power that fits best, take out the cycles, and tame the wild rows."""

    def cycles_of(own: Array) -> Cycles:
        if periods.told:
            return fit_cycles(own, ticks, periods.lengths)
        return find_cycles(own, ticks, periods.lengths, search=True)

    unit = find_unit(values)
    values = within_reason(values if unit == 1 else values / unit)
    if is_lumpy(values):
        bounded = without_extremes(values)
        cycles = cycles_of(bounded)
        adjusted = bounded - cycles.values
        return Adjusted(adjusted, adjusted, Power(unit=unit), cycles, bounded, _rounding(bounded))
    power, cycles = Power(), cycles_of(values)
    adjusted = values - cycles.values
    least = misfit(values, power, adjusted) if (others := powers_to_try(values)) else 0.0
    for other in others:
        powered = other.apply(values)
        own = fit_cycles(powered, ticks, cycles.periods)
        if (loss := misfit(values, other, powered - own.values)) >= least:
            break
        power, least = other, loss
    if power != Power():
        cycles = cycles_of(powered := power.apply(values))
        adjusted = powered - cycles.values
    floor = _misfit_floor(adjusted, cycles)
    return Adjusted(tame(adjusted), adjusted, replace(power, unit=unit), cycles, None, floor)


def _misfit_floor(adjusted: Array, cycles: Cycles) -> float:
    """No curve or cycle is fitted exactly, which shows in a column that has next to no noise."""
    moves = np.diff(adjusted)
    smooth = max(moves[1:] @ moves[:-1] / len(moves), 0)
    return float(INEXACT**2 * (min(smooth, 9 * middle(moves**2)) + np.var(cycles.values)))


def _rounding(values: Array) -> float:
    """A reading that sticks may be a slow drift rounded to its smallest move (Sheppard 1898)."""
    moves = np.abs(np.diff(values))
    moves, half = moves[moves > 0], len(values) // 2
    by_chance = np.mean(values[:half] != values[-half:]) + np.mean(
        values[:half] != values[: -half - 1 : -1]
    )
    if not len(moves) or len(moves) / len(values) > STICKY * by_chance / 2:
        return 0.0
    return float(moves.min() ** 2 / 12)
