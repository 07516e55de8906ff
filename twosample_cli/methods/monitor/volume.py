"""How many rows a batch should have."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.monitor.rhythm import Rhythm
from twosample_cli.data.batches.arrivals import Arrival
from twosample_cli.data.batches.cutting import Cut
from twosample_cli.data.phrases import counted

# Level: the least standard deviation left once the week's pattern is taken out. By judgement: a
# timetable repeats to within 1% for weeks, and its next season should not alarm.
LEAST_SWING = 0.05


@dataclass(frozen=True)
class Volume:
    cut: Cut
    rhythm: Rhythm
    logs: Array  # of the reference's batches, without the week's pattern

    @classmethod
    def of(cls, cut: Cut) -> Volume:
        if cut.volumes is None:
            return cls(cut, Rhythm(-1, {}), np.zeros(len(cut.keys)))
        logs = np.log(cut.volumes)
        patterns = cut.period.patterns(cut.moments) if cut.period else np.empty(0)
        rhythm, shifts = Rhythm.fit(logs, patterns)
        return cls(cut, rhythm, logs - shifts)

    @property
    def least_variance(self) -> float:
        """Of the log. A count varies at least as a Poisson count does."""
        return max(np.exp(-self.logs.mean()), LEAST_SWING**2 * bool(self.rhythm.shifts))

    def log(self, arrival: Arrival, usual: float) -> float:
        """To be compared with `logs`. Part of a period may hold its share of the rows, or all,
        and varies more than a whole one."""
        if (shift := self._shift(arrival)) is None:
            return usual
        whole, covered = np.log(arrival.rows) - shift, arrival.covered or 1e-9
        gap = np.clip(usual, whole, whole - np.log(covered)) - usual
        return float(usual + gap * (np.sqrt(covered) if gap < 0 else 1))

    def words(self, arrival: Arrival, usual: float) -> str:
        rows = np.exp(usual + (self._shift(arrival) or 0)) * (arrival.covered or 1)
        when = " at that time of the week" * bool(self.rhythm.shifts)
        about = f"{float(f'{rows:.2g}'):,.0f}"
        return f"{counted(arrival.rows, 'row')}, where about {about} are usual{when}"

    def _shift(self, arrival: Arrival) -> float | None:
        """None if its number of rows says nothing."""
        if self.cut.volumes is None or arrival.covered is None:
            return None
        if self.cut.period is None or np.isnan(arrival.moment):
            return 0.0
        return self.rhythm.shift(self.cut.period.patterns(np.array(arrival.moment)))
