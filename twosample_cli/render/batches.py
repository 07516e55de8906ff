"""monitor's batches in words, a line for each."""

from collections.abc import Iterator

from twosample_cli.render.text import Section, printable
from twosample_cli.result import Result
from twosample_cli.result.batches import Batch

NAMED_COLUMNS, LAST_BATCHES = 3, 7
CUTS = {"rows": "stretches of rows", "parts": "parts", "none": "random halves"}


def batches_verdict(result: Result) -> str:
    batches = result.batches or ()
    alarms, last = sum(batch.alarm for batch in batches), batches[-1]
    if len(batches) == 1:
        if last.breakages:
            return "The batch alarms: it is broken."
        return f"The batch {'alarms' if last.alarm else 'is ordinary'} (p = {last.p_value:.2g})."
    if not alarms:
        return f"All {len(batches):,} batches are ordinary."
    end = "the last among them" if last.alarm else "but not the last"
    return f"{alarms:,} of {len(batches):,} batches alarm{'s' * (alarms == 1)}, {end}."


def batches_facts(result: Result) -> Iterator[tuple[str, str]]:
    cut, time = result.parameters["reference_cut"], result.parameters["time"]
    own, by = CUTS.get(cut, f"{cut}s"), printable(f" (by {time})") * (cut not in CUTS)
    count = f"{result.parameters['reference_batches']:,} " * (cut != "none")
    yield "Usual", f"what the reference's {count}{own} show{by}"
    yield "Alarm", f"above a score of {result.threshold:.3g}, at alpha {result.alpha:g}"


def batch_sections(result: Result, most: int) -> Iterator[Section]:
    """Of more than `most` batches, the ordinary ones are left out, but for the last few."""
    if not (batches := result.batches):
        return
    recent = 0 if len(batches) <= most else len(batches) - LAST_BATCHES
    rows = [
        (
            printable(batch.name),
            f"{batch.rows:,}",
            "" if batch.p_value is None else f"{batch.p_value:.2g}",
            "\n".join(map(printable, _findings(batch))),
        )
        for place, batch in enumerate(batches)
        if batch.alarm or place >= recent
    ]
    footer = []
    if (chance := round(result.alpha * len(batches))) and any(own.alarm for own in batches):
        footer.append(f"Of so many ordinary batches, about {chance:,} would alarm by chance.")
    if hidden := len(batches) - len(rows):
        footer.append(f"{hidden:,} more are ordinary; --json lists all.")
    yield Section("Batches", ("Batch", "Rows", "p", "Alarm"), [*rows], (1, 2), " ".join(footer))


def _findings(batch: Batch) -> Iterator[str]:
    broken = {own.column for own in batch.breakages}
    yield from (f"Broken: {own.message}" for own in batch.breakages[:NAMED_COLUMNS])
    yield from filter(None, [batch.volume])
    changed = [own for own in batch.by_column if own.kind != "none" and own.name not in broken]
    yield from (f"{own.name}: {own.change}" for own in changed[:NAMED_COLUMNS])
    if more := len(changed[NAMED_COLUMNS:]) + len(batch.breakages[NAMED_COLUMNS:]):
        yield f"and {more:,} more columns"
    if batch.alarm and not (broken or changed or batch.volume):
        yield "the relations between the columns changed"
