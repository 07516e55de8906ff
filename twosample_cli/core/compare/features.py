"""The features that the views read. They are fitted to pooled rows, blind to the labels.

Features come in families, and a family is units x terms: for instance columns x rank functions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import gaussian, median_distance, squared_distances
from twosample_cli.core.screening import principal_axes

MOST_TERMS = 16
MOST_AXES = 24
MOST_PAIRS = 1000
MOST_CURVED_PAIRS = 120
LANDMARKS = 192


@dataclass(frozen=True)
class Features:
    ordered: Array  # columns x rows: each column of the fitted rows, sorted
    basis: Array  # functions of the rank, by twice the midrank: location, spread, then shape
    normal: Array  # the normal score, by the same index
    standard: tuple[Array, Array]  # the normal scores' mean and standard deviation
    axes: Array  # columns x principal axes of the normal scores
    pairs: Array  # 2 x pairs of columns, the most correlated first
    landmarks: Array
    bandwidths: Array

    @classmethod
    def fit(cls, pooled: Array, owners: Array, rng: np.random.Generator) -> "Features":
        """`pooled` is in random order. `owners` gives the file's column behind each."""
        ordered = np.sort(pooled.T, axis=1)
        terms = int(np.clip(min(np.sqrt(len(pooled)) / 2, 4000 / len(ordered)), 4, MOST_TERMS))
        basis, normal = _rank_functions(len(pooled), terms)
        scores = normal[_rank_indices(ordered, pooled)]
        standard = scores.mean(axis=0), np.maximum(scores.std(axis=0), 0.3)
        scores = (scores - standard[0]) / standard[1]
        landmarks = pooled[:LANDMARKS]
        bandwidths = _bandwidths(squared_distances(landmarks, pooled), median_distance(pooled, rng))
        axes = principal_axes(scores, MOST_AXES, rng)
        return cls(
            ordered, basis, normal, standard, axes, _pairs(scores, owners), landmarks, bandwidths
        )

    @cached_property
    def axis_pairs(self) -> tuple[Array, ...]:
        return np.triu_indices(self.axes.shape[1])

    @cached_property
    def shapes(self) -> dict[str, tuple[int, int]]:
        return {
            "ranks": (len(self.ordered), self.basis.shape[1]),
            "axes": (self.axes.shape[1], 1),
            "covariance": (len(self.axis_pairs[0]), 1),
            "pairs": (self.pairs.shape[1], 1),
            "curved": (min(self.pairs.shape[1], MOST_CURVED_PAIRS), 3),
            "bumps": (len(self.landmarks), len(self.bandwidths)),
        }

    def families(self, flat: Array) -> dict[str, Array]:
        """Views of a matrix of features, each rows x units x terms."""
        ends = np.cumsum([units * terms for units, terms in self.shapes.values()])
        return {
            name: part.reshape(len(flat), terms, units).transpose(0, 2, 1)
            for (name, (units, terms)), part in zip(
                self.shapes.items(), np.split(flat, ends[:-1], axis=1), strict=True
            )
        }

    def __call__(self, rows: Array) -> Array:
        indices = _rank_indices(self.ordered, rows)
        scores = (self.normal[indices] - self.standard[0]) / self.standard[1]
        along = scores @ self.axes
        left, right = (scores.take(side, axis=1) for side in self.pairs)
        a, b = left[:, :MOST_CURVED_PAIRS], right[:, :MOST_CURVED_PAIRS]
        bent_a, bent_b = np.abs(a) - 0.8, np.abs(b) - 0.8
        # In units of the first bandwidth, so that single precision holds any scale of data.
        squared = squared_distances(rows, self.landmarks) / self.bandwidths[0] ** 2
        squared = np.minimum(squared, 1e6, out=squared).astype(np.float32)
        parts = [
            *(term.take(indices) for term in self.basis.T),
            along,
            along.take(self.axis_pairs[0], axis=1) * along.take(self.axis_pairs[1], axis=1),
            left * right,
            *(bent_a * b, a * bent_b, bent_a * bent_b),
            *(gaussian(squared, width) for width in self.bandwidths / self.bandwidths[0]),
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)


def _rank_indices(ordered: Array, rows: Array) -> Array:
    """Twice the midrank of each cell among the fitted rows."""
    indices = [
        column.searchsorted(values, "left") + column.searchsorted(values, "right")
        for column, values in zip(ordered, np.ascontiguousarray(rows.T), strict=True)
    ]
    return np.stack(indices, axis=1)


def _rank_functions(rows: int, terms: int) -> tuple[Array, Array]:
    """Wilcoxon's score, Klotz's, the normal score, and cosines for the finer shape."""
    rank = (np.arange(2 * rows + 1) + 1) / (2 * rows + 2)
    normal = 4.91 * (rank**0.14 - (1 - rank) ** 0.14)  # Tukey's lambda form of the quantile
    waves = [np.cos(np.pi * k * rank) for k in range(4, terms + 1)]
    basis = np.stack([rank - 0.5, normal**2 - 1, normal, *waves]).astype(np.float32)
    return basis.T, normal.astype(np.float32)


def _pairs(scores: Array, owners: Array) -> Array:
    """Where there are too many pairs, the correlated ones: a change there shows in the pool too."""
    scores, owners = scores[:, :2048], owners[:2048]
    pairs = np.array(np.nonzero(owners[:, None] < owners))
    strength = np.abs(scores.T @ scores)[pairs[0], pairs[1]]
    least = np.sort(strength)[-MOST_PAIRS:][:1]
    kept = np.flatnonzero(strength >= least.sum())
    return pairs[:, kept[np.argsort(-strength[kept], kind="stable")[:MOST_PAIRS]]]


def _bandwidths(squared: Array, median: float) -> Array:
    """Halving from the median distance, until landmarks have no neighbours but their copies."""
    ladder = 0.7 * median / 2 ** np.arange(8)
    for depth, width in enumerate(ladder[2:], 2):
        near = (squared < 8 * width**2) & (squared > 1e-6 * width**2)
        if near.sum(axis=1).max() < 6:
            return ladder[:depth]
    return ladder
