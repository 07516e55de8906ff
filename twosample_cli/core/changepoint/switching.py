"""Columns that switch between regimes, scanned together: a new regime moves many things at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.changepoint import moves
from twosample_cli.core.changepoint.background.column import Adjusted
from twosample_cli.core.changepoint.background.shocks import FOR_DEPENDENCE, Shocks, block_rows
from twosample_cli.core.changepoint.background.wild import block_means, moving_mean
from twosample_cli.core.changepoint.moves import Move
from twosample_cli.core.changepoint.search.regimes import local_breaks
from twosample_cli.core.changepoint.search.signals import Break, Demand

# Level: within one regime a level drifts by this share of the column's standard deviation, and a
# log spread or a correlation's Fisher z by this much. Chosen on HASC.
LEVEL_DRIFT, DRIFT = 0.02, 0.05
NAMED = 9.0  # a definition: the squared z-score from which a signal is named in a change


@dataclass(frozen=True)
class Switching:
    index: int
    column: Adjusted
    shocks: Shocks


def regime_moves(group: list[Switching], demand: Demand) -> Iterator[Move]:
    """Steps in the levels, spreads and correlations of columns that have the same rows."""
    rows = len(group[0].column.values)
    block, count = block_rows(rows), len(group)
    # What a column does within two blocks. Its shocks would not do: they are mostly the sensor's.
    swings = np.array([o.column.values - moving_mean(o.column.values, 2 * block) for o in group])
    swings /= swings.std(axis=1, keepdims=True) + 1e-300
    pairs = moves.strongest_pairs(swings) if block >= FOR_DEPENDENCE else []
    signals = [block_means(own.column.untamed, block) for own in group]
    signals += [own.shocks.log_spreads for own in group]
    signals += [moves.fisher_z(swings[a], swings[b], block) for a, b in pairs]
    drifts = np.full(len(signals), DRIFT)
    drifts[:count] = [LEVEL_DRIFT * own.column.values.std() for own in group]

    def at_row(own: Break, best: int) -> Break:
        if best >= 2 * count:
            return moves.at_row(own, moves.agreement(*swings[pairs[best - 2 * count]]), block, 2)
        if best >= count:
            return moves.at_row(own, group[best - count].shocks.sizes ** 2, block, 2, squares=True)
        return moves.at_row(own, group[best].column.values, block, 2)

    found = local_breaks(np.array(signals), drifts, demand)
    passed = [at_row(own, int(evidence.argmax())) for own, evidence in found]
    for own, (_, evidence) in zip(passed, found, strict=True):
        both = moves.sides(own, passed, rows)
        for i in np.flatnonzero(evidence >= min(NAMED, evidence.max())).tolist():
            # The best signal has the change's surprise, and the others rank behind it.
            step = replace(
                own,
                surprise=demand.bar + (own.surprise - demand.bar) * evidence[i] / evidence.max(),
            )
            if i >= 2 * count:
                a, b = pairs[i - 2 * count]
                before, after = (moves.correlation(swings[a, s], swings[b, s]) for s in both)
                yield Move("dependence", step, before, after, (group[a].index, group[b].index))
            elif i >= count:
                one = group[i - count]
                move = moves.spread_move(one.column, one.shocks, step, both)
                yield replace(move, columns=(one.index,))
            else:
                column = group[i].column
                before, after = (column.in_units(column.values[side]) for side in both)
                yield Move("level", step, before, after, (group[i].index,))
