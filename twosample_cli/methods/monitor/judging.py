"""One batch's verdict, in compare's words."""

from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.joint import Seen
from twosample_cli.core.resampling.design import Design
from twosample_cli.data.batches.arrivals import Arrival
from twosample_cli.data.table import whole_name
from twosample_cli.methods.compare.blame import Blame
from twosample_cli.methods.compare.columns import account
from twosample_cli.methods.compare.sides import Sides
from twosample_cli.methods.monitor.breakages import ENOUGH_PRECEDENTS, Precedents
from twosample_cli.methods.monitor.standard import Standard
from twosample_cli.result.batches import Batch
from twosample_cli.result.changes import NO_CHANGE, ColumnChange


@dataclass(frozen=True)
class Judge:
    standard: Standard
    precedents: Precedents
    alpha: float

    def __call__(
        self, arrival: Arrival, cells: Array, codes: Array, scores: Array
    ) -> tuple[Batch, Array]:
        """With each column's score. `scores` are the features'."""
        standard, yardstick = self.standard, self.standard.yardstick
        columns, sizes = standard.reference.encoding.columns, np.abs(scores)
        p_value, volume_p = yardstick.p_values(np.array([sizes.max(), sizes[-1]])).tolist()
        by_column = np.zeros(len(columns) + 1)
        for owners in standard.owners:
            np.maximum.at(by_column, owners, sizes)
        by_column, raw = by_column[:-1], cells[:, : len(columns)]
        breakages = [*arrival.breakages, *self.precedents.words(arrival.name, cells)]
        breakages += self.precedents.untested(arrival.name, cells, self.alpha)
        if p_value <= self.alpha:
            sides = self._sides(raw, codes, scores, p_value)
            changes = [self._change(sides, j) for j in sides.blame.order.tolist()]
        else:
            p_values = np.maximum(yardstick.p_values(by_column), p_value)
            changes = [
                ColumnChange(columns[j].name, float(p_values[j]), NO_CHANGE)
                for j in np.argsort(-by_column, kind="stable")
            ]
        # What a few batches never showed may yet be ordinary, so there the score must agree.
        if p_value <= self.alpha or self.alpha * len(yardstick.ordinary) >= ENOUGH_PRECEDENTS:
            breakages += self.precedents.strays(arrival.name, raw, sizes)
        volume = None
        if volume_p <= self.alpha:
            volume = standard.volume.words(arrival, yardstick.spread.centres[-1])
        # One for a column, and a vector is one column.
        firsts = {whole_name(own.column): own for own in reversed(breakages)}
        wholes: dict[str, ColumnChange] = {}
        for change in changes:
            if (name := whole_name(change.name)) not in wholes:
                wholes[name] = change if name == change.name else _of_vector(change, name)
        alarm = p_value <= self.alpha or bool(breakages)
        found = (
            tuple(wholes.values()),
            tuple(own for own in breakages if firsts[whole_name(own.column)] is own),
        )
        return Batch(
            arrival.name, arrival.rows, p_value, alarm, float(sizes.max()), *found, volume
        ), by_column

    def _sides(self, raw: Array, codes: Array, scores: Array, p_value: float) -> Sides:
        standard, seen = self.standard, []
        for view, span in zip(standard.fitted.views, standard.spans, strict=True):
            sizes = np.abs(scores[span])
            seen.append(
                Seen(view, view.feature_owners, -scores[span], sizes[:, None], sizes**2, sizes[:0])
            )
        known = standard.reference.encoding.columns
        columns = tuple(standard.reference.reader.column(known, j) for j in range(len(known)))
        blame = Blame.of(seen, standard.yardstick.p_values, p_value, len(columns), self.alpha)
        usual, usual_codes = standard.shown_rows
        design = Design.of_rows([len(usual), len(raw)])
        return Sides(
            columns, (usual, raw), (usual_codes, codes), standard.fitted.coding, design, blame
        )

    def _change(self, sides: Sides, column: int) -> ColumnChange:
        if (p_adjusted := float(sides.blame.p_adjusted[column])) > self.alpha:
            return ColumnChange(sides.columns[column].name, p_adjusted, NO_CHANGE)
        # A lesser cause, or the interval of a lift, would know nothing of how batches vary.
        found = account(sides, column, self.alpha)
        assert found.cause
        return replace(found.change, change=found.cause.words, lift=None)


def _of_vector(item: ColumnChange, name: str) -> ColumnChange:
    words = item.change if item.kind == "none" else f"{item.name}: {item.change}"
    return ColumnChange(name, item.p_adjusted, words, item.kind, item.share)
