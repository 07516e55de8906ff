"""A whole series: every column and pair searched with its share of alpha, and the moves joined."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint import moves
from twosample_cli.core.changepoint.background.column import Adjusted, Periods, adjust
from twosample_cli.core.changepoint.moves import Move, Search, Shocks
from twosample_cli.core.changepoint.search.zoom import FEWEST_ROWS, Breaks, sharp_breaks
from twosample_cli.core.changepoint.search.regimes import FEWEST_SWITCHES, is_uneven
from twosample_cli.progress import track

# Power: how a column's share of alpha is divided, by how often each kind of change is met.
LEVEL, SPREAD, MEMORY, PAIRS, MISSING = 0.65, 0.22, 0.03, 0.1, 0.1
MOST_PAIRS, MOST_PAIRED = 45, 500  # speed: the most correlated pairs among the first columns
FEWEST_VALUES = 12
TOGETHER = 2  # rows within which moves are one change, however sure their places


@dataclass(frozen=True)
class Evidence:
    """A move at the series' own rows."""

    move: Move
    columns: tuple[int, ...]
    level: int | None = None  # of a category, whose share moved

    @property
    def place(self) -> int:
        return self.move.found.place

    @property
    def surprise(self) -> float:
        return self.move.found.surprise


@dataclass(frozen=True)
class Model:
    """What was taken as no change in a column of numbers, or in a category's commonest level."""

    periods: tuple[float, ...]
    exponent: float
    degree: int
    persistence: float
    outline: tuple[Array, Array]  # places, and the fitted segments there, in the file's units
    switches: bool = False


def scan(
    raw: Array, categories: Sequence[bool], ticks: Array, periods: Periods, search: Search, rivals: float
) -> tuple[list[Evidence], list[Model | None]]:
    """Every move that was weighed, and each column's background. `raw` is rows x columns."""
    evidence: list[Evidence] = []
    models: list[Model | None] = []
    shocks: dict[int, Array] = {}
    paired = raw.shape[1] - sum(categories) > 1
    for index in track(range(raw.shape[1]), "Scanning", raw.shape[1]):
        values = np.ascontiguousarray(raw[:, index])
        empty = np.isnan(values)
        shares = LEVEL + SPREAD + MEMORY + PAIRS * paired + MISSING * empty.any()
        watch = _Watch(index, ticks, periods, search, rivals * raw.shape[1] * shares, evidence)
        if empty.any():
            watch.shares(empty, MISSING, "missing")
            watch, values = watch.at(np.flatnonzero(~empty)), values[~empty]
        if len(values) < FEWEST_VALUES or values.min() == values.max():
            models.append(None)
        elif categories[index]:
            models.append(watch.category(values))
        else:
            model, own = watch.number(values)
            models.append(model)
            if own is not None and paired and len(shocks) < MOST_PAIRED:
                shocks[index] = np.zeros(len(raw), np.float32)
                shocks[index][~empty] = own
    return evidence + list(_pair_moves(shocks, models, search, rivals / PAIRS)), models


@dataclass(frozen=True)
class _Watch:
    """The searches of one column, which add what they find to `evidence`."""

    index: int
    ticks: Array
    periods: Periods
    search: Search
    rivals: float
    evidence: list[Evidence]
    rows: Array | None = None  # those that have a value, unless all do

    def at(self, rows: Array) -> "_Watch":
        return replace(self, ticks=self.ticks[rows], rows=rows)

    def levels(self, column: Adjusted, share: float) -> Breaks:
        found = self.search.breaks(moves.level_signal(column, self.ticks), self.rivals / share)
        self._add(moves.level_move(column, own, found) for own in found.passed + found.failed)
        return found

    def shares(self, flags: Array, share: float, kind: str, level: int | None = None) -> Model:
        """Steps in the share of rows that are flagged."""
        column = adjust(flags.astype(float), self.ticks, self.periods)
        signal = replace(moves.level_signal(column, self.ticks), bends=False)
        found = self.search.breaks(signal, self.rivals / share)
        for own in found.passed + found.failed:
            sides = moves.sides(own, found.passed, len(flags))
            self._add([Move(kind, own, *(float(flags[side].mean()) for side in sides))], level)
        nothing = np.empty(0, int), np.empty(0)
        return Model(column.cycles.periods, 1, found.degree, found.persistence, nothing)

    def category(self, codes: Array) -> Model:
        counts = np.bincount(codes.astype(int))
        levels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        levels = levels[-1:] if len(levels) == 2 else levels
        share = (LEVEL + SPREAD + MEMORY) / len(levels)
        models = [self.shares(codes == level, share, "level", level) for level in levels]
        return models[0]

    def number(self, values: Array) -> tuple[Model, Array | None]:
        """The column's background, and its shocks if it has any."""
        column = adjust(values, self.ticks, self.periods)
        noisy = moves.block_rows(len(values)) and not _has_few_values(column)
        if noisy:
            shocks = Shocks.of(column.values - column.values.mean(), [])
            sizes = moves.shock_sizes(column, shocks, self.ticks, self.periods)
            if is_uneven(moves.log_spreads(sizes)) and (model := self._regimes(column, shocks, sizes)):
                return model, moves.bounded(shocks.values)
        found = self.levels(column, LEVEL)
        places = [own.place for own in found.passed]
        degree = max(found.degree, any(own.bend for own in found.passed))
        fitted = moves.segments(column.values, places, degree)
        model = self._model(column, places, fitted, found.degree, found.persistence)
        if not noisy or np.ptp(column.values - fitted) <= 1e-7 * np.ptp(column.values):
            return model, None
        if places or degree:
            shocks = Shocks.of(column.values - fitted, places)
            sizes = moves.shock_sizes(column, shocks, self.ticks, self.periods)
        self._add(moves.spread_moves(column, shocks, sizes, self.search, self.rivals / SPREAD))
        own = moves.bounded(shocks.values)
        self._add(moves.dependence_moves(own, np.roll(own, 1), self.search, self.rivals / MEMORY))
        return model, own

    def _regimes(self, column: Adjusted, shocks: Shocks, sizes: Array) -> Model | None:
        """If the column switches between regimes: by local windows, and by its sharpest jumps."""
        local, rivals = replace(self.search, local=True), self.rivals / ((LEVEL + SPREAD) / 2)
        spreads = list(moves.spread_moves(column, shocks, sizes, local, rivals))
        if len(spreads) < FEWEST_SWITCHES:
            return None
        levels = list(moves.block_level_moves(column, local, rivals))
        signal = moves.level_signal(column, self.ticks)
        jumps = sharp_breaks(signal, self.rivals / MEMORY, local.bar, local.shortest)
        levels += [moves.level_move(column, own, jumps) for own in jumps.passed]
        self._add(spreads + levels)
        places = [move.found.place for move in levels]
        return replace(self._model(column, places, moves.segments(column.values, places, 0)), switches=True)

    def _model(
        self, column: Adjusted, places: list[int], fitted: Array, degree: int = 0, persistence: float = 1
    ) -> Model:
        steps = np.array(places, int)
        shown = np.sort(np.concatenate([steps - 1, steps, np.arange(101) * (len(fitted) - 1) // 100]))
        outline = self._rows(shown), column.power.invert(fitted[shown])
        return Model(column.cycles.periods, column.power.exponent, degree, persistence, outline)

    def _rows(self, places: Array) -> Array:
        return places if self.rows is None else self.rows.take(places, mode="clip")

    def _add(self, found: Iterable[Move], level: int | None = None) -> None:
        for move in found:
            own = move.found
            place, first, last = self._rows(np.array([own.place, *own.span])).tolist()
            peak = self._rows(own.peak[0]), own.peak[1]
            own = replace(own, place=place, span=(first, last), peak=peak)
            self.evidence.append(Evidence(replace(move, found=own), (self.index,), level))


def _has_few_values(column: Adjusted) -> bool:
    """The spread of a flag or a rare count only restates its level."""
    lumps = column.lumps
    return lumps is not None and len(np.unique(lumps[:: 1 + len(lumps) // 5000])) < FEWEST_VALUES


def _pair_moves(shocks: dict[int, Array], models: list[Model | None], search: Search, rivals: float) -> Iterator[Evidence]:
    if len(shocks) < 2:
        return
    names, rows = list(shocks), np.array(list(shocks.values()))
    shocks.clear()
    pairs = np.transpose(np.triu_indices(len(rows), 1))
    strength = np.abs(rows @ rows.T)[pairs[:, 0], pairs[:, 1]]
    pairs = pairs[np.argsort(-strength, kind="stable")[:MOST_PAIRS]]
    for a, b in pairs.tolist():
        first, second = rows[a].astype(float), rows[b].astype(float)
        local = any(model and model.switches for model in (models[names[a]], models[names[b]]))
        for move in moves.dependence_moves(first, second, replace(search, local=local), rivals * len(pairs)):
            yield Evidence(move, (names[a], names[b]))


def join(evidence: Iterable[Evidence], shortest: int) -> list[list[Evidence]]:
    """Moves that may have happened at one row are one change. The surest place leads each."""
    changes: list[list[Evidence]] = []
    spans = np.empty((0, 3), int)
    apart = shortest if shortest > FEWEST_ROWS else TOGETHER + 1
    for own in sorted(evidence, key=lambda e: (np.ptp(e.move.found.span), -e.surprise)):
        first, last = own.move.found.span
        distance = np.abs(spans[:, 0] - own.place)
        near = np.flatnonzero((spans[:, 1] <= last) & (spans[:, 2] >= first) | (distance < apart))
        free = [
            i
            for i in near[np.argsort(distance[near])].tolist()
            if distance[i] < apart or not any(_same_signal(own, other) for other in changes[i])
        ]
        if free:
            changes[free[0]].append(own)
        else:
            changes.append([own])
            spans = np.vstack([spans, [own.place, first, last]])
    return sorted(changes, key=lambda change: change[0].place)


def _same_signal(a: Evidence, b: Evidence) -> bool:
    return (a.columns, a.level, a.move.kind) == (b.columns, b.level, b.move.kind)
