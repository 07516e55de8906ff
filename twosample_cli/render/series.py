"""The changes of a series, in words and small tables."""

from collections.abc import Iterator

import numpy as np
from rich.console import Console
from rich.text import Text

from twosample_cli.render.text import Section, listed, number, printable
from twosample_cli.result import Result
from twosample_cli.result.series import Scan

BARS = "▁▂▃▄▅▆▇█"
PLAIN_BARS = "_.:-=+*#"


def series_verdict(result: Result, p: str) -> str:
    count = len(result.change_points or ())
    times = {1: "once", 2: "twice"}.get(count, f"{count:,} times")
    return f"The series changed {times} ({p})." if count else f"No change was found ({p})."


def series_sections(result: Result) -> Iterator[Section]:
    if result.change_points:
        yield _changes(result)


def score_lines(result: Result, console: Console) -> Iterator[tuple[str, Text]]:
    for picture in result.pictures:
        if isinstance(picture, Scan) and len(picture.filtered):
            bars = PLAIN_BARS if console.options.ascii_only else BARS
            yield "Score", _sparkline(picture, min(console.width - 14, 66), bars)


def _changes(result: Result) -> Section:
    points = result.change_points or ()
    timed = any(point.time is not None for point in points)
    rows = [
        (
            str(point.index),
            *[printable(f"{point.time:.15g}" if isinstance(point.time, float) else str(point.time))]
            * timed,
            number(point.statistic),
            f"{point.p_value:.2g}",
            listed(point.columns, 4),
        )
        for point in points
    ]
    headers = ("Row", *["Time"] * timed, "Statistic", "Adjusted p", "Columns")
    return Section("Changes", headers, rows, (0, 1 + timed, 2 + timed), "Rows count from 0.")


def _sparkline(scan: Scan, width: int, bars: str) -> Text:
    """The highest score in each stretch of the series; red where it passes the threshold."""
    width = max(1, min(width, len(scan.filtered)))
    starts = np.arange(width) * len(scan.filtered) // width
    peaks = np.fmax(np.fmax.reduceat(scan.filtered, starts), 0)
    threshold = peaks.max() if scan.threshold is None else scan.threshold
    heights = peaks / (max(peaks.max(), threshold) or 1) * (len(bars) - 1)
    return Text.assemble(
        *(
            (bars[round(height)], "red" if peak > threshold else "")
            for height, peak in zip(heights, peaks, strict=True)
        )
    )
