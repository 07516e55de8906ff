"""The rows that a test's picture shows."""

from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.data.samples import Samples
from twosample_cli.result.locations import Scatter
from twosample_cli.result.pictures import Histogram, drawable

PICTURE_ROWS = 1500


def moment_gaps(x: Array, y: Array) -> Array:
    """How far each column's mean and spread differ: enough to choose what a picture shows."""
    return np.abs(x.mean(axis=0) - y.mean(axis=0)) + np.abs(x.std(axis=0) - y.std(axis=0))


def scatter(title: str, axes: tuple[str, ...], x: Array, y: Array, **extras: Any) -> Scatter:
    """A picture of evenly spaced rows of each sample."""
    first, second = (rows[:: -(-len(rows) // PICTURE_ROWS)].copy() for rows in (x, y))
    return Scatter(title, axes, (first, second), **extras)


def histogram(title: str, x: Array, y: Array) -> Histogram:
    """Both samples along one axis. The outer bins take the few values beyond them."""
    x, y = (drawable(np.nan_to_num(own)) for own in (x, y))
    pooled = np.sort(np.concatenate([x, y])[:: (len(x) + len(y)) // 20_000 + 1])
    low, high = pooled[len(pooled) // 200], pooled[-1 - len(pooled) // 200]
    bins = int(np.clip(2 * min(len(x), len(y)) ** 0.4, 6, 60))
    edges = np.linspace(low, high if high > low else low + max(1, abs(low)), bins + 1)
    first, second = (
        np.histogram(own.clip(edges[0], edges[-1]), edges)[0] / max(len(own), 1) for own in (x, y)
    )
    return Histogram(title, (first, second), edges)


def column_scatter(
    title: str, samples: Samples, shown: Array, marks: Array | None = None
) -> Scatter:
    """A picture of one or two of the file's columns, in its units. `marks` are raw rows."""
    shown = np.sort(shown)
    columns = [samples.encoding.columns[i] for i in shown]
    return scatter(
        title,
        tuple(column.name for column in columns),
        *(raw[:, shown] for raw in samples.raw),
        marks=None if marks is None else marks[:, shown],
        levels=tuple(column.levels for column in columns),
    )
