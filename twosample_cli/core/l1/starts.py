"""From a lead to the features at which the ascent starts, which matter more than the ascent."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import squared_distances
from twosample_cli.core.l1.features import FeatureMap, Fourier, MeanEmbedding
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.statistic import Statistic
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.survey.leads import Lead

WINDOWS = 1.2, 3  # power: in bandwidths of a place; one fits the place, and one its surroundings
CANDIDATES = 64  # speed: that a start's locations or frequencies are picked from


@dataclass(frozen=True)
class Starts:
    """Rows are centred and of about unit spread, the first sample's n on top.

    The widths, reaches and turns below serve power, and were chosen on `benchmarks/problems.py`.
    """

    rows: Array
    n: int
    count: int
    fourier: bool
    rng: np.random.Generator

    def following(self, lead: Lead) -> FeatureMap:
        if lead.kind == "place":
            centres, bandwidth = lead.vectors[:, :-1], lead.vectors[0, -1]
            if self.fourier:
                return self._window(centres[0], bandwidth)
            return self._bumps(centres, bandwidth)
        if lead.kind == "waves":
            vectors = self._enough(lead.vectors)
            return self._pick(Fourier(vectors[:, :-1], self._wide, self._middle), vectors[:, -1])
        directions = lead.vectors / (np.linalg.norm(lead.vectors, axis=1, keepdims=True) + 1e-30)
        if lead.kind == "spread":
            if self.fourier:
                return self._waves(directions, 0.8, 1.2)
            return self._poles(directions, width=0.75, reach=2.2, middle=self.count > 2)
        if self.fourier:
            return self._waves(directions, 0.3, 0.7)
        return self._poles(directions, width=0.7, reach=1.5, middle=False)

    def scattered(self) -> FeatureMap:
        """The mean difference and random directions: some sight of everything."""
        guesses = self.rng.normal(size=(self.rows.shape[1], self.count))
        guesses[:, 0] = self._contrast @ self.rows
        directions = np.linalg.qr(guesses).Q.T
        if self.fourier:
            return self._waves(directions, 0.5, 0.9)
        return self._poles(directions, width=0.7, reach=1.5, middle=False, both_ends=False)

    def _bumps(self, centres: Array, bandwidth: float) -> FeatureMap:
        """The best place, and its likeliest rivals and neighbours."""
        near = np.argsort(squared_distances(centres[:1], centres)[0])[: CANDIDATES // 2]
        chosen = np.union1d(np.arange(min(len(centres), CANDIDATES // 2)), near)
        weights = np.full(centres.shape[1], 1 / bandwidth)
        return self._pick(MeanEmbedding(self._enough(centres[chosen]), weights))

    def _window(self, centre: Array, bandwidth: float) -> FeatureMap:
        """Random frequencies, in a window round the place."""
        frequencies = self.rng.normal(size=(max(CANDIDATES, self.count), len(centre)))
        # From nearly flat to a turn across the place.
        frequencies *= np.linspace(0.1, 1.4, len(frequencies))[:, None] / (2 * bandwidth)
        windows = (np.full(len(centre), 1 / (times * bandwidth)) for times in WINDOWS)
        picks = (self._pick(Fourier(frequencies, weights, centre)) for weights in windows)
        return max(picks, key=self._value)

    def _value(self, features: FeatureMap) -> float:
        values = features(self.rows)
        moments = Moments.of(values[:, : self.n]), Moments.of(values[:, self.n :])
        return float(Statistic("l2", ridge=0.1)(*moments))

    def _enough(self, candidates: Array) -> Array:
        return np.resize(candidates, (max(len(candidates), self.count), candidates.shape[1]))

    @cached_property
    def _contrast(self) -> Array:
        return Design.of_rows([self.n, len(self.rows) - self.n]).contrast().astype(self.rows.dtype)

    @cached_property
    def _middle(self) -> Array:
        return self.rows.mean(axis=0)

    @cached_property
    def _wide(self) -> Array:
        """The weights of a window too wide to matter."""
        return np.full(self.rows.shape[1], 0.25 / np.sqrt(self.rows.shape[1]))

    def _waves(self, directions: Array, low: float, high: float) -> Fourier:
        """Waves along the directions, turning `low` to `high` radians in one standard deviation."""
        spreads = (self.rows @ directions.T).std(axis=0)[:, None] + 1e-3
        base = np.resize(directions / spreads, (self.count, self.rows.shape[1]))
        # An eighth of a turn shares the signal between cosines and sines, which suits the l1 norm.
        shift = (directions * spreads).sum(axis=0) * np.pi / 2 / (low + high)
        frequencies = np.linspace(high, low, self.count)[:, None] * base
        return Fourier(frequencies, self._wide, self._middle + shift)

    def _poles(
        self, directions: Array, width: float, reach: float, middle: bool, both_ends: bool = True
    ) -> MeanEmbedding:
        """Locations at both ends of the directions; one in the middle cancels the radial noise."""
        bandwidth = width * np.sqrt(self.rows.var(axis=0).sum()) + 1e-3
        signed = np.stack([directions, -directions], axis=int(both_ends))
        ends = np.resize(signed, (self.count, self.rows.shape[1]))
        radii = reach * bandwidth * 0.8 ** (np.arange(self.count) // (2 * len(directions)))
        radii[-1] *= not middle
        locations = self._middle + radii[:, None] * ends
        return MeanEmbedding(locations, np.full(self.rows.shape[1], 1 / bandwidth))

    def _pick(self, pool: FeatureMap, costs: Array | float = 0.0) -> FeatureMap:
        """Forward selection by the gain in the ridged Hotelling statistic, less the costs."""
        features = pool(self.rows)
        candidates, rows = len(pool.locations), features.shape[1]
        features -= features.mean(axis=1, keepdims=True)
        gaps = features @ self._contrast
        variances = np.vecdot(features, features) / rows
        # Most narrow bumps cover few rows, so their mean variance is small and needs more ridge.
        share = 0.3 if self.fourier else 1.0
        ridge = share * variances.mean() + 1e-20
        variances += ridge
        factor = np.zeros((len(features) // candidates * self.count, len(features)), features.dtype)
        chosen: list[int] = []
        done = 0
        for _ in range(self.count):
            gains = (np.square(gaps) / np.maximum(variances, ridge)).reshape(-1, candidates).sum(0)
            gains -= costs / (1 + share)
            gains[chosen] = -np.inf
            chosen.append(int(gains.argmax()))
            for pivot in range(chosen[-1], len(features), candidates):
                root = np.sqrt(max(variances[pivot], ridge))
                factor[done] = (
                    features @ features[pivot] / rows - factor[:, pivot] @ factor
                ) / root
                gaps -= factor[done] * (gaps[pivot] / root)
                variances -= np.square(factor[done])
                done += 1
        return replace(pool, locations=pool.locations[chosen])
