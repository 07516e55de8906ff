"""The reference cut into batches like those that it will judge."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batches.periods import NO_TIME, SECONDS, Period, extent
from twosample_cli.data.phrases import counted
from twosample_cli.data.sample.reservoir import Pool
from twosample_cli.data.table import Table, Wanted
from twosample_cli.result import Note

FEWEST_BATCHES = 4  # that show a spread with one left out, and a tail
FEWEST_ROWS = 40
SAMPLING_NOISE = Note(
    "sampling-noise",
    f"The reference has no times or parts that give {FEWEST_BATCHES} batches, so it shows only "
    "sampling noise, and any real drift will alarm. Give it a column of dates, make it a "
    "folder of past batches, or use --every ROWS.",
)


@dataclass(frozen=True)
class Cut:
    kind: str  # a period's name, rows, parts, or none
    of_row: NDArray[Any]  # each held row's batch; -1 if it has no time
    keys: NDArray[Any]  # of each batch
    moments: NDArray[Any]  # a time within each batch, if there is a `period`
    period: Period | None = None  # the batches, or what each part spans
    volumes: NDArray[Any] | None = None  # each one's rows for a whole period, if they are alike

    @classmethod
    def by(cls, kind: str, keys: NDArray[Any]) -> Cut:
        known, of_row = keys != NO_TIME, np.full(len(keys), -1)
        own, of_row[known] = np.unique(keys[known], return_inverse=True)
        return cls(kind, of_row, own, np.empty(0))

    @property
    def timed(self) -> bool:
        return self.kind in SECONDS

    def members(self) -> list[NDArray[Any]]:
        """The held rows of each batch."""
        order = np.argsort(self.of_row, kind="stable")
        return np.split(order, self.of_row[order].searchsorted(np.arange(len(self.keys))))[1:]

    def counted(self, pool: Pool, covered: Any = 1) -> Cut:
        held = np.bincount(self.of_row + 1)[1:]
        return replace(self, volumes=held * pool.rows / len(pool.batch) / covered)


def has_parts(table: Table) -> bool:
    return len(table.parts) >= FEWEST_BATCHES


def cut_reference(
    table: Table, pool: Pool, seconds: NDArray[Any] | None, every: Period | int | None
) -> tuple[Cut, list[Note]]:
    rows, cut = pool.batch.rows, None
    if isinstance(every, int):
        # A reference too short for that many rows shows its spread in shorter stretches.
        size = min(every, max(pool.rows // FEWEST_BATCHES, FEWEST_ROWS))
        cut = Cut.by("rows", np.minimum(rows // size, pool.rows // size - 1))
    elif every and seconds is not None and np.isfinite(seconds).any():
        cut = _by_period(every, seconds, pool)
        finer = (_by_period(own, seconds, pool) for own in every.finer())
        if len(cut.keys) < FEWEST_BATCHES and (found := next(filter(_is_enough, finer), None)):
            message = (
                f"The reference holds {counted(len(cut.keys), cut.kind)}, so it was cut by the "
                f"{found.kind}. Those vary more, so only a larger change will alarm."
            )
            return replace(found, volumes=None), [Note("finer-batches", message)]
    if not (cut and _is_enough(cut)) and has_parts(table):
        cut = Cut.by("parts", _part_ends(table).searchsorted(rows, "right"))
        cut = cut if every else _dated(cut.counted(pool), seconds)
    if cut and _is_enough(cut):
        return cut, []
    return Cut.by("none", np.zeros(len(rows), int)), [SAMPLING_NOISE]


def _is_enough(cut: Cut) -> bool:
    return len(cut.keys) >= FEWEST_BATCHES


def _by_period(period: Period, seconds: NDArray[Any], pool: Pool) -> Cut:
    cut, ends = Cut.by(period.name, period.keys(seconds)), (np.nanmin(seconds), np.nanmax(seconds))
    period = period.filled_as(seconds)
    covered = np.array([period.covered(key, *ends) or 1 for key in cut.keys])
    return replace(cut.counted(pool, covered), period=period, moments=period.start(cut.keys))


def _dated(parts: Cut, seconds: NDArray[Any] | None) -> Cut:
    if seconds is None:
        return parts
    moments, spans = np.transpose([extent(seconds[rows]) for rows in parts.members()])
    if np.isnan(spans).any():
        return parts
    return replace(parts, moments=moments, period=Period.spanning(np.median(spans)))


def _part_ends(table: Table) -> NDArray[Any]:
    def rows(part: Table) -> int:
        batches = (batch for piece in part.pieces for batch in piece([Wanted(0)]))
        return max((int(batch.rows[-1]) + 1 for batch in batches if len(batch)), default=0)

    return np.cumsum([part.rows or rows(part) for part in table.parts])
