"""What differs between the windows on each side of a peak of the paper's scan."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.moves import Move
from twosample_cli.core.changepoint.search.signals import Break
from twosample_cli.core.resampling.design import Design
from twosample_cli.methods.changepoint.part import Part

# A definition: a further move is named from this z-score, and this share of the best.
CLEAR, NEAR_BEST = 4.0, 0.6
MOST_PAIRED = 12  # speed: columns among which correlations are compared


def moves_at(part: Part, place: int, window: int) -> tuple[Move, ...]:
    """The clearest first, and one for each column at most."""
    rows, encoding = part.raw[place - window : place + window], part.series.encoding
    encoded, design = encoding.encode(rows), Design.of_rows([window, window])
    found = Break(place, False, 0.0, 0.0, (place, place), window, 1, (rows[:0, 0], rows[:0, 0]))
    scored: list[tuple[float, Move]] = []

    def weigh(
        kind: str, scores: Array, amounts: Array, columns: tuple[int, ...], level: int | None = None
    ) -> None:
        move = Move(kind, found, float(amounts[0]), float(amounts[1]), columns, level)
        scored.append((abs(float(design.z_scores(scores.ravel().astype(float)))), move))

    residuals = {}
    for index, column in enumerate(encoding.columns):
        values, scaled = (
            own.reshape(2, -1) for own in (rows[:, index], encoded[:, column.features.start])
        )
        known = np.isfinite(values)
        if not known.all():
            weigh("missing", ~known, (~known).mean(axis=1), (index,))
        for level in range(len(column.levels)):
            weigh("level", values == level, (values == level).mean(axis=1), (index,), level)
        if not column.levels and known.any(axis=1).all():
            residuals[index] = scaled - scaled.mean(axis=1, keepdims=True)
            weigh("level", scaled, values.mean(axis=1, where=known), (index,))
            weigh("spread", np.abs(residuals[index]), values.std(axis=1, where=known), (index,))
    standard = {i: own / (own.std(axis=1, keepdims=True) + 1e-12) for i, own in residuals.items()}
    for first, second in combinations(list(standard)[:MOST_PAIRED], 2):
        products = standard[first] * standard[second]
        weigh("dependence", products, products.mean(axis=1), (first, second))
    return tuple(_clearest(scored))


def _clearest(scored: list[tuple[float, Move]]) -> Iterator[Move]:
    ranked = sorted(scored, key=lambda own: -own[0])
    named: set[int] = set()
    for score, move in ranked:
        if not named or (
            score >= max(CLEAR, NEAR_BEST * ranked[0][0]) and named.isdisjoint(move.columns)
        ):
            named.update(move.columns)
            yield move
