"""The pairs of windows that slide along a series. Long windows are made of blocks of rows."""

import math
from dataclasses import dataclass

LADDER_BLOCKS = 64
GIVEN_BLOCKS = 128  # a single pair can afford finer blocks
SHORTEST = 4
SHRINKING = 1.5
DEPENDENT_SHORTEST = 0.7  # times the root of the length


@dataclass(frozen=True)
class Windows:
    """`side` blocks before a candidate change, `gap` blocks that hold it, and `side` after."""

    block: int
    side: int
    gap: int

    @classmethod
    def of(cls, rows: int, block: int, length: int) -> "Windows":
        """A gap keeps the change itself, which seldom falls on a block's edge, out of both."""
        gap = int(block > 1 or rows >= 2 * SHORTEST)
        return cls(block, min(rows // block, (length // block - gap) // 2), gap)

    @property
    def span(self) -> int:
        return 2 * self.side + self.gap

    @property
    def rows(self) -> int:
        return self.side * self.block


def given_windows(rows: int, length: int) -> list[Windows]:
    return [Windows.of(rows, math.ceil(rows / GIVEN_BLOCKS), length)]


def ladder(length: int, memory: float) -> list[Windows]:
    """Windows from half the series down. Where rows are dependent, short ones see only its waves."""
    shortest = max(SHORTEST, DEPENDENT_SHORTEST * memory * math.sqrt(length))
    rungs, rows = [], length // 2
    while rows >= shortest:
        block = 2 ** max(0, math.ceil(math.log2(rows / LADDER_BLOCKS)))
        rungs.append(Windows.of(rows, block, length))
        rows = int(rows / SHRINKING)
    return rungs
