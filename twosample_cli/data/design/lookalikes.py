"""Orders that make neighbours alike, and yet leave the rows independent draws."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.stamps import Times
from twosample_cli.data.design.course import Course, local_weights
from twosample_cli.data.design.held import Held
from twosample_cli.data.design.memory import measure
from twosample_cli.data.design.scores import less_means

FEWEST_TIMES = 6  # with fewer distinct ones, the order is that of the file
SMOOTHED_ROWS = 16
COURSE_PARTS = 24
CLEAR_SWING = 0.8  # power: in variances of the noise; chance gives more to one score in 1,400


def only_looks_dependent(held: Held, course: Course, times: Times | None) -> bool:
    if times:
        return max(course.counts(course.axis)) < FEWEST_TIMES and _merely_sorted(held)
    if not course.overlapping:
        return _merely_sorted(held) or _one_course(held)
    # Without times, samples that are mixed through a file are series only if they take turns.
    turns = np.count_nonzero(np.diff(held.labels[course.order])) / len(held)
    return (turns < 0.9 and local_weights(held, course) is not None) or _merely_sorted(held)


def _merely_sorted(held: Held) -> bool:
    """Whether tested columns order the file, and explain all that neighbours have in common."""
    starts, scores = np.diff(held.labels, prepend=-1) != 0, held.scores
    for sorted_by in range(3):
        key = next((own for own in held.raw.T if _orders(own, starts)), None)
        if key is None and not sorted_by:
            return False
        if key is None:
            break
        finer = starts | (np.diff(key, prepend=0) != 0)
        if finer.mean() <= 2 / SMOOTHED_ROWS:
            starts = finer
            continue
        values, codes = np.unique(key, return_inverse=True)
        if sorted_by and 4 * len(values) <= len(key):  # as the number of each benchmark's run
            scores = less_means(scores, codes)
        starts |= np.arange(len(held)) % SMOOTHED_ROWS == 0
        break
    return not measure(less_means(scores, np.cumsum(starts) - 1))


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
        # A column that swings clearly, and in each sample its own way, outweighs any that agree.
        if not swings.any() or ((own > CLEAR_SWING) & (apart > 0.7 * own)).any():
            return False
        # Smooth courses have few turns in which to disagree, and so must agree more closely.
        both = (courses[0] + course)[swings]
        smoothness = np.vecdot(both[:, 1:], both[:, :-1]).sum() / np.vecdot(both, both).sum()
        turns = COURSE_PARTS * (1 - smoothness**2) / (1 + smoothness**2)
        if 1 - apart[swings].sum() / own[swings].sum() < max(np.tanh(3.5 / np.sqrt(turns)), 0.6):
            return False
    return True
