"""The held rows along their times, or along the file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.stamps import Times
from twosample_cli.data.design.held import Held
from twosample_cli.data.sample.reservoir import row_keys

OVERLAP = 0.1  # of the rows, within the stretch that all samples cover
LOCAL_ROWS = 24


@dataclass(frozen=True)
class Course:
    """The held rows in order: all samples as one if they overlap, and else one after the other."""

    order: NDArray[Any]
    spans: list[slice]
    scores: NDArray[Any]
    axis: NDArray[Any]  # times, or rows of the file
    by_time: bool  # whether the file's own order will not do

    @classmethod
    def of(cls, held: Held, times: Times | None) -> Course:
        axis = times.seconds if times else held.rows
        if (times or held.one_table) and _overlap(held, axis) > OVERLAP:
            order = np.argsort(axis + _tiebreak(held) * (axis == np.floor(axis)).all())
            scores = held.influence.take(order, axis=1)
            return cls(order, [slice(0, len(held))], scores, axis[order], bool(times))
        if all(is_monotone(axis[span]) for span in held.spans):
            return cls(np.arange(len(held)), held.spans, held.scores, axis, False)
        order = np.concatenate([s.start + np.argsort(axis[s], kind="stable") for s in held.spans])
        return cls(order, held.spans, held.scores.take(order, axis=1), axis[order], True)

    @property
    def overlapping(self) -> bool:
        return len(self.spans) == 1

    def counts(self, cells: NDArray[Any]) -> list[int]:
        """The runs of equal `cells` in each span."""
        return [1 + int(np.count_nonzero(np.diff(cells[span]))) for span in self.spans]


def _overlap(held: Held, axis: NDArray[Any]) -> float:
    """The most that the first sample shares with another, as a share of their rows."""
    shares, first = [], axis[held.spans[0]]
    for other in (axis[span] for span in held.spans[1:]):
        low, high = max(first.min(), other.min()), min(first.max(), other.max())
        shares.append(
            np.mean(np.concatenate([(own >= low) & (own <= high) for own in (first, other)]))
            * (low < high)
        )
    return float(max(shares))


def is_monotone(values: NDArray[Any]) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _tiebreak(held: Held) -> NDArray[Any]:
    """Less than a half. Two files do not say which of their rows with one time came first."""
    if held.one_table:
        return held.rows / (2 * held.rows.max() + 2)
    return row_keys(np.arange(len(held)), np.uint64(0)) / 2.0**65


def local_weights(held: Held, course: Course) -> NDArray[Any] | None:
    """Where the samples are well mixed they are compared within blocks, and slow swings cancel."""
    first = (held.labels[course.order] == 0).astype(float)
    windows = np.arange(len(held)) // LOCAL_ROWS
    weights = first - (np.bincount(windows, first) / np.bincount(windows))[windows]
    mixed = weights.var() >= 0.6 * first.var()
    return (weights / weights.std()).astype(np.float32) if mixed else None
