"""The segments that changed, as rules that a person can act on."""

from typing import Any, NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import MISSING, Scale
from twosample_cli.core.compare.joint import p_among
from twosample_cli.core.compare.views.base import Range
from twosample_cli.core.compare.views.segments import Segments, Shifts
from twosample_cli.data.encode.encoding import Column
from twosample_cli.methods.compare.pair import Pair
from twosample_cli.methods.compare.words import percents, shown
from twosample_cli.result.changes import Condition, Segment
from twosample_cli.result.pictures import Histogram

MOST_SEGMENTS, MOST_TRIED = 3, 24
REFINED_ROWS, CUTS = 20_000, 100  # speed: of each sample, and the bounds tried on a number
BEYOND = 1.2  # times the evidence against its columns' own cells, for a segment to be news
WEAKEST = 10  # times less evidence than the first segment's, for another to be worth telling
NEWS_Z = 5.0  # of a further segment, outside those already told


class Bound(NamedTuple):
    column: int
    operator: Any
    value: float

    def __call__(self, rows: Array) -> Array:
        cells = rows[:, self.column]
        if self.operator == "missing":
            return np.isnan(cells)
        return {"=": np.equal, "<=": np.less_equal, ">": np.greater}[self.operator](
            cells, self.value
        )


class Candidate(NamedTuple):
    strength: float
    p_value: float
    ranges: tuple[Range, ...]
    outcome: list[Bound]  # what moved inside the ranges, if not their number of rows


def segments(pair: Pair) -> list[tuple[Segment, Histogram]]:
    """The p-value of each is from before its cuts were refined."""
    if not (candidates := _candidates(pair)):
        return []
    some = [raw[:: -(-len(raw) // REFINED_ROWS)] for raw in pair.samples.raw]
    rows, second = np.asfortranarray(np.vstack(some)), np.repeat([False, True], [*map(len, some)])
    found: list[tuple[Segment, Histogram]] = []
    told, columns = np.zeros(len(rows), bool), pair.samples.encoding.columns
    for strength, p_value, ranges, outcome in candidates[:MOST_TRIED]:
        if len(found) == MOST_SEGMENTS or strength * WEAKEST < candidates[0].strength:
            break
        scales = pair.fitted.coding.scales
        bounds = [_bound(own, scales[own.column], columns[own.column]) for own in ranges]
        bounds = _refined([*bounds, *outcome], rows, second, bool(outcome), columns)
        met, inside = _meet(bounds, rows), _meet(bounds[: len(ranges)], rows)
        if not found or _z_score(met, second, ~told & (inside if outcome else True)) >= NEWS_Z:
            named = {columns[bound.column].name for bound in bounds}
            if not any(named <= {c.column for c in segment.conditions} for segment, _ in found):
                found.append(_segment(pair, bounds, bool(outcome), p_value))
            told |= inside
    return found


def _candidates(pair: Pair) -> list[Candidate]:
    """The strongest first: for each set of columns, a finding that says more than theirs do."""
    views = pair.test.of(Segments, Shifts)
    if not views or pair.test.decision.p_value > pair.alpha:
        return []
    maxima = np.max([seen.maxima for seen in views], axis=0)
    best: dict[frozenset[int], Candidate] = {}
    for seen in views:
        p_values = p_among(maxima, seen.evidence[:, 0])
        for i in np.flatnonzero(p_values <= pair.alpha).tolist():
            ranges, strength = seen.view.clue(i, seen.z).ranges, seen.strength[i]
            outcome = [Bound(int(j), ">" if seen.z[i] < 0 else "<=", 0.0) for j in seen.owners[i]]
            key = frozenset([*(own.column for own in ranges), *(own.column for own in outcome)])
            news = strength + seen.view.costs[i] > BEYOND * pair.blame.margin_strength[[*key]].sum()
            if news and (key not in best or strength > best[key].strength):
                best[key] = Candidate(strength, float(p_values[i]), ranges, outcome)
    return sorted(best.values(), key=lambda own: -own.strength)


def _z_score(met: Array, second: Array, among: Array) -> float:
    """Of the difference in the rate at which some rows meet the conditions."""
    met, second = met[among], second[among]
    varied = len(met) and np.ptp(1 * met) and np.ptp(1 * second)
    return float(abs(np.corrcoef(met, second)[0, 1]) * np.sqrt(len(met))) if varied else 0


def _bound(own: Range, scale: Scale, column: Column) -> Bound:
    if own.high == MISSING:
        return Bound(own.column, "missing", np.nan)
    if scale.knots is None:
        return Bound(own.column, "=", scale.values[own.low])
    if column.levels or len(scale.knots) == 2:
        return Bound(own.column, "=", scale.knots[0 if own.low == 1 else -1])
    edge = scale.values[own.high if own.low == 1 else own.low - 1]
    return Bound(own.column, "<=" if own.low == 1 else ">", edge)


def _meet(bounds: list[Bound], rows: Array) -> Array:
    return np.all([np.ones(len(rows), bool), *(bound(rows) for bound in bounds)], axis=0)


def _refined(
    bounds: list[Bound], rows: Array, second: Array, outcome: bool, columns: tuple[Column, ...]
) -> list[Bound]:
    """Each cut in turn is moved to the round number at which the samples differ most."""
    for place in [*reversed(range(len(bounds)))] * 2:
        bound, inside = bounds[place], _meet(bounds[:place] + bounds[place + 1 :], rows)
        cells = rows[:, bound.column]
        sides = [np.sort(cells[inside & side & ~np.isnan(cells)]) for side in (~second, second)]
        if bound.operator not in ("<=", ">") or not len(cuts := _round_cuts(np.concatenate(sides))):
            continue
        counts = np.array([own.searchsorted(cuts, "right") for own in sides])
        if bound.operator == ">":
            counts = [[len(own)] for own in sides] - counts
        # An outcome is a rate within the segment, and any other condition a share of all rows.
        whole = inside if outcome and place == len(bounds) - 1 else slice(None)
        sizes = np.bincount(second[whole], minlength=2)[:, None] + 1e-9
        pooled = (counts.sum(axis=0) + 0.5) / (sizes.sum() + 1)
        gaps = np.abs(counts[1] / sizes[1] - counts[0] / sizes[0]) / np.sqrt(pooled * (1 - pooled))
        bounds[place] = bound._replace(value=float(cuts[gaps.argmax()]))
    if outcome and columns[(last := bounds[-1]).column].levels:
        bounds[-1] = Bound(last.column, "=", float(last.operator == ">"))
    return bounds


@np.errstate(all="ignore")
def _round_cuts(values: Array) -> Array:
    values = np.sort(values[np.isfinite(values)])
    cuts = np.unique(values[np.arange(CUTS) * len(values) // CUTS]) if len(values) else values
    if len(cuts) > 12:
        step = 10 ** np.floor(np.log10(np.gradient(cuts)))
        cuts = np.array([float(f"{cut:.12g}") for cut in np.unique(np.round(cuts / step) * step)])
    return cuts[np.isfinite(cuts)]


def _segment(
    pair: Pair, bounds: list[Bound], outcome: bool, p_value: float
) -> tuple[Segment, Histogram]:
    columns, samples = pair.samples.encoding.columns, pair.samples.raw
    if not outcome:
        bounds = sorted(bounds, key=lambda bound: bound.column)
    conditions = tuple(
        Condition(columns[b.column].name, b.operator, columns[b.column].show(b.value))
        for b in bounds
    )
    phrases = [_phrase(columns[bound.column], bound) for bound in bounds]
    met = np.array([np.count_nonzero(_meet(bounds, raw)) for raw in samples])
    rates = shares = met / [len(raw) for raw in samples]
    where, what = " and ".join(phrases), "rows"
    if outcome:
        rates = met / [max(np.count_nonzero(_meet(bounds[:-1], raw)), 1) for raw in samples]
        where, what = " and ".join(phrases[:-1]), phrases[-1]
    rule = f"{where}: {f'{what} in ' * outcome}{percents(rates[0], rates[1], ' of rows, then ')}"
    picture = Histogram(where, (rates[:1], rates[1:]), levels=(what,))
    return Segment(rule, conditions, tuple(shares.tolist()), p_value), picture


def _phrase(column: Column, bound: Bound) -> str:
    if bound.operator == "missing":
        return f"{column.name} missing"
    word = {"=": "=", "<=": "up to", ">": "after" if column.dated else "over"}[bound.operator]
    return f"{column.name} {word} {shown(column, bound.value)}"
