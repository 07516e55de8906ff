"""compare's findings in words and small tables, the largest first."""

from collections.abc import Iterator

from twosample_cli.render.text import Section, listed, printable
from twosample_cli.result import ColumnChange, Result

LEAST_COLUMNS_SHOWN = 5


def size_lines(result: Result) -> Iterator[str]:
    if not (effect := result.effect) or not result.columns:
        return
    auc = f"AUC {effect.auc:.3f} ({effect.low:.3f} to {effect.high:.3f})"
    if result.reject or (result.design and result.design.too_few):
        pair = " in the farthest pair" * bool(result.contrasts)
        interval = f"95% interval {share(effect.share_low)} to {share(effect.share_high)}"
        if effect.share_low > 0 or effect.share >= 0.01:
            yield f"About {share(effect.share)} of the rows differ{pair} ({interval})."
        else:
            yield f"Too few rows differ{pair} to measure their share ({interval})."
        yield f"{auc}; 0.5 is indistinguishable, 1 is fully apart."
    else:
        yield f"{auc}; 0.5 is indistinguishable."
        yield f"A difference of up to about {max(effect.high, 0.5):.2f} could have been missed."


def share(value: float) -> str:
    return f"{value:.0%}" if value >= 0.0995 or value < 0.0005 else f"{value:.1%}"


def change_sections(result: Result, most: int) -> Iterator[Section]:
    if result.contrasts:
        yield from _contrasts(result, most)
    if result.by_column:
        yield _columns(result, most)
    if result.segments:
        rows = [(printable(own.rule), f"{own.p_adjusted:.2g}") for own in result.segments]
        pair = ", from {} to {}".format(*result.pictured) if result.contrasts else ""
        yield Section(printable(f"Segments{pair}"), ("Rule", "Adjusted p"), [*rows], (1,))
    if vector := next((own for own in result.by_column or () if own.examples), None):
        named = [
            (own.sample, f"{own.row:,}", ", ".join(f"{k} = {v}" for k, v in own.ids.items()))
            for own in vector.examples
        ]
        width = 2 + any(own.ids for own in vector.examples)
        yield Section(
            "Rows least like the other sample's",
            ("Sample", "Row", "Ids")[:width],
            [tuple(map(printable, own[:width])) for own in named],
            (1,),
            "Rows count from 0; --scores rates them all.",
        )


def _contrasts(result: Result, most: int) -> Iterator[Section]:
    contrasts = result.contrasts or ()
    rows = [
        (
            printable(c.first),
            printable(c.second),
            f"{c.p_adjusted:.2g}",
            f"{c.auc:.3f}",
            listed(c.columns, 3),
        )
        for c in contrasts[:most]
    ]
    differing = [{c.first, c.second} for c in contrasts if c.p_adjusted <= result.alpha]
    apart = set.intersection(*differing) if len(differing) > 1 else ()
    footer = "".join(f"{printable(name)} is in every pair that differs. " for name in apart)
    footer += f"{len(contrasts) - most:,} more; --json lists all." * (len(contrasts) > most)
    headers: tuple[str, ...] = ("First", "Second", "Adjusted p", "AUC", "Columns")
    yield Section("Pairs of samples", headers, [*rows], (2, 3), footer.strip())
    reference = result.samples[0].name
    # Two tables may both be wholly apart from the first, one by its digits and one in every way.
    nearest = sorted(
        (c for c in contrasts if c.first == reference),
        key=lambda c: (min(c.auc, 0.995), len(c.columns)),
    )
    ranked = [(printable(c.second), f"{c.auc:.3f}", listed(c.columns, 4)) for c in nearest]
    headers = "Sample", "AUC", "Columns that differ"
    yield Section(f"Nearest to {printable(reference)} first", headers, [*ranked], (1,))


def _columns(result: Result, most: int) -> Section:
    columns = result.by_column or ()
    changed = sorted(
        (c for c in columns if c.kind != "none"), key=lambda c: -round(c.share or 0, 2)
    )
    shown = (changed + [c for c in columns if c.kind == "none"])[
        : min(max(len(changed), LEAST_COLUMNS_SHOWN), most)
    ]
    footer = ""
    if hidden := len(columns) - len(shown):
        also = max(len(changed) - len(shown), 0)
        footer = f"{hidden:,} more, {also or 'none'} of them with a clear change; --json lists all."
    rows = [
        (
            printable(c.name),
            share(c.share or 0) * (c.kind != "none"),
            f"{c.p_adjusted:.2g}",
            # The widest of several pairs' gaps would pass for a finding.
            printable(c.change) if result.contrasts and c.kind == "none" else _words(c),
        )
        for c in shown
    ]
    last = "Largest change" if result.contrasts else "From first to second"
    return Section("Columns", ("Column", "Rows", "Adjusted p", last), [*rows], (1, 2), footer)


def _words(column: ColumnChange) -> str:
    lift = column.lift
    if not lift or column.kind not in ("none", "location", "levels"):
        return printable(column.change)
    points = [100 * own for own in (lift.after - lift.before, lift.low, lift.high)]
    places = 1 if points[2] - points[1] > 1 else 2 if points[2] - points[1] > 0.1 else 4
    gap, low, high = (f"{own:+.{places}f}" for own in points)
    rate = f"{lift.value if isinstance(lift.value, str) else 'rate'} " * (column.kind == "none")
    return printable(f"{column.change}; {rate}{gap} points (95% interval {low} to {high})")
