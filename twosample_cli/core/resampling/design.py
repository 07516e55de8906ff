"""How the pooled rows hang together, and the splits and folds that keep them so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.options import FEW_SHARED

# Power: a split leaves this many units to test, if it can. Four and four give p = 2/70, and six
# pairs give 2/64.
TESTED_UNITS, TESTED_PAIRS = 4, 6


@dataclass(frozen=True)
class Design:
    labels: Array  # each row's sample, from 0, in ascending order
    units: Array | None = None  # each row's unit, as any integers; None if rows are independent
    lingering: float = 0.0  # if the units are blocks in their order, how alike neighbours may be
    matched: bool = False  # whether only differences within a unit count, where it spans samples
    crossing: float = 1.0  # the true variance of a difference, over what relabelling units shows

    @classmethod
    def of_rows(cls, sizes: Sequence[int]) -> Design:
        return cls(np.repeat(np.arange(len(sizes)), sizes))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.labels, minlength=2)

    @property
    def n(self) -> int:
        """The rows of the first sample."""
        return int(self.sizes[0])

    def take(self, index: Array) -> Design:
        units = None if self.units is None else self.units[index]
        return replace(self, labels=self.labels[index], units=units)

    @cached_property
    def _units(self) -> tuple[Array, Array]:
        """Units numbered from 0, and for each a bit for every sample that it is in."""
        if self.units is None:
            return np.arange(len(self)), 1 << self.labels
        units = np.unique(self.units, return_inverse=True)[1]
        present = np.zeros(units.max(initial=0) + 1, int)
        for sample in range(len(self.sizes)):
            present[units[self.labels == sample]] |= 1 << sample
        return units, present

    @property
    def numbered(self) -> Array:
        """Each row's unit, from 0 and without gaps."""
        return self._units[0]

    @cached_property
    def paired(self) -> bool:
        """Whether units span the samples, so that labels swap within them and not between them."""
        units, present = self._units
        shared = np.bitwise_count(present)[units] > 1
        return bool((np.bincount(self.labels, shared) > FEW_SHARED * self.sizes).any())

    def _drawn(self, rng: np.random.Generator) -> list[Array]:
        """The units in the order in which training takes them, apart by their samples."""
        present = self._units[1]
        if self.lingering and self.paired:
            return [np.arange(len(present))]
        if self.lingering:  # from the outer ends, so that those left to test are neighbours
            return [np.flatnonzero(present & 1), np.flatnonzero(present == 2)[::-1]]
        return [rng.permutation(np.flatnonzero(present == kind)) for kind in np.unique(present)]

    def split(self, fraction: float, most: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Training and test rows, by sample and in random order; no unit is in both.

        Training takes `fraction` of the units, and at most `most` rows of each sample.
        """
        order = self.shuffled(rng)
        rank = np.arange(len(self)) - (np.cumsum(self.sizes) - self.sizes)[self.labels]
        if self.units is None:
            training = (
                rank < np.minimum(fraction * self.sizes + 1e-9, most).astype(int)[self.labels]
            )
            return order[training], order[~training]
        chosen = np.zeros(len(self._units[1]), bool)
        for units in self._drawn(rng):
            spared = len(units) - (TESTED_PAIRS if self.paired else TESTED_UNITS)
            share = min(fraction, most / self.sizes[self.labels[self.numbered == units[0]]].min())
            count = max(min(int(share * len(units) + 1e-9), spared), len(units) > 1)
            chosen[units[:count]] = True
        training = chosen[self.numbered[order]]
        kept = [
            order[training & (self.labels == sample)][:most] for sample in range(len(self.sizes))
        ]
        return np.concatenate(kept), order[~training]

    def shuffled(self, rng: np.random.Generator) -> Array:
        """The rows of each sample in random order."""
        starts = np.cumsum(self.sizes) - self.sizes
        return np.concatenate(
            [start + rng.permutation(size) for start, size in zip(starts, self.sizes, strict=True)]
        )

    def folds(self, most: int) -> list[Array]:
        """Up to `most` masks of rows to hold out, each of which leaves both samples on both sides.

        The rows must be in random order.
        """
        units, present = self._units
        first_rows = np.unique(units, return_index=True)[1]
        turns = np.empty(len(present), int)
        turns[np.lexsort((first_rows, present))] = np.arange(len(present))
        count = min(most, *(int(np.count_nonzero(present & bit)) for bit in (1, 2)))
        masks = [turns[units] % count == fold for fold in range(count)]
        sound = [
            m
            for m in masks
            if min(np.ptp(self.labels[side]) if side.any() else 0 for side in (m, ~m))
        ]
        # A sample of one unit can only be validated on its own rows.
        return sound or Design(self.labels).folds(most)

    def contrast(self, among: Array | bool = True) -> Array:
        """Weights w with w @ f = sqrt(nm/N) (mean f(x) - mean f(y)), over the rows `among`."""
        first, second = (self.labels == 0) & among, (self.labels != 0) & among
        n, m = np.count_nonzero(first), np.count_nonzero(second)
        return (first / n - second / m) * np.sqrt(n * m / (n + m))

    def z_scores(self, columns: Array, among: Array | bool = True) -> Array:
        """Of the difference in mean of each column, or of a single one, over the rows `among`."""
        contrast = self.contrast(among)
        used = np.flatnonzero(contrast)
        centred = (columns[used] - columns[used].mean(axis=0)).reshape(len(used), -1).T
        if self.units is None:
            variances = np.vecdot(centred, centred) / len(used)
        else:
            moves = [np.bincount(self.numbered[used], own) for own in centred * contrast[used]]
            variances = np.vecdot(moves, moves)
        return (centred @ contrast[used] / np.sqrt(variances + 1e-200)).reshape(columns.shape[1:])
