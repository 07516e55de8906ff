"""One series of a file: its scan, and that scan's findings by the file's names and rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.calendar import Calendar
from twosample_cli.core.changepoint.background.column import Periods
from twosample_cli.core.changepoint.changes import Change, crowded
from twosample_cli.core.changepoint.moves import Move
from twosample_cli.core.changepoint.scan import scan
from twosample_cli.core.changepoint.search.signals import Demand
from twosample_cli.core.changepoint.watch import SWINGING, Model
from twosample_cli.data.samples import Series
from twosample_cli.result.series import Background, ChangePoint, Detail, Scan

TRENDS = None, "line", "curve"
SHORT_MEMORY = 2.0  # the persistence from which a memory is named; AR(1) has it at 0.2


@dataclass(frozen=True)
class Outcome:
    surprise: float  # the highest
    changes: list[tuple[Change, float]]  # each with the statistic to report
    curves: tuple[Array, Array, Array, float | None]  # as `Scan.positions` and the next three
    parameters: dict[str, Any]
    peak: float = 0.0  # the highest of the paper's scan, among the rows that count


@dataclass(frozen=True)
class Part:
    series: Series
    name: str | None
    rows: slice
    calendar: Calendar
    periods: Periods
    demand: Demand
    moves: list[Move]  # that were weighed, among the rows that count
    models: list[Model]

    @classmethod
    def scanned(
        cls, series: Series, name: str | None, rows: slice, told: list[float], demand: Demand
    ) -> Part:
        raw = series.raw[rows]
        calendar = Calendar.of(None if series.times is None else series.times[rows], len(raw))
        lengths = [round(length / calendar.rows_a_tick, 6) for length in told]
        periods = Periods(lengths or [*calendar.periods], told=bool(told))
        found = _scan(series, raw, calendar, periods, demand)
        return cls(series, name, rows, calendar, periods, demand, *found)

    @classmethod
    def bare(cls, series: Series, name: str | None, rows: slice, demand: Demand) -> Part:
        """With no model of its background, for the paper's scan."""
        calendar = Calendar.of(None, rows.stop - rows.start)
        return cls(series, name, rows, calendar, Periods([], told=False), demand, [], [])

    @property
    def raw(self) -> Array:
        return self.series.raw[self.rows]

    def point(self, change: Change, statistic: float, p_value: float) -> ChangePoint:
        series, row = self.series, self.rows.start + change.place
        # A dependence is named only if none of its columns moved otherwise.
        moved = {move.columns[0] for move in change.moves if move.kind != "dependence"}
        moves = [m for m in change.moves if m.kind != "dependence" or not moved & {*m.columns}]
        names = (series.encoding.columns[i].name for move in moves for i in move.columns)
        return ChangePoint(
            int(series.file_rows[row]),
            None if series.times is None else _time(series.times[row], series.zoned),
            statistic,
            p_value,
            tuple(dict.fromkeys(names)),
            self.name,
            None if series.labels is None else series.labels[row],
            tuple(map(self._detail, moves)),
        )

    def _detail(self, move: Move) -> Detail:
        column, *others = (self.series.encoding.columns[i] for i in move.columns)
        value = None if move.level is None else column.levels[move.level]
        other = others[0].name if others else None
        unit = column.unit if move.kind in ("level", "slope", "spread") else ""
        return Detail(column.name, move.kind, move.before, move.after, value, other, unit)

    def backgrounds(self) -> Iterator[Background]:
        for column, model in zip(self.series.encoding.columns, self.models, strict=False):
            periods = sorted(model.periods)
            memory = "long" if model.persistence > SWINGING else "short"
            variance = "follows the level" if model.exponent < 1 else None
            yield Background(
                column.name,
                self.name,
                TRENDS[model.degree],
                tuple(round(period * self.calendar.rows_a_tick, 2) for period in periods),
                tuple(self.calendar.periods.get(period) for period in periods),
                memory if model.persistence > SHORT_MEMORY else None,
                "switches" if model.switches else variance,
            )

    def picture(self, outcome: Outcome) -> Scan:
        series = self.series
        return Scan(
            tuple(column.name for column in series.encoding.columns),
            self.raw,
            series.file_rows[self.rows],
            None if series.times is None else series.times[self.rows],
            tuple(change.place for change, _ in outcome.changes),
            *outcome.curves,
            self.name,
            tuple(column.levels for column in series.encoding.columns),
            tuple(model.outline for model in self.models) or (None,) * self.raw.shape[1],
        )


def highest_when_shuffled(parts: list[Part], rng: np.random.Generator) -> float:
    """The highest surprise when the rows of each series are in a random order."""
    demand, moves = replace(parts[0].demand, suspects=[]), []
    for own in parts:
        moves += _scan(own.series, rng.permutation(own.raw), own.calendar, own.periods, demand)[0]
    return max((move.found.surprise for move in crowded(moves, demand.suspects)), default=0.0)


def _scan(
    series: Series, raw: Array, calendar: Calendar, periods: Periods, demand: Demand
) -> tuple[list[Move], list[Model]]:
    categories = [bool(column.levels) for column in series.encoding.columns]
    moves, models = scan(raw, categories, calendar.ticks, periods, demand)
    first = max(demand.shortest, len(raw) - (demand.recent or len(raw)))
    return [own for own in moves if first <= own.found.place <= len(raw) - demand.shortest], models


def _time(time: Any, zoned: bool) -> str | float:
    if isinstance(time, np.datetime64):
        return str(time) + "Z" * (zoned and "T" in str(time))
    return int(time) if float(time).is_integer() else float(time)
