"""The views' features, summed by group without ever being held row by row."""

from collections.abc import Sequence

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.compare.views.base import CellView, RowView, View
from twosample_cli.core.resampling.groups import Groups
from twosample_cli.core.resampling.sums import GroupSums
from twosample_cli.parallel import each, ordered_map
from twosample_cli.progress import track

LONGEST_RUN, BLOCK_ROWS, BLOCK_RUNS = 256, 2_048, 64  # speed: their factors stay in cache
# Speed: beyond this many rows a sample, a view with `most_rows` takes a fixed share of them.
PROPORTIONAL_FROM = 200_000


def sums_by_group(
    views: Sequence[View], codes: Array, groups: Groups, rng: np.random.Generator, smaller: float
) -> list[GroupSums]:
    """A view with `most_rows` reads a random share of each group's rows, given that the smaller
    sample has so many, and its sums are scaled up to the whole group. Infinity reads every row."""
    count, sizes = len(groups.sizes), groups.sizes
    sums = [np.zeros((count, view.width), np.float32) for view in views]
    tallied = [(v, own) for v, own in zip(views, sums, strict=True) if isinstance(v, CellView)]
    _tally(tallied, codes, groups.of_row, count)
    order = rng.permutation(len(groups.of_row))
    order = order[np.argsort(groups.of_row.astype(np.min_scalar_type(count))[order], kind="stable")]
    # Rows that keep their labels only give a mean, for which as many again are enough.
    wanted = np.minimum(sizes, sizes[: groups.movable].sum())
    for view, own in zip(views, sums, strict=True):
        if isinstance(view, RowView):
            rate = view.most_rows / min(smaller, PROPORTIONAL_FROM) if smaller < np.inf else 1
            used = np.ceil(min(rate, 1) * wanted).astype(int)
            _sum_rows(view, own, codes, *_runs(order, sizes, used))
    return [GroupSums.centred(groups, own, np.zeros(1)) for own in sums]


def _tally(views: list[tuple[CellView, Array]], codes: Array, of_row: Array, count: int) -> None:
    def fill(row: int) -> None:
        tables = [(view, view.tables[row], sums) for view, sums in views if row in view.tables]
        size = min(len(table) for _, table, _ in tables)
        flat = np.bincount(of_row * size + codes[row], minlength=count * size)
        counts = flat.reshape(count, size).astype(np.float32)
        for view, table, sums in tables:
            start = view.rows.searchsorted(row)
            sums[:, start : start + table.shape[1]] = counts @ table[:size]

    rows = sorted({row for view, _ in views for row in view.tables})
    each(fill, rows, len(of_row))


def _runs(order: Array, sizes: Array, used: Array) -> tuple[Array, Array, Array]:
    """The groups cut into runs of one length: each run's group, its rows, and their weights."""
    usual = max(int(np.median(used[used > 0])), 1)
    length = -(-usual // -(-usual // LONGEST_RUN))
    counts = -(-used // length)
    groups = np.repeat(np.arange(len(sizes)), counts)
    turns = np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]
    places = turns[:, None] * length + np.arange(length)
    weights = (places < used[groups, None]) * (sizes[groups] / used[groups])[:, None]
    rows = order.take((np.cumsum(sizes) - sizes)[groups, None] + places, mode="clip")
    return groups, rows, weights.astype(np.float32)


def _sum_rows(
    view: RowView, sums: Array, codes: Array, groups: Array, rows: Array, weights: Array
) -> None:
    def summed(part: slice) -> tuple[Array, Array]:
        runs = view.sums(codes.take(rows[part].ravel(), axis=1), weights[part])
        own, index = np.unique(groups[part], return_inverse=True)
        if len(own) < len(runs):
            runs = (index == np.arange(len(own))[:, None]).astype(np.float32) @ runs
        return own, runs

    parts = blocks(len(rows), 1, min(BLOCK_RUNS, BLOCK_ROWS // rows.shape[1]))
    for own, runs in track(ordered_map(summed, parts), "Summing features", len(parts)):
        sums[own] += runs
