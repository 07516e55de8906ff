"""Where the ascent starts, which matters more than the ascent itself.

Each start is a guess at the kind of difference: in the mean, in the spread along some directions,
or somewhere that only a search finds. Rows have about unit spread, the first sample's n on top.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import gaussian, median_distance, squared_distances
from twosample_cli.core.l1.features import FeatureMap, Fourier, MeanEmbedding
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.screening import covariance_directions

CANDIDATES = 64


@dataclass(frozen=True)
class Starts:
    rows: Array
    n: int
    count: int
    fourier: bool
    rng: np.random.Generator

    def mean(self) -> FeatureMap:
        gap = self._contrast @ self.rows
        direction = gap[None] / (np.linalg.norm(gap) + 1e-30)
        if self.fourier:
            return self._waves(direction, 0.3, 0.7)
        return self._poles(direction, width=0.7, reach=1.5, middle=False)

    def spread(self) -> FeatureMap:
        return self._along(self._directions[:1])

    def covariance(self) -> FeatureMap:
        return self._along(self._directions[:2])

    def scattered(self) -> FeatureMap:
        """The mean difference and random directions: some sight of everything."""
        guesses = self.rng.normal(size=(self.rows.shape[1], self.count))
        guesses[:, 0] = self._contrast @ self.rows
        directions = np.linalg.qr(guesses).Q.T
        if self.fourier:
            return self._waves(directions, 0.5, 0.9)
        return self._poles(directions, width=0.7, reach=1.5, middle=False, both_ends=False)

    def search(self) -> FeatureMap:
        """The best of many candidates at several scales: rows, or random frequencies."""
        width = self.rows.shape[1]
        centres, ladder = self._bumps
        picks = []
        for bandwidth, bumps in ladder:
            if self.fourier:
                pool = Fourier(self._frequencies(bandwidth), self._wide, self.rows.mean(axis=0))
                picks.append(self._pick(pool, pool(self.rows)))
            else:
                picks.append(
                    self._pick(MeanEmbedding(centres, np.full(width, 1 / bandwidth)), bumps)
                )
        return max(picks, key=lambda pick: pick[0])[1]

    def window(self) -> FeatureMap:
        """Frequencies in a window round the place where a narrow and a wide bump differ most."""
        centres, ladder = self._bumps
        best, bandwidth, centre = -1.0, ladder[0][0], centres[0]
        for (_, wide), (narrower, narrow) in pairwise(ladder):
            variance = np.vecdot(wide, wide) + 1e-9
            rest = narrow - (np.vecdot(narrow, wide) / variance)[:, None] * wide
            scores = np.square(wide @ self._contrast) / variance
            scores += np.square(rest @ self._contrast) / (np.vecdot(rest, rest) + 0.01 * variance)
            if scores.max() > best:
                best, bandwidth, centre = scores.max(), narrower, centres[scores.argmax()]
        weights = np.full(len(centre), 1 / (3 * bandwidth))
        pool = Fourier(self._frequencies(2 * bandwidth), weights, centre)
        return self._pick(pool, pool(self.rows))[1]

    @cached_property
    def _contrast(self) -> Array:
        return Design.of_rows([self.n, len(self.rows) - self.n]).contrast().astype(self.rows.dtype)

    @cached_property
    def _directions(self) -> Array:
        return covariance_directions(self.rows, self.n, 2, self.rng)

    @cached_property
    def _wide(self) -> Array:
        """The weights of a window too wide to matter."""
        return np.full(self.rows.shape[1], 0.25 / np.sqrt(self.rows.shape[1]))

    @cached_property
    def _candidates(self) -> int:
        return max(min(CANDIDATES, 24 * self.rows.shape[1]), self.count)

    @cached_property
    def _bumps(self) -> tuple[Array, list[tuple[float, Array]]]:
        """Centred bumps on random rows, at bandwidths that halve until none covers enough rows."""
        rows, wanted = self.rows, self._candidates
        centres = rows[self.rng.choice(len(rows), wanted, replace=wanted > len(rows))]
        squared = squared_distances(centres, rows)
        ladder: list[tuple[float, Array]] = []
        for bandwidth in 0.7 * median_distance(rows, self.rng) / 2 ** np.arange(7):
            bumps = gaussian(squared, bandwidth)
            covered = bumps.sum(axis=1, keepdims=True)
            if ladder and covered.max() < 4 + np.sqrt(len(rows)) / 4:
                break
            bumps -= covered / len(rows)
            ladder.append((bandwidth, bumps))
        return centres, ladder

    def _frequencies(self, bandwidth: float) -> Array:
        return self.rng.normal(size=(self._candidates, self.rows.shape[1])) / bandwidth

    def _along(self, directions: Array) -> FeatureMap:
        if self.fourier:
            return self._waves(directions, 0.5, 0.9)
        return self._poles(directions, width=0.8, reach=2.0, middle=self.count > 2)

    def _waves(self, directions: Array, low: float, high: float) -> Fourier:
        """Waves along the directions, turning `low` to `high` radians in one standard deviation."""
        spreads = (self.rows @ directions.T).std(axis=0)[:, None] + 1e-3
        base = np.resize(directions / spreads, (self.count, self.rows.shape[1]))
        # An eighth of a turn shares the signal between cosines and sines, which suits the l1 norm.
        shift = (directions * spreads).sum(axis=0) * np.pi / 2 / (low + high)
        frequencies = np.linspace(high, low, self.count)[:, None] * base
        return Fourier(frequencies, self._wide, self.rows.mean(axis=0) + shift)

    def _poles(
        self, directions: Array, width: float, reach: float, middle: bool, both_ends: bool = True
    ) -> MeanEmbedding:
        """Locations at both ends of the directions; one in the middle cancels the radial noise."""
        bandwidth = width * np.sqrt(self.rows.var(axis=0).sum()) + 1e-3
        signed = np.stack([directions, -directions], axis=int(both_ends))
        ends = np.resize(signed, (self.count, self.rows.shape[1]))
        radii = reach * bandwidth * 0.8 ** (np.arange(self.count) // (2 * len(directions)))
        radii[-1] *= not middle
        locations = self.rows.mean(axis=0) + radii[:, None] * ends
        return MeanEmbedding(locations, np.full(self.rows.shape[1], 1 / bandwidth))

    def _pick(self, pool: FeatureMap, features: Array) -> tuple[float, FeatureMap]:
        """Forward selection by the gain in the ridged Hotelling statistic, and the total gain."""
        candidates, rows = len(pool.locations), features.shape[1]
        features -= features.mean(axis=1, keepdims=True)
        gaps = features @ self._contrast
        variances = np.vecdot(features, features) / rows
        # Most narrow bumps cover few rows, so their mean variance is small and needs more ridge.
        ridge = (0.3 if self.fourier else 1.0) * variances.mean() + 1e-20
        variances += ridge
        factor = np.zeros((len(features) // candidates * self.count, len(features)), features.dtype)
        chosen: list[int] = []
        total, done = 0.0, 0
        for _ in range(self.count):
            gains = (np.square(gaps) / np.maximum(variances, ridge)).reshape(-1, candidates).sum(0)
            gains[chosen] = -1
            chosen.append(int(gains.argmax()))
            total += float(gains[chosen[-1]])
            for pivot in range(chosen[-1], len(features), candidates):
                root = np.sqrt(max(variances[pivot], ridge))
                factor[done] = (
                    features @ features[pivot] / rows - factor[:, pivot] @ factor
                ) / root
                gaps -= factor[done] * (gaps[pivot] / root)
                variances -= np.square(factor[done])
                done += 1
        return total, replace(pool, locations=pool.locations[chosen])
