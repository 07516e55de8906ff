"""A result's pictures on one figure, with the statistic against its null."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from twosample_cli.render.panels import COLOURS, draw_histogram, draw_null, label
from twosample_cli.render.scatter import draw_scatter
from twosample_cli.render.series_plot import series_figure
from twosample_cli.render.summary import breakage_lines, verdict
from twosample_cli.result import Result
from twosample_cli.result.locations import Scatter
from twosample_cli.result.pictures import Histogram
from twosample_cli.result.series import Scan

STYLE: Any = {
    "text.parse_math": False,  # a column named $x$ is text
    "svg.fonttype": "none",
    "svg.hashsalt": "twosample",  # the same result gives the same bytes
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "font.size": 9,
    "legend.frameon": False,
}
NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def plot_file(result: Result, kind: str, titled: bool = True) -> bytes:
    """`kind` is png, svg or pdf."""
    sink = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        scans = [picture for picture in result.pictures if isinstance(picture, Scan)]
        figure = series_figure(result, scans[0]) if scans else _samples_figure(result)
        if titled:
            lines = [label(line, 110) for line in breakage_lines(result)[:3]]
            figure.suptitle(
                "\n".join([*lines, f"{result.method}: {verdict(result)}"]),
                x=0.01,
                ha="left",
                weight="bold",
                size=12,
            )
        figure.savefig(sink, format=kind, dpi=130, metadata=NO_DATE.get(kind))
    return sink.getvalue()


def _samples_figure(result: Result) -> Figure:
    count = len(result.pictures) + 1
    rows = -(-count // 4)
    across = -(-count // rows)
    width, height = (5.0, 4.4) if count <= 2 else (3.3, 2.8)
    figure = Figure((width * across, height * rows + 0.5), layout="constrained")
    for i, picture in enumerate(result.pictures, 1):
        axes = figure.add_subplot(rows, across, i)
        if isinstance(picture, Scatter):
            draw_scatter(axes, picture)
        elif isinstance(picture, Histogram):
            draw_histogram(axes, picture)
    draw_null(figure.add_subplot(rows, across, count), result)
    keys = [figure.axes[0].plot([], [], "s", color=colour)[0] for colour in COLOURS]
    names = [label(name, 45) for name in result.pictured or (own.name for own in result.samples)]
    figure.legend(keys[: len(names)], names, loc="outside lower center", ncols=2)
    return figure
