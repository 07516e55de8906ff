"""monitor's batches in words, a line for each."""

from collections.abc import Iterator

from twosample_cli.render.text import Section, printable
from twosample_cli.result import Result
from twosample_cli.result.batches import Batch

NAMED_COLUMNS = 3
CUTS = {"rows": "stretches of rows", "parts": "parts", "none": "random halves"}


def batches_verdict(result: Result) -> str:
    batches = result.batches or ()
    alarms, last = sum(batch.alarm for batch in batches), batches[-1]
    if len(batches) == 1:
        return f"The batch {'alarms' if last.alarm else 'is ordinary'} (p = {last.p_value:.2g})."
    if not alarms:
        return f"All {len(batches):,} batches are ordinary."
    end = "the last among them" if last.alarm else "but not the last"
    return f"{alarms:,} of {len(batches):,} batches alarm{'s' * (alarms == 1)}, {end}."


def batches_facts(result: Result) -> Iterator[tuple[str, str]]:
    cut, time = result.parameters["reference_cut"], result.parameters["time"]
    own, by = CUTS.get(cut, f"{cut}s"), printable(f" (by {time})") * (cut not in CUTS)
    yield "Usual", f"what {result.calibration.permutations:,} {own} of the reference show{by}"
    yield (
        "Alarm",
        f"above a score of {result.threshold:.3g}, at alpha {result.alpha:g}",
    )


def batch_sections(result: Result) -> Iterator[Section]:
    if result.batches:
        rows = [
            (
                printable(batch.name),
                f"{batch.rows:,}",
                "" if batch.p_value is None else f"{batch.p_value:.2g}",
                "\n".join(map(printable, _findings(batch))),
            )
            for batch in result.batches
        ]
        yield Section("Batches", ("Batch", "Rows", "p", "Alarm"), [*rows], (1, 2))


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
