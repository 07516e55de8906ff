"""The law of the highest score along a series in which nothing changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.scan.features import Watched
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
ALLOWANCE_BLOCKS, ALLOWANCE = 80, (0.25, 0.5)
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

        highest = partial(_highest, weights, self.length)
        maxima = np.concatenate(list(self._scan(highest, resamples, rng))).astype(float)
        median, high = np.quantile(maxima, [0.5, 0.9])
        excess = max(0.0, (high - median) / GUMBEL_MEDIAN_TO_NINTH_DECILE - GUMBEL_SCALE)
        return maxima + excess * np.log(self.shortening)

    def _scan(
        self, summary: Callable[[list[Hits], int], Array], resamples: int, rng: np.random.Generator
    ) -> Iterator[Array]:
        def scanned(count: int, rng: np.random.Generator) -> Array:
            return summary(_hits(self.sieve.draw(count, self.length, rng), self.group), count)

        return _in_batches(scanned, resamples, self.length * len(self.sieve.filters), rng)


def shuffled_maxima(
    watched: Watched, groups: Sequence[Sequence[Windows]], resamples: int, rng: np.random.Generator
) -> Array:
    """The highest unweighted score after permuting the rows: exact, if they are independent."""
    width, length = watched.features.shape

    def highest(count: int, rng: np.random.Generator) -> Array:
        rows = watched.shuffled(count, rng)
        found = [hits for g in groups for hits in _hits(block_means(rows, g[0].block), g)]
        return _highest(np.ones(width), length, found, count)

    return np.concatenate(list(_in_batches(highest, resamples, width * length, rng)))


def _hits(drawn: Array, group: Sequence[Windows]) -> list[Hits]:
    """`drawn` is features x copies x blocks."""
    series = drawn.reshape(-1, drawn.shape[2])
    sums = running_sums(series)
    return [step_scores(series, sums, sums, windows, len(drawn))[1] for windows in group]


def _highest(weights: Array, length: int, found: list[Hits], count: int) -> Array:
    return np.max([hits.pooled(weights, length, count) for hits in found], axis=(0, 2))


def _in_batches(
    work: Callable[[int, np.random.Generator], Array],
    count: int,
    cells: int,
    rng: np.random.Generator,
) -> Iterator[Array]:
    sizes = [part.stop - part.start for part in blocks(count, cells, CHUNK_CELLS)]
    return ordered_map(lambda job: work(*job), list(zip(sizes, rng.spawn(len(sizes)), strict=True)))
