"""A result in words and small tables, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Iterator, Sequence

from twosample_cli.data.table import whole_name
from twosample_cli.render.batches import batch_sections, batches_facts, batches_verdict
from twosample_cli.render.changes import change_sections
from twosample_cli.render.locations import location_sections
from twosample_cli.render.series import series_sections, series_verdict
from twosample_cli.render.text import Section, listed, number, printable
from twosample_cli.result import Design, IgnoredColumn, Result, TimeRange

MOST_BREAKAGES, MOST_RANGES = 6, 2
FORMS = {
    "linear": "linear-time form",
    "streamed": "rows streamed",
    "subsample": "on a random subsample",
}


def verdict(result: Result) -> str:
    if result.batches:
        return batches_verdict(result)
    p = f"p = {result.p_value:.2g}"
    if (float(p[4:]) <= result.alpha) != result.reject:
        p = f"p = {result.p_value:.6g}"
    if result.change_points is not None:
        return series_verdict(result, p)
    if result.reject:
        return f"The samples differ ({p})."
    if result.design and result.design.too_few:
        what = "rows" if result.design.kind == "rows" else f"independent {result.design.kind}"
        return f"There are too few {what} to decide ({p})."
    return f"No {'other ' * bool(result.breakages)}difference was found ({p})."


def is_alarming(result: Result) -> bool:
    return result.batches[-1].alarm if result.batches else result.reject


def leads_with_findings(result: Result) -> bool:
    """Otherwise the test's statistics come first, as its users expect."""
    return result.by_column is not None or result.batches is not None


def facts(result: Result) -> Iterator[tuple[str, str]]:
    form = FORMS.get(result.parameters.get("form", ""))
    yield "Test", result.method + (f" ({form})" if form else "")
    if result.batches:
        yield from batches_facts(result)
    else:
        yield "Statistic", number(result.statistic)
        yield "Threshold", f"{number(result.threshold)} at alpha {result.alpha:g}"
        yield "p-value", f"{result.p_value:.3g} ({_source(result)})"
    if result.design:
        yield "Design", printable(_design(result.design, result))
    labels = {1: ["Reference" if result.batches else "Series"], 2: ["First", "Second"]}.get(
        len(result.samples)
    )
    labels = labels or ["Samples", *[""] * (len(result.samples) - 1)]
    for label, sample in zip(labels, result.samples, strict=True):
        used = f", {sample.rows_used:,} used" * (sample.rows_used != sample.rows)
        yield label, printable(f"{sample.name} ({sample.rows:,} rows{used})")
    yield "Columns", listed(_whole(result.columns), 8) or "none that vary"
    if result.ignored_columns:
        yield "Left out", listed([f"{c.name} ({c.reason})" for c in result.ignored_columns], 8)
    if timed := [column for column in result.ignored_columns if column.ranges][:MOST_RANGES]:
        yield "Times", "\n".join(printable(line) for own in timed for line in _ranges(own, result))


def _whole(columns: Sequence[str]) -> list[str]:
    """With each vector's items as one."""
    counts = Counter(map(whole_name, columns))
    return [name + f" ({count:,} items)" * (count > 1) for name, count in counts.items()]


def _design(design: Design, result: Result) -> str:
    if design.kind == "rows":
        return f"independent rows ({design.reason})"
    counts = [f"{count:,}" for count in design.units]
    same = len({*counts}) == 1 and (design.kind == "pairs" or len(counts) > 2)
    count = counts[0] if same else " + ".join(counts)
    key = f" by {design.column}" * bool(design.column)
    plain = design.independent_p_value
    if plain and result.p_value < plain <= result.alpha:
        plain = None  # it rests on fewer draws, and would seem the weaker for that alone
    otherwise = "" if plain is None else f"; independent rows would give p near {plain:.2g}"
    otherwise += " (--independent)" * (design.too_few and plain is not None)
    return f"{count} {design.kind}{key} ({design.reason}){otherwise}"


def _ranges(column: IgnoredColumn, result: Result) -> list[str]:
    """One line for the arms of an experiment, which run over the same days."""
    days = {(str(own.first).split("T")[0], str(own.last).split("T")[0]) for own in column.ranges}
    first, last = min(days)
    if len(column.ranges) == len(result.samples) > 2 and len(days) == 1 and first != last:
        return [f"{column.name}: {first} to {last} in every sample"]
    return [_range(column, own, result) for own in column.ranges]


def _range(column: IgnoredColumn, own: TimeRange, result: Result) -> str:
    first, last = (
        f"{end:.15g}" if isinstance(end, float) else end for end in (own.first, own.last)
    )
    sample = f" in {own.sample}" * (len(result.samples) > 1)
    return f"{column.name}: {first}{f' to {last}' * (first != last)}{sample}"


def breakage_lines(result: Result) -> list[str]:
    """These lead every output, since no p-value speaks for them. A batch's are on its line."""
    if result.batches:
        return []
    lines = [f"Broken: {printable(own.message)}" for own in result.breakages[:MOST_BREAKAGES]]
    more = len(result.breakages) - len(lines)
    return lines + [f"Broken: {more:,} more; --json lists all."] * (more > 0)


def _source(result: Result) -> str:
    draws = result.calibration.permutations
    if not draws:
        return {"asymptotic": "large-sample law", "none": "nothing to test"}.get(
            result.calibration.kind, result.calibration.kind
        )
    what = "permutations" if result.calibration.kind == "permutation" else "resamples"
    at_floor = abs(result.p_value * (draws + 1) - 1) < 1e-9
    return f"the floor for {draws:,} {what}" if at_floor else f"{draws:,} {what}"


def sections(result: Result, most_columns: int) -> Iterator[Section]:
    yield from batch_sections(result, 3 * most_columns)
    yield from change_sections(result, most_columns)
    yield from location_sections(result)
    yield from series_sections(result)
