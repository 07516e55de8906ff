"""Rows as the solvers take them: distinct, sorted, and of about unit size."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array

# A numerical guard, in typical distances from the centre. A row this far out already takes the most
# extreme point in its direction; much further, and rounding would erase the other rows.
FARTHEST = 1e6


@dataclass(frozen=True)
class Frame:
    """A centre and a unit. Neither changes the plan, once epsilon is in the same unit."""

    centre: Array
    unit: float

    def place(self, rows: Array) -> Array:
        rows = rows - self.centre.astype(rows.dtype)
        limit = FARTHEST * self.unit
        if np.abs(rows).max() > limit:
            rows *= limit / np.maximum(np.abs(rows).max(axis=1, keepdims=True), limit)
        return rows / self.unit


@dataclass(frozen=True)
class DistinctRows:
    """The same whatever the order of the rows, so that a solver cannot break ties by sample."""

    points: Array  # placed in the frame
    frame: Frame
    copies: Array
    index: Array  # of each original row in `points`

    @classmethod
    def of(cls, rows: Array) -> DistinctRows:
        order = np.argsort(rows[:, 0])
        new = np.ones(len(rows), bool)
        if not np.diff(rows[order, 0]).all():
            order = np.lexsort(rows.T[::-1])
            new[1:] = np.diff(rows[order], axis=0).any(axis=1)
        index = np.empty(len(rows), int)
        index[order] = np.cumsum(new) - 1
        distinct = rows[order[new]]
        centre = _middle(distinct)
        frame = Frame(centre, float(_middle(np.abs(distinct - centre).max(axis=1))) or 1.0)
        return cls(frame.place(distinct), frame, np.bincount(index), index)


def typical_radius(rows: Array) -> float:
    """The median distance of the distinct rows from their centre; 1 if all rows are the same."""
    distinct = DistinctRows.of(rows)
    return distinct.frame.unit * float(_middle(np.linalg.norm(distinct.points, axis=1))) or 1.0


def _middle(values: Array) -> Array:
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]
