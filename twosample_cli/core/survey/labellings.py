"""z-scores of many features at once, under the true labels and under random ones."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.sums import GroupSums

LABELLINGS = 100  # speed: enough to know each lead's spread to a tenth
# Speed: rows move in groups, 100 to 200 of them in the smaller sample, which costs a z-score under
# 1% of its size. Beyond ten times the smaller sample, the larger one adds next to nothing.
GROUPS, MOST_GROUPS = 100, 1_000
FEWEST_UNITS = 10  # power: with fewer, every lead reaches the same ceiling, so rows are relabelled


@dataclass(frozen=True)
class Labellings:
    index: Array  # of the rows that are used, group after group; features come in this order
    groups: Groups
    weights: Array  # labellings x groups, the true one first

    @classmethod
    def of(cls, design: Design, rng: np.random.Generator) -> Labellings:
        """The rows of each sample are in random order."""
        kept, units = _grouped(design)
        groups = Groups.of(replace(design.take(kept), units=units))
        movable = slice(groups.movable)
        groups = replace(groups, sizes=groups.sizes[movable], first=groups.first[movable])
        weights = np.vstack(list(groups.contrasts(Budget(LABELLINGS - 1, 1, rng, False))))
        return cls(kept[np.argsort(groups.of_row, kind="stable")], groups, weights)

    @classmethod
    def of_single_rows(cls, count: int, rng: np.random.Generator) -> Labellings:
        """Random halvings, blind to the labels; `under` then gives them a true one."""
        groups = Groups.of(Design.of_rows([count // 2, count - count // 2]))
        weights = np.vstack(list(groups.contrasts(Budget(LABELLINGS - 1, 1, rng, False))))
        return cls(np.arange(count), groups, weights)

    def under(self, contrast: Array) -> Labellings:
        return replace(self, weights=np.vstack([contrast, self.weights[1:]], dtype=np.float32))

    @property
    def _bounds(self) -> Array:
        return np.append(0, np.cumsum(self.groups.sizes))

    def sums(self, features: Array) -> Array:
        """Groups x features, about their means, from features x rows."""
        return self._centred(np.add.reduceat(features, self._bounds[:-1], axis=1).T)

    def products(self, left: Array, right: Array) -> Array:
        """The same for each feature of `left` times each of `right`; both are rows x features.

        A complex product gives two features, its real and its imaginary part.
        """
        sums = np.empty((len(self.groups.sizes), left.shape[1], right.shape[1]), left.dtype)
        for own, (start, stop) in zip(sums, pairwise(self._bounds), strict=True):
            np.dot(left[start:stop].T, right[start:stop], out=own)
        return self._centred(sums.reshape(len(sums), -1).view(left.real.dtype))

    def _centred(self, sums: Array) -> Array:
        return GroupSums.centred(self.groups, sums, np.zeros(1)).sums

    def terms(self, sums: Array) -> Array:
        """R, where R'R is the covariance of the features' differences over the labellings."""
        return GroupSums(self.groups, sums, np.zeros(1)).terms[0]

    def z_scores(self, sums: Array, ridge: float = 1e-8) -> Array:
        """Labellings x features. The ridge keeps rounding error from passing for a feature."""
        terms = self.terms(sums)
        return self.weights @ sums / np.sqrt(np.einsum("gf,gf->f", terms, terms) + ridge)


def _grouped(design: Design) -> tuple[Array, Array]:
    """The rows to use, and the group of each. Independent rows form groups of one size, so that
    the groups are exchangeable just as the rows are."""
    if design.units is not None:
        units = design.numbered
        if min(len(np.unique(units[design.labels == side])) for side in (0, 1)) >= FEWEST_UNITS:
            apart = 0 if design.paired else design.labels
            return np.arange(len(design)), 2 * (units % (2 * GROUPS)) + apart
    size = max(1, design.sizes.min() // GROUPS)
    first, second = np.minimum(design.sizes // size, MOST_GROUPS) * size
    kept = np.concatenate([np.arange(first), design.n + np.arange(second)])
    return kept, np.arange(len(kept)) // size
