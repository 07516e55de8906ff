"""The result as rich tables. Users' text goes in as `Text`, which has no markup."""

import io
import re

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from twosample_cli.render.changes import size_lines
from twosample_cli.render.series import score_lines
from twosample_cli.render.summary import (
    breakage_lines,
    facts,
    is_alarming,
    leads_with_findings,
    sections,
    verdict,
)
from twosample_cli.render.text import Section, printable
from twosample_cli.result import Result

MOST_COLUMNS = 12
TIME = re.compile(r"\d{4}-[-\d:TZ]{5,15}")  # which is not to be folded


def table_text(result: Result, for_terminal: bool = False) -> str:
    """Plain and of a fixed width, unless it is for the terminal."""
    plain = Console(file=io.StringIO(), width=100, color_system=None, force_jupyter=False)
    console = Console() if for_terminal else plain
    with console.capture() as captured:
        _print(result, console)
    return "".join(line.rstrip() + "\n" for line in captured.get().splitlines())


def _print(result: Result, console: Console) -> None:
    for broken in breakage_lines(result):
        console.print(Text(broken, "bold red"))
    console.print(Text(verdict(result), "bold red" if is_alarming(result) else "bold green"))
    for line in size_lines(result):
        console.print(Text(line))
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in facts(result):
        grid.add_row(label, Text(value))
    for label, spark in score_lines(result, console):
        grid.add_row(label, spark)
    tables = [_titled(section) for section in sections(result, MOST_COLUMNS)]
    for part in [*tables, grid] if leads_with_findings(result) else [grid, *tables]:
        console.print()
        console.print(part)
    if result.notes:
        console.print()
    for note in result.notes:
        console.print(Text.assemble(("Note: ", "yellow"), printable(note.message)))


def _titled(section: Section) -> Group:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for i, header in enumerate(section.headers):
        numeric = i in section.numeric
        whole = numeric or all(TIME.fullmatch(row[i]) for row in section.rows)
        table.add_column(
            header, justify="right" if numeric else "left", no_wrap=whole, overflow="fold"
        )
    for row in section.rows:
        table.add_row(*map(Text, row))
    footer = [Text(section.footer, "dim")] * bool(section.footer)
    return Group(Text(section.title, "bold"), table, *footer)
