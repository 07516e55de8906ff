"""monitor: which batches are unusual beside a reference's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.data.batch import in_runs
from twosample_cli.data.batches.arrivals import Arrival
from twosample_cli.data.batches.loading import Watch
from twosample_cli.data.batches.periods import NO_TIME, SECONDS
from twosample_cli.data.batches.reader import RUN_CELLS
from twosample_cli.data.columns.breakages import HARDLY
from twosample_cli.data.phrases import counted, quote
from twosample_cli.errors import InputError
from twosample_cli.methods.base import Finding, Method
from twosample_cli.methods.monitor.breakages import Precedents
from twosample_cli.methods.monitor.gaps import missing_periods
from twosample_cli.methods.monitor.judging import Judge
from twosample_cli.methods.monitor.standard import Standard
from twosample_cli.options import Basics, option
from twosample_cli.parallel import ONE_BLAS_THREAD
from twosample_cli.result import Breakage, Note
from twosample_cli.result.batches import Batch, Drift


@dataclass(frozen=True, kw_only=True)
class MonitorSettings(Basics):
    every: str | None = option(
        None, "Cut into batches by hour, day, week, month or a number of rows.", metavar="PERIOD"
    )
    time: str | None = option(None, "The column of dates to cut by.", metavar="COLUMN")

    def __post_init__(self) -> None:
        super().__post_init__()
        text = str(self.every)
        holds = self.every in (None, *SECONDS) or (text.isdecimal() and 2 <= int(text) < 2**62)
        self.require("every", holds, "hour, day, week, month, or 2 or more rows")


@ONE_BLAS_THREAD
def run(watch: Watch, settings: MonitorSettings, rng: np.random.Generator) -> Finding:
    """Say which batches are unusual, beside how much the reference's own batches vary."""
    standard, reference = Standard.of(watch.reference, rng), watch.reference
    judge = Judge(standard, Precedents(standard), settings.alpha)
    width = len(reference.encoding.columns)
    found: list[tuple[int, Batch, Array]] = []
    unjudged: list[Arrival] = []
    for arrivals in in_runs(watch.arrivals, lambda own: max(own.rows, 256), RUN_CELLS // width):
        found += _judged(judge, arrivals, unjudged, rng)
    if not found:
        errors = [own.error for own in unjudged if own.error]
        raise InputError(errors[0] if errors else "No batch has a row to judge.")
    others, notes = [], []
    rows = sum(batch.rows for _, batch, _ in found)
    for own in unjudged:
        if own.key == NO_TIME and not own.error and own.rows <= HARDLY * rows:
            notes.append(Note("no-time", f"Left out {counted(own.rows, 'row')} with no time."))
        else:
            others.append(
                (own.key, Batch(own.name, own.rows, None, True, breakages=(_why(own, watch),)))
            )
    if watch.period:
        keys = [key for key, *_ in found] + [own.key for own in unjudged if not own.error]
        others += missing_periods(reference, watch.period, keys, settings.alpha)
    found += [(key, batch, np.full(width, np.nan)) for key, batch in others]
    _, batches, scores = zip(*sorted(found, key=lambda own: own[0]), strict=True)

    yardstick, volumes, last = standard.yardstick, reference.cut.volumes, batches[-1]
    usual_rows = None if volumes is None else (float(volumes.min()), float(volumes.max()))
    names = tuple(column.name for column in reference.encoding.columns)
    decision = Decision(
        last.statistic or 0.0,
        yardstick.threshold(settings.alpha),
        last.p_value or 1.0,
        yardstick.ordinary,
    )
    return Finding(
        decision,
        {
            "reference_cut": reference.cut.kind,
            "reference_batches": len(reference.cut.keys),
            "time": reference.reader.clock and reference.reader.clock.name,
        },
        {
            "batches": batches,
            "pictures": (Drift(names, np.array(scores), yardstick.ordinary, usual_rows),),
        },
        notes=tuple(notes),
        breakages=last.breakages,
        calibration="batches",
    )


def _judged(
    judge: Judge, arrivals: list[Arrival], unjudged: list[Arrival], rng: np.random.Generator
) -> Iterator[tuple[int, Batch, Array]]:
    """Those with no rows to judge join `unjudged`."""
    reference, usable = judge.standard.reference, []
    width, missing = len(reference.encoding.columns), reference.reader.selection.missing
    for own in arrivals:
        cells = own.cells
        if cells is not None and missing != "include":
            complete = ~np.isnan(cells[:, :width]).any(axis=1)
            if missing == "error" and not complete.all():
                own = replace(own, error=f"{own.name} has a missing value, and --missing is error.")
            cells = None if own.error else cells[complete]
        if cells is not None and len(cells):
            usable.append((own, cells))
        else:
            unjudged.append(replace(own, cells=None))
    if usable:
        codes = judge.standard.codes([cells[:, :width] for _, cells in usable])
        sizes = np.array([len(cells) for _, cells in usable])
        scores = judge.standard.scores(codes, sizes, [own for own, _ in usable], rng)
        for (own, cells), part, row in zip(
            usable, np.split(codes, sizes.cumsum()[:-1], axis=1), scores, strict=True
        ):
            yield own.key, *judge(own, cells, part, row)


def _why(arrival: Arrival, watch: Watch) -> Breakage:
    if arrival.error or arrival.key != NO_TIME:
        return Breakage("", "unreadable", arrival.error or "Every row has a missing cell.")
    name = watch.reference.reader.clock.name if watch.reference.reader.clock else ""
    return Breakage(name, "emptied", f"{quote(name)} is empty in {counted(arrival.rows, 'row')}.")


MONITOR = Method("monitor", MonitorSettings, run, takes_batches=True)
