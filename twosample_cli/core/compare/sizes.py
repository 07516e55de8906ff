"""How far apart one column's two samples are, in the numbers that people script against."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from twosample_cli.core.arrays import Array

PSI_BINS, EMPTY_BIN = 10, 1e-4  # as the PSI is usually defined
PARTS = 32  # speed: of the finest partition of a number; coarser ones halve it


def variation(first: Array, second: Array) -> float:
    """The total variation between two tables of counts, or the largest of several.

    Each row is judged by a soft classifier of the other rows: whether its cell has more of its own
    sample. That leaves chance nothing, where half the sum of the gaps would grow with the cells.
    """
    n, m = (max(own.sum(axis=-1).max(), 1) for own in (first, second))
    a, b = np.maximum(np.array([[first - 1, first], [second, second - 1]]), 0)
    z = (b / m - a / n) / np.sqrt((a + b) / (n * m) + 1e-300)
    # Among more cells, one must stand further out to be believed.
    doubt = 0.5 + 0.4 * np.log(np.maximum((first + second > 0).sum(axis=-1, keepdims=True), 1))
    judged = 0.5 + np.tanh(np.array([z, -z]) - doubt) / 2
    rise, fall = np.vecdot(judged[:, 1], second / m) - np.vecdot(judged[:, 0], first / n)
    return float(min(max(rise.max(), -fall.min(), 0), 1))


def unshared(first: Array, second: Array) -> float:
    """The larger share of rows in cells that the other sample lacks, beyond what chance gives."""
    pooled = first + second
    return max(
        float(own[other == 0].sum() - pooled @ (own.sum() / pooled.sum()) ** pooled) / own.sum()
        for own, other in ((first, second), (second, first))
    )


def ordered_variation(first: Array, second: Array, rows: tuple[int, int]) -> float:
    """Of sorted numbers, out of so many rows; the others are missing."""
    if not (len(first) and len(second)):
        return max(len(first) / rows[0], len(second) / rows[1])
    ends = [own[np.arange(1, PARTS) * len(own) // PARTS] for own in (first, second)]
    cuts = np.sort(np.concatenate(ends))[::2]
    tables = []
    for own, size in zip((first, second), rows, strict=True):
        # A tied cut has a cell of its own.
        below = own.searchsorted(cuts), own.searchsorted(cuts, "right"), [0, len(own), size]
        tables.append(_between(below) @ _PARTITIONS)
    return variation(*(table.reshape(-1, 2 * PARTS) for table in tables))


def _between(counts: Sequence[ArrayLike]) -> Array:
    """The rows in each cell, from the rows below each cut, in any order."""
    ordered = np.sort(np.concatenate(counts))
    return ordered[1:] - ordered[:-1]


def _partitions() -> Array:
    """Cells x the cells of four partitions, in each of which the last, missing, stays apart."""
    cells = np.arange(2 * PARTS)
    merged = [np.where(cells == cells[-1], cells, cells // size) for size in (1, 4, 16, 32)]
    return np.hstack([own[:, None] == cells for own in merged]).astype(float)


_PARTITIONS = _partitions()


def stability_index(first: Array, second: Array) -> float:
    """The PSI of two tables of counts: the sum of (q - p) ln(q / p)."""
    p, q = (np.where(own > 0, own / own.sum(), EMPTY_BIN) for own in (first, second))
    return float((q - p) @ np.log(q / p))


def decile_counts(first: Array, second: Array, rows: tuple[int, int]) -> tuple[Array, ...]:
    """Of sorted numbers, in the first sample's deciles; and then the missing cells."""
    cuts = first[(np.arange(1, PSI_BINS) * len(first) - 1) // PSI_BINS] if len(first) else first
    # A column that is mostly its largest value would otherwise have one bin.
    top = first[-1:][: len(cuts) and int(cuts[-1] == first[-1])]
    return tuple(
        _between([own.searchsorted(cuts, "right"), own.searchsorted(top), [0, len(own), size]])
        for own, size in zip((first, second), rows, strict=True)
    )


@np.errstate(over="ignore")
def wasserstein(first: Array, second: Array) -> float:
    """Of sorted numbers: the integral of the gap between their quantile functions."""
    left, right, widths = _quantile_steps(len(first), len(second))
    return float(np.abs(first[left] - second[right]) @ widths)


@lru_cache(maxsize=1)
def _quantile_steps(n: int, m: int) -> tuple[Array, Array, Array]:
    starts = (
        np.sort(np.append(np.arange(n) * m, np.arange(m) * n), kind="stable")
        if n != m
        else np.arange(n) * m
    )
    return starts // m, starts // n, np.diff(starts, append=n * m) / (n * m)
