"""A whole series: every column, and the columns together, each with its share of alpha."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint import moves
from twosample_cli.core.changepoint.background.column import Adjusted, Periods
from twosample_cli.core.changepoint.background.readings import empty_code
from twosample_cli.core.changepoint.background.wild import block_means
from twosample_cli.core.changepoint.moves import Move
from twosample_cli.core.changepoint.search.signals import Demand, Signal
from twosample_cli.core.changepoint.search.zoom import MOST_BLOCKS, find_breaks
from twosample_cli.core.changepoint.switching import Switching, regime_moves
from twosample_cli.core.changepoint.watch import FEWEST_VALUES, LEVEL, SPREAD, Model, Watch
from twosample_cli.progress import track

# Power: the shares of alpha for pairs of columns, for what columns have in common, and, of a
# column's own share, for its empty cells.
PAIRS, COMMON, MISSING = 0.1, 0.1, 0.15
MOST_PAIRED = 500  # speed: the first columns, among which pairs are chosen
CALM = 10.0  # power: the most persistence of a pooled column; more would drown the others
CLEAR = 2.5  # a definition: the z-score at which a column is named in a common change


def scan(
    raw: Array, categories: Sequence[bool], ticks: Array, periods: Periods, demand: Demand
) -> tuple[list[Move], list[Model]]:
    """Every move that was weighed, and each column's background. `raw` is rows x columns."""
    found: list[Move] = []
    models: list[Model] = []
    shocks: dict[int, Array] = {}
    calm: dict[int, tuple[Adjusted, Array]] = {}
    groups: dict[bytes, list[tuple[Watch, Switching]]] = {}  # by the rows that they have
    codes: dict[int, float] = {}
    several = raw.shape[1] - sum(categories) > 1
    each = demand.among(raw.shape[1] / (1 - several * (PAIRS + COMMON)))
    for index in track(range(raw.shape[1]), "Scanning", raw.shape[1]):
        values, watch = raw[:, index], Watch(index, ticks, periods, each, found=found)
        if (code := empty_code(values)) is not None:
            values, codes[index] = np.where(values == code, np.nan, values), code
        if (empty := np.isnan(values)).any():
            watch.flags(empty, MISSING, "missing")
            watch, values = replace(watch.at(~empty), demand=each.part(1 - MISSING)), values[~empty]
        if not categories[index]:
            watch, values = watch.readings(values)
            watch, values = watch.outside_outages(values)
        if len(values) < FEWEST_VALUES or values.min() == values.max():
            models.append(Model())
        elif categories[index]:
            models.append(watch.category(values))
        else:
            model, column, own = watch.number(values)
            models.append(model)
            if own and model.switches:
                key = b"" if watch.rows is None else watch.rows.tobytes()
                groups.setdefault(key, []).append((watch, Switching(index, column, own)))
                continue
            if own and several and column.lumps is None and len(shocks) < MOST_PAIRED:
                shocks[index] = np.zeros(len(raw), np.float32)
                shocks[index][slice(None) if watch.rows is None else watch.rows] = own.bounded
            if own and several and watch.rows is None and model.persistence < CALM:
                calm[index] = column.without_rows(), block_means(column.values, _block(len(raw)))
            del column, own  # or they would be held all through the next column
    for group in groups.values():
        first, columns = group[0][0], [own for _, own in group]
        switched = list(regime_moves(columns, first.demand.part((LEVEL + SPREAD) * len(group))))
        first.add(switched)
        for watch, one in group:
            places = [move.found.place for move in switched if one.index in move.columns]
            models[one.index] = watch.switched(one.column, places)
    models = [replace(model, empty_code=codes.get(index)) for index, model in enumerate(models)]
    changed = {move.columns[0] for move in found if move.found.surprise > demand.bar}
    calm = {index: own for index, own in calm.items() if index not in changed}
    found += _common_moves(calm, len(raw), demand.part(COMMON))
    return found + list(_pair_moves(shocks, demand.part(PAIRS))), models


def _block(rows: int) -> int:
    return -(-rows // MOST_BLOCKS)


def _common_moves(
    calm: dict[int, tuple[Adjusted, Array]], rows: int, demand: Demand
) -> Iterator[Move]:
    """Steps too faint in any one column, in the columns' first principal component.

    The component does not depend on the order of the blocks, so choosing it proves nothing.
    """
    if len(calm) < 2:
        return
    means = np.array([own for _, own in calm.values()])
    scores = (means - means.mean(axis=1, keepdims=True)) / (means.std(axis=1)[:, None] + 1e-300)
    if len(scores) < scores.shape[1]:
        common = np.linalg.eigh(scores @ scores.T)[1][:, -1] @ scores
    else:
        common = np.linalg.eigh(scores.T @ scores)[1][:, -1]
    block, length, indices = _block(rows), len(common), list(calm)
    signal = Signal(common, common, np.arange(length, dtype=float), bends=True, rows=block)
    found = find_breaks(signal, demand.in_blocks(block))
    for own in (own for own in found.passed if not own.bend):
        before, after = moves.sides(own, found.passed, length)
        gaps = np.abs(scores[:, after].mean(axis=1) - scores[:, before].mean(axis=1))
        gaps /= np.sqrt(1 / (after.stop - own.place) + 1 / (own.place - before.start))
        place, first, last = (rows % block + block * at for at in (own.place, *own.span))
        peak = rows % block + block * own.peak[0], own.peak[1]
        at_row = replace(own, place=place, span=(first - block, last + block), peak=peak)
        for i in np.argsort(-gaps)[: max(np.count_nonzero(gaps > CLEAR), 1)].tolist():
            low, high = (calm[indices[i]][0].in_units(means[i, side]) for side in (before, after))
            yield Move("level", at_row, low, high, (indices[i],))


def _pair_moves(shocks: dict[int, Array], demand: Demand) -> Iterator[Move]:
    if len(shocks) < 2:
        return
    indices, rows = list(shocks), np.array(list(shocks.values()))
    shocks.clear()
    pairs = moves.strongest_pairs(rows)
    for a, b in pairs:
        first, second = rows[a].astype(float), rows[b].astype(float)
        for move in moves.dependence_moves(first, second, demand.among(len(pairs))):
            yield replace(move, columns=(indices[a], indices[b]))
