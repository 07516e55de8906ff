"""A series with its changes and its score, on one figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from numpy.typing import NDArray

from twosample_cli.render.panels import ALERT, COLOURS, bulk, draw_null, label
from twosample_cli.result import Result
from twosample_cli.result.series import Scan

SERIES_SHOWN = 4
LINE_POINTS = 2000


def series_figure(result: Result, scan: Scan) -> Figure:
    named = [name for point in result.change_points or () for name in point.columns]
    mentions = np.array([named.count(name) for name in scan.columns])
    shown = np.sort(np.argsort(-mentions, kind="stable")[:SERIES_SHOWN])
    figure = Figure((11, 1.3 * len(shown) + 2.6), layout="constrained")
    grid = figure.add_gridspec(
        len(shown) + 1, 2, width_ratios=(4, 1.2), height_ratios=[1] * len(shown) + [1.4]
    )
    panels = [figure.add_subplot(grid[0, 0])]
    panels += [figure.add_subplot(grid[i + 1, 0], sharex=panels[0]) for i in range(len(shown))]
    _draw_scan(panels, scan, shown)
    draw_null(figure.add_subplot(grid[-2:, 1]), result)
    return figure


def _draw_scan(panels: Sequence[Axes], scan: Scan, shown: NDArray[Any]) -> None:
    """One panel for each shown column, and a last one for the score."""
    times = scan.rows if scan.times is None else scan.times
    for axes, column in zip(panels, shown, strict=False):
        _line(axes, times, scan.values[:, column])
        axes.set_ylim(bulk(scan.values[:, column], np.empty(0)))
        axes.set_title(label(scan.columns[column], 80))
        axes.tick_params(labelbottom=False)
    score = panels[-1]
    _line(score, times[scan.positions], scan.filtered, "0.25")
    if scan.threshold is not None:
        score.axhline(scan.threshold, color="black", linestyle="--", linewidth=1)
    score.set(title="Score, threshold and changes", xlabel="row" if scan.times is None else "time")
    if times.dtype.kind == "M":
        score.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    for axes in panels:
        axes.vlines(
            times[list(scan.changes)],
            0,
            1,
            ALERT,
            linewidth=1,
            transform=axes.get_xaxis_transform(),
        )


def _line(axes: Axes, times: NDArray[Any], values: NDArray[Any], colour: str = COLOURS[0]) -> None:
    """A long series is drawn by the extremes of each stretch, which looks the same."""
    if len(values) > 2 * LINE_POINTS:
        starts = np.arange(0, len(values), len(values) // LINE_POINTS)
        extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        times, values = times[starts].repeat(2), np.column_stack(extremes).ravel()
    axes.plot(times, values, color=colour, linewidth=0.7)
