"""Subjects whose id is gone, but whose own numbers, such as an income, recur in each of their rows.

Independent draws tie as often between samples as within them. A changed list of prices does not,
but there the products show in another column that both samples share, or in no other at all.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.design.held import Held

GLANCED_ROWS, GLANCED_COLUMNS = 2_000, 64  # speed
FEWEST_SUBJECTS = 20  # with several rows, in each sample; fewer may be defaults or caps
OWN_TIES = 5  # power: times as many ties within each sample as between them
SHARED_TIES = 0.6  # of the ties within a sample: with as many between them, they share the values
AGREEING = 0.95  # of a subject's further rows, for a column to be the subject's too


def find_subjects(held: Held) -> tuple[int, NDArray[Any]] | None:
    """The tested column that tells the subjects apart, and each row's subject."""
    for place, column in enumerate(held.encoding.columns[:GLANCED_COLUMNS]):
        cells = held.raw[:, place]
        glance = [cells[span][:GLANCED_ROWS] for span in held.spans]
        if column.levels or not _recur_apart(glance, FEWEST_SUBJECTS // 4):
            continue
        if _recur_apart([cells[span] for span in held.spans], FEWEST_SUBJECTS):
            values = np.unique(cells, return_inverse=True, equal_nan=False)[1]
            _, firsts, units = np.unique(values + len(held) * held.labels, True, True)
            if _have_traits(held, place, firsts, units):
                return place, units
    return None


def _recur_apart(samples: list[NDArray[Any]], fewest: int) -> bool:
    counts = _counts(samples)
    if (counts > 1).sum(axis=1).min() < fewest:
        return False
    # A default, such as zero, is common in every sample, and is no subject's.
    counts = counts[:, counts.min(axis=0) <= 0.02 * min(map(len, samples))]
    within, between = _ties(counts)
    return bool((counts > 1).sum(axis=1).min() >= fewest and within > OWN_TIES * between)


def _counts(samples: list[NDArray[Any]]) -> NDArray[Any]:
    """Samples x the distinct values."""
    ordered = [np.sort(own[~np.isnan(own)]) for own in samples]
    recurring = min(np.count_nonzero(own[1:] == own[:-1]) for own in ordered)
    values = np.unique(np.concatenate(ordered)) if recurring else np.empty(0)
    counts = [own.searchsorted(values, "right") - own.searchsorted(values) for own in ordered]
    return np.array(counts)


def _ties(counts: NDArray[Any]) -> tuple[float, float]:
    """The least chance that two rows of one sample tie, and the most that rows of two do."""
    sizes = np.maximum(counts.sum(axis=1), 2)
    within = np.vecdot(counts, counts - 1) / (sizes * (sizes - 1))
    return within.min(), (counts[1:] @ counts[0] / (sizes[1:] * sizes[0])).max()


def _have_traits(held: Held, key: int, firsts: NDArray[Any], units: NDArray[Any]) -> bool:
    """Whether another column is the subjects' too, and none names the same ones in all samples."""
    further, found = firsts[units] != np.arange(len(held)), False
    for place, cells in enumerate(np.nan_to_num(held.raw[:, :GLANCED_COLUMNS].T)):
        traits = cells[firsts]
        if place == key or (cells == traits[units])[further].mean() < AGREEING:
            continue
        within, between = _ties(_counts([cells[span] for span in held.spans]))
        if between > SHARED_TIES * within and 4 * len(np.unique(traits)) > len(traits):
            return False
        # What merely restates the key, as a band or in another unit, rises and falls with it.
        steps = np.diff(traits)
        found |= min(np.mean(steps > 0), np.mean(steps < 0)) > 0.1
    return found
