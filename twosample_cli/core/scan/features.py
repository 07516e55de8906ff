"""What is watched in a series: each column's level, spread and roughness, and their dependence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array

MOST_PAIRS = 45
MEMORY_LAG = 8


@dataclass(frozen=True)
class Watched:
    """A change in the series is a step in the mean of some of these features."""

    features: Array  # features x rows
    columns: Array  # 2 x features: the columns behind each, the same one twice unless a pair
    memory: float  # near 0 for independent rows, and 1 when some column moves smoothly
    values: Array  # columns x rows
    rough: Array  # the features that are a roughness, which alone depend on the order of the rows

    @classmethod
    def of(cls, series: Array) -> "Watched":
        centred = series.T - np.median(series, axis=0)[:, None]
        sizes = np.abs(centred).max(axis=1, keepdims=True)
        values = (centred / np.where(sizes > 0, sizes, 1)).astype(np.float32, order="C")
        ranks = np.array([_centred_ranks(column) for column in series.T], np.float32)
        pairs = np.array(np.triu_indices(len(ranks), 1))
        strength = np.abs(ranks @ ranks.T)[pairs[0], pairs[1]]
        pairs = pairs[:, np.argsort(-strength, kind="stable")[:MOST_PAIRS]]
        features = np.vstack(
            [values, ranks, ranks**2, _roughness(values), ranks[pairs].prod(axis=0)]
        )
        columns = np.hstack([np.tile(np.arange(len(ranks)), (2, 4)), pairs])
        varying = np.ptp(features, axis=1) > 0
        rough = np.flatnonzero((np.arange(len(features)) // len(ranks) == 3)[varying])
        return cls(features[varying], columns[:, varying], _memory(ranks), values, rough)

    def shuffled(self, count: int, rng: np.random.Generator) -> Array:
        """Features x `count` x rows, for random orders of the rows."""
        orders = rng.permuted(np.tile(np.arange(self.values.shape[1]), (count, 1)), axis=1)
        features = self.features.take(orders, axis=1)
        features[self.rough] = _roughness(self.values[self.columns[0, self.rough]][:, orders])
        return features

    def behind(self, moved: Sequence[int]) -> list[int]:
        """The columns of these features. A pair counts only if neither column moved alone."""
        pairs = self.columns[:, list(moved)].T.tolist()
        alone = [a for a, b in pairs if a == b]
        return [*alone, *(column for pair in pairs if not {*pair} & {*alone} for column in pair)]


def _roughness(values: Array) -> Array:
    return np.sqrt(np.abs(np.diff(values, prepend=values[..., 1:2])))


def _centred_ranks(column: Array) -> Array:
    _, index, counts = np.unique(column, return_inverse=True, return_counts=True)
    return ((2 * np.cumsum(counts) - counts) / len(column) - 1)[index]


def _memory(ranks: Array) -> float:
    """From how much closer neighbours are than rows a few apart, which rare steps hardly affect."""
    near, far = (
        np.abs(ranks[:, lag:] - ranks[:, :-lag]).mean(axis=1)
        for lag in (1, min(MEMORY_LAG, ranks.shape[1] // 4))
    )
    return float(np.clip(2 * np.max((far - near) / (far + 1e-12)), 0, 1))
