"""How the columns that have an order vary together."""

from typing import ClassVar

import numpy as np

from twosample_cli.core.arrays import Array, soft_maximum
from twosample_cli.core.compare.coding import Coding, look_up
from twosample_cli.core.compare.views.base import Clue, RowView, Scores
from twosample_cli.core.screening import principal_axes

# Speed.
MOST_AXES, MOST_PAIRS, MOST_CURVED_PAIRS, MOST_COLUMNS = 24, 1000, 120, 2048
FITTED_ROWS = 2_000


class Axes(RowView):
    """Means and covariances along the principal axes of the normal scores."""

    weights: ClassVar = {"axes": 0.05, "covariance": 0.015, "oblique": 0.015}
    most_rows = 50_000

    def __init__(self, coding: Coding, codes: Array) -> None:
        self.coding, self.owners = coding, np.empty((0, 0), int)
        scores = look_up(coding.normal, codes[:, :FITTED_ROWS], coding.ordered)
        self.count = min(MOST_AXES, *scores.shape) * (scores.shape[1] > 1)
        # The sketch of a wide table is random, but any one serves.
        self.axes = principal_axes(scores, self.count, np.random.default_rng(0))
        means = np.arange(self.count), np.full(self.count, self.count)
        self.pairs = np.hstack([means, np.triu_indices(self.count)])
        self.width = self.pairs.shape[1]
        self.apart = np.not_equal(*self.pairs[:, self.count :])

    def factors(self, codes: Array) -> tuple[Array, Array]:
        along = np.ones((self.count + 1, codes.shape[1]), np.float32)
        np.matmul(
            self.axes.T, look_up(self.coding.normal, codes, self.coding.ordered).T, along[:-1]
        )
        return along.T, along.T

    def score(self, z: Array, squares: Array, spread: Array) -> Scores:
        products = squares[self.count :]
        # A change along one axis is likelier than one between two, and there are fewer of them.
        costs = (self.apart * np.log(self.count) * 2).astype(np.float32)
        statistics = {
            "axes": squares[: self.count].sum(axis=0),
            "covariance": products.sum(axis=0),
            "oblique": soft_maximum((products - costs[:, None]) / 2),
        }
        return Scores(statistics, z[:0])


class Pairs(RowView):
    """Products of two columns' normal scores, and of their sizes for a curved dependence."""

    weights: ClassVar = {"pairs": 0.07}
    most_rows = 50_000

    def __init__(self, coding: Coding, codes: Array) -> None:
        columns = coding.ordered[:MOST_COLUMNS]
        scores = look_up(coding.normal, codes[:, :FITTED_ROWS], columns)
        # Where there are too many pairs, the correlated ones: a change there shows in the pool too.
        pairs = np.array(np.triu_indices(len(columns), 1))
        strength = np.abs(scores.T @ scores)[*pairs]
        kept = np.flatnonzero(strength >= np.sort(strength)[-MOST_PAIRS:][:1].sum())
        pairs = columns[pairs[:, kept[np.argsort(-strength[kept], kind="stable")[:MOST_PAIRS]]]]
        self.columns, straight = np.unique(pairs, return_inverse=True)
        curved = straight[:, :MOST_CURVED_PAIRS]
        shifts = len(self.columns) * np.array([[[1], [0]], [[0], [1]], [[1], [1]]])
        self.pairs = np.hstack([straight, *(curved + shifts)])
        self.width, self.straight = self.pairs.shape[1], pairs.shape[1]
        self.owners = np.tile(self.columns, 2)[self.pairs.T]
        partners = np.log(max(2 * self.straight / max(len(self.columns), 1), 1))
        self.costs = partners + 1.0 * (np.arange(self.width) >= self.straight)
        sizes = np.abs(coding.normal)
        self.tables = coding.normal, (sizes - coding.mean(sizes)[:, None]).astype(np.float32)

    def factors(self, codes: Array) -> tuple[Array, Array]:
        both = np.vstack([look_up(table, codes, self.columns).T for table in self.tables]).T
        return both, both

    def clue(self, finding: int, z: Array) -> Clue:
        kind = "correlation" if finding < self.straight else "curve"
        return Clue(kind, partners=tuple(self.owners[finding].tolist()))
