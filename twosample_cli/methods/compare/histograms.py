"""Pictures of the columns that differ most."""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.data.encode.encoding import Column
from twosample_cli.data.samples import Samples
from twosample_cli.methods.compare.columns import from_to
from twosample_cli.result.pictures import Histogram

PICTURED_COLUMNS = 6
PICTURED_LEVELS = 10


def column_pictures(samples: Samples, order: Array) -> tuple[Histogram, ...]:
    return tuple(
        _histogram(
            samples.encoding.columns[i], *(raw[:: len(raw) // 20_000 + 1, i] for raw in samples.raw)
        )
        for i in order[:PICTURED_COLUMNS]
    )


def _histogram(column: Column, a: Array, b: Array) -> Histogram:
    finite = np.sort(np.concatenate([s[np.isfinite(s)] for s in (a, b)]))
    missing = np.isnan(a).mean(), np.isnan(b).mean()
    if column.levels or not len(finite):
        levels = (*column.levels, "(missing)")
        first, second = (
            np.bincount(
                np.where(np.isfinite(s), s, len(levels) - 1).astype(int), minlength=len(levels)
            )
            / len(s)
            for s in (a, b)
        )
        shown = np.argsort(-np.abs(first - second), kind="stable")
        shown = shown[(first + second)[shown] > 0][:PICTURED_LEVELS]
        return Histogram(
            column.name, (first[shown], second[shown]), levels=tuple(levels[i] for i in shown)
        )
    low, high = finite[len(finite) // 100], finite[-1 - len(finite) // 100]
    if low == high:
        low, high = finite[0], finite[-1]
    bins = int(np.clip(np.sqrt(min(len(a), len(b))), 6, 40))
    step = np.diff(np.unique(finite)).min(initial=max(high - low, abs(high) * 1e-6) or 1.0)
    # Whole steps in each bin keep rounded values from drawing a comb.
    width = step * np.ceil((high - low) / bins / step) or step
    edges = low - step / 2 + width * np.arange((high - low + step / 2) // width + 2)
    first, second = (np.histogram(s[np.isfinite(s)], edges)[0] / len(s) for s in (a, b))
    gaps = from_to(100 * missing[0], 100 * missing[1], suffix="%")
    title = column.name + f" (missing {gaps})" * any(missing)
    return Histogram(title, (first, second), edges)
