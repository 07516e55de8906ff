"""A batch's score, and its p-value among the scores of the reference's own batches.

The score is the largest z-score of any feature, in units of what is usual for its block: one view
of one column. Each reference batch is scored as if it had been left out, so a new ordinary batch
is exchangeable with them, and its rank is a p-value (conformal prediction).
"""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.monitor.spread import Noise, Spread

# The figures are for the days of flights in benchmarks/monitoring.py.
FOLDS = 24  # speed: 8, or one for each batch, finds the same faults to within 0.03
HALVINGS = 399  # speed: gives ranks down to p = 0.0025, from where the tail takes over
# Power: the least that a block's largest z-score is taken to be. Of 1, 1.5, 2 and 3, it found the
# most faults with 12, 30 and 120 days; 1 found up to 0.12 fewer.
USUAL_Z = 1.5
# Power: the highest scores, whose spacings give the tail beyond them. With 30 days and alpha 0.01,
# 3 and 10 found twice as many faults as 20; the level was alike.
TAIL_BATCHES = 10
ODD_BATCHES = 30  # power: one in so many may be broken; by judgement, a day a month
LEAST_TAIL = 0.1  # level: added to the spacings, or tied scores would make any excess certain


@dataclass(frozen=True)
class Yardstick:
    spread: Spread
    blocks: Array  # of each feature, from 0
    usual: Array  # each block's root mean square of its largest z-score
    ordinary: Array  # the reference batches' scores, in their order

    @classmethod
    def fit(
        cls, means: Array, sizes: Array, noise: Noise, blocks: Array, real: bool
    ) -> tuple[Yardstick, Array]:
        """Also the z-scores behind `ordinary`. Unless they are `real`, batches are random parts."""
        z = (_left_out if real else _halves)(means, sizes, noise)
        order = np.argsort(blocks, kind="stable")
        squares = np.maximum.reduceat(
            np.square(z[:, order]), blocks[order].searchsorted(np.unique(blocks)), axis=1
        )
        # One batch that was broken must not teach that its fault is usual.
        tamed = np.minimum(squares, np.sort(squares, axis=0)[-1 - -(-len(z) // ODD_BATCHES)])
        others = (tamed.sum(axis=0) - tamed) / (len(z) - 1)
        ordinary = np.sqrt(squares / np.maximum(others, USUAL_Z**2)).max(axis=1)
        usual = np.maximum(np.sqrt(tamed.mean(axis=0)), USUAL_Z)
        return cls(Spread.fit(means, sizes, noise, real), blocks, usual, ordinary), z

    def scores(self, means: Array, sizes: Array) -> Array:
        """Batches x features, with the sign of the change."""
        return self.spread.z_scores(means, sizes) / self.usual[self.blocks]

    def p_values(self, scores: Array) -> Array:
        """By rank. Beyond the highest, by the predictive law of a Pareto tail, which is exact for
        such a tail and cautious for a lighter one; so a dozen batches can reach any alpha."""
        ordered, count, total = self._tail()
        ranks = (1 + len(ordered) - ordered.searchsorted(scores)) / (1 + len(ordered))
        return ranks * (1 + np.log(np.maximum(scores / ordered[-1], 1)) / total) ** -count

    def threshold(self, alpha: float) -> float:
        """The score above which p is at most alpha."""
        ordered, count, total = self._tail()
        if allowed := int(alpha * (len(ordered) + 1) + 1e-9):
            return float(ordered[-allowed])
        beyond = total * ((alpha * (len(ordered) + 1)) ** (-1 / count) - 1)
        return float(ordered[-1] * np.exp(min(beyond, 100)))

    def _tail(self) -> tuple[Array, int, float]:
        ordered = np.sort(np.maximum(self.ordinary, 1))
        count = min(TAIL_BATCHES, len(ordered) - 1)
        spacings = np.log(ordered[-count:] / ordered[-count - 1])
        return ordered, count, float(spacings.sum()) + LEAST_TAIL


def _left_out(means: Array, sizes: Array, noise: Noise) -> Array:
    folds, z = np.arange(len(sizes)) % FOLDS, np.empty_like(means)
    for fold in np.unique(folds):
        out = folds == fold
        spread = Spread.fit(means[~out], sizes[~out], noise, True)
        z[out] = spread.z_scores(means[out], sizes[out])
    return z


def _halves(means: Array, sizes: Array, noise: Noise) -> Array:
    """Half of the parts against the others. One part would be too small to show rare cells."""
    rng, z = np.random.default_rng(0), []
    for _ in range(HALVINGS):
        own = sizes * (rng.permutation(len(sizes)) % 2)
        rows, both = np.array([own.sum(), (sizes - own).sum()]), np.array([own, sizes - own])
        halves = both @ means / rows[:, None]
        z.append(Spread.fit(halves[1:], rows[1:], noise, False).z_scores(halves[:1], rows[:1]))
    return np.vstack(z)
