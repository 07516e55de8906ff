"""The options of changepoint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS
from twosample_cli.data.cells.numerals import as_texts
from twosample_cli.options import Settings, option

SHORTEST = 4  # level: a window must hold three cosines, from which its noise is read
USUAL_WINDOWS = 10, 250  # a default, for the paper's scan: an eighth of the rows, within these
LONGEST_WINDOW = 2_500  # speed: each of its solves is quadratic in the window


@dataclass(frozen=True, kw_only=True)
class SeriesSettings(Settings):
    permutations: int | None = option(
        None, "Also confirm the changes against this many shuffles of the rows.", metavar="N"
    )
    time: str | None = option(None, "The column that gives each row's time.", metavar="COLUMN")
    by: str | None = option(None, "Scan one series for each value here.", metavar="COLUMN")
    label: str | None = option(None, "Names the rows, as a commit does.", metavar="COLUMN")
    period: Sequence[str] = option(
        (), "A cycle's length (repeatable), or 0 for none; by default found.", metavar="ROWS"
    )
    recent: int | None = option(None, "Report changes in the last rows only.", metavar="ROWS")
    window: int | None = option(
        None, "The fewest rows on each side of a change; 3 by default.", metavar="N"
    )
    statistic: Literal["soft-rank", "rank-energy"] | None = option(
        None, "Slide this statistic, as the rank paper does. The next four options imply soft-rank."
    )
    stride: int | None = option(
        None, "Rows between windows; a tenth of one by default.", metavar="N"
    )
    epsilon: float | None = option(
        None, "Smoothing of the soft ranks; by default it follows the data's spread.", metavar="E"
    )
    filter: Literal["matched", "none"] | None = option(
        None, "How the sliding statistic is smoothed; matched by default."
    )
    threshold: float | None = option(
        None, "Report every peak above this, with no promise about false alarms.", metavar="T"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(
            "window", self.window is None or self.window >= SHORTEST, f"{SHORTEST} or more"
        )
        fewest = self.window or FEWEST_ROWS
        self.require("recent", self.recent is None or self.recent >= fewest, f"{fewest} or more")
        lengths = self.period_lengths
        usable = lengths == [0] or all(2 <= length < math.inf for length in lengths)
        self.require("period", usable, "2 rows or more, or else 0 alone")
        self.require_positive("stride", "epsilon")
        self.require("threshold", 0 <= (self.threshold or 0) < math.inf, "0 or more")
        hard = self.statistic == "rank-energy"
        self.require("epsilon", not (hard and self.epsilon), "left out for rank-energy")
        if self.slides_ranks:
            window = self.window or USUAL_WINDOWS[1]
            most = f"{LONGEST_WINDOW:,} at most for a sliding rank statistic"
            self.require("window", window <= LONGEST_WINDOW, most)
            self.require("stride", (self.stride or 1) <= window, f"at most the window, {window}")
            cycles = "left out for a sliding rank statistic, which knows no cycles"
            self.require("period", not any(lengths), cycles)

    def sliding_window(self, length: int) -> int:
        """For the shortest series. A change in the recent rows needs a window of them after it."""
        usual = min(max(length // 8, USUAL_WINDOWS[0]), USUAL_WINDOWS[1], length // 2)
        window = self.window or min(usual, max((self.recent or length) // 2, SHORTEST))
        self.require("stride", (self.stride or 1) <= window, f"at most the window, {window}")
        return window

    @property
    def slides_ranks(self) -> bool:
        paper = self.statistic, self.stride, self.epsilon, self.filter, self.threshold
        return any(value is not None for value in paper)

    @property
    def period_lengths(self) -> list[float]:
        try:
            return sorted({float(own) for text in as_texts(self.period) for own in text.split(",")})
        except ValueError:
            return [math.nan]
