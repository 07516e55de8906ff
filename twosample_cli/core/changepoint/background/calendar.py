"""Rows as ticks of a clock, and the periods that the calendar suggests."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import middle

DAY = 86_400.0  # a definition, in seconds
# A definition, in the order tried. The hour is late, since a day's harmonics hold it.
SECONDS = {"day": DAY, "week": 7 * DAY, "hour": 3_600.0, "year": 365.25 * DAY}
MOST_TICKS = 4  # speed: for each row; times that are sparser than this get longer ticks


@dataclass(frozen=True)
class Calendar:
    ticks: Array  # whole numbers from 0 that never fall; a gap in the times skips some
    periods: dict[float, str]  # in ticks, with their names

    @classmethod
    def of(cls, times: Array | None, rows: int) -> Calendar:
        if times is None or times[0] == times[-1]:
            return cls(np.arange(rows), {})
        dated = times.dtype.kind == "M"
        elapsed = (times - times[0]) / (np.timedelta64(1, "s") if dated else 1)
        gaps = np.diff(elapsed)
        step = float(middle(gaps[gaps > 0]))
        if dated and step >= 28 * DAY:
            months = np.round(elapsed / (SECONDS["year"] / 12))
            if np.abs(elapsed - months * SECONDS["year"] / 12).max() < 5 * DAY:
                step = round(step / (SECONDS["year"] / 12)) * SECONDS["year"] / 12
        step *= np.ceil(elapsed[-1] / step / (MOST_TICKS * rows))
        periods = {
            float(round(seconds / step, 6)): name for name, seconds in SECONDS.items() if dated
        }
        return cls(np.round(elapsed / step).astype(int), periods)

    @cached_property
    def rows_a_tick(self) -> float:
        """1 unless ticks hold several rows, or some never hold any, as weekends may not."""
        held = self.ticks[np.flatnonzero(np.diff(self.ticks, prepend=-1))]
        shares = [
            np.count_nonzero(np.bincount(held % int(period))) / period
            for period in self.periods
            if period == int(period) and 2 <= period <= self.ticks[-1] / 4
        ]
        if len(self.ticks) > 1.2 * len(held):
            return len(self.ticks) / (int(self.ticks[-1]) + 1)
        return float(min(shares, default=1))
