"""Blocks of rows that are close in time, or in the file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.stamps import Times
from twosample_cli.data.design.held import Held
from twosample_cli.data.design.memory import LEAK, measure
from twosample_cli.data.phrases import counted
from twosample_cli.data.sample.reservoir import row_keys

DAY = 86_400
FEWEST_CELLS = 6  # days or time steps in a sample, for blocks to be made of whole ones
# Where the memory leaves fewer blocks than the first of these, as many as the second are cut, and
# the test allows for what they share. More would not average out the noise that hides slow swings.
FEWEST_BLOCKS, LINGERING_BLOCKS = 12, 16
MOST_BLOCKS = 2_000
OVERLAP = 0.1  # of the rows, within the stretch that all samples cover
SMOOTHED_ROWS = 16
COURSE_PARTS = 24
LOCAL_ROWS = 24


@dataclass(frozen=True)
class Blocks:
    by_time: bool  # whether the edges are times, or else rows of the file
    edges: tuple[NDArray[Any], ...]  # for each sample, where its blocks after the first start
    shared: bool  # whether all samples have the same blocks
    size: str  # in words
    lingering: float  # the correlation of neighbours, if they are shorter than the memory; or 0

    def of(self, sample: int, positions: NDArray[Any]) -> NDArray[Any]:
        first = 0 if self.shared else sum(len(own) + 1 for own in self.edges[:sample])
        return first + self.edges[sample].searchsorted(positions, "right")


def find_blocks(held: Held, times: Times | None, least: float = 0) -> Blocks | None:
    """`least` is a length, in rows, that is known to be needed whatever these rows show."""
    axis = times.seconds if times else held.rows
    overlapping = (times is not None or held.one_table) and _overlap(held, axis) > OVERLAP
    ordered = all(_is_monotone(axis[span]) for span in held.spans)
    if overlapping:
        order = np.lexsort((held.rows if held.one_table else _shuffled(held), axis))
        scores, spans = held.influence.take(order, axis=1), [slice(0, len(held))]
    elif ordered:
        order, scores, spans = np.arange(len(held)), held.scores, held.spans
    else:
        order = np.concatenate(
            [span.start + np.argsort(axis[span], kind="stable") for span in held.spans]
        )
        scores, spans = held.scores.take(order, axis=1), held.spans
    memory = measure(scores, spans=spans * (not overlapping))
    if not (least or memory):
        return None
    moments = [1 + np.count_nonzero(np.diff(axis[order][span])) for span in spans]
    if not least and (times is None or max(moments) < FEWEST_CELLS) and _merely_sorted(held):
        return None
    if not (least or times or overlapping) and _one_course(held):
        return None

    if overlapping and (local := _local_influence(held, order)) is not None:
        # Without times, samples that are mixed through a file are series only if they take turns.
        if (
            times is None
            and not least
            and np.count_nonzero(np.diff(held.labels[order])) < 0.9 * len(held)
        ):
            return None
        scores, memory = local, max(measure(local), LOCAL_ROWS)
    by_time = times is not None and (overlapping or not ordered)
    positions = (axis if by_time else held.rows)[order]
    length = max(memory, least, len(held) / MOST_BLOCKS)
    cells, noun = _cells(axis[order], times, spans)
    counts = [1 + np.count_nonzero(np.diff(cells[span])) for span in spans]
    per_cell: float = len(held) / sum(counts)
    tied = by_time and noun != "day"
    # Whole days cancel the daily cycle, and what one day's rows have in common.
    whole = per_cell >= 2 and (tied or (length >= per_cell / 3 and max(counts) >= FEWEST_CELLS))
    across = measure(scores, 1 + np.flatnonzero(np.diff(cells))) if whole else 0
    if whole and (tied or across <= per_cell or max(counts) >= LINGERING_BLOCKS):
        length = across
    else:
        cells, noun, per_cell = positions, "row", 1
    edges, lingering = _edges(positions, cells, length, spans)
    size = max(1, round(len(held) / per_cell / sum(len(own) + 1 for own in edges)))
    edges *= len(held.spans) // len(spans)
    return Blocks(by_time, tuple(edges), overlapping, counted(size, noun), lingering)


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


def _is_monotone(values: NDArray[Any]) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _shuffled(held: Held) -> NDArray[Any]:
    """Two files do not say which of their rows with one time came first."""
    return row_keys(np.arange(len(held)), np.uint64(0))


def _local_influence(held: Held, order: NDArray[Any]) -> NDArray[Any] | None:
    """Where the samples are well mixed they are compared within blocks, and slow swings cancel."""
    first = (held.labels[order] == 0).astype(float)
    windows = np.arange(len(order)) // LOCAL_ROWS
    weights = first - (np.bincount(windows, first) / np.bincount(windows))[windows]
    if weights.var() < 0.6 * first.var():
        return None
    return held.scores.take(order, axis=1) * (weights / weights.std()).astype(np.float32)


def _merely_sorted(held: Held) -> bool:
    """Whether tested columns order the file, and explain all that neighbours have in common."""
    starts = np.diff(held.labels, prepend=-1) != 0
    sorted_by = 0
    for _ in range(3):
        key = next((own for own in held.raw.T if _orders(own, starts)), None)
        if key is None:
            break
        starts, sorted_by = starts | (np.diff(key, prepend=0) != 0), sorted_by + 1
        if starts.mean() > 2 / SMOOTHED_ROWS:
            starts = (np.diff(held.labels, prepend=-1) != 0) | (
                np.arange(len(held)) % SMOOTHED_ROWS == 0
            )
            break
    if not sorted_by:
        return False
    runs = np.cumsum(starts) - 1
    means = np.add.reduceat(held.scores, np.flatnonzero(starts), axis=1) / np.bincount(runs)
    return not measure(held.scores - means[:, runs])


@np.errstate(invalid="ignore", over="ignore")
def _orders(values: NDArray[Any], starts: NDArray[Any]) -> bool:
    """Whether, between `starts`, the values only rise, only fall, or keep each level together."""
    steps = np.diff(values)[~starts[1:]]
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if not rises + falls or min(rises, falls) > len(values) / SMOOTHED_ROWS:
        return False
    known = ~np.isnan(values)
    levels = len(np.unique(np.cumsum(starts)[known] + 1j * values[known]))
    return not min(rises, falls) or rises + falls + starts.sum() <= levels


def _one_course(held: Held) -> bool:
    """Whether the samples swing alike throughout, as random parts of one ordered table do."""
    if held.sizes.min() < 2 * COURSE_PARTS:
        return False
    courses = []
    for span, size in zip(held.spans, held.sizes, strict=True):
        starts = np.arange(COURSE_PARTS) * size // COURSE_PARTS
        courses.append(np.add.reduceat(held.scores[:, span], starts, axis=1) * COURSE_PARTS / size)
    for course, size in zip(courses[1:], held.sizes[1:], strict=True):
        noise = COURSE_PARTS * (1 / held.sizes[0] + 1 / size)
        own = (courses[0].var(axis=1) + course.var(axis=1)) / noise - 1
        apart = (courses[0] - course).var(axis=1) / noise - 1
        swings = own > max(own.max() / 4, 1)
        if not swings.any():
            return False
        # Smooth courses have few turns in which to disagree, and so must agree more closely.
        both = (courses[0] + course)[swings]
        smoothness = np.vecdot(both[:, 1:], both[:, :-1]).sum() / np.vecdot(both, both).sum()
        turns = COURSE_PARTS * (1 - smoothness**2) / (1 + smoothness**2)
        if 1 - apart[swings].sum() / own[swings].sum() < max(np.tanh(3.5 / np.sqrt(turns)), 0.6):
            return False
    return True


def _cells(axis: NDArray[Any], times: Times | None, spans: list[slice]) -> tuple[NDArray[Any], str]:
    """The stretches that the calendar gives: days, if there are several, or else equal times."""
    if times and times.dated:
        days = axis // DAY
        many = max(np.count_nonzero(np.diff(days[span])) for span in spans) >= FEWEST_CELLS - 1
        if many and np.median(np.abs(np.diff(days)[np.diff(days) != 0])) < 7:
            return days, "day"
    return axis, "time step"


def _edges(
    positions: NDArray[Any], cells: NDArray[Any], length: float, spans: list[slice]
) -> tuple[list[NDArray[Any]], float]:
    """For each span, where its blocks of whole cells start. They are equally long in all.

    Also what neighbours have in common, if they had to be shorter than `length`.
    """
    starts = [span.start + np.flatnonzero(np.diff(cells[span], prepend=np.nan)) for span in spans]
    counts = np.array([len(own) for own in starts])
    step = max(1, length * counts.sum() / len(cells))
    # A short sample needs two blocks, or else many of its length in the other, to reach alpha.
    short = max(counts.min() / 2, min(counts.min(), counts.max() / 40))
    lingering = 0.0
    if step > max(1.5, min(counts.max() / FEWEST_BLOCKS, short)):
        shorter = max(1, min(counts.max() / LINGERING_BLOCKS, short), counts.max() / 200)
        step, lingering = shorter, float(LEAK * step / shorter)
    edges = []
    for own in starts:
        count = max(1, min(len(own), round(len(own) / step)))
        first = own[np.arange(1, count) * len(own) // count]
        # Halfway between neighbours, for the rows between them that are not held.
        edges.append(np.unique((positions[first - 1] + positions[first]) / 2))
    return edges, lingering
