"""The result as rich tables. Users' text goes in as `Text`, which has no markup."""

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from twosample_cli.render.summary import Section, facts, printable, sections, verdict
from twosample_cli.result import Result
from twosample_cli.result.pictures import Scan

MOST_COLUMNS = 15
BARS = "▁▂▃▄▅▆▇█"
PLAIN_BARS = "_.:-=+*#"


def print_result(result: Result, console: Console) -> None:
    console.print(Text(verdict(result), "bold red" if result.reject else "bold green"))
    console.print()
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in facts(result):
        grid.add_row(label, Text(value))
    for picture in result.pictures:
        if isinstance(picture, Scan) and len(picture.filtered):
            bars = PLAIN_BARS if console.options.ascii_only else BARS
            grid.add_row("Score", _sparkline(picture, min(console.width - 14, 66), bars))
    console.print(grid)
    for section in sections(result, MOST_COLUMNS):
        console.print()
        console.print(Text(section.title, "bold"))
        console.print(_table(section))
        if section.footer:
            console.print(Text(section.footer, "dim"))
    if result.notes:
        console.print()
    for note in result.notes:
        console.print(Text.assemble(("Note: ", "yellow"), printable(note.message)))


def _table(section: Section) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for i, header in enumerate(section.headers):
        numeric = i in section.numeric
        table.add_column(
            header, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold"
        )
    for row in section.rows:
        table.add_row(*map(Text, row))
    return table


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
