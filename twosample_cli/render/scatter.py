"""Rows of both samples on one set of axes, with the locations among them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from numpy.typing import NDArray

from twosample_cli.render.panels import COLOURS, label
from twosample_cli.result.locations import Region, Scatter
from twosample_cli.result.pictures import drawable

CORNERS = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]])


def draw_scatter(axes: Axes, picture: Scatter) -> None:
    rng = np.random.default_rng(0)
    single = len(picture.axes) == 1
    drawn = []
    for sample, rows in enumerate(picture.samples):
        points = (
            np.column_stack([rows, np.full(len(rows), sample)]) if single else rows.astype(float)
        )
        # Jitter spreads out rows that would hide one another.
        for i in range(2):
            if (single and i) or picture.levels[i]:
                points[:, i] += rng.uniform(-0.3, 0.3, len(points))
        drawn.append(points)
    points = drawable(np.vstack(drawn))
    colours = np.repeat(COLOURS, [len(rows) for rows in drawn])
    order = rng.permutation(len(points))
    size = float(np.clip(6000 / len(points), 5, 24))
    across, up = points[order].T
    axes.scatter(across, up, c=colours[order], s=size, alpha=0.6, linewidths=0, rasterized=True)

    marks = np.empty((0, 2)) if picture.marks is None else drawable(picture.marks)
    if single:
        marks = np.column_stack([marks[:, 0], 0.5 + 0.08 * (np.arange(len(marks)) % 3 - 1)])
        axes.set_yticks([])
    for rank, mark in reversed(list(enumerate(marks[:20], 1))):
        if np.isfinite(mark).all():
            ring = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": "black"}
            axes.text(
                mark[0], mark[1], str(rank), ha="center", va="center", weight="bold", bbox=ring
            )
    for i, (name, axis) in enumerate(zip(picture.axes, (axes.xaxis, axes.yaxis), strict=False)):
        axis.set_label_text(label(name))
        if levels := picture.levels[i]:
            step = len(levels) // 12 + 1
            names = [label(level, 14) for level in levels[::step]]
            crowded = i == 0 and len(names) * max(map(len, names)) > 30
            axis.set_ticks(range(0, len(levels), step), names, rotation=30 * crowded)
        else:
            (axes.set_ylim if i else axes.set_xlim)(bulk(points[:, i], marks[:, i]))
    for region in picture.regions:
        _shade(axes, region, picture)
    axes.set_title(label(picture.title, 60))


def _shade(axes: Axes, region: Region, picture: Scatter) -> None:
    """The hull of the region's rows, apart for each level of a category."""
    from scipy.spatial import ConvexHull

    rows = drawable(region.rows[np.isfinite(region.rows).all(axis=1)])
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    low, span = limits[:, 0], np.diff(limits)[:, 0]
    coded = np.array([bool(own) for own in picture.levels[:2]] + [False])[:2]
    margins = np.where(coded, 0.4 / span, 0.012)
    if len(picture.axes) == 1:
        rows, margins[1] = np.column_stack([rows, np.full(len(rows), 0.5)]), 0.5
    colour = "0.4" if region.denser is None else COLOURS[region.denser]
    style: Any = {"facecolor": (colour, 0.16), "edgecolor": colour, "linewidth": 1.2, "zorder": 0.5}
    cells = np.unique(rows * coded, axis=0, return_inverse=True)[1].ravel()
    for cell in np.unique(cells):
        # In the axes' own units, and with a margin, so that no hull is flat.
        corners = (
            ((rows[cells == cell] - low) / span).clip(-1, 2)[:, None] + CORNERS * margins
        ).reshape(-1, 2)
        outline = corners[ConvexHull(corners).vertices]
        axes.add_artist(Polygon(low + span * outline, **style))


def bulk(values: NDArray[Any], needed: NDArray[Any]) -> tuple[float, float]:
    """Limits that hold every value, unless a few wild ones would flatten the rest."""
    values = values[np.isfinite(values)]
    if not len(values):
        return 0, 1
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    if high > low:
        values = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
    values = np.concatenate([values, needed[np.isfinite(needed)]])
    margin = 0.05 * (np.ptp(values) or abs(values[0]) or 1)
    return values.min() - margin, values.max() + margin
