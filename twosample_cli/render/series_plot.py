"""A series with its changes and its score, on one figure."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from numpy.typing import NDArray

from twosample_cli.render.panels import ALERT, COLOURS, draw_null, label
from twosample_cli.render.scatter import bulk
from twosample_cli.result import Result
from twosample_cli.result.pictures import drawable
from twosample_cli.result.series import ChangePoint, Scan

PANELS = 5
LINE_POINTS = 2000


def series_figure(result: Result, first: Scan) -> Figure:
    """The columns that changed most often, each with its own changes; and the highest score."""
    scans = [picture for picture in result.pictures if isinstance(picture, Scan)]
    points = result.change_points or (*filter(None, [result.candidate]),)
    mentions = Counter((point.series, name) for point in points for name in point.columns)
    columns = [(scan, i) for scan in scans for i in range(len(scan.columns))]
    counts = np.array([mentions[scan.series, scan.columns[i]] for scan, i in columns])
    shown = [columns[i] for i in np.argsort(-counts, kind="stable")[:PANELS]]
    figure = Figure((11, max(1.5 * len(shown), 3) + 1.8), layout="constrained")
    heights = [max(1.5, 3 / len(shown))] * len(shown) + [1]
    widths = (5,) if result.null is None else (5, 1)
    grid = figure.add_gridspec(
        len(heights), len(widths), width_ratios=widths, height_ratios=heights
    )
    score = figure.add_subplot(grid[-1, 0])
    panels = [figure.add_subplot(grid[i, 0], sharex=score) for i in range(len(shown))]
    if result.null is not None:
        draw_null(figure.add_subplot(grid[-2:, 1]), result)
    for axes, (scan, column) in zip(panels, shown, strict=True):
        _draw_column(
            axes, scan, column, [p for p in points if p.series == scan.series], result.reject
        )
    highest = max(scans, key=lambda scan: scan.filtered.max(initial=0))
    _line(score, _times(highest)[highest.positions], highest.filtered, "0.25")
    if highest.threshold is not None:
        score.axhline(highest.threshold, color="black", linestyle="--", linewidth=1)
    title = "Score and threshold" + f" of series {label(highest.series or '')}" * (len(scans) > 1)
    score.set(title=title, xlabel="row" if first.times is None else "time")
    if _times(first).dtype.kind == "M":
        score.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    return figure


def _draw_column(
    axes: Axes, scan: Scan, column: int, points: Sequence[ChangePoint], passed: bool
) -> None:
    times, name, values = _times(scan), scan.columns[column], drawable(scan.values[:, column])
    if levels := scan.levels[column]:
        stride = 1 + len(values) // (2 * LINE_POINTS)
        axes.plot(times[::stride], values[::stride], "|", color=COLOURS[0], markersize=4, alpha=0.5)
        step = len(levels) // 8 + 1
        axes.set_yticks(range(0, len(levels), step), [label(own, 14) for own in levels[::step]])
    else:
        _line(axes, times, values)
        places, fitted = scan.outlines[column] or (np.empty(0, int), np.empty(0))
        fitted = drawable(fitted)
        axes.plot(times[places], fitted, color=COLOURS[1], linewidth=1.6)
        axes.set_ylim(bulk(values, fitted))
    rows = [point.index for point in points if name in point.columns]
    style: Any = {"linewidth": 1, "linestyle": "-" if passed else ":"}
    changed = times[np.isin(scan.rows, rows)]
    axes.vlines(changed, 0, 1, ALERT, transform=axes.get_xaxis_transform(), **style)
    axes.tick_params(labelbottom=False)
    axes.set_title(label(" ".join(filter(None, [scan.series, name])), 80))


def _times(scan: Scan) -> NDArray[Any]:
    return scan.rows if scan.times is None else scan.times


def _line(axes: Axes, times: NDArray[Any], values: NDArray[Any], colour: str = COLOURS[0]) -> None:
    """A long series is drawn by the extremes of each stretch, which looks the same."""
    if len(values) > 2 * LINE_POINTS:
        starts = np.arange(0, len(values), len(values) // LINE_POINTS)
        extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        times, values = times[starts].repeat(2), np.column_stack(extremes).ravel()
    axes.plot(times, values, color=colour, linewidth=0.7)
