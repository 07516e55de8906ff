"""From moves to changes, and to a score at every row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.moves import Move


@dataclass(frozen=True)
class Change:
    place: int
    surprise: float
    moves: tuple[Move, ...]  # strongest first


def crowded(moves: Iterable[Move], suspects: list[float]) -> list[Move]:
    """With the surprises adjusted for all the signals that wander, once those are known.

    However clear a step is, a slow swing could have mimicked it with some small chance. Only a
    signal that wanders takes that risk, so calm columns need not count, and hide nothing.
    """
    cost = 2 * np.log(max(sum(suspects), 1))
    surprises = ((m, min(m.found.surprise, max(m.found.guarded - cost, 0))) for m in moves)
    return [replace(m, found=replace(m.found, surprise=float(own))) for m, own in surprises]


def join(moves: Iterable[Move], shortest: int) -> list[Change]:
    """Moves that may have happened at one row are one change, at the surest of their places."""

    def doubt(move: Move) -> tuple[float, float]:
        own = move.found
        return own.span[1] - own.span[0], -own.surprise

    groups: list[list[Move]] = []
    leaders = np.empty((0, 3), int)
    for move in sorted(moves, key=doubt):
        own = move.found
        distance = np.abs(leaders[:, 0] - own.place)
        near = (leaders[:, 1] <= own.span[1]) & (leaders[:, 2] >= own.span[0])
        for i in sorted(np.flatnonzero(near | (distance < shortest)), key=distance.__getitem__):
            twin = any(_subject(move) == _subject(other) for other in groups[i])
            if not twin:
                groups[i].append(move)
            if not twin or distance[i] < shortest:
                break
        else:
            groups.append([move])
            leaders = np.vstack([leaders, [own.place, *own.span]])
    changes = []
    for group in sorted(groups, key=lambda group: group[0].found.place):
        ranked = tuple(sorted(group, key=lambda move: -move.found.surprise))
        changes.append(Change(group[0].found.place, ranked[0].found.surprise, ranked))
    return changes


def _subject(move: Move) -> tuple[object, ...]:
    return move.columns, move.level, move.kind


def along_rows(moves: Iterable[Move], length: int) -> tuple[Array, Array]:
    """Around each move that was weighed: its squared z-score if it were at each row, and the same
    scaled to peak at its surprise. Elsewhere 0."""
    plain, scores = np.zeros(length), np.zeros(length)
    for move in moves:
        places, heights = move.found.peak
        if len(places) and heights.max() > 0:
            rows = slice(places[0], places[-1] + 1)
            curve = np.interp(np.arange(rows.start, rows.stop), places, heights)
            np.maximum(plain[rows], curve, out=plain[rows])
            np.maximum(scores[rows], curve / curve.max() * move.found.surprise, out=scores[rows])
    return plain, scores
