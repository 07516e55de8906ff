"""Hours, days, weeks and months, numbered from 1970. Weeks start on Monday."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.cells.moments import DATE_RANGE, show_moment

DAY = 86_400
SECONDS = {"hour": 3_600, "day": DAY, "week": 7 * DAY, "month": 31 * DAY}
NO_TIME = np.iinfo(np.int64).min
QUANTILES = np.arange(0.5, 1000) / 1000


def extent(seconds: NDArray[Any]) -> tuple[float, float]:
    """The middle of some times and their span, or NaN. A few late rows do not make a day a week,
    and a bare date stands for its day."""
    known = seconds[np.isfinite(seconds)]
    if not len(known):
        return np.nan, np.nan
    first, middle, last = np.quantile(known, [0.02, 0.5, 0.98], method="nearest")
    return middle, last - first + (DAY - 1) * (not (known % DAY).any())


@dataclass(frozen=True)
class Period:
    name: str
    # Quantiles of how far into their periods the reference's rows come, from 0 to 1.
    phases: NDArray[Any] = field(default_factory=lambda: QUANTILES, compare=False)

    @classmethod
    def spanning(cls, seconds: float) -> Period:
        """The shortest that holds so long a stretch."""
        return cls(next((name for name, length in SECONDS.items() if seconds < length), "month"))

    def finer(self) -> list[Period]:
        return [Period(name) for name in reversed(SECONDS) if SECONDS[name] < SECONDS[self.name]]

    def keys(self, seconds: NDArray[Any]) -> NDArray[Any]:
        known = (seconds >= DATE_RANGE[0]) & (seconds <= DATE_RANGE[1])
        whole = np.floor(np.where(known, seconds, 0)).astype(np.int64)
        if self.name == "month":
            keys = whole.view("datetime64[s]").astype("datetime64[M]").view(np.int64)
        else:
            keys = (whole + self._lead) // SECONDS[self.name]
        return np.where(known, keys, NO_TIME)

    def start(self, keys: Any) -> Any:
        if self.name == "month":
            return np.asarray(keys).astype("datetime64[M]").astype("datetime64[s]").astype(float)
        return keys * float(SECONDS[self.name]) - self._lead

    def label(self, key: int, zoned: bool) -> str:
        start = show_moment(self.start(key))
        if self.name != "hour":
            return start
        return start + "T00:00:00" * ("T" not in start) + "Z" * zoned

    def filled_as(self, seconds: NDArray[Any]) -> Period:
        keys = self.keys(seconds)
        seconds, keys = seconds[keys != NO_TIME], keys[keys != NO_TIME]
        phases = (seconds - self.start(keys)) / (self.start(keys + 1) - self.start(keys))
        return replace(self, phases=np.quantile(phases, QUANTILES)) if len(keys) else self

    def covered(self, key: int, first: float, last: float) -> float:
        """The share of a usual period's rows that is due from a table with these first and last
        times. A table should span whole days, or hours, so one that stops short is news."""
        start, end = self.start(key), self.start(key + 1)
        length, unit = (end - start) / SECONDS[self.name], min(SECONDS[self.name], DAY)
        if end - start == unit and start <= first <= last < end:
            return 1.0
        ends = np.array([first, first + ((last - first) // unit + 1) * unit])
        before = self.phases.searchsorted((ends - start) / (end - start))
        return float(length * np.ptp(before) / len(self.phases))

    @property
    def slots(self) -> int:
        """Its places in the week, at some of which a business may be closed."""
        return max(SECONDS["week"] // SECONDS[self.name], 1)

    def patterns(self, seconds: NDArray[Any]) -> NDArray[Any]:
        """The times' slots under each way in which a week may repeat, the simplest first."""
        weekday, hour = (seconds // DAY + 3) % 7, seconds // 3_600 % 24
        by_hour = [hour, hour + 24 * (weekday > 4), hour + 24 * weekday]
        return np.array({"day": [weekday > 4, weekday], "hour": by_hour}.get(self.name, []), int)

    @property
    def _lead(self) -> int:
        return 3 * DAY if self.name == "week" else 0  # 1970 began on a Thursday
