"""All that a test keeps of its rows: each sample's moments, and the sums of each unit."""

from dataclasses import dataclass, field, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Groups
from twosample_cli.core.resampling.sums import GroupSums


@dataclass(frozen=True)
class Totals:
    """Totals of separate blocks of rows add up exactly."""

    moments: dict[int, Moments]  # by sample
    cells: Array = field(
        default_factory=lambda: np.zeros(0, int)
    )  # twice the unit, plus the sample
    sums: Array = field(default_factory=lambda: np.zeros((1, 0)))  # the rows, then each feature

    @classmethod
    def of(cls, features: Array, design: Design) -> Totals:
        """From features x rows."""
        parts = enumerate(np.split(features, [design.n], axis=1))
        moments = {sample: Moments.of(part) for sample, part in parts if part.size}
        if design.units is None:
            return cls(moments)
        counted = np.vstack([np.ones(len(design)), features])
        return cls(moments, *_by_cell(2 * design.units + design.labels, counted))

    def __add__(self, other: Totals) -> Totals:
        moments = self.moments | other.moments
        moments |= {
            s: self.moments[s] + other.moments[s] for s in self.moments.keys() & other.moments
        }
        if not (len(self.cells) and len(other.cells)):
            return replace(self if len(self.cells) else other, moments=moments)
        cells, sums = np.concatenate([self.cells, other.cells]), np.hstack([self.sums, other.sums])
        return Totals(moments, *_by_cell(cells, sums))

    @property
    def pair(self) -> tuple[Moments, Moments]:
        return self.moments[0], self.moments[1]

    def grouped(self, design: Design, rng: np.random.Generator) -> GroupSums:
        """`design` is that of the held rows; each cell takes the place of a row in it."""
        order = np.argsort(self.cells % 2, kind="stable")
        units, labels = np.divmod(self.cells[order], 2)
        groups = Groups.of(replace(design, labels=labels, units=units), rng)
        sizes, *sums = (
            np.bincount(groups.of_row, own[order], len(groups.sizes)) for own in self.sums
        )
        return GroupSums.centred(
            replace(groups, sizes=sizes), np.array(sums).T, np.zeros(len(sums))
        )


def _by_cell(cells: Array, values: Array) -> tuple[Array, Array]:
    distinct, index = np.unique(cells, return_inverse=True)
    return distinct, np.array([np.bincount(index, own) for own in values])
