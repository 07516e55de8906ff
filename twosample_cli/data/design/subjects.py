"""Subjects whose id is gone, but whose own numbers, such as an income, recur in each of their rows.

Independent draws tie as often between samples as within them. A changed list of prices does not,
but there the samples' products are too alike in another column, or show in no other at all.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.design.held import Held

GLANCED_ROWS, GLANCED_COLUMNS = 2_000, 24  # speed
FEWEST_SUBJECTS = 20  # with several rows, in each sample; fewer may be defaults or caps
OWN_TIES = 5  # power: times as many ties within each sample as between them
TOO_ALIKE = -2.6  # power: a z-score that other subjects' traits fall below once in 200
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
    """Whether another column is the subjects' too, and none shows the same ones in all samples."""
    further, found = firsts[units] != np.arange(len(held)), False
    for place, cells in enumerate(np.nan_to_num(held.raw[:, :GLANCED_COLUMNS].T)):
        traits = cells[firsts]
        if place == key or (cells == traits[units])[further].mean() < AGREEING:
            continue
        if _are_the_same(traits, held.labels[firsts]):
            return False
        # What merely restates the key, as a band or in another unit, rises and falls with it.
        steps = np.diff(traits)
        found |= min(np.mean(steps > 0), np.mean(steps < 0)) > 0.1
    return found


def _are_the_same(traits: NDArray[Any], labels: NDArray[Any]) -> bool:
    """Whether the samples' counts of subjects by trait agree beyond chance: the lower tail of
    Pearson's chi-squared, by Wilson and Hilferty's cube root."""
    kinds = np.unique(traits, return_inverse=True)[1]
    table = np.zeros((labels.max() + 1, kinds.max() + 1))
    np.add.at(table, (labels, kinds), 1)
    expected = np.outer(table.sum(axis=1), table.mean(axis=0)) * len(table) / len(traits)
    freedom = max((len(table) - 1) * (table.shape[1] - 1), 1)
    root = np.cbrt((np.square(table - expected) / expected).sum() / freedom)
    variance = 2 / 9 / freedom
    return bool(root - 1 + variance < TOO_ALIKE * np.sqrt(variance))
