"""Hard and soft ranks. Identical rows share one rank, and the order of the rows plays no part."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.transport.assignment import assign
from twosample_cli.core.transport.sinkhorn import entropic_plan

MARGINAL_TOLERANCE = 1e-4
# In typical distances from the centre. A row this far out already takes the most extreme point in
# its direction; any further, and rounding would erase the other rows.
FARTHEST = 1e6


@dataclass(frozen=True)
class Ranks:
    ranks: Array  # a point of the unit cube for each row
    potential: Array  # one value for each reference point; a warm start for similar rows


@dataclass(frozen=True)
class SoftRanks(Ranks):
    marginal_error: float


def hard_ranks(points: Array, reference: Array, potential: Array | None = None) -> Ranks:
    """Each row's reference point under the assignment of least total |x - h|^2."""
    rows = _Distinct.of(points)
    middle = reference.mean(axis=0)
    offset = (reference - middle) @ rows.centre
    start = None if potential is None else potential - offset
    owners, potential = assign(rows.points, rows.copies, reference - middle, start)
    sums = np.add.reduceat(reference[np.argsort(owners, kind="stable")], rows.starts)
    return Ranks((sums / rows.copies[:, None])[rows.index], potential + offset)


def soft_ranks(
    points: Array,
    reference: Array,
    epsilon: float,
    potential: Array | None = None,
    tolerance: float = MARGINAL_TOLERANCE,
) -> SoftRanks:
    """Each row's mean reference point under the entropic plan for the cost |x - h|^2."""
    rows = _Distinct.of(points)
    middle = reference.mean(axis=0)
    centred = reference - middle
    offset = centred @ rows.centre
    start = None if potential is None else potential - offset
    plan = entropic_plan(rows.points, rows.copies / len(points), centred, epsilon, start, tolerance)
    weighted = (centred * plan.scaling[:, None]).astype(plan.kernel.dtype)
    ranks = middle + plan.kernel @ weighted / plan.totals[:, None]
    return SoftRanks(ranks[rows.index], plan.potential + offset, plan.marginal_error)


@dataclass(frozen=True)
class _Distinct:
    """The distinct rows in sorted order, about their centre."""

    points: Array
    centre: Array
    copies: Array
    starts: Array
    index: Array  # of each original row

    @classmethod
    def of(cls, points: Array) -> "_Distinct":
        order = np.argsort(points[:, 0])
        new = np.ones(len(points), bool)
        if not np.diff(points[order, 0]).all():
            order = np.lexsort(points.T[::-1])
            new[1:] = np.diff(points[order], axis=0).any(axis=1)
        index = np.empty(len(points), int)
        index[order] = np.cumsum(new) - 1
        starts = np.flatnonzero(new)
        distinct = points[order[starts]]
        centre = np.partition(distinct, len(distinct) // 2, axis=0)[len(distinct) // 2]
        distinct = distinct - centre
        radii = np.abs(distinct).max(axis=1)
        limit = FARTHEST * np.partition(radii, len(radii) // 2)[len(radii) // 2]
        if radii.max() > limit:
            distinct *= (limit / np.maximum(radii, limit))[:, None]
        return cls(distinct, centre, np.bincount(index), starts, index)
