"""All the searches of one column."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint import moves
from twosample_cli.core.changepoint.background.column import Adjusted, Periods, adjust
from twosample_cli.core.changepoint.background.readings import counting_rows, fresh_rows
from twosample_cli.core.changepoint.background.shocks import SMOOTH, Shocks, block_rows
from twosample_cli.core.changepoint.background.wild import memory
from twosample_cli.core.changepoint.moves import Move
from twosample_cli.core.changepoint.outages import find_outages
from twosample_cli.core.changepoint.search.regimes import switches
from twosample_cli.core.changepoint.search.signals import Demand
from twosample_cli.core.changepoint.search.zoom import find_breaks, sharp_breaks

# Power: how a column's share of alpha is divided, by how often each kind of change is met.
LEVEL, SPREAD, MEMORY, OUTAGE = 0.7, 0.24, 0.03, 0.03
# Level: rows with a value; and distinct values, for a spread that does not follow from the mean.
FEWEST_VALUES = 12
SWINGING = 80.0  # a definition: the persistence of slow swings; AR(1) has it at 0.8
SHORTEST_ARC = 16  # level: rows to a parabola, which must leave their spread as it is
EXACT = 1e-12  # a numerical guard: of a counter's size, so that equal increments are equal
OUTLINE = 100  # a definition: places at which the fitted segments are drawn


@dataclass(frozen=True)
class Model:
    """What was taken as no change in a column of numbers, or in a category's commonest level."""

    periods: tuple[float, ...] = ()  # in ticks
    exponent: float = 1.0  # of the power that evens the variance
    degree: int = 0  # of the trend
    persistence: float = 1.0  # the noise's power at the lowest frequency, over that at the highest
    switches: bool = False  # between quiet and loud
    outline: tuple[Array, Array] | None = None  # places, and the fitted level in the file's units
    empty_code: float | None = None  # the number that stands for no reading


@dataclass(frozen=True)
class Watch:
    """Its methods add every move that they weigh to `found`."""

    index: int
    ticks: Array
    periods: Periods
    demand: Demand
    rows: Array | None = None  # those that have a value, unless all do
    seams: tuple[int, ...] = ()  # the ends of outages, which tell all that moved there
    found: list[Move] = field(default_factory=list)
    held: float = 1.0  # rows to a reading
    counter: bool = False  # whether the values are what each reading adds to a counter

    def flags(self, flags: Array, share: float, kind: str, level: int | None = None) -> Model:
        """Steps in the share of rows that are flagged."""
        column = adjust(flags.astype(float), self.ticks, self.periods)
        found = find_breaks(moves.level_signal(column, self.ticks, False), self.demand.part(share))
        for own in found.passed + found.failed:
            before, after = (flags[s].mean() for s in moves.sides(own, found.passed, len(flags)))
            self.add([Move(kind, own, float(before), float(after), level=level)])
        return Model(column.cycles.periods, 1, found.degree, found.persistence)

    def at(self, kept: Array) -> Watch:
        rows = np.flatnonzero(kept)
        return replace(self, ticks=self.ticks[rows], rows=self._rows(rows))

    def readings(self, values: Array) -> tuple[Watch, Array]:
        """The watch and values of what was measured: no repeats, and a counter's increments."""
        watch = self
        if (fresh := fresh_rows(values)) is not None:
            held = len(values) / np.count_nonzero(fresh)
            watch = replace(self.at(fresh), held=held, demand=self.demand.in_blocks(round(held)))
            values = values[fresh]
        if (counting := counting_rows(values)) is not None:
            watch, unit = replace(watch.at(counting), counter=True), EXACT * values.max()
            values = np.round(np.diff(values)[counting[1:]] / unit) * unit
        return watch, values

    def outside_outages(self, values: Array) -> tuple[Watch, Array]:
        """Adds the outages, and gives the watch and the values of the other rows."""
        found, live = find_outages(values, self.demand.part(OUTAGE))
        if live is None:
            return self, values
        self.add(found)
        seams = tuple(move.found.place for move in self.found[-len(found) :])
        return replace(self.at(live), seams=seams), values[live]

    def category(self, codes: Array) -> Model:
        counts = np.bincount(codes.astype(int))
        levels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        levels = levels[-1:] if len(levels) == 2 else levels
        each = replace(self, demand=self.demand.among(len(levels)))
        models = [each.flags(codes == own, 1, "level", own) for own in levels]
        return models[0]

    def number(self, values: Array) -> tuple[Model, Adjusted, Shocks | None]:
        column = adjust(values, self.ticks, self.periods)
        shocks = None
        if block_rows(len(values)) and not _has_few_values(column):
            shocks = self._shocks(column, column.values - column.values.mean(), [])
            if shocks and switches(shocks.log_spreads):
                self._sharp_steps(column)
                return Model(switches=True), column, shocks
        signal = moves.level_signal(column, self.ticks, not self.counter)
        found = find_breaks(signal, self.demand.part(LEVEL if shocks else 1))
        if len(found.waves):
            column = column.less_cycle(found.waves @ signal.cycles)
        places = [own.place for own in found.passed]
        degree = max(found.degree, any(own.bend for own in found.passed))
        weighed = found.passed + found.failed
        self.add(moves.level_move(column, own, found.passed, degree > 0) for own in weighed)
        fitted = moves.segments(column.values, places, degree)
        if degree == 2:  # a curve may be steepest at its start
            knots = [len(values) >> i for i in range(1, 8) if len(values) >> i >= SHORTEST_ARC]
            fitted = moves.segments(column.values, places + knots, degree)
        if shocks and (places or degree):
            shocks = self._shocks(column, column.values - fitted, places)
        if shocks:
            self.add(moves.spread_moves(column, shocks, self.demand.part(SPREAD)))
        if shocks and not shocks.smooth:
            self.add(moves.memory_moves(shocks, self.demand.part(MEMORY)))
        model = self._model(column, places, None if found.persistence > SWINGING else fitted)
        return replace(model, degree=found.degree, persistence=found.persistence), column, shocks

    def _sharp_steps(self, column: Adjusted) -> None:
        """In a column that switches. The rest of its share goes to `regime_moves`."""
        signal = moves.level_signal(column, self.ticks, False)
        jumps = sharp_breaks(signal, self.demand.part(MEMORY))
        self.add(moves.level_move(column, own, jumps, False) for own in jumps)

    def switched(self, column: Adjusted, places: list[int]) -> Model:
        """The model of a column that switches at these places."""
        fitted = moves.segments(column.values, places, 0)
        return replace(self._model(column, places, fitted), switches=True)

    def _shocks(self, column: Adjusted, residual: Array, places: list[int]) -> Shocks | None:
        """None if the column has no noise beyond its rounding."""
        periods = dict.fromkeys([*self.periods.lengths, *column.cycles.periods])
        shocks = Shocks.of(residual, places, self.ticks, periods)
        least = max(9 * column.floor, 1e-14 * np.ptp(column.values) ** 2)
        noisy = shocks.noise @ shocks.noise > least * len(residual)
        return shocks if noisy and memory(shocks.bounded) < SMOOTH else None

    def _model(self, column: Adjusted, places: list[int], fitted: Array | None) -> Model:
        """Without `fitted` segments, the outline follows the column's swings between changes."""
        rows, steps = len(column.values), np.array(places, int)
        even = np.arange(OUTLINE) * rows // OUTLINE
        if fitted is None:
            starts = np.unique(np.concatenate([even[::2], steps]))
            lengths = np.diff(starts, append=rows)
            fitted = np.repeat(np.add.reduceat(column.values, starts) / lengths, lengths)
            even = starts + lengths // 2
        shown = np.sort(np.concatenate([steps - 1, steps, even, [rows - 1]]))
        outline = self._rows(shown), column.at_usual_phase(fitted[shown])
        drawn = None if self.counter else outline
        return Model(column.cycles.periods, column.power.exponent, outline=drawn)

    def _rows(self, places: Array) -> Array:
        return places if self.rows is None else self.rows.take(places, mode="clip")

    def add(self, found: Iterable[Move]) -> None:
        """Put moves among this watch's values into the series' rows and units."""
        for move in found:
            own = move.found
            if move.kind == "slope" or (move.kind == "level" and self.counter):
                before, after = move.before / self.held, move.after / self.held
                move = replace(move, kind="slope", before=before, after=after)
            if self.rows is not None:
                place, first, last = self._rows(np.array([own.place, *own.span])).tolist()
                peak = self._rows(own.peak[0]), own.peak[1]
                own = replace(own, place=place, span=(first, last), peak=peak)
            if not any(own.span[0] - 1 <= seam <= own.span[1] + 1 for seam in self.seams):
                self.found.append(replace(move, found=own, columns=move.columns or (self.index,)))


def _has_few_values(column: Adjusted) -> bool:
    lumps = column.lumps
    return lumps is not None and len(np.unique(lumps[:: 1 + len(lumps) // 5000])) < FEWEST_VALUES
