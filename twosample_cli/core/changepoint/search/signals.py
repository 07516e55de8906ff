"""What a search is given, and what it finds."""

from dataclasses import dataclass, field, replace

import numpy as np

from twosample_cli.core.arrays import Array

FEWEST_ROWS = 3  # on each side of a change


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


@dataclass(frozen=True)
class Demand:
    bar: float  # the surprise, -2 log p, that a change must pass
    shortest: int = FEWEST_ROWS
    recent: int | None = None  # the last rows, if only changes there count
    share: float = 1.0  # of alpha, that this search may spend
    local: bool = False  # for a column that switches between regimes

    def part(self, share: float) -> "Demand":
        return replace(self, share=self.share * share)

    def in_blocks(self, block: int) -> "Demand":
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
    local: bool = False
