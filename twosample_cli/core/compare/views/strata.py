"""A number beside the others of its own kind. Every benchmark may be 5% slower, and the column of
all their timings look the same."""

from typing import ClassVar, NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import MISSING, Coding, look_up
from twosample_cli.core.compare.views.base import Clue, RowView

FITTED_ROWS, MOST_KEYS, MOST_CROSSED, MOST_OUTCOMES = 4_000, 16, 3, 64  # speed
MOST_VALUES = 32  # a definition: a number with more measures, and one with fewer may name a kind
# Power: the share of a column's variance that its strata may leave. With more, the margins need
# under twice the rows, which another view's cost in alpha would take back.
MOST_LEFT = 0.5
PRIOR_ROWS, WILDEST = 2, 2.5  # power: rows of the common spread that each stratum is lent; Huber's


class Fit(NamedTuple):
    keys: tuple[int, ...]
    strata: Array
    counts: Array  # these three are strata x outcomes
    means: Array
    squares: Array  # about the means
    left: Array  # of each outcome's variance, on a new row


class Strata(RowView):
    """Van Elteren's stratified test, with each rank standardised in its stratum: the levels of
    the one or two columns that best predict it."""

    weights: ClassVar = {"strata": 0.04}
    most_rows = 25_000

    def __init__(self, coding: Coding, codes: Array) -> None:
        self.ranks, self.width = coding.ranks.astype(np.float32), 0
        distinct = np.count_nonzero(coding.counts, axis=1)
        few = np.union1d(coding.nominal, np.flatnonzero(distinct <= MOST_VALUES)).astype(int)
        keys = few[distinct[few] > 1][:MOST_KEYS].tolist()
        outcomes = coding.ordered[distinct[coding.ordered] > 3][:MOST_OUTCOMES]
        if not (keys and len(outcomes)):
            return
        self.base, codes = coding.counts.shape[1], codes[:, :FITTED_ROWS]
        known = codes[outcomes].T != MISSING
        ranks = look_up(self.ranks, codes, outcomes) * known
        moments = np.stack([known, ranks, np.square(ranks)], axis=1, dtype=float)

        def fit(*own: int) -> Fit:
            found = _fit(own, self._strata(codes, own), moments)
            found.left[np.isin(outcomes, own)] = np.inf
            return found

        fits = [*map(fit, keys)]
        leading = sorted(fits, key=lambda own: own.left.min())[:MOST_CROSSED]
        crossed = {tuple(sorted({*own.keys, key})) for own in leading for key in keys}
        fits += [fit(*own) for own in sorted(crossed) if len(own) == 2]
        # A second key must clearly earn its place.
        left = np.array([own.left * (1.25 if len(own.keys) > 1 else 1) for own in fits])
        self.found = [
            (int(outcomes[i]), fits[best].keys, *_tables(fits[best], i))
            for i, best in enumerate(left.argmin(axis=0))
            if left[best, i] < MOST_LEFT
        ]
        self.width = len(self.found)
        self.owners, self.costs = np.c_[[own[0] for own in self.found]], np.zeros(self.width)

    def _strata(self, codes: Array, keys: tuple[int, ...]) -> Array:
        first = codes[keys[0]].astype(int)
        return first * self.base + codes[keys[1]] if len(keys) > 1 else first

    def factors(self, codes: Array) -> tuple[Array, Array]:
        features = np.empty((self.width, codes.shape[1]), np.float32)
        for out, (column, keys, means, scales) in zip(features, self.found, strict=True):
            strata = np.minimum(self._strata(codes, keys), len(means) - 1)
            out[:] = (self.ranks[column].take(codes[column]) - means[strata]) * scales[strata]
            out[codes[column] == MISSING] = 0
        features = features.clip(-WILDEST, WILDEST).T
        return features, features

    def clue(self, finding: int, z: Array) -> Clue:
        return Clue("higher" if z[finding] < 0 else "lower", self.found[finding][1])


def _fit(keys: tuple[int, ...], strata: Array, moments: Array) -> Fit:
    order = np.argsort(strata)
    seen, starts = np.unique(strata[order], return_index=True)
    counts, sums, squares = np.add.reduceat(moments[order], starts).transpose(1, 0, 2)
    rows, means = counts.sum(axis=0).clip(1), sums / counts.clip(1)
    whole = squares.sum(axis=0) / rows - np.square(sums.sum(axis=0) / rows) + 1e-9
    squares = (squares - sums * means).clip(0)
    # Each row as if left out of its stratum's mean; one that is alone is not predicted at all.
    errors = np.where(counts == 1, whole, squares * np.square(counts / (counts - 1).clip(1)))
    return Fit(keys, seen, counts, means, squares, errors.sum(axis=0) / rows / whole)


def _tables(fit: Fit, outcome: int) -> tuple[Array, Array]:
    """By stratum, the mean and 1 / the spread. That is 0 for the last, and any with few rows."""
    counts, squares = fit.counts[:, outcome], fit.squares[:, outcome]
    freedom = (counts - 1).clip(0)
    common = squares.sum() / max(freedom.sum(), 1) + 1e-8
    means, scales = np.zeros((2, fit.strata[-1] + 2), np.float32)
    means[fit.strata] = fit.means[:, outcome]
    scales[fit.strata] = (counts > 1) * np.sqrt(
        (freedom + PRIOR_ROWS) / (squares + PRIOR_ROWS * common)
    )
    return means, scales
