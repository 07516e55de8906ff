"""Spells in which a lively column reads zero, or repeats one value: outages and stuck sensors.

No level fits them under a cycle, so they are found first, and their rows are then set aside.
"""

from collections.abc import Iterator

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.moves import Move
from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS, Break, Demand

# Level: a value other than zero must repeat this often, since gaps are often filled with the last
# one; and with more spells than this, sticking is just what the column does.
STUCK_ROWS, MOST_SPELLS = 12, 8
RAREST_TIE = 0.02  # level: the least chance that a row repeats the one before
HABIT = 0.9  # level: that chance in a column whose ties or zeros are common, as they come in runs
NEARBY, TOLD = 12, 200  # rows on each side that give that chance, and the level to report


def find_outages(values: Array, demand: Demand) -> tuple[list[Move], Array | None]:
    """Their starts and ends, and which rows lie outside them, unless all do."""
    tied = values[1:] == values[:-1]
    if not (tied[1:] & tied[:-1]).any():
        return [], None
    starts, stops = np.flatnonzero(np.diff(tied, prepend=False, append=False)).reshape(-1, 2).T
    stops, levels = stops + 1, values[starts]
    # A sensor that rests at either end of its range is saturated, not broken.
    inner = (levels > values.min()) & (levels < values.max())
    long = stops - starts >= np.where(levels == 0, FEWEST_ROWS, np.where(inner, STUCK_ROWS, np.inf))
    if not 0 < np.count_nonzero(long) <= MOST_SPELLS:
        return [], None
    starts, stops = starts[long], stops[long]
    found: list[Move] = []
    live = np.ones(len(values), bool)
    for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        live[start:stop] = False
    if np.count_nonzero(live) < 2 * NEARBY or not np.isfinite(values).all():
        return [], None
    moves, nearest = np.abs(np.diff(values[live])), np.abs(values[live]).min()
    usual = max(np.mean(moves == 0), RAREST_TIE)
    # Zeros that come singly as well are the floor of a count, or of rain. If nothing else comes
    # near zero, only the length of a spell could be luck, and not its place.
    floored, apart = nearest == 0, nearest > moves.mean() / 2
    for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        habit = usual > 2 * RAREST_TIE if values[start] else floored
        chance = max(usual, _tie_chance(values, start, stop), HABIT * habit)
        places = len(starts) if apart and not values[start] else len(values)
        rivals = places * demand.crowd / demand.share
        surprise = -2 * ((stop - start - 1) * np.log(chance) + np.log(rivals))
        if surprise > demand.bar and stop - start >= demand.shortest:
            found += _edges(values, live, start, stop, float(surprise))
        else:
            live[start:stop] = True
    return found, live if found else None


def _tie_chance(values: Array, start: int, stop: int) -> float:
    """The share of ties just around a spell, and one more: a rounded curve ties where it turns."""
    sides = values[max(start - NEARBY, 0) : start], values[stop : stop + NEARBY]
    ties = np.concatenate([side[1:] == side[:-1] for side in sides])
    return float(min((2 * ties.sum() + 1) / (2 * NEARBY), 1))


def _edges(values: Array, live: Array, start: int, stop: int, surprise: float) -> Iterator[Move]:
    for place, rows in (
        (start, slice(max(start - TOLD, 0), start)),
        (stop, slice(stop, stop + TOLD)),
    ):
        if len(beside := values[rows][live[rows]]) < FEWEST_ROWS:
            continue
        peak = np.array([place]), np.array([surprise])
        found = Break(place, False, 0, surprise, (place, place), TOLD, 1, peak)
        kind, usual = ("spread", beside.std()) if values[start] else ("level", beside.mean())
        yield Move(kind, found, *((float(usual), 0.0) if place == start else (0.0, float(usual))))
