"""Hours, days, weeks and months, numbered from 1970. Weeks start on Monday."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.cells.moments import DATE_RANGE, show_moment

DAY = 86_400
SECONDS = {"hour": 3_600, "day": DAY, "week": 7 * DAY, "month": 31 * DAY}
NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Period:
    name: str

    @classmethod
    def spanning(cls, seconds: float) -> "Period":
        """The shortest that holds so long a stretch."""
        return cls(next((name for name, length in SECONDS.items() if seconds < length), "month"))

    def finer(self) -> list["Period"]:
        """Itself, and then the shorter ones."""
        return [Period(name) for name in reversed(SECONDS) if SECONDS[name] <= SECONDS[self.name]]

    def keys(self, seconds: NDArray[Any]) -> NDArray[Any]:
        known = (seconds >= DATE_RANGE[0]) & (seconds <= DATE_RANGE[1])
        whole = np.floor(np.where(known, seconds, 0)).astype(np.int64)
        if self.name == "month":
            keys = whole.view("datetime64[s]").astype("datetime64[M]").view(np.int64)
        else:
            keys = (whole + self._lead) // SECONDS[self.name]
        return np.where(known, keys, NO_TIME)

    def start(self, key: int) -> float:
        if self.name == "month":
            return float(np.datetime64(int(key), "M").astype("datetime64[s]").astype(np.int64))
        return float(key * SECONDS[self.name] - self._lead)

    def label(self, key: int, zoned: bool) -> str:
        start = show_moment(self.start(key))
        if self.name != "hour":
            return start
        return start + "T00:00:00" * ("T" not in start) + "Z" * zoned

    def covered(self, key: int, first: float, last: float) -> float:
        """How much of a period lies between a table's first and last times, in periods of the
        usual length. A short day or hour at the very end is news, and so counts as whole."""
        start, end = self.start(key), self.start(key + 1)
        if self.name in ("week", "month"):
            start, end = max(start, first // DAY * DAY), min(end, (last // DAY + 1) * DAY)
        else:
            start = max(start, first)
        return (end - start) / SECONDS[self.name]

    def slot(self, keys: NDArray[Any]) -> NDArray[Any]:
        """The place in the week, at which a business may be closed."""
        return keys % {"hour": 168, "day": 7}.get(self.name, 1)

    @property
    def _lead(self) -> int:
        return 3 * DAY if self.name == "week" else 0  # 1970 began on a Thursday
