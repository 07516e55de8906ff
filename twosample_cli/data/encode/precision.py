"""Values that differ only in how they were stored: as float32, to six digits, or in the last bits.

Ranks would tell 0.1 from 0.10000000149 perfectly. So a column in which such near ties show, or that
one sample alone stores narrowly, is rounded in every sample alike. Others stay as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

JUDGED_ROWS = 500  # of each sample; values too rare to show here cannot move a test
FINE = 1e-3  # of a column's spread: rounding by less hides nothing that a test could see
DUST = 1e-13  # of a column's size: what arithmetic leaves of a zero
PRINTED_STEP, SINGLE_STEP = 1e-6, float(np.finfo(np.float32).eps)
# Round numbers fit any float, so a sample shows its type by a value of more decimal places.
ROUND_PLACES: dict[type, int] = {np.float16: 4, np.float32: 2}


@dataclass(frozen=True)
class Rounding:
    through: type
    digits: int  # significant ones, so that 0.1 is still shown as 0.1
    places: float = np.inf
    dust: float = 0.0

    @np.errstate(all="ignore")
    def __call__(self, values: NDArray[Any]) -> NDArray[Any]:
        narrow = values.astype(self.through).astype(float)
        powers = np.minimum(self.digits - 1 - np.floor(np.log10(np.abs(narrow))), self.places)
        up, down = 10 ** np.maximum(powers, 0), 10 ** np.maximum(-powers, 0)
        rounded = np.round(narrow * up / down) * down / up
        rounded = np.where(
            np.isfinite(rounded) & (narrow != 0), rounded, values
        )  # out of its range
        return np.where(np.abs(values) < self.dust, 0, rounded)


HALF, SINGLE, DOUBLE = Rounding(np.float16, 5), Rounding(np.float32, 7), Rounding(np.float64, 14)
PRINTED = Rounding(np.float64, 6), Rounding(np.float64, 15, 6)  # as %g and %f write numbers


@np.errstate(all="ignore")
def find_roundings(raw: NDArray[Any], spans: Sequence[slice]) -> dict[int, Rounding]:
    """By column of `raw`, whose `spans` are the samples."""
    samples = [raw[span][:: (span.stop - span.start) // JUDGED_ROWS + 1].T for span in spans]
    ordered = np.sort(np.hstack(samples), axis=1)
    gaps, sizes = np.diff(ordered), np.abs(ordered[:, 1:])
    near, tied = (gaps > 0) & (gaps <= PRINTED_STEP * np.maximum(5 * sizes, 0.5)), gaps == 0
    # Among many measurements some lie close by chance, but they do not also recur.
    recurring = ((near[:, 1:] & tied[:, :-1]) | (near[:, :-1] & tied[:, 1:])).any(axis=1)
    twins = (near & (gaps <= SINGLE_STEP * sizes)).sum(axis=1) >= 5
    largest = np.fmax.reduce(np.where(np.isinf(sizes), 0, sizes), axis=1, initial=0, keepdims=True)
    suspects = recurring | twins | ((ordered != 0) & (np.abs(ordered) < DUST * largest)).any(axis=1)
    for kind in ROUND_PLACES:
        suspects |= np.ptp([_fits(own[:, :20], kind) for own in samples], axis=0) > 0
    found = (
        (column, _rounding(ordered[column], [own[column] for own in samples]))
        for column in np.flatnonzero(suspects).tolist()
    )
    return {column: rounding for column, rounding in found if rounding}


def _fits(values: NDArray[Any], kind: type) -> NDArray[Any]:
    """Along the last axis: all fit this float, and not as round numbers do. 1 or 0."""
    fits = ((values.astype(kind) == values) | np.isnan(values)).all(axis=-1)
    return (fits & (10 ** ROUND_PLACES[kind] * values % 1 > 0).any(axis=-1)).astype(int)


def _rounding(ordered: NDArray[Any], samples: list[NDArray[Any]]) -> Rounding | None:
    values = np.unique(ordered := ordered[np.isfinite(ordered)])
    if len(values) < 2:
        return None
    low, high = np.quantile(ordered, [0.1, 0.9])
    low, high = (low, high) if high > low else (values[0], values[-1])
    size, sizes = max(abs(low), abs(high)), np.abs(values)
    # Tiny values are dust only if nothing lies between them and the others.
    dust = DUST * size * (not ((sizes >= DUST * size) & (sizes < np.sqrt(DUST) * size)).any())
    for narrow in HALF, SINGLE:
        if np.ptp([_fits(own, narrow.through) for own in samples]):
            return replace(narrow, dust=dust)
    fine, options = FINE * (high - low), [DOUBLE] * bool((values % 1).any())
    options += [SINGLE] * bool(SINGLE_STEP * size <= fine)
    if PRINTED_STEP * max(10 * size, 1) <= fine:
        options += [p for p in PRINTED if any(np.array_equal(p(s), s, True) for s in samples)]
    # The first of those that join the most values, if any does.
    options = [replace(option, dust=dust) for option in options]
    left = [len(values), *(len(np.unique(option(values))) for option in options)]
    return [None, *options][int(np.argmin(left))]
