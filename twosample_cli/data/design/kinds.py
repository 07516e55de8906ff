"""A number beside those of its own kind: the levels of twelve sensors hide the swings of each."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.encode.encoding import Column

GLANCED_ROWS, MOST_KEYS = 3_000, 16  # speed
MOST_VALUES = 32  # a definition: a number with more measures, and one with fewer may name a kind
# Level: of a column's variance. Kinds that leave more hide little, and ones that leave less
# merely restate it. A second key must take a fifth of what the first left.
MOST_LEFT, LEAST_LEFT, SECOND_KEY = 0.6, 1e-7, 0.8


def within_kinds(
    raw: NDArray[Any], columns: Sequence[Column], levels: dict[int, NDArray[Any]], most: int
) -> Iterator[NDArray[Any]]:
    """Up to `most` of the `levels`, by column, each standardised among the rows that agree in the
    one or two columns that best predict it."""
    glance = np.linspace(0, len(raw) - 1, min(len(raw), GLANCED_ROWS)).astype(int)
    keys: dict[int, tuple[NDArray[Any], NDArray[Any]]] = {}
    whole = ~(np.nan_to_num(raw[:20]) % 1).any(axis=0)
    for place in np.flatnonzero(whole)[: 4 * MOST_KEYS].tolist():
        values, codes = np.unique(np.nan_to_num(raw[glance, place], nan=-1), return_inverse=True)
        most_values = len(glance) / 3 if columns[place].levels else MOST_VALUES
        if len(keys) < MOST_KEYS and 1 < len(values) <= most_values:
            keys[place] = values, codes

    def best(own: NDArray[Any], place: int, chosen: tuple[int, ...]) -> tuple[float, Any]:
        base, kinds = (keys[chosen[0]][1], len(keys[chosen[0]][0])) if chosen else (0, 0)
        return min(
            (
                (_left(own, base * len(values) + codes), (*chosen, key))
                for key, (values, codes) in keys.items()
                if key not in (place, *chosen) and kinds * len(values) < len(glance)
            ),
            default=(1.0, ()),
        )

    found = []
    for place, level in levels.items():
        left, chosen = best(own := level[glance].astype(float), place, ())
        if left < 0.9 and (crossed := best(own, place, chosen))[0] < SECOND_KEY * left:
            left, chosen = crossed
        found += [(left, place, chosen)] * (LEAST_LEFT < left < MOST_LEFT)
    for _, place, chosen in sorted(found)[:most]:
        kinds = np.zeros(len(raw), int)
        for key in chosen:
            cells, values = raw[:, key], keys[key][0]
            if columns[key].levels:
                kinds = kinds * (len(columns[key].levels) + 1) + np.fmax(cells + 1, 0).astype(int)
            else:
                kinds = kinds * (len(values) + 1) + values.searchsorted(cells)
        yield _standardised(levels[place], kinds, glance)


def _left(values: NDArray[Any], kinds: NDArray[Any]) -> float:
    """The share of the variance that the kinds' means leave, on a new row."""
    counts = np.bincount(kinds)
    errors = (np.bincount(kinds, values)[kinds] - counts[kinds] * values) / np.maximum(
        counts[kinds] - 1, 1
    )
    return float(errors @ errors / (values.var() + 1e-12) + np.sum(counts == 1)) / len(values)


def _standardised(values: NDArray[Any], kinds: NDArray[Any], glance: NDArray[Any]) -> NDArray[Any]:
    own, some = kinds[glance], values[glance]
    counts = np.bincount(own, minlength=own.max() + 2)
    means = np.bincount(own, some, len(counts)) / np.maximum(counts, 1)
    squares = np.bincount(own, np.square(some - means[own]), len(counts))
    scales = (counts > 2) * np.sqrt(counts / (squares + 1e-3 * squares.sum() / len(own) + 1e-15))
    found = values - means.astype(np.float32).take(kinds, mode="clip")
    found *= scales.astype(np.float32).take(kinds, mode="clip")
    return found.clip(-3, 3, out=found)
