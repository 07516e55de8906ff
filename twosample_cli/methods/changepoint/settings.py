"""The options of changepoint."""

import math
from dataclasses import dataclass
from typing import Literal

from twosample_cli.core.scan.windows import SHORTEST
from twosample_cli.options import Settings, option


@dataclass(frozen=True, kw_only=True)
class SeriesSettings(Settings):
    permutations: int | None = option(
        None, "Resamples behind the p-values; 199 or more by default.", metavar="N"
    )
    time: str | None = option(None, "The column that gives each row's time.", metavar="COLUMN")
    window: int | None = option(
        None, "The fewest rows on each side of a change; by default, from the data.", metavar="N"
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
        self.require_positive("stride", "epsilon")
        self.require("threshold", 0 <= (self.threshold or 0) < math.inf, "0 or more")
        hard = self.statistic == "rank-energy"
        self.require("epsilon", not (hard and self.epsilon), "left out for rank-energy")

    @property
    def slides_ranks(self) -> bool:
        paper = self.statistic, self.stride, self.epsilon, self.filter, self.threshold
        return any(value is not None for value in paper)

    def usual_draws(self) -> float:
        """Each is a whole scan."""
        return max(200, 10 / self.alpha)
