"""One kind of picture on one set of axes."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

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
            bars = axes.barh(places + 0.4 * sample - 0.2, shares, 0.38, color=colour)
            if len(places) <= 4:  # so that a bar of nothing is seen too
                axes.bar_label(bars, [f"{100 * own:.3g}%" for own in shares], padding=2)
                axes.margins(x=0.22)
        else:
            axes.stairs(shares, picture.edges, color=colour, fill=True, alpha=0.3)
            axes.stairs(shares, picture.edges, color=colour, linewidth=1.2)
    if picture.edges is None:
        axes.set_yticks(places, [fill(label(own, 36), 18) for own in picture.levels])
        axes.set_ylim(
            max(len(places), 2) / 2 + len(places) / 2 - 0.5, min(len(places) - 2, 0) / 2 - 0.5
        )
        axes.locator_params(axis="x", nbins=4)
    elif picture.logarithmic:
        axes.set_xscale("log")
        decades = np.log10(picture.edges[-1] / picture.edges[0])
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if decades > 2 else (1, 3), numticks=5))
        axes.xaxis.set_major_formatter(lambda value, _: short_number(value))
        axes.minorticks_off()
    else:
        axes.locator_params(axis="x", nbins=4)
        if picture.dated:
            unit: Any = "D" if np.ptp(picture.edges) > 4 * 86_400 else "m"
            axes.locator_params(axis="x", nbins=3)
            axes.xaxis.set_major_formatter(
                lambda value, _: str(np.datetime64(int(value), "s").astype(f"M8[{unit}]")).replace(
                    "T", "\n"
                )
            )
        elif (
            np.ptp(picture.edges) > 1e4 > np.abs(picture.edges).max() / np.ptp(picture.edges) * 200
        ):
            axes.xaxis.set_major_formatter(lambda value, _: short_number(value))
    shares_axis = axes.xaxis if picture.edges is None else axes.yaxis
    shares_axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    axes.set_title(fill(label(picture.title, 64), 32))


def short_number(value: float) -> str:
    for size, suffix in (1e9, "B"), (1e6, "M"), (1e3, "k"):
        if size <= abs(value) < 1e3 * size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.3g}"


def draw_null(axes: Axes, result: Result) -> None:
    if result.null is not None and np.ptp(result.null) > 1e-9 * np.abs(result.null).max():
        axes.hist(result.null, bins=30, color="0.7", label="by chance")
    axes.axvline(result.threshold, color="black", linestyle="--", linewidth=1, label="threshold")
    axes.axvline(result.statistic, color=ALERT, linewidth=2, label="observed")
    if result.statistic > 20 * result.threshold > 0:
        axes.set_xscale("symlog", linthresh=result.threshold)
        axes.set_xticks([result.threshold, result.statistic])
        axes.xaxis.set_major_formatter("{x:.3g}")
        axes.minorticks_off()
    else:
        axes.locator_params(axis="x", nbins=4)
    axes.set(title="Statistic against its null", yticks=[])
    axes.spines["left"].set_visible(False)
    axes.legend(
        loc="best" if result.statistic < 3 * result.threshold else "upper center",
        frameon=True,
        edgecolor="none",
        framealpha=0.85,
    )
