"""The batches' scores and rows against their usual range, and a map of columns by batches."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from twosample_cli.render.panels import ALERT, COLOURS, label, short_number
from twosample_cli.result import Result
from twosample_cli.result.batches import Drift

MAPPED_COLUMNS, TICKS = 20, 6
BAND: Any = {"color": "0.88", "linewidth": 0}
# Grey up to the threshold, and then red up to twice that.
SHADES = LinearSegmentedColormap.from_list(
    "drift", [(0, "white"), (0.2, "white"), (0.499, "0.7"), (0.5, "#f4a582"), (1, ALERT)]
).with_extremes(bad="#fff3cd")


def batches_figure(result: Result, drift: Drift) -> Figure:
    batches = result.batches or ()
    places, alarms = np.arange(len(batches)), np.array([batch.alarm for batch in batches])
    shown = np.sort(np.argsort(-np.fmax.reduce(drift.scores), kind="stable")[:MAPPED_COLUMNS])
    heights = [2.2, 1.2, 0.5 + 0.2 * len(shown)]
    figure = Figure((8, sum(heights) + 1.2), layout="constrained")
    top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=heights)
    statistics = np.array([batch.statistic or np.nan for batch in batches])
    rows = np.array([batch.rows for batch in batches])
    unusual = np.array([bool(batch.volume) or batch.p_value is None for batch in batches])
    for axes, values, marked in (top, statistics, alarms), (middle, rows, unusual):
        axes.plot(places, values, ".-", color=COLOURS[0], linewidth=0.8)
        axes.plot(places[marked], values[marked], "o", color=ALERT, markersize=5, label="alarm")
    for place in places[np.isnan(statistics)]:
        top.axvline(place, color=ALERT, linewidth=1, linestyle=":")
    top.axhspan(drift.ordinary.min(), result.threshold, label="usual range", **BAND)
    top.set(yscale="log", title="Drift from the reference")
    wide = np.ptp(np.log10(top.get_ylim())) > 2
    top.yaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
    top.yaxis.set_major_formatter("{x:g}")
    top.minorticks_off()
    top.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2)
    if drift.usual_rows:
        middle.axhspan(*drift.usual_rows, **BAND)
    middle.set(title="Rows", ylim=(0, None))
    middle.yaxis.set_major_formatter(lambda value, _: short_number(value))
    scores = drift.scores[:, shown].T / result.threshold
    bottom.imshow(scores, SHADES, vmin=0, vmax=2, aspect="auto", interpolation="nearest")
    bottom.set_yticks(range(len(shown)), [label(drift.columns[j], 20) for j in shown])
    bottom.set_title("By column: red is past the threshold")
    ticks = places[:: -(-len(places) // TICKS)]
    bottom.set_xticks(ticks, [label(batches[i].name, 20) for i in ticks], rotation=20, ha="right")
    return figure
