"""The statistic of both tests: sqrt(h) |(V + ridge I)^(-1/2) S|_1, its gradient and permutations.

S is the difference of the mean features, h = 2nm / (n + m) and V = (h/n) cov(X) + (h/m) cov(Y).
Whitening cancels h, which gives Scetbon and Varoquaux's equations 11 and 14. Without it, h is the n
of their equations 8 and 12, whose samples are of one size.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.core.resampling.sums import GroupSums

TOLERANCE = 1e-5  # level: values this close tie, since the features are in single precision
STRETCH = np.sqrt(2.0)  # a definition: from a contrast's sqrt(nm / (n + m)) S to sqrt(h) S


def difference(x: Moments, y: Moments) -> tuple[Array, Array]:
    """sqrt(h) S, and V, which is its covariance."""
    size = _harmonic(x, y)
    spread = x.covariance * (size / x.count) + y.covariance * (size / y.count)
    return np.sqrt(size) * (x.mean - y.mean), spread


def unit_difference(sums: GroupSums) -> tuple[Array, Array]:
    """The same two, where rows hang together."""
    terms = sums.terms[0].astype(float) * STRETCH
    return sums.differences(sums.groups.observed) * STRETCH, terms.T @ terms


def _harmonic(x: Moments, y: Moments) -> float:
    return 2 * x.count * y.count / (x.count + y.count)


@dataclass(frozen=True)
class Statistic:
    """The formula above, or with `l2` its squared Euclidean form (Jitkrittum et al. 2016)."""

    norm: Literal["l1", "l2"] = "l1"
    whiten: bool = True
    ridge: float = 1e-8  # as a share of V's mean eigenvalue

    def __call__(self, x: Moments, y: Moments) -> Array:
        gap, spread = difference(x, y)
        if not self.whiten:
            return self.size(gap)
        roots, vectors = self.roots(gap, spread)
        rotated = np.vecmat(gap, vectors) / roots
        return self.size(np.matvec(vectors, rotated))

    def size(self, vectors: Array) -> Array:
        return (np.abs(vectors) if self.norm == "l1" else np.square(vectors)).sum(axis=-1)

    def roots(self, gap: Array, spread: Array) -> tuple[Array, Array]:
        """Eigenvalues and eigenvectors of (V + ridge I)^(1/2)."""
        values, vectors = np.linalg.eigh(spread)
        values = np.maximum(values, 0)
        # The floor keeps the statistic finite where each sample is constant.
        floor = 1e-9 * np.vecdot(gap, gap) + 1e-200
        ridge = np.maximum(self.ridge * values.sum(axis=-1) / values.shape[-1], floor)
        return np.sqrt(values + ridge[..., None]), vectors

    def derivatives(self, x: Moments, y: Moments) -> tuple[float, Array, Array]:
        """The statistic, and its derivatives by sqrt(h) S and by V."""
        gap, spread = difference(x, y)
        if not self.whiten:
            return float(self.size(gap)), self._slope(gap), np.zeros_like(spread)
        roots, vectors = self.roots(gap, spread)
        rotated = gap @ vectors
        whitened = vectors @ (rotated / roots)
        slope = self._slope(whitened) @ vectors
        # Divided differences of w^(-1/2), in a form that needs no care at equal eigenvalues.
        inner = -np.outer(slope / roots, rotated / roots) / np.add.outer(roots, roots)
        by_spread = vectors @ ((inner + inner.T) / 2) @ vectors.T
        by_spread.flat[:: len(gap) + 1] += self.ridge * inner.trace() / len(gap)
        return float(self.size(whitened)), vectors @ (slope / roots), by_spread

    def _slope(self, vector: Array) -> Array:
        return np.sign(vector) if self.norm == "l1" else 2 * vector

    def gradient(self, features: Array, n: int) -> tuple[float, Array, Array]:
        """The statistic, the weights of its witness, and its gradient by features x pooled rows."""
        parts = features[:, :n], features[:, n:]
        moments = [Moments.of(part) for part in parts]
        value, by_gap, by_spread = self.derivatives(*moments)
        size, upstream = _harmonic(*moments), []
        for sign, part, own in zip((1, -1), parts, moments, strict=True):
            slope = by_spread * (2 * size / own.count / max(own.count - 1, 1))
            offset = sign * np.sqrt(size) / own.count * by_gap - slope @ own.mean
            upstream.append(slope @ part + offset[:, None])
        return value, by_gap, np.hstack(upstream)

    def by_units(self, sums: GroupSums, budget: Budget) -> Decision:
        """For rows that hang together, V is the covariance of the gap over the labellings."""
        spread = unit_difference(sums)[1]

        def of_weights(weights: Array) -> Array:
            gaps = sums.differences(weights) * STRETCH
            return self.size(gaps @ whitening if self.whiten else gaps)

        roots, vectors = self.roots(np.zeros(len(spread)), spread)
        whitening = (vectors / roots) @ vectors.T
        return sums.groups.test(of_weights, budget, TOLERANCE)

    def by_rows(self, features: Array, design: Design, budget: Budget) -> Decision:
        """For independent rows, V is estimated again in each labelling."""
        (size, total), n = features.shape, design.n
        centred = (features - features.mean(axis=1, keepdims=True)).T
        first, second = np.triu_indices(size)
        square = np.empty((size, size), int)
        square[first, second] = square[second, first] = size + np.arange(len(first))

        def with_products(rows: Array) -> Array:
            return np.hstack([rows, rows[:, first] * rows[:, second]])

        grouped = GroupSums.of(centred, Groups.of(design, budget.rng), with_products)

        def of_weights(weights: Array) -> Array:
            excess = grouped.differences(weights) * np.sqrt(n * (total - n) / total)
            moments = []
            for count, own in (n, excess), (total - n, -excess):
                sums = grouped.mean * count + own
                moments.append(Moments.from_sums(count, sums[:, :size], sums[:, square]))
            return self(*moments)

        def in_batches(weights: Array) -> Array:
            return np.concatenate([of_weights(weights[b]) for b in blocks(len(weights), size**2)])

        return grouped.groups.test(in_batches, budget, TOLERANCE)
