"""The rows that a location or a frequency stands for.

A bump's centre may lie off the data, where its tail parts the samples best. So what is reported is
a region: the rows that are nearest to the centre, or highest on the wave, down to the cut at which
the samples' shares differ most clearly.
"""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import squared_distances
from twosample_cli.core.l1.features import FeatureMap, Fourier
from twosample_cli.core.resampling.design import Design

# A definition: the shares of the rows between which a region is of use to a reader.
SMALLEST_SHARE, LARGEST_SHARE = 0.005, 0.5
CANDIDATES, MOST_NEIGHBOURS = 128, 1_000  # speed: rows that are tried, and that judge them


@dataclass(frozen=True)
class Regions:
    """Region j holds the rows with mixes[j] . features(row) >= cuts[j]."""

    mixes: Array  # locations x features
    cuts: Array

    @classmethod
    def fit(cls, features: FeatureMap, rows: Array, design: Design) -> Regions:
        values, contrast = features(rows), design.contrast()
        if not isinstance(features, Fourier):
            return cls(np.eye(len(values)), _best_cuts(values, contrast)[0])
        # The phase at which the samples differ most, or the opposite one.
        cos, sin = np.split(values @ contrast + 1e-300, 2)
        mixes = np.hstack([np.diag(cos), np.diag(sin)]) / np.hypot(cos, sin)[:, None]
        (highs, high), (lows, low) = (_best_cuts(s * mixes @ values, contrast) for s in (1, -1))
        mixes[low > high] *= -1
        return cls(mixes, np.where(low > high, lows, highs))

    def hold(self, values: Array, at_least_one: bool = False) -> Array:
        """Locations x rows, from features x rows."""
        heights = self.mixes @ values
        cuts = np.minimum(self.cuts, heights.max(axis=1)) if at_least_one else self.cuts
        return heights >= cuts[:, None]

    def scores(self, gap: Array, spread: Array, signs: Array) -> tuple[Array, Array]:
        """The size of each location's z-scores, and the z-score of its height times `signs`.

        `gap` is the features' mean difference, and `spread` its covariance.
        """
        floor = 1e-12 * gap @ gap + 1e-200
        plain = (gap / np.sqrt(spread.diagonal() + floor)).reshape(-1, len(self.cuts))
        noise = np.sqrt(np.maximum(np.vecdot(self.mixes @ spread, self.mixes), 0) + floor)
        return np.linalg.norm(plain, axis=0), signs * (self.mixes @ gap) / noise


def _best_cuts(heights: Array, contrast: Array) -> tuple[Array, Array]:
    """For each row of `heights`, the cut with the largest z-score of the shares, and that score."""
    order = np.argsort(-heights, axis=1)
    ordered = np.take_along_axis(heights, order, axis=1).astype(float)
    shares = np.arange(1, len(contrast)) / len(contrast)
    scores = np.abs(np.cumsum(contrast[order], axis=1)[:, :-1]) / np.sqrt(shares * (1 - shares))
    # Any size is taken where ties leave no cut within the bounds.
    scores = np.where((shares >= SMALLEST_SHARE) & (shares <= LARGEST_SHARE), scores, -shares)
    scores[-np.diff(ordered, axis=1) <= 1e-5 * np.abs(ordered[:, 1:])] = -np.inf
    best, every = scores.argmax(axis=1), np.arange(len(heights))
    return (ordered[every, best] + ordered[every, best + 1]) / 2, scores[every, best]


def typical_row(rows: Array, denser: Array) -> int:
    """The row of the denser sample around which that sample's share of the rows is highest."""
    own = np.flatnonzero(denser) if denser.any() else np.arange(len(rows))
    own, some = (
        own[:: -(-len(own) // CANDIDATES)],
        slice(None, None, -(-len(rows) // MOST_NEIGHBOURS)),
    )
    squared = squared_distances(rows[own], rows[some])
    count = squared.shape[1] // 4
    reach = np.partition(squared, count, axis=1)[:, [count]]
    # Nearer neighbours count for more; at equal shares, the row in the thick of them wins.
    near = np.maximum(1 - squared / (2 * reach + 1e-30), 0) ** 2
    shares = (near @ denser[some] + denser.mean()) / (near.sum(axis=1) + 1)
    return int(own[np.lexsort((reach[:, 0], -np.round(shares, 2)))[0]])
