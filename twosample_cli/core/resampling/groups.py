"""Rows that move as one, and the contrasts that relabelling them gives.

Where each unit lies in one sample, the units' labels are permuted. Where units span the samples,
each unit's contrast changes sign at random, which for a pair is the swap of its labels.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.pvalue import Decision, decide
from twosample_cli.progress import track

# Speed: in the linear forms. Equal random groups of units are exchangeable just as units are.
GROUPS_IN_SMALLER = 500
LARGER_TIMES = 10


@dataclass(frozen=True)
class Budget:
    """What a test may spend on its null."""

    permutations: int
    alpha: float
    rng: np.random.Generator
    enumerate: bool = True  # whether every labelling is taken once, if there are no more

    @property
    def brief(self) -> Budget:
        """For a p-value that is only shown beside the real one."""
        return replace(self, permutations=min(self.permutations, 199))


@dataclass(frozen=True)
class Groups:
    """The movable groups come first. Any others hold the rows left over, and keep their labels."""

    of_row: Array
    sizes: Array
    first: Array  # whether each is in the first sample
    movable: int
    units: Array | None = None  # of each group, from 0, if they change sign together
    lingering: float = 0.0
    matched: bool = False
    crossing: float = 1.0

    @classmethod
    def of(
        cls, design: Design, rng: np.random.Generator | None = None, wanted: int = GROUPS_IN_SMALLER
    ) -> Groups:
        """A group for each unit in each sample; with `rng`, a bounded number of random groups."""
        second, rng = design.labels != 0, None if design.lingering else rng
        if design.units is None and rng is None:
            return cls(np.arange(len(design)), np.ones(len(design), int), ~second, len(design))
        units = design.numbered
        if design.units is not None and design.paired:
            if rng is not None:
                units = rng.permutation(units.max() + 1)[units] % wanted
            cells, of_row = np.unique(2 * units + second, return_inverse=True)
            return cls(
                of_row,
                np.bincount(of_row),
                cells % 2 == 0,
                len(cells),
                cells // 2,
                design.lingering,
                design.matched,
                design.crossing,
            )
        own = [units[~second], units[second]]
        own = [
            np.arange(len(u)) if design.units is None else np.unique(u, return_inverse=True)[1]
            for u in own
        ]
        counts = [int(u.max()) + 1 for u in own]
        size = 1 if rng is None else max(1, min(counts) // wanted)
        a, b = (c if rng is None else min(c // size, LARGER_TIMES * wanted) for c in counts)
        if rng is not None:
            own = [rng.permutation(c)[u] // size for c, u in zip(counts, own, strict=True)]
        of_row = np.concatenate(
            [np.where(own[0] < a, own[0], a + b), np.where(own[1] < b, a + own[1], a + b + 1)]
        )
        first = np.repeat([True, False, True, False], [a, b, 1, 1])
        sizes = np.bincount(of_row, minlength=len(first))
        return cls(of_row, sizes, first, a + b, None, design.lingering, False, design.crossing)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The movable groups of each sample."""
        first = int(self.first[: self.movable].sum())
        return first, self.movable - first

    @cached_property
    def labellings(self) -> float:
        """How many there are."""
        if self.units is not None:
            return 2.0 ** min(int(self.units.max()) + 1, 100)
        return float(math.comb(self.movable, min(*self.counts, 20)))

    @property
    def least_p(self) -> float:
        """A labelling ties with its mirror image, where that is one too."""
        return (1 + (self.units is not None or self.counts[0] == self.counts[1])) / self.labellings

    def weights(self, first: Array) -> Array:
        """w with w @ sums = sqrt(nm/N) (mean f(x) - mean f(y)), for each row of labels."""
        rows, weights = self.sizes.sum(), first.astype(np.float32)
        n = np.vecdot(first, self.sizes)[..., None]
        weights -= (n / rows).astype(np.float32)
        weights *= np.sqrt(rows / (n * (rows - n))).astype(np.float32)
        return weights

    @cached_property
    def observed(self) -> Array:
        """The weights of the labels as they are. Matched units are compared within themselves."""
        if self.matched and self.units is not None:
            shares = self.by_unit(self.sizes * self.first) / self.by_unit(self.sizes)
            weights = self.first - shares[self.units]
            # Where units are hardly mixed, that would leave most of the rows unused.
            size, n = self.sizes @ weights**2, self.sizes @ self.first
            if size >= n * (1 - n / self.sizes.sum()) / 2:
                return (weights / np.sqrt(size)).astype(np.float32)
        return self.weights(self.first)

    def by_unit(self, values: Array) -> Array:
        assert self.units is not None
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.units, prepend=-1)))

    def contrasts(self, budget: Budget) -> Iterator[Array]:
        """Batches of labellings x groups: the observed weights first, and then the others."""
        every = budget.enumerate and self.labellings <= budget.permutations + 1
        batches = blocks(budget.permutations + 1, len(self.sizes), cells=2**23)
        batches = batches[:1] if every else batches
        for batch in track(batches, "Permuting", len(batches)) if batches[1:] else batches:
            count = None if every else batch.stop - batch.start
            draw = self._relabelled if self.units is None else self._flipped
            weights = draw(count, batch.start == 0, budget.rng)
            if batch.start == 0:  # shrunk to what the labellings can be compared with
                weights[0] /= math.sqrt(self.crossing)
            yield weights

    def _relabelled(self, count: int | None, observed: bool, rng: np.random.Generator) -> Array:
        first = np.tile(self.first, (count or int(self.labellings), 1))
        if count is None:
            chosen = np.array(list(combinations(range(self.movable), self.counts[0])))
            first[:, : self.movable] = False
            np.put_along_axis(first, chosen, True, axis=1)
            return self.weights(first)
        for part in blocks(count, self.movable, cells=2**17):
            subsets = _random_subsets(part.stop - part.start, self.counts[0], self.movable, rng)
            first[part, : self.movable] = subsets
        if observed:
            first[0] = self.first
        return self.weights(first)

    def _flipped(self, count: int | None, observed: bool, rng: np.random.Generator) -> Array:
        assert self.units is not None
        units = self.units.max() + 1
        if count is None:
            flips = np.arange(2**units)[:, None] >> np.arange(units) & 1
        else:
            flips = rng.integers(2, size=(count, units), dtype=np.int8)
            flips[:observed] = 0
        weights = (1 - 2 * flips).astype(np.float32)[:, self.units] * self.observed
        return weights - (weights @ (self.sizes / self.sizes.sum()).astype(np.float32))[:, None]

    def by_row(self, weights: Array) -> Array:
        single = len(self.sizes) == len(self.of_row) and (np.diff(self.of_row) == 1).all()
        return weights if single else weights[..., self.of_row]

    def test(
        self, statistic: Callable[[Array], Array], budget: Budget, tolerance: float
    ) -> Decision:
        """`statistic` takes a batch of contrasts, and gives a value for each."""
        values = np.concatenate([statistic(weights) for weights in self.contrasts(budget)])
        return replace(decide(values, budget.alpha, tolerance), least_p=self.least_p)


def _random_subsets(count: int, size: int, rows: int, rng: np.random.Generator) -> Array:
    """The `size` smallest of random keys: several times faster than shuffling."""
    words = rng.bit_generator.random_raw((count * rows + 1) // 2)
    keys = words.view(np.uint32)[: count * rows].reshape(count, rows)
    parted = np.partition(keys, size - 1, axis=1)
    chosen = keys <= parted[:, [size - 1]]
    tied = parted[:, size:].min(axis=1) == parted[:, size - 1]
    if tied.any():
        chosen[tied] = _random_subsets(int(tied.sum()), size, rows, rng)
    return chosen
