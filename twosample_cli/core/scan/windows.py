"""The pairs of windows that slide along a series. Long windows are made of blocks of rows."""

import math
from dataclasses import dataclass

MOST_BLOCKS = 64
SHORTEST = 4
SIZES_FROM_WINDOW = 4
RATIO = 1.5  # of one size to the next
DEPENDENT_SHORTEST = 0.7  # times the root of the length


@dataclass(frozen=True)
class Windows:
    """`side` blocks before a candidate change, `gap` blocks that hold it, and `side` after."""

    block: int
    side: int
    gap: int

    @classmethod
    def of(cls, rows: int, length: int) -> "Windows":
        """A gap keeps the change itself, which seldom falls on a block's edge, out of both."""
        block = 2 ** max(0, math.ceil(math.log2(rows / MOST_BLOCKS)))
        gap = int(rows >= 2 * SHORTEST)
        return cls(block, min(rows // block, (length // block - gap) // 2), gap)

    @property
    def span(self) -> int:
        return 2 * self.side + self.gap

    @property
    def rows(self) -> int:
        return self.side * self.block


def ladder(length: int, memory: float) -> list[Windows]:
    """From half the series down. Where rows are dependent, short windows see only its waves."""
    shortest = max(SHORTEST, DEPENDENT_SHORTEST * memory * math.sqrt(length))
    rungs, rows = [], length // 2
    while rows >= shortest:
        rungs.append(Windows.of(rows, length))
        rows = int(rows / RATIO)
    return rungs


def ladder_from(window: int, length: int) -> list[Windows]:
    """The given window, and longer ones that can confirm a change too faint for it."""
    wanted = (int(window * RATIO**step) for step in reversed(range(SIZES_FROM_WINDOW)))
    return [Windows.of(rows, length) for rows in wanted if 2 * rows <= length]
