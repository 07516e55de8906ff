"""Blocks of rows that are close in time, or in the file."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.stamps import Times
from twosample_cli.data.design.course import LOCAL_ROWS, Course, local_weights
from twosample_cli.data.design.held import Held
from twosample_cli.data.design.lookalikes import only_looks_dependent
from twosample_cli.data.design.memory import LEAK, measure
from twosample_cli.data.phrases import counted

DAY = 86_400
FEWEST_CELLS = 6  # days or time steps in a sample, for blocks to be made of whole ones
# Where the memory leaves fewer blocks than the first of these, as many as the second are cut, and
# the test allows for what they share. More would not average out the noise that hides slow swings.
FEWEST_BLOCKS, LINGERING_BLOCKS = 12, 16
MOST_BLOCKS = 2_000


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


def find_blocks(
    held: Held, times: Times | None, least: float = 0, panel: float = 0
) -> Blocks | None:
    """`least` is a length, in rows, that is known to be needed whatever these rows show. So is
    `panel`, which holds even where blocks are of whole times."""
    course = Course.of(held, times)
    memory = measure(course.scores, spans=() if course.overlapping else course.spans)
    if not (least or panel) and (not memory or only_looks_dependent(held, course, times)):
        return None
    if course.overlapping and (weights := local_weights(held, course)) is not None:
        course = replace(course, scores=held.scores.take(course.order, axis=1) * weights)
        memory = max(measure(course.scores), LOCAL_ROWS)
    return _cut(held, course, times, max(memory, least, panel, len(held) / MOST_BLOCKS), panel)


def _cut(held: Held, course: Course, times: Times | None, length: float, panel: float) -> Blocks:
    positions = course.axis if course.by_time else held.rows[course.order]
    cells, noun = _cells(course.axis, times, course.spans)
    counts = course.counts(cells)
    per_cell, tied = len(held) / sum(counts), course.by_time and noun != "day"
    # Whole days cancel the daily cycle, and what one day's rows have in common.
    whole = per_cell >= 2 and (tied or (length >= per_cell / 3 and max(counts) >= FEWEST_CELLS))
    across = measure(course.scores, 1 + np.flatnonzero(np.diff(cells))) if whole else 0
    if whole and (tied or across <= per_cell or max(counts) >= LINGERING_BLOCKS):
        length = max(across, panel)
    else:
        cells, noun, per_cell = positions, "row", 1
    edges, lingering = _edges(positions, cells, length, course.spans)
    size = max(1, round(len(held) / per_cell / sum(len(own) + 1 for own in edges)))
    edges *= len(held.spans) // len(course.spans)
    return Blocks(course.by_time, tuple(edges), course.overlapping, counted(size, noun), lingering)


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
