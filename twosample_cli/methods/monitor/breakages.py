"""Here a breakage is only what no batch of the reference showed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.data.columns.breakages import CLEARLY, SURPRISE
from twosample_cli.data.phrases import quote
from twosample_cli.methods.compare.breakages import stray_values
from twosample_cli.methods.compare.cells import Cells
from twosample_cli.methods.compare.words import percent
from twosample_cli.methods.monitor.standard import Standard
from twosample_cli.result import Breakage

STRAY_Z = 3.0  # speed: no column with a lower z-score can hold so many odd values
ENOUGH_PRECEDENTS = 4  # level: over alpha, so that a fault never seen spends a quarter of it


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
            cut, shown = self.standard.reference.cut, self.standard.shown
            cells, kinds = self.standard.reference.raw[:, column], set[str]()
            for batch in self._suspects(column):
                own, others = cells[self._members[batch]], cells[shown[cut.of_row[shown] != batch]]
                if len(own) and len(others):
                    kinds.update(found.kind for found in self._strays(column, others, own, ""))
            self._kinds[column] = kinds
        return self._kinds[column]

    def _suspects(self, column: int) -> list[int]:
        """The reference's batches, but for those that were scored and are plain in this column."""
        standard = self.standard
        if standard.reference.cut.kind == "none":
            return []
        plain = (np.abs(standard.ordinary_z[:, standard.cell_owners == column]) <= STRAY_Z).all(1)
        return np.delete(np.arange(len(self._members)), standard.batches[plain]).tolist()

    def words(self, name: str, cells: Array) -> Iterator[Breakage]:
        """In columns of numbers."""
        counts = np.bincount(cells[:, -1][~np.isnan(cells[:, -1])].astype(int))
        for column in np.flatnonzero(counts > CLEARLY * len(cells)):
            title = self.standard.reference.reader.coders[column].field.name
            where = f"in {percent(counts[column] / len(cells))} of {name}"
            message = f"{quote(title)} holds words {where}, and numbers in the reference."
            yield Breakage(title, "retyped", message)

    def untested(self, name: str, cells: Array, alpha: float) -> Iterator[Breakage]:
        """Ids, times or text that went empty or lost their uniqueness; empty columns in use."""
        reader, cut, rows = self.standard.reference.reader, self.standard.reference.cut, len(cells)
        for place, own in enumerate(reader.watched):
            empty, repeated = _faults(cells[:, len(reader.coders) + place])
            most_empty, most_repeated = self._worst[place]
            faults = [("emptied", "is empty", empty, most_empty)]
            # A few batches can all miss a column that is filled now and then.
            if own.empty and (cut.kind == "none" or alpha * len(cut.keys) >= 1):
                faults = [("missing-values", "is filled", 1 - empty, 0)]
            if own.unique:
                # Customers come again more often in a larger batch.
                larger = max(rows / max(map(len, self._members)), 1)
                faults.append(
                    ("duplicated", "repeats", repeated, 1 - (1 - most_repeated) ** larger)
                )
            for kind, words, share, worst in faults:
                if share > CLEARLY + min(2 * worst, (1 + worst) / 2) and share * rows >= SURPRISE:
                    usual = (
                        f"where up to {percent(worst)} is usual" if worst else "but never before"
                    )
                    message = f"{quote(own.name)} {words} in {percent(share)} of {name}, {usual}."
                    yield Breakage(own.name, kind, message)

    @cached_property
    def _members(self) -> list[Array]:
        return self.standard.reference.cut.members()

    @cached_property
    def _worst(self) -> list[Array]:
        """For each watched column, the largest `_faults` of any batch of the reference."""
        return [
            np.max([_faults(own[rows]) for rows in self._members if len(rows)], axis=0)
            for own in self.standard.reference.hashes.T
        ]


def _faults(hashes: Array) -> tuple[float, float]:
    """The shares of cells that are empty, and that repeat an earlier one."""
    known = np.sort(hashes[~np.isnan(hashes)])
    return 1 - len(known) / len(hashes), np.count_nonzero(known[1:] == known[:-1]) / len(hashes)
