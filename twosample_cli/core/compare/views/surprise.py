"""How well each cell follows from the rest of its row. A bad join leaves every margin as it was."""

from typing import ClassVar

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.additive import Additive, standard
from twosample_cli.core.compare.coding import MISSING, Coding, look_up
from twosample_cli.core.compare.views.base import Clue, RowView

FITTED_ROWS = 6_000  # speed
TOPS = np.array([0.2, 0.06, 0.02, 0.005])  # power: shares of the most surprising rows
LEAST_EXPLAINED = 0.02  # power: of a column's variance, on new rows, for it to be worth any alpha
PARTNER_SHARE = 0.01  # words: of a prediction's variance, for a column to be a source of it


class Surprise(RowView):
    """Features of log p(cell) / p(cell | row), the score of a test for cells from other rows."""

    weights: ClassVar = {"surprise": 0.17}
    most_rows = 25_000

    def __init__(self, coding: Coding, codes: Array) -> None:
        codes = codes[:, :FITTED_ROWS]
        self.model = Additive(coding, codes)
        self.numbers = _Numbers(self.model, coding, codes)
        self.levels = _Levels(self.model, coding, codes)
        self.columns = np.append(self.numbers.columns, self.levels.columns)
        self.width = 0
        if len(self.columns):
            self.bars = np.quantile(self.surprises(codes), 1 - TOPS, axis=1).astype(np.float32)
            owners = np.append(self.columns, [-1] * (len(self.columns) > 1)).astype(int)
            self.owners = np.tile(owners, len(TOPS) + 1)[:, None]
            self.width = len(self.owners)
            self.costs = np.log(np.where(self.owners[:, 0] < 0, 1, len(TOPS)))

    def surprises(self, codes: Array) -> Array:
        """A row for each column that can be predicted, and one for them all."""
        terms = self.model.terms(codes)
        each = np.vstack([self.numbers(terms, codes), *self.levels(terms, codes)])
        return np.vstack([each, each.clip(-4, 6).sum(axis=0)]) if len(each) > 1 else each

    def factors(self, codes: Array) -> tuple[Array, Array]:
        surprises = self.surprises(codes)
        graded = surprises.clip(None, self.bars[2][:, None])
        features = np.vstack([graded, *(surprises > self.bars[..., None])], dtype=np.float32).T
        return features, features

    def clue(self, finding: int, z: Array) -> Clue:
        column = self.owners[finding, 0]
        weights = self.numbers.means[:, self.numbers.columns == column]
        weights = next((own for j, own, *_ in self.levels.fits if j == column), weights)
        parts = self.model.contributions(weights)
        order = np.argsort(-parts, kind="stable")
        partners = self.model.columns[order[parts[order] > PARTNER_SHARE * parts.sum()]]
        return Clue("looser" if z[finding] < 0 else "tighter", tuple(partners.tolist()))

    def measure(self, codes: Array, finding: int) -> Array:
        return self.surprises(codes)[finding % self.bars.shape[1]]


class _Numbers:
    """A number is Gaussian about its prediction, with a spread that is predicted too."""

    def __init__(self, model: Additive, coding: Coding, codes: Array) -> None:
        columns = np.intersect1d(model.columns, coding.ordered)
        columns = columns[np.count_nonzero(coding.counts[columns, 1:], axis=1) > 1]
        # Sums are additive in the numbers themselves, and most else is nearer so in their ranks.
        plain = np.zeros_like(coding.normal)
        for j in columns.tolist():
            plain[j] = standard(coding, j)
        misses, explained = [], []
        for table in coding.normal, plain:
            targets = look_up(table, codes, columns)
            errors = targets - model.fitted @ model.coefficients(targets, columns)
            misses.append(np.abs(errors).mean(axis=0) / np.abs(targets).mean(axis=0).clip(1e-9))
            explained.append(
                1 - errors.var(axis=0) / targets.var(axis=0).clip(1e-9) * model.optimism(columns)
            )
        self.table, self.normal = coding.normal.copy(), coding.normal
        self.table[columns[misses[1] < misses[0]]] = plain[columns[misses[1] < misses[0]]]
        self.columns = columns = columns[explained[0] > LEAST_EXPLAINED]
        targets = look_up(self.table, codes, columns)
        self.means = model.coefficients(targets, columns)
        for _ in range(2):
            # Huber's rule, so that the very rows that broke do not bend the fit.
            predicted = model.fitted @ self.means
            errors = targets - predicted
            bound = 3 * np.abs(errors).mean(axis=0)
            errors = errors.clip(-bound, bound)
            self.means = model.coefficients(predicted + errors, columns)
        self.typical = 1.25 * np.abs(errors).mean(axis=0) + 1e-3
        self.spreads = model.coefficients(np.log(np.abs(errors) / self.typical + 0.5), columns)

    def __call__(self, terms: Array, codes: Array) -> Array:
        logs = (terms @ self.spreads * 1.5).clip(-1.5, 1.5)
        errors = look_up(self.table, codes, self.columns) - terms @ self.means
        errors /= self.typical * np.exp(logs)
        own = look_up(self.normal, codes, self.columns)
        surprises = (np.square(errors) - np.square(own)) / 2 + logs + np.log(self.typical)
        return np.where(codes[self.columns] == MISSING, np.log(self.typical)[:, None], surprises.T)


class _Levels:
    """A level's chance is the regression of its indicator."""

    def __init__(self, model: Additive, coding: Coding, codes: Array) -> None:
        self.fits, columns = [], []
        for j in np.intersect1d(model.columns, coding.nominal).tolist():
            targets = model.fitted[:, model.owners == j]
            if not targets.shape[1]:
                continue
            owners = np.full(targets.shape[1], j)
            weights = model.coefficients(targets, owners)
            left = (targets - model.fitted @ weights).var(axis=0) / targets.var(axis=0).clip(1e-9)
            shares = np.square(targets).mean(axis=0)
            if (
                np.average(1 - left * model.optimism(owners), weights=shares + 1e-9)
                > LEAST_EXPLAINED / 4
            ):
                table = model.tables[model.columns.searchsorted(j)]
                known = table.max(axis=1) > 0
                chances = np.where(known, coding.counts[j] / coding.rows, np.inf).astype(np.float32)
                self.fits.append((j, weights, table.argmax(axis=1), chances))
                columns.append(j)
        self.columns = np.array(columns, int)

    def __call__(self, terms: Array, codes: Array) -> list[Array]:
        found = []
        for j, weights, places, chances in self.fits:
            lifts = np.vecdot(terms, weights.T[places[codes[j]]]) / chances[codes[j]]
            # A linear chance can fall below 0, so it is bent into a positive one.
            found.append(-np.log((1 + lifts + np.hypot(1 + lifts, 0.3)) / 2 + 1e-6))
        return found
