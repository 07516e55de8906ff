"""The changes of a series, in words and small tables."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from rich.console import Console
from rich.text import Text

from twosample_cli.render.text import Section, listed, number, printable
from twosample_cli.result import Result
from twosample_cli.result.series import Background, ChangePoint, Detail, Scan

BARS = "▁▂▃▄▅▆▇█"
PLAIN_BARS = "_.:-=+*#"
MOST_DETAILS, MOST_BACKGROUNDS = 3, 6
CYCLES = {"hour": "an hourly", "day": "a daily", "week": "a weekly", "year": "a yearly"}
TRENDS: dict[str | None, str] = {"line": "a steady trend", "curve": "a smooth curve"}
MEMORIES: dict[str | None, str] = {"short": "a short memory", "long": "slow swings"}


def series_verdict(result: Result, p: str) -> str:
    points, scanned = result.change_points or (), len(result.pictures)
    if not points:
        return f"No change was found ({p})."
    if scanned > 1:
        return f"{len({point.series for point in points}):,} of {scanned:,} series changed ({p})."
    times = {1: "once", 2: "twice"}.get(len(points), f"{len(points):,} times")
    return f"The series changed {times} ({p})."


def series_sections(result: Result) -> Iterator[Section]:
    if result.change_points:
        yield _changes("Changes", result.change_points)
    elif result.candidate:
        yield _changes("Strongest candidate, which did not pass", [result.candidate])
    if rows := _background_rows(result.background or ()):
        more = f"{len(rows) - MOST_BACKGROUNDS:,} more; --json lists all."
        footer = more * (len(rows) > MOST_BACKGROUNDS)
        headers = "Columns", "Taken as no change"
        yield Section("Background", headers, [*rows[:MOST_BACKGROUNDS]], footer=footer)


def score_lines(result: Result, console: Console) -> Iterator[tuple[str, Text]]:
    scans = [own for own in result.pictures if isinstance(own, Scan) and len(own.filtered)]
    if scans:
        bars = PLAIN_BARS if console.options.ascii_only else BARS
        highest = max(scans, key=lambda scan: scan.filtered.max())
        yield "Score", _sparkline(highest, min(console.width - 14, 66), bars)


def describe(detail: Detail) -> str:
    """Such as "latency: 100 to 150 ms (+50%)"."""
    name, before, after = detail.column, detail.before, detail.after
    if detail.kind == "missing" or detail.value is not None:
        shares = " to ".join(f"{100 * share:.3g}%" for share in (before, after))
        what = "empty" if detail.value is None else detail.value
        return printable(f"{name}: {what} in {shares} of rows")
    if detail.kind == "dependence":
        other = detail.other or "the row before"
        return printable(f"{name}: correlation with {other} {before:.2f} to {after:.2f}")
    both = f"{_amounts(before, after)} {detail.unit}".strip()
    if detail.kind == "slope":
        return printable(f"{name}: slope {both} a row")
    # A share of a level near zero, or across it, would only mislead.
    ratio = after / before if before > 0 <= after else np.inf
    relative = f" ({100 * (ratio - 1):+.{0 if abs(ratio - 1) > 0.095 else 1}f}%)" * (
        5e-4 < abs(ratio - 1) < 10
    )
    return printable(f"{name}: {'spread ' * (detail.kind == 'spread')}{both}{relative}")


def _amounts(before: float, after: float) -> str:
    """With three digits, or as many as show two of the difference."""
    largest, gap = max(abs(before), abs(after)), abs(after - before)
    if not 1e-4 <= largest < 1e16 or not gap:
        return f"{number(before)} to {number(after)}"
    decimals = max(2 - math.floor(math.log10(largest)), 1 - math.floor(math.log10(gap)), 0)
    return " to ".join(
        f"{round(own, decimals) + 0:,.{min(decimals, 12)}f}" for own in (before, after)
    )


def _changes(title: str, points: Sequence[ChangePoint]) -> Section:
    def moved(point: ChangePoint) -> str:
        lines, hidden = (
            map(describe, point.details[:MOST_DETAILS]),
            len(point.details) - MOST_DETAILS,
        )
        return "\n".join([*lines, *[f"and {hidden:,} more"] * (hidden > 0)])

    columns: dict[str, Sequence[object]] = {
        "Series": [point.series for point in points],
        "Row": [str(point.index) for point in points],
        "Time": [f"{p.time:.15g}" if isinstance(p.time, float) else p.time for p in points],
        "Label": [point.label for point in points],
        "Adjusted p": [f"{point.p_value:.2g}" for point in points],
    }
    shown = {
        header: ["" if cell is None else printable(str(cell)) for cell in cells]
        for header, cells in columns.items()
        if any(cell is not None for cell in cells)
    } | {"What moved": [moved(point) for point in points]}
    numeric = tuple(i for i, header in enumerate(shown) if header in ("Row", "Adjusted p"))
    rows = list(zip(*shown.values(), strict=True))
    return Section(title, tuple(shown), rows, numeric, "Rows count from 0.")


def _background_rows(backgrounds: Sequence[Background]) -> list[tuple[str, str]]:
    """Columns with the same background share a row."""
    named: dict[str, dict[str, list[str]]] = {}
    for own in backgrounds:
        cycles = (
            f"{CYCLES[name]} cycle" if name else f"a cycle of {period:g} rows"
            for period, name in zip(own.periods, own.cycles, strict=True)
        )
        parts = [TRENDS.get(own.trend), *cycles, MEMORIES.get(own.memory)]
        parts += [f"a variance that {own.variance}"] * bool(own.variance)
        words = ", ".join(filter(None, parts)) or "plain noise"
        named.setdefault(words, {}).setdefault(own.column, []).append(own.series or "")
    count = len({own.series for own in backgrounds})
    return [(_columns_in_series(columns, count), words) for words, columns in named.items()]


def _columns_in_series(series_of: dict[str, list[str]], count: int) -> str:
    """Such as "sales, visits in series 1, 4", with a line for each set of series."""
    shared: dict[tuple[str, ...], list[str]] = {}
    for column, series in series_of.items():
        shared.setdefault(tuple(series), []).append(column)
    lines = []
    for names, columns in list(shared.items())[:MOST_DETAILS]:
        # The name of a series with two keys holds a comma.
        some = listed([f"({name})" if "," in name else name for name in names], 3)
        where = " in every series" if len(names) == count else f" in series {some}"
        lines.append(listed(columns, 3) + where * (count > 1))
    hidden = sum(map(len, list(shared.values())[MOST_DETAILS:]))
    return "\n".join([*lines, *[f"and {hidden:,} more"] * (hidden > 0)])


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
