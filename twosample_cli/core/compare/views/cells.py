"""Single cells that real tables get wrong: levels, gaps, filled values, digits and stray ranges."""

from typing import ClassVar

import numpy as np

from twosample_cli.core.arrays import Array, soft_maximum
from twosample_cli.core.compare.coding import MISSING, Coding
from twosample_cli.core.compare.views.base import (
    CellView,
    Range,
    Scores,
    chi2_evidence,
    runs_of,
)

FEWEST_ROWS = 4  # speed: no split of fewer is unlikely
ALL_RANGES = 1_200  # speed: in all the columns together


class Indicators(CellView):
    """Whether a cell lies in a range of codes."""

    def mark(self, coding: Coding, ranges: list[Range]) -> None:
        """`ranges` are in the order of their columns."""
        tables = {}
        table = np.array([(own.column, own.low, own.high) for own in ranges]).reshape(-1, 3)
        for run in runs_of(table[:, 0]) if ranges else ():
            column, low, high = table[run].T
            codes = np.arange(len(coding.scales[column[0]].values))[:, None]
            tables[int(column[0])] = (codes >= low) & (codes <= high)
        self.hold(tables)


class Levels(Indicators):
    """Each level of a category, and all its levels together."""

    weights: ClassVar = {"levels": 0.06}

    def __init__(self, coding: Coding, codes: Array) -> None:
        sizes = {j: len(coding.scales[j].values) for j in coding.nominal.tolist()}
        ranges = [Range(j, code, code) for j, size in sizes.items() for code in range(1, size)]
        self.mark(coding, ranges)
        seen = [np.count_nonzero(coding.counts[j, 1:]) for j in sizes]
        self.freedom = np.maximum(np.array(seen, np.float32) - 1, 1)[:, None]
        # Pearson's statistic weighs a level's squared z-score by the share of the other levels.
        rest = [1 - coding.counts[own.column, own.low] / coding.rows for own in ranges]
        self.rest, self.starts = (
            np.array(rest, np.float32)[:, None],
            self.rows.searchsorted(coding.nominal),
        )
        self.owners = np.append(self.rows, coding.nominal)[:, None]
        self.costs = self.costs + 0.5

    def score(self, z: Array, squares: Array, spread: Array) -> Scores:
        together = (
            chi2_evidence(np.add.reduceat(self.rest * squares, self.starts), self.freedom) - 0.5
        )
        evidence = np.vstack([super().score(z, squares, spread).evidence, together])
        return Scores({"levels": soft_maximum(evidence)}, evidence)


class Values(Indicators):
    """Missing cells, and numbers that recur far more than their neighbours: defaults and caps."""

    weights: ClassVar = {"values": 0.05}

    def __init__(self, coding: Coding, codes: Array) -> None:
        ranges = []
        for j, (scale, counts) in enumerate(zip(coding.scales, coding.counts, strict=True)):
            marked = [MISSING] * bool(counts[MISSING] or coding.partial)
            if scale.knots is not None:
                marked += [1, len(scale.values) - 1] * coding.partial  # beyond every fitted number
                marked += scale.spikes.tolist() * (len(scale.knots) > 4)
            ranges += [Range(j, code, code) for code in marked]
        self.mark(coding, ranges)


class Ranges(Indicators):
    """Narrow stretches and far tails of a column, which smooth functions of the rank blur."""

    weights: ClassVar = {"ranges": 0.03}

    def __init__(self, coding: Coding, codes: Array) -> None:
        count = int(min(ALL_RANGES / max(len(coding.ordered), 1), coding.rows / 16, 48))
        tails = 0.5 ** np.arange(4, np.log2(coding.rows / FEWEST_ROWS))[: max(count // 4, 1)]
        starts = np.arange(1, count - 2) / count if count >= 16 else np.empty(0)
        lows = np.concatenate([0 * tails, 1 - tails, starts])
        highs = np.concatenate([tails, 1 + 0 * tails, starts + 2 / max(count, 1)])
        ranges = []
        for j in coding.ordered.tolist():
            ranks = coding.ranks[j, 1 : len(coding.scales[j].values)]
            ends = zip(ranks.searchsorted(lows) + 1, ranks.searchsorted(highs), strict=True)
            below = np.append(0, coding.counts[j].cumsum())
            ranges += [
                Range(j, int(low), int(high))
                for low, high in dict.fromkeys(ends)
                if FEWEST_ROWS <= below[high + 1] - below[low] <= coding.rows / 4
            ]
        self.mark(coding, ranges)
        self.costs = self.costs + 1


class Precision(CellView):
    """Whether a number is a multiple of each power of ten."""

    weights: ClassVar = {"precision": 0.08}

    def __init__(self, coding: Coding, codes: Array) -> None:
        tables = {}
        for column, row in coding.roundness_rows.items():
            count = len(coding.steps[column])
            table = np.arange(count + 2)[:, None] > np.arange(1, count + 1)
            shares = np.bincount(codes[row], minlength=count + 2)[1:]
            # Cells without digits count as average, so that more zeros are no change of precision.
            tables[row] = np.vstack([shares @ table[1:] / shares.sum(), table[1:]])
        self.hold(tables)
        self.owners = np.array([*coding.steps], int)[self.rows - len(coding.scales), None]
