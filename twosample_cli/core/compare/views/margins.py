"""The location, spread and shape of each column that has an order."""

from typing import ClassVar

import numpy as np

from twosample_cli.core.arrays import Array, soft_maximum
from twosample_cli.core.compare.coding import Coding
from twosample_cli.core.compare.views.base import (
    ONE_SIDE,
    CellView,
    Scores,
    chi2_evidence,
)

FEWEST_TERMS, MOST_TERMS, ALL_TERMS = 4, 12, 3_000  # speed: of a column, and of them all
COMMON_TERMS = 4  # power: location, spread, skew and tails
INFLATED = 1.25  # power: times the noise of independent rows


class Margins(CellView):
    """Smooth rank tests (Neyman 1937): Wilcoxon's score, Klotz's, and cosines for the shape."""

    weights: ClassVar = {"columns": 0.2, "locations": 0.06, "common": 0.1}
    marginal = True

    def __init__(self, coding: Coding, codes: Array) -> None:
        columns = coding.ordered
        most = min(np.sqrt(coding.rows) / 2, ALL_TERMS / max(len(columns), 1))
        self.count = int(np.clip(most, FEWEST_TERMS, MOST_TERMS))
        ranks, normal = coding.ranks[columns], coding.normal[columns]
        waves = [np.cos(np.pi * k * ranks) for k in (3, 2, *range(4, self.count))]
        terms = np.stack([ranks, normal**2, *waves][: self.count], axis=1).astype(float)
        terms = _orthonormal(terms, coding.counts[columns] / coding.rows)
        self.hold(dict(zip(columns.tolist(), terms.mT, strict=True)))
        self.owners = columns[:, None]
        self.freedom = np.maximum(terms.any(axis=2).cumsum(axis=1), 1).astype(np.float32)

    @property
    def feature_owners(self) -> Array:
        return self.rows[:, None]

    def score(self, z: Array, squares: Array, spread: Array) -> Scores:
        z, squares = (own.reshape(len(self.owners), self.count, -1) for own in (z, squares))
        # Each way to differ is docked for being less likely than a shift, or for its many forms.
        ways = [
            squares[:, 0] / 2 + ONE_SIDE,
            squares[:, 1] / 2 + (ONE_SIDE - 1),
            squares[:, 2:].max(axis=1) / 2 + (ONE_SIDE - 1 - float(np.log(self.count))),
        ]
        # Where rows hang together a column's terms swing as one, and their squares cannot be added.
        apart = spread.reshape(-1, self.count).max(axis=1, keepdims=True) < INFLATED
        ways += [
            apart * chi2_evidence(squares[:, :4].sum(axis=1), self.freedom[:, [3]]) - 1,
            apart * chi2_evidence(squares.sum(axis=1), self.freedom[:, [-1]]) - 2,
        ]
        evidence = np.maximum.reduce(ways)
        statistics = {"columns": soft_maximum(evidence)}
        if len(z) > 1:
            statistics["locations"] = squares[:, 0].sum(axis=0)
            # Columns of one kind, such as sensors or pixels, tend to change in the same way.
            statistics["common"] = np.abs(z[:, :COMMON_TERMS].sum(axis=0))
        return Scores(statistics, evidence)


def _orthonormal(terms: Array, shares: Array) -> Array:
    """Gram and Schmidt, for columns x terms x codes. A term that ties make redundant becomes 0."""
    terms = terms - np.vecdot(terms, shares[:, None])[..., None]
    before = np.vecdot(terms**2, shares[:, None])
    for k in range(terms.shape[1]):
        own, earlier = terms[:, k], terms[:, :k]
        own -= (np.vecdot(earlier, (own * shares)[:, None])[:, None] @ earlier)[:, 0]
        variance = np.vecdot(own**2, shares)
        own *= ((variance > 0.01 * before[:, k] + 1e-12) / np.sqrt(variance + 1e-300))[:, None]
    return terms
