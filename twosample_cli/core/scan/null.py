"""The law of the highest score along a series in which nothing changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.scan.steps import CHUNK_CELLS, Hits, block_means, running_sums, step_scores
from twosample_cli.core.scan.surrogates import Sieve
from twosample_cli.core.scan.windows import Windows
from twosample_cli.parallel import ordered_map

SURROGATE_BLOCKS = 256, 1024  # the shorter for many features
SURROGATE_CELLS = 8192
PILOT_RESAMPLES = 24
USUAL_SCORE = 5.0  # a little above the mean of the highest score in independent noise
# Surrogates of a persistent series score low, having lost its largest swing: the more so the
# shorter the series is. They are raised by this many blocks over its length, within these bounds.
ALLOWANCE_BLOCKS, ALLOWANCE = 80, (0.15, 0.5)
# The scale of the maximum's Gumbel law, for a chi-squared score; and two of that law's quantiles.
GUMBEL_SCALE = 2.0
GUMBEL_MEDIAN_TO_NINTH_DECILE = 1.88


@dataclass(frozen=True)
class NullScan:
    """The scan of surrogates, for windows that share one size of block."""

    sieve: Sieve
    group: Sequence[Windows]
    length: int  # of a surrogate, in blocks
    shortening: float

    @classmethod
    def fit(cls, noise: Array, group: Sequence[Windows], lags: int) -> "NullScan":
        means = block_means(noise, group[0].block)
        affordable = int(np.clip(SURROGATE_CELLS // len(means), *SURROGATE_BLOCKS))
        length = min(means.shape[1], max(affordable, 2 * group[0].span))
        return cls(Sieve.fit(means, lags), group, length, means.shape[1] / length)

    def weights(self, rng: np.random.Generator) -> Array:
        """Below 1 for a feature that scores high by chance, so that it cannot blind the others."""

        def by_feature(found: list[Hits], count: int) -> Array:
            best = np.zeros(len(self.sieve.filters) * count, np.float32)
            for hits in found:
                np.maximum.at(best, hits.series, hits.scores)
            return np.square(best).reshape(-1, count).sum(axis=1)

        typical = np.sqrt(sum(self._scan(by_feature, PILOT_RESAMPLES, rng)) / PILOT_RESAMPLES)
        return USUAL_SCORE / np.maximum(typical, USUAL_SCORE)

    def maxima(self, weights: Array, resamples: int, rng: np.random.Generator) -> Array:
        """For a long series, from shorter surrogates, carried over by the law of maxima."""
        allowance = np.clip(ALLOWANCE_BLOCKS / (self.length * self.shortening), *ALLOWANCE)
        weights = weights * (1 + allowance * self.sieve.persistence)

        def highest(found: list[Hits], count: int) -> Array:
            return np.max([hits.pooled(weights, self.length, count) for hits in found], axis=(0, 2))

        maxima = np.concatenate(list(self._scan(highest, resamples, rng))).astype(float)
        median, high = np.quantile(maxima, [0.5, 0.9])
        excess = max(0.0, (high - median) / GUMBEL_MEDIAN_TO_NINTH_DECILE - GUMBEL_SCALE)
        return maxima + excess * np.log(self.shortening)

    def _scan(
        self, summary: Callable[[list[Hits], int], Array], resamples: int, rng: np.random.Generator
    ) -> Iterator[Array]:
        features = len(self.sieve.filters)

        def scanned(job: tuple[slice, np.random.Generator]) -> Array:
            count = job[0].stop - job[0].start
            drawn = self.sieve.draw(count, self.length, job[1]).reshape(-1, self.length)
            sums = running_sums(drawn)
            return summary(
                [step_scores(drawn, sums, sums, own, features)[1] for own in self.group], count
            )

        parts = blocks(resamples, self.length * features, CHUNK_CELLS)
        return ordered_map(scanned, list(zip(parts, rng.spawn(len(parts)), strict=True)))
