"""Here a breakage is only what no batch of the reference showed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.data.batches.periods import NO_TIME, Period
from twosample_cli.data.columns.breakages import CLEARLY, SURPRISE
from twosample_cli.data.phrases import quote
from twosample_cli.methods.compare.breakages import stray_values
from twosample_cli.methods.compare.cells import Cells
from twosample_cli.methods.compare.words import percent
from twosample_cli.methods.monitor.standard import Standard
from twosample_cli.result import Breakage
from twosample_cli.result.batches import Batch

STRAY_Z = 3.0  # speed: no column with a lower z-score can hold so many odd values
ENOUGH_PRECEDENTS = 4  # level: over alpha, so that a fault never seen spends a quarter of it
MOST_LISTED = 31  # missing periods in a row; a longer run is one batch


@dataclass(frozen=True)
class Precedents:
    standard: Standard
    _kinds: dict[int, set[str]] = field(default_factory=dict)

    def strays(self, name: str, raw: Array, scores: Array) -> Iterator[Breakage]:
        """Values that only one of the two really has. `scores` are the features'."""
        standard, owners = self.standard, self.standard.cell_owners
        z = scores * standard.yardstick.usual[standard.yardstick.blocks]
        for column in np.unique(owners[(z > STRAY_Z) & (owners >= 0)]).tolist():
            for found in self._strays(
                column, standard.shown_rows[0][:, column], raw[:, column], name
            ):
                if found.kind not in self._shown(column):
                    yield found

    def _strays(self, column: int, usual: Array, own: Array, name: str) -> Iterator[Breakage]:
        reference = self.standard.reference
        cells = Cells(
            reference.reader.column(reference.encoding.columns, column), (usual, own), np.empty(0)
        )
        return stray_values(cells, ("the reference", name), None)

    def _shown(self, column: int) -> set[str]:
        """The kinds that some batch of the reference shows beside the others."""
        if column not in self._kinds:
            standard, self._kinds[column] = self.standard, set()
            of_row, cells = standard.reference.cut.of_row, standard.reference.raw[:, column]
            odd = (np.abs(standard.ordinary_z[:, standard.cell_owners == column]) > STRAY_Z).any(
                axis=1
            )
            cut = standard.reference.cut
            for batch in (
                np.delete(np.arange(len(cut.keys)), standard.batches[~odd])
                if cut.kind != "none"
                else ()
            ):
                others = standard.shown[of_row[standard.shown] != batch]
                if len(others) and len(own := cells[of_row == batch]):
                    found = self._strays(column, cells[others], own, "")
                    self._kinds[column] |= {one.kind for one in found}
        return self._kinds[column]

    def untested(self, name: str, cells: Array) -> Iterator[Breakage]:
        """Words among numbers, and ids, times or text that went empty or lost their uniqueness."""
        reader = self.standard.reference.reader
        worded = cells[:, -1][~np.isnan(cells[:, -1])].astype(int)
        for column in np.flatnonzero(np.bincount(worded) > CLEARLY * len(cells)):
            title = reader.coders[column].field.name
            rate = percent(np.count_nonzero(worded == column) / len(cells))
            yield Breakage(
                title,
                "retyped",
                f"{quote(title)} holds words in {rate} of {name}, and numbers in the reference.",
            )
        for own, hashes, usual in zip(
            reader.watched, cells.T[len(reader.coders) :], self._worst, strict=False
        ):
            faults = zip(
                ("emptied", "duplicated")[: 1 + own.unique],
                ("is empty", "repeats"),
                _faults(hashes),
                usual,
                strict=False,
            )
            for kind, words, share, worst in faults:
                if (
                    share > CLEARLY + min(2 * worst, (1 + worst) / 2)
                    and share * len(cells) >= SURPRISE
                ):
                    where = f"in {percent(share)} of {name}, and in at most {percent(worst)} before"
                    yield Breakage(own.name, kind, f"{quote(own.name)} {words} {where}.")

    @cached_property
    def _worst(self) -> list[Array]:
        """For each watched column, the largest `_faults` of any batch of the reference."""
        reference = self.standard.reference
        if not reference.reader.watched:
            return []
        order = np.argsort(reference.cut.of_row, kind="stable")
        batches = np.split(order, np.flatnonzero(np.diff(reference.cut.of_row[order])) + 1)
        return [
            np.max([_faults(own[rows]) for rows in batches], axis=0) for own in reference.hashes.T
        ]


def _faults(hashes: Array) -> tuple[float, float]:
    """The shares of cells that are empty, and that repeat an earlier one."""
    known = np.sort(hashes[~np.isnan(hashes)])
    return 1 - len(known) / len(hashes), np.count_nonzero(known[1:] == known[:-1]) / len(hashes)


def missing_periods(
    standard: Standard, period: Period, keys: Sequence[int], alpha: float
) -> Iterator[tuple[int, Batch]]:
    """Between the `keys`, at places in the week where the reference seldom or never lacks one."""
    cut, clock = standard.reference.cut, standard.reference.reader.clock
    assert clock
    past = (
        np.unique(period.keys(np.array([*map(Period(cut.kind).start, cut.keys)])))
        if cut.timed
        else cut.keys[:0]
    )
    slots = np.unique(period.slot(past))
    if len(past) and np.ptp(past) < 1e7:
        expected = np.arange(past[0], past[-1] + 1)
        # A reference shorter than a week says nothing against the other days.
        slots = np.union1d(slots, np.setdiff1d(period.slot(np.arange(168)), period.slot(expected)))
        if 1 - len(past) / np.isin(period.slot(expected), slots).sum() > alpha / ENOUGH_PRECEDENTS:
            return
    elif len(past):
        return
    for before, after in pairwise(sorted(key for key in keys if key != NO_TIME)):
        absent = np.arange(before + 1, min(after, before + 1000))
        absent = absent[np.isin(period.slot(absent), slots)] if len(past) else absent
        for key in absent[: 1 if len(absent) > MOST_LISTED else None].tolist():
            name = period.label(key, clock.style.zoned)
            until = f" from {name} until {period.label(after, clock.style.zoned)}"
            when = until if len(absent) > MOST_LISTED else f" for this {period.name}"
            message = f"There are no rows{when}."
            yield (
                key,
                Batch(
                    name,
                    0,
                    None,
                    True,
                    breakages=(Breakage(clock.name, "missing-period", message),),
                ),
            )
