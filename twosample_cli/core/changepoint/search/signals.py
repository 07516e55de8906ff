"""What a search is given, and what it finds."""

from dataclasses import dataclass, field, replace

import numpy as np

from twosample_cli.core.arrays import Array

FEWEST_ROWS = 3  # a definition: on each side of a change; fewer are wild rows


@dataclass(frozen=True)
class Signal:
    """Numbers in which a change of the series is a step or a bend."""

    values: Array  # with wild rows tamed
    untamed: Array
    clock: Array  # what a trend is linear in
    bends: bool = False
    cycles: Array = field(default_factory=lambda: np.empty((0, 0)))  # slow ones: waves x rows
    lumps: Array | None = None  # the column itself, if it is lumpy
    floor: float = 0.0  # the variance that rounding hides
    rows: int = 1  # of the series, behind each value


@dataclass(frozen=True)
class Demand:
    bar: float  # the surprise, -2 log p, that a change must pass
    shortest: int = FEWEST_ROWS
    recent: int | None = None  # the last rows, if only changes there count
    share: float = 1.0  # of a column's alpha, that this search may spend
    crowd: float = 1.0  # the series, columns and levels that share alpha
    # The shares of the searches so far whose signal wanders or has changed; see `crowded`.
    suspects: list[float] = field(default_factory=list)

    def part(self, share: float) -> Demand:
        return replace(self, share=self.share * share)

    def among(self, count: float) -> Demand:
        return replace(self, crowd=self.crowd * count)

    def seldom_wandering(self, share: float) -> Demand:
        """The same part of alpha under the fitted noise, but this share against any noise."""
        share = max(share, self.share)
        return replace(self, share=share, crowd=self.crowd * share / self.share)

    def in_blocks(self, block: int) -> Demand:
        recent = self.recent and self.recent // block + 1
        return replace(self, shortest=max(FEWEST_ROWS, self.shortest // block), recent=recent)


@dataclass(frozen=True)
class Break:
    """A step or bend in a signal. Places are the signal's rows."""

    place: int  # the first row after it
    bend: bool
    size: float
    surprise: float  # adjusted for the whole scan
    span: tuple[int, int]  # the first and last plausible place
    reach: float  # the rows on each side that tell its size
    block: int  # rows to a place, in the view that found it
    peak: tuple[Array, Array]  # places around it, and the squared z-score at each
    guarded: float = np.inf  # its surprise as against wandering noise, before any crowd
