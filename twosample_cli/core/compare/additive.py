"""Additive regressions of every column on the rest of its row, from one matrix inverse.

With P the inverse of the ridged Gram matrix and b = P Z'y, the coefficients without the block J are
b - P[:, J] P[J, J]^-1 b[J].
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import MISSING, Coding, look_up

# Speed.
MOST_COLUMNS, MOST_TERMS, MOST_LEVELS, MOST_HINGES = 96, 400, 96, 8
ROWS_A_TERM = 8  # power: with fewer, the fit is mostly noise
RIDGE = 1.0  # in rows, so that a level seen once is believed by half


class Additive:
    """Ridge regressions of any column on terms of all the others."""

    def __init__(self, coding: Coding, codes: Array) -> None:
        budget = min(MOST_TERMS, codes.shape[1] // ROWS_A_TERM)
        self.columns = _most_related(coding, codes, min(MOST_COLUMNS, budget))
        each = budget // max(len(self.columns), 1)
        spare = budget - min(each, MOST_HINGES + 2) * np.isin(self.columns, coding.ordered).sum()
        common = np.sort(coding.counts[np.intersect1d(self.columns, coding.nominal)], axis=None)
        fewest = max(3, common[-spare - 1] + 1 if 0 <= spare < len(common) else 0)
        self.tables = [_terms(coding, j, each, fewest) for j in self.columns.tolist()]
        self.owners = np.repeat(self.columns, [table.shape[1] for table in self.tables])
        self.fitted = self.terms(codes)
        self.gram = (self.fitted.T @ self.fitted).astype(float)
        self.inverse = np.linalg.inv(self.gram + RIDGE * np.eye(len(self.gram)))

    def terms(self, codes: Array) -> Array:
        """Rows x terms, each about its mean."""
        parts = (t.take(codes[j], axis=0) for j, t in zip(self.columns, self.tables, strict=True))
        return np.hstack([np.empty((codes.shape[1], 0), np.float32), *parts])

    def coefficients(self, targets: Array, owners: Array) -> Array:
        """Terms x targets, where each is predicted without the terms of the column that owns it."""
        full = self.inverse @ (self.fitted.T @ targets)
        for column in np.unique(owners):
            own, wanted = self.owners == column, owners == column
            inner = np.linalg.solve(self.inverse[own][:, own], full[own][:, wanted])
            full[:, wanted] -= self.inverse[:, own] @ inner
        return full.astype(np.float32)

    def contributions(self, coefficients: Array) -> Array:
        """For each column, the sum of squares that its terms give to the predictions."""
        within = self.gram * (self.owners[:, None] == self.owners)
        return np.vecdot(within @ coefficients, coefficients) @ (
            self.owners[:, None] == self.columns
        )

    def optimism(self, owners: Array) -> Array:
        """Squared errors on new rows over those on the fitted (generalised cross-validation)."""
        used = (1 - RIDGE * self.inverse.diagonal()) @ (self.owners[:, None] != owners)
        return (1 - used / len(self.fitted)) ** -2


def _most_related(coding: Coding, codes: Array, most: int) -> Array:
    columns = np.arange(len(coding.scales))[:2048]
    if len(columns) > most:
        scores = look_up(coding.normal, codes[:, :1000], columns)
        links = np.abs(scores.T @ scores) * ~np.eye(len(columns), dtype=bool)
        return np.sort(np.argsort(-links.max(axis=0), kind="stable")[:most])
    return columns


def _terms(coding: Coding, column: int, count: int, fewest: float) -> Array:
    """Codes x terms: a broken line in the rank beside the number itself, or the common levels."""
    counts = coding.counts[column]
    marked = np.flatnonzero(counts >= fewest)[:MOST_LEVELS]
    terms = []
    if coding.scales[column].knots is not None:
        marked, hinges = marked[marked == MISSING], min(count - 2, MOST_HINGES)
        terms = [coding.normal[column], standard(coding, column)][: max(count, 1)]
        for knot in np.arange(1, hinges + 1) / (hinges + 1) if hinges > 0 else ():
            terms.append(np.maximum(1 - np.abs(coding.ranks[column] - knot) * (hinges + 1), 0))
    table = np.column_stack([*terms, np.arange(len(counts))[:, None] == marked]).astype(float)
    return (table - counts @ table / coding.rows).astype(np.float32)


def standard(coding: Coding, column: int) -> Array:
    """Each code's number in standard deviations, with the wildest brought in."""
    counts, values = coding.counts[column].copy(), coding.scales[column].values
    counts[MISSING], inner = (
        0,
        np.isfinite(values) & (abs(coding.ranks[column, : len(values)] - 0.5) < 0.499),
    )
    low, high = values[inner].min(initial=np.inf), values[inner].max(initial=-np.inf)
    table = np.zeros(len(counts))
    if low < high:
        table[1 : len(values)] = (values[1:].clip(low, high) / 2 - low / 2) / (high / 2 - low / 2)
        table[1:] -= counts @ table / counts.sum()
        table /= np.sqrt(counts @ table**2 / counts.sum()) + 1e-12
    return table
