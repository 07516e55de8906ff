"""Hard and soft ranks. Identical rows share one rank, and the order of the rows plays no part."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.transport.assignment import assign
from twosample_cli.core.transport.rows import DistinctRows
from twosample_cli.core.transport.sinkhorn import entropic_plan, gibbs_kernel

MARGINAL_TOLERANCE = 1e-4  # speed: the mass left misplaced; no label sees it, so the level holds


@dataclass(frozen=True)
class Ranks:
    ranks: Array  # a point of the unit cube for each row
    potential: Array  # one value for each reference point; a warm start for similar rows


@dataclass(frozen=True)
class SoftRanks(Ranks):
    marginal_error: float
    extend: Callable[[Array], Array]  # the same map for any rows, in linear time


def hard_ranks(points: Array, reference: Array, potential: Array | None = None) -> Ranks:
    """Each row's reference point under the assignment of least total |x - h|^2 (Deb and Sen)."""
    rows = DistinctRows.of(points)
    centred = reference - reference.mean(axis=0)
    offset, unit = centred @ rows.frame.centre, rows.frame.unit
    start = None if potential is None else (potential - offset) / unit
    owners, potential = assign(rows.points, rows.copies, centred, start)
    grouped = reference[np.argsort(owners, kind="stable")]
    means = np.add.reduceat(grouped, np.cumsum(rows.copies) - rows.copies) / rows.copies[:, None]
    return Ranks(means[rows.index], potential * unit + offset)


def soft_ranks(
    points: Array,
    reference: Array,
    epsilon: float,
    potential: Array | None = None,
    tolerance: float = MARGINAL_TOLERANCE,
) -> SoftRanks:
    """Each row's mean reference point under the entropic plan (Masud, Lyu and Aeron, eq. 6)."""
    rows = DistinctRows.of(points)
    frame, middle = rows.frame, reference.mean(axis=0)
    centred = reference - middle
    offset, temperature = centred @ frame.centre, epsilon / 2 / frame.unit
    start = None if potential is None else (potential - offset) / frame.unit
    plan = entropic_plan(
        rows.points, rows.copies / len(points), centred, temperature, start, tolerance
    )
    solved, dtype = plan.potential, plan.kernel.dtype.type

    columns = np.column_stack([centred, np.ones(len(centred))]).astype(dtype)

    def extend(new: Array) -> Array:
        kernels = (
            gibbs_kernel(frame.place(new[part]), centred, solved, temperature, dtype, rough=True)
            for part in blocks(len(new), len(centred))
        )
        sums = np.vstack([kernel @ columns for kernel in kernels])
        return middle.astype(new.dtype) + sums[:, :-1] / sums[:, -1:]

    weighted = (centred * plan.scaling[:, None]).astype(dtype)
    ranks = middle + plan.kernel @ weighted / plan.totals[:, None]
    return SoftRanks(ranks[rows.index], solved * frame.unit + offset, plan.marginal_error, extend)
