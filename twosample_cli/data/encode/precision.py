"""Values that differ only in how they were stored: as float32, or in their last bits.

Ranks would tell 0.1 from 0.10000000149 perfectly. So a column in which such near ties show, or that
one sample alone stores narrowly, is rounded in every sample alike. Others stay as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

JUDGED_ROWS = 500  # of each sample; values too rare to show here cannot move a test
SINGLE_STEP = float(np.finfo(np.float32).eps)
DIGITS: dict[type, int] = {np.float16: 5, np.float32: 7, np.float64: 14}
ROUND_PLACES: dict[type, int] = {np.float16: 4, np.float32: 2}  # 0.125 fits any float
FINE = 1e-3  # of a column's spread: rounding by less hides nothing that a test could see
DUST = 1e-13  # of a column's size: what arithmetic leaves of a zero


@dataclass(frozen=True)
class Rounding:
    through: type  # the narrowest float in which a sample was, or could have been, stored
    dust: float

    @np.errstate(all="ignore")
    def __call__(self, values: NDArray[Any]) -> NDArray[Any]:
        narrow = values.astype(self.through).astype(float)
        # Decimal digits again, so that 0.1 is shown as 0.1.
        digits = DIGITS[self.through]
        powers = digits - 1 - np.floor(np.log10(np.abs(narrow)))
        up, down = 10 ** np.maximum(powers, 0), 10 ** np.maximum(-powers, 0)
        rounded = np.round(narrow * up / down) * down / up
        rounded = np.where(np.isfinite(rounded), rounded, values)
        return np.where(np.abs(values) < self.dust, 0, rounded)


@np.errstate(all="ignore")
def find_roundings(raw: NDArray[Any], spans: Sequence[slice]) -> dict[int, Rounding]:
    """By column of `raw`, whose `spans` are the samples."""
    samples = [raw[span][:: (span.stop - span.start) // JUDGED_ROWS + 1].T for span in spans]
    ordered = np.sort(np.hstack(samples), axis=1)
    gaps, sizes = np.diff(ordered), np.abs(ordered[:, 1:])
    near, tied = (gaps > 0) & (gaps <= SINGLE_STEP * sizes), gaps == 0
    # Among many measurements, one pair lies close by chance.
    recurring = (near[:, 1:] & tied[:, :-1]) | (near[:, :-1] & tied[:, 1:])
    largest = np.fmax.reduce(np.where(np.isinf(sizes), 0, sizes), axis=1, initial=0, keepdims=True)
    dust = (ordered != 0) & (np.abs(ordered) < DUST * largest)
    suspects = recurring.any(axis=1) | (near.sum(axis=1) >= 5) | dust.any(axis=1)
    for kind in ROUND_PLACES:
        suspects |= np.ptp([_fits(own[:, :20], kind) for own in samples], axis=0) > 0
    found = (
        (column, _rounding(ordered[column], [own[column] for own in samples], near[column].any()))
        for column in np.flatnonzero(suspects).tolist()
    )
    return {column: rounding for column, rounding in found if rounding}


def _fits(values: NDArray[Any], kind: type) -> NDArray[Any]:
    """Along the last axis: all fit this float, and not as round numbers do. 1 or 0."""
    fits = ((values.astype(kind) == values) | np.isnan(values)).all(axis=-1)
    return (fits & (10 ** ROUND_PLACES[kind] * values % 1 > 0).any(axis=-1)).astype(int)


def _rounding(ordered: NDArray[Any], samples: list[NDArray[Any]], near: bool) -> Rounding | None:
    ordered = ordered[np.isfinite(ordered)]
    if len(ordered) < 2:
        return None
    low, high = np.quantile(ordered, [0.1, 0.9])
    low, high = (low, high) if high > low else (ordered[0], ordered[-1])
    size, sizes = max(abs(low), abs(high)), np.abs(ordered)
    # Tiny values are dust only if nothing lies between them and the others.
    between = (sizes >= DUST * size) & (sizes < np.sqrt(DUST) * size)
    dusty = ((sizes > 0) & (sizes < DUST * size)).any() and not between.any()
    dust = DUST * size * dusty
    for kind in np.float16, np.float32:
        if np.ptp([_fits(own, kind) for own in samples]):
            return Rounding(kind, dust)
    if not (near or dusty):
        return None
    if SINGLE_STEP * size <= FINE * (high - low):
        return Rounding(np.float32, dust)
    return Rounding(np.float64, dust) if (ordered % 1).any() else None
