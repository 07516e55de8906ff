"""Features summed by group, which is all that a test of their means needs of the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Groups
from twosample_cli.core.resampling.lingering import discounted
from twosample_cli.parallel import ordered_map
from twosample_cli.progress import track

BLOCK_ROWS = 1_024  # speed: their features stay in cache
STAND_IN_ROWS = 500  # speed: of each sample, for the null that independent rows would have

Features = Callable[[Array], Array]  # of a block of rows; blind to the labels


@dataclass(frozen=True)
class GroupSums:
    groups: Groups
    sums: Array  # groups x features, about the mean of all rows
    mean: Array
    observed: Array | None = None  # differences that stand in for these groups' own

    @classmethod
    def of(cls, rows: Array, groups: Groups, features: Features) -> GroupSums:
        # Narrow integers are sorted by radix, in linear time.
        of_row = groups.of_row.astype(np.min_scalar_type(len(groups.sizes)))
        order = np.argsort(of_row, kind="stable")
        typical = features(rows[:: len(rows) // 16 + 1]).mean(axis=0)

        def summed(part: slice) -> tuple[Array, Array]:
            values, owners = features(rows.take(order[part], axis=0)), of_row[order[part]]
            own, counts = np.unique(owners, return_counts=True)
            if len(own) < len(values):
                values = (owners == own[:, None]).astype(values.dtype) @ values
            return own, values - counts.astype(values.dtype)[:, None] * typical

        parts = blocks(len(rows), 1, BLOCK_ROWS)
        sums = np.zeros((len(groups.sizes), len(typical)))
        results = ordered_map(summed, parts) if len(parts) > 4 else map(summed, parts)
        for own, values in track(results, "Summing features", len(parts)):
            sums[own] += values
        return cls.centred(groups, sums, typical)

    @classmethod
    def centred(cls, groups: Groups, sums: Array, origin: Array) -> GroupSums:
        """From sums about any origin, which are overwritten."""
        excess = sums.sum(axis=0, dtype=float) / groups.sizes.sum()
        sums -= groups.sizes.astype(sums.dtype)[:, None] * excess.astype(sums.dtype)
        return cls(groups, sums, origin + excess)

    def settled(self) -> GroupSums:
        """Ready for relabelling: without what lingering blocks have in common."""
        lingering = self.groups.lingering
        return replace(self, sums=discounted(self.sums, self.groups)) if lingering else self

    def differences(self, weights: Array) -> Array:
        """sqrt(nm/N) (mean f(x) - mean f(y)) for each of `Groups.contrasts`."""
        differences = weights @ self.sums
        if self.observed is not None:
            differences[(weights == self.groups.observed).all(axis=-1)] = self.observed
        return differences

    @cached_property
    def terms(self) -> tuple[Array, float]:
        """R with R'R the differences' covariance over the labellings, and their third moment as a
        multiple of the sum of R's cubes. No relabelling changes either."""
        groups, (a, b) = self.groups, self.groups.counts
        if groups.units is None:
            n, m = (groups.sizes[side].sum() for side in (groups.first, ~groups.first))
            movable = self.sums[: a + b]
            scale = np.sqrt(a * b / (a + b) / (a + b - 1) * (n + m) / (n * m))
            return (movable - movable.mean(axis=0)) * float(scale), (b - a) / np.sqrt(a * b)
        return groups.by_unit(self.sums * groups.observed[:, None]), 0.0

    def as_independent(
        self, rows: Array, design: Design, features: Features, rng: np.random.Generator
    ) -> GroupSums:
        """The same differences, beside the labellings of some rows taken one by one."""
        independent = Design(design.labels)
        some = independent.split(1, STAND_IN_ROWS, rng)[0]
        sums = GroupSums.of(rows[some], Groups.of(independent.take(some)), features)
        if len(some) == len(rows):
            return sums
        observed = self.groups.weights(self.groups.first) @ self.sums
        return replace(sums, observed=observed)
