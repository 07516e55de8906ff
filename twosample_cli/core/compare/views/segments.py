"""Rows that meet two conditions: how many there are, and how another column stands among them."""

from typing import ClassVar

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import MISSING, OWN_CODES, Coding, look_up
from twosample_cli.core.compare.views.base import Clue, Range, RowView

# Speed.
MOST_COLUMNS, MOST_CONDITIONS, MOST_BOXES, MOST_SEGMENTS, MOST_SHIFTS = 32, 120, 4_000, 400, 3_000
FITTED_ROWS = 4_000
FEWEST_ROWS = 16  # power: no split of fewer stands out among thousands
CUTS = (1 / 4, 1 / 2, 1 / 8, 3 / 4, 1 / 16, 7 / 8, 3 / 8)  # shares at either end, by precedence


class Conditions:
    """Ends of the columns with an order, common levels, and missing cells."""

    def __init__(self, coding: Coding, cuts: tuple[float, ...]) -> None:
        # Tables are cut by their categories and counts sooner than by their measurements.
        distinct = np.count_nonzero(coding.counts, axis=1)
        self.columns = np.sort(np.argsort(distinct, kind="stable")[:MOST_COLUMNS])
        found: dict[Range, float] = {}
        for j in self.columns.tolist():
            scale, shares = coding.scales[j], coding.counts[j] / coding.rows
            last = len(scale.values) - 1
            for code in range(min(last, OWN_CODES + 1) if scale.knots is None else MISSING + 1):
                if shares[code] * coding.rows >= FEWEST_ROWS:
                    found[Range(j, code, code)] = (shares[code] < 0.05) * 0.1 / shares[code]
            below = shares[1 : last + 1].cumsum() / max(1 - shares[MISSING], 1e-9)
            for turn, cut in enumerate(cuts if scale.knots is not None else ()):
                for upper in False, True:
                    gaps = np.abs(below - (1 - cut if upper else cut)) + (below % (1 - 1e-9) < 1e-8)
                    if gaps.min() < 1:
                        code = int(gaps.argmin()) + 1
                        found.setdefault(
                            Range(j, code + 1, last) if upper else Range(j, 1, code), turn
                        )
        self.ranges = sorted(found, key=lambda own: found[own])[:MOST_CONDITIONS]
        table = np.array([(r.column, r.low, r.high - r.low) for r in self.ranges], np.uint16)
        self.owners, self.lows, self.spans = table.reshape(-1, 3).T

    def __call__(self, codes: Array) -> Array:
        """Conditions x rows. A code below the range wraps round to a large one."""
        return codes[self.owners] - self.lows[:, None] <= self.spans[:, None]

    def pairs(self, codes: Array, most: int, rows: int) -> Array:
        """2 x pairs on different columns that enough rows meet, and that say more than either."""
        met = self(codes).astype(np.float32)
        counts = met @ met.T
        second, first = np.tril_indices(len(met), -1)
        both, fewer = counts[first, second], np.minimum(*counts.diagonal()[[first, second]])
        enough = both >= max(FEWEST_ROWS * codes.shape[1] / rows, 8)
        kept = (self.owners[first] != self.owners[second]) & enough & (both < 0.9 * fewer)
        return np.array([first, second])[:, kept & (both < codes.shape[1] / 3)][:, :most]


class Segments(RowView):
    """The share of rows in each box: a lost feed, or a new kind of customer."""

    weights: ClassVar = {"segments": 0.05}
    most_rows, brittle = 25_000, ("segments",)

    def __init__(self, coding: Coding, codes: Array) -> None:
        self.conditions = Conditions(coding, CUTS)
        self.pairs = self.conditions.pairs(codes[:, :FITTED_ROWS], MOST_BOXES, coding.rows)
        self.width = self.pairs.shape[1]
        self.owners = np.empty((self.width, 0), int)
        self.costs = np.full(self.width, np.log1p(self.width / len(self.conditions.columns)))

    def factors(self, codes: Array) -> tuple[Array, Array]:
        met = self.conditions(codes).astype(np.float32).T
        return met, met

    def clue(self, finding: int, z: Array) -> Clue:
        assert self.pairs is not None
        return Clue(
            "segment", ranges=tuple(self.conditions.ranges[i] for i in self.pairs[:, finding])
        )


class Shifts(RowView):
    """Wilcoxon's test of a column within each segment of one or two other columns."""

    weights: ClassVar = {"shifts": 0.03}
    most_rows = 25_000

    def __init__(self, coding: Coding, codes: Array) -> None:
        codes, self.ranks = codes[:, :FITTED_ROWS], coding.ranks.astype(np.float32)
        self.conditions = conditions = Conditions(coding, CUTS[:1])
        self.outcomes = np.intersect1d(coding.ordered, conditions.columns)
        most = min(MOST_SEGMENTS, MOST_SHIFTS // max(len(self.outcomes), 1))
        single = np.tile(np.arange(len(conditions.ranges)), (2, 1))
        self.segments = np.hstack([single, conditions.pairs(codes, most, coding.rows)])[:, :most]
        inside, ranks = self.factors(codes)
        sums = inside.T @ ranks
        means = sums / np.maximum(sums[:, -1:], 1)
        varied = inside.T @ np.square(ranks) - sums * means > 0.25
        other = (conditions.owners[self.segments][..., None] != self.outcomes).all(axis=0)
        self.pairs = np.array(np.nonzero(other & varied[:, :-1]))
        self.offsets, self.width = means[*self.pairs], self.pairs.shape[1]
        self.owners = self.outcomes[self.pairs[1], None]
        self.costs = np.full(self.width, np.log(max(self.segments.shape[1], 1)))

    def factors(self, codes: Array) -> tuple[Array, Array]:
        met = self.conditions(codes)
        inside = (met[self.segments[0]] & met[self.segments[1]]).astype(np.float32)
        ranks = look_up(self.ranks, codes, self.outcomes).T
        return inside.T, np.vstack([ranks, np.ones(codes.shape[1], np.float32)]).T

    def clue(self, finding: int, z: Array) -> Clue:
        assert self.pairs is not None
        conditions = dict.fromkeys(self.segments[:, self.pairs[0, finding]].tolist())
        ranges = tuple(self.conditions.ranges[i] for i in conditions)
        return Clue("shift", tuple(own.column for own in ranges), ranges)
