"""A result's pictures on one figure, with the statistic against its null."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from twosample_cli.render.batches_plot import batches_figure
from twosample_cli.render.panels import COLOURS, draw_histogram, draw_null, label
from twosample_cli.render.scatter import draw_scatter
from twosample_cli.render.series_plot import series_figure
from twosample_cli.render.summary import breakage_lines, verdict
from twosample_cli.result import Result
from twosample_cli.result.batches import Drift
from twosample_cli.result.locations import Scatter
from twosample_cli.result.pictures import Histogram, Picture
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
PANEL = 3.4, 2.8  # inches
NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _saved(figure: Figure, kind: str) -> bytes:
    sink = io.BytesIO()
    figure.savefig(sink, format=kind, dpi=130, metadata=NO_DATE.get(kind))
    return sink.getvalue()


def plot_file(result: Result, kind: str) -> bytes:
    """`kind` is png, svg or pdf."""
    with _styled():
        return _saved(titled_figure(result), kind)


def titled_figure(result: Result) -> Figure:
    with _styled():
        figure = _whole_figure(result) or _samples_figure(result)
        width = int(9.5 * figure.get_figwidth())
        lines = [label(line, width) for line in breakage_lines(result)[:3]]
        title = "\n".join([*lines, f"{result.method}: {verdict(result)}"])
        figure.suptitle(title, x=0.01, ha="left", weight="bold", size=11)
        return figure


def page_figures(result: Result) -> list[tuple[str, bytes]]:
    """Titles and SVG: each panel apart, so that a narrow page can stack them."""
    with _styled():
        if figure := _whole_figure(result):
            return [("The data over time, and its scores", _saved(figure, "svg"))]
        found = []
        for picture in (*result.pictures, None):
            axes = (figure := Figure(PANEL, layout="constrained")).add_subplot()
            _draw(axes, picture, result)
            found.append((axes.get_title("left"), _saved(figure, "svg")))
        return found


def pictured_names(result: Result) -> list[str]:
    return [*(result.pictured or (own.name for own in result.samples))][: len(COLOURS)]


def _whole_figure(result: Result) -> Figure | None:
    if result.pictures and isinstance(result.pictures[0], Drift):
        return batches_figure(result, result.pictures[0])
    scans = [picture for picture in result.pictures if isinstance(picture, Scan)]
    return series_figure(result, scans[0]) if scans else None


def _draw(axes: Axes, picture: Picture | None, result: Result) -> None:
    if isinstance(picture, Scatter):
        draw_scatter(axes, picture)
    elif isinstance(picture, Histogram):
        draw_histogram(axes, picture)
    else:
        draw_null(axes, result)


def _samples_figure(result: Result) -> Figure:
    count = len(result.pictures) + 1
    rows = -(-count // 4)
    across = -(-count // rows)
    width, height = (5.0, 4.4) if count <= 2 else PANEL
    figure = Figure((width * across, height * rows + 0.5), layout="constrained")
    for i, picture in enumerate((*result.pictures, None), 1):
        _draw(figure.add_subplot(rows, across, i), picture, result)
    keys = [figure.axes[0].plot([], [], "s", color=colour)[0] for colour in COLOURS]
    names = [label(name, 45) for name in pictured_names(result)]
    figure.legend(keys[: len(names)], names, loc="outside lower center", ncols=2)
    return figure
