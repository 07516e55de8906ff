"""One kind of picture on one set of axes."""

import numpy as np
from matplotlib.axes import Axes

from twosample_cli.render.text import printable
from twosample_cli.result import Result
from twosample_cli.result.pictures import Histogram

COLOURS = "#0072b2", "#e69f00"
ALERT = "#c1272d"


def label(text: str, most: int = 40) -> str:
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


def draw_histogram(axes: Axes, picture: Histogram) -> None:
    places = np.arange(len(picture.levels))
    for sample, (shares, colour) in enumerate(zip(picture.shares, COLOURS, strict=True)):
        if picture.edges is None:
            axes.barh(places + 0.4 * sample - 0.2, shares, 0.38, color=colour)
        else:
            axes.stairs(shares, picture.edges, color=colour, fill=True, alpha=0.3)
            axes.stairs(shares, picture.edges, color=colour, linewidth=1.2)
    if picture.edges is None:
        axes.set_yticks(places, [label(level, 16) for level in picture.levels])
        axes.invert_yaxis()
    shares_axis = axes.xaxis if picture.edges is None else axes.yaxis
    shares_axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    axes.locator_params(axis="x", nbins=5)
    axes.set_title(label(picture.title, 32))


def draw_null(axes: Axes, result: Result) -> None:
    if result.null is not None and np.ptp(result.null) > 1e-9 * np.abs(result.null).max():
        axes.hist(result.null, bins=30, color="0.7", label="by chance")
    axes.axvline(result.threshold, color="black", linestyle="--", linewidth=1, label="threshold")
    axes.axvline(result.statistic, color=ALERT, linewidth=2, label="observed")
    if result.statistic > 20 * result.threshold > 0:
        axes.set_xscale("symlog", linthresh=result.threshold)
        axes.xaxis.set_major_formatter("{x:g}")
    axes.set(title="Statistic against its null", yticks=[])
    axes.spines["left"].set_visible(False)
    axes.legend(frameon=True, edgecolor="none", framealpha=0.85)
