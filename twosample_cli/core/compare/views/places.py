"""How many rows lie near each of some rows, at several scales."""

from itertools import pairwise
from typing import ClassVar

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import MISSING, Coding, look_up
from twosample_cli.core.compare.views.base import RowView, Scores
from twosample_cli.core.kernels import gaussian, median_distance, squared_distances

# Speed.
LANDMARKS, FITTED_ROWS = 192, 2_000
PLACED_LEVELS = 8  # of a category; its others lie together


class Places(RowView):
    """Gaussian bumps: the most changed one, and for each width their sum, which is like an MMD."""

    weights: ClassVar = {"local": 0.045, "kernel": 0.05}
    most_rows, brittle = 4_000, ("kernel",)

    def __init__(self, coding: Coding, codes: Array) -> None:
        self.coding, self.scaled = coding, coding.scaled
        if 0.1 < np.abs(coding.scaled).max() < 100:  # as it is, unless the user turns scaling off
            self.scaled = coding.scaled.astype(np.float32)
        marked = np.zeros(coding.counts.shape, bool)
        marked[:, MISSING], marked[coding.nominal, : PLACED_LEVELS + 1] = True, True
        self.marks = np.nonzero(marked & (coding.counts > 0))
        points = self.points(codes[:, :FITTED_ROWS])
        self.landmarks = points[:LANDMARKS]
        median = median_distance(points, np.random.default_rng(0))
        exactly = squared_distances(self.landmarks.astype(float), points)  # so that copies show
        self.bandwidths = _bandwidths(exactly, median)
        bumps = [own - own.mean(axis=0) for own in self.bumps(points)]
        self.slopes = [
            np.einsum("ij,ij->j", wide, narrow) / (np.einsum("ij,ij->j", wide, wide) + 1e-6)
            for wide, narrow in pairwise(bumps)
        ]
        self.width = len(self.landmarks) * len(self.bandwidths)
        self.owners, self.costs = np.empty((self.width, 0), int), np.zeros(self.width)

    def points(self, codes: Array) -> Array:
        numbers = look_up(self.scaled, codes, self.coding.ordered)
        return np.hstack([numbers, self.marks[1] == codes[self.marks[0]].T])

    def bumps(self, points: Array, some: Array | slice = np.s_[:]) -> list[Array]:
        # In units of the first bandwidth, so that single precision holds any scale of data.
        squared = squared_distances(points, self.landmarks[some]) / float(self.bandwidths[0]) ** 2
        squared = np.minimum(squared, 1e6, out=squared).astype(np.float32, copy=False)
        return [gaussian(squared, own) for own in self.bandwidths / self.bandwidths[0]]

    def factors(self, codes: Array, some: Array | slice = np.s_[:]) -> tuple[Array, Array]:
        """Each bump is net of the wider one, so a cluster's spread shows apart from its size."""
        bumps = self.bumps(self.points(codes), some)
        for depth in range(len(self.slopes), 0, -1):
            bumps[depth] -= self.slopes[depth - 1][some] * bumps[depth - 1]
        return (features := np.hstack(bumps)), features

    def features(self, codes: Array, chosen: Array | None) -> Array:
        if chosen is None:
            return self.factors(codes)[0]
        depths, landmarks = np.divmod(chosen, len(self.landmarks))
        some, places = np.unique(landmarks, return_inverse=True)
        return self.factors(codes, some)[0][:, depths * len(some) + places]

    def score(self, z: Array, squares: Array, spread: Array) -> Scores:
        scores = super().score(z, squares, spread)
        gaps = (z * spread[:, None]).reshape(len(self.bandwidths), len(self.landmarks), -1)
        for depth, slopes in enumerate(self.slopes):
            gaps[depth + 1] += slopes[:, None] * gaps[depth]
        scores.statistics["kernel"] = np.einsum("ijk,ijk->ik", gaps, gaps)
        return scores


def _bandwidths(squared: Array, median: float) -> Array:
    """Halving from the median distance, until landmarks have no neighbours but their copies."""
    ladder = 0.7 * median / 2 ** np.arange(8)
    for depth, width in enumerate(ladder[2:], 2):
        near = (squared < 8 * width**2) & (squared > 1e-6 * width**2)
        if near.sum(axis=1).max() < 6:
            return ladder[:depth]
    return ladder
