"""How far along an order of the rows their values stay alike.

With r the correlation between the sums of b rows on each side of a cut, r falls as 1/b once b is
past the memory. So blocks of b r / LEAK rows leave their neighbours correlated by LEAK.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.design.scores import clear_score
from twosample_cli.parallel import ordered_map

LEAK = 0.05  # level against power; chosen on autoregressions from 0.2 to 0.95
# Power: memory that adds less than twice this to the variance of a sum is not worth blocks.
SLIGHT = 0.08
CELLS_AT_ONCE = 1 << 21  # memory
FEWEST_CUTS, MOST_CUTS = 12, 2_000
LIKELY = 2.0  # a z-score that counts, once a column has shown memory at a shorter scale


def measure(
    scores: NDArray[Any], cuts: NDArray[Any] | None = None, spans: Sequence[slice] = ()
) -> float:
    """The rows that a block needs, across any row or across `cuts`; 0 if there is no memory.

    Memory that shows in only one of `spans` is a difference between them, and does not count.
    """
    rows = scores.shape[1]
    scales: NDArray[Any] = 2 ** np.arange(int(np.log2(max(1, rows / (FEWEST_CUTS + 1)))) + 1)
    places = [_places(cuts, scale, 0, rows) for scale in scales]

    def by_scale(some: NDArray[Any]) -> NDArray[Any]:
        sums = _running(some)
        return np.stack([_across(sums, *own) for own in zip(places, scales, strict=True)], 1)

    parts = np.array_split(scores, min(len(scores), scores.size // CELLS_AT_ONCE + 1))
    r, z, excess = np.concatenate(list(ordered_map(by_scale, parts)), axis=2)
    z[excess < SLIGHT] = 0
    clear = z > clear_score(z.size)
    # Most memory shows best between neighbours, where a false find also costs least.
    clear[0] = z[0] > clear_score(len(scores) // 2)
    if not clear.any():
        return 0
    scale, score = divmod(int((z * clear).argmax()), z.shape[1])
    for step in range(1, len(scales)):
        clear[step] |= clear[step - 1] & (z[step] > LIKELY)
    length = float((scales[:, None] * r * clear).max() / LEAK)
    sums = _running(scores[score, None])
    for span in spans:
        own = _places(cuts, scales[scale], span.start, span.stop)
        expected = np.arctanh(r[scale, score]) * np.sqrt(max(len(own) - 3, 0))
        # A short sample may lie wholly within one swing of the others.
        telling = span.stop - span.start >= min(length, rows / (2 * len(spans)))
        seen = _across(sums, own, scales[scale])[1, 0]
        if telling and seen < max(min(LIKELY, expected - 1.5), min(expected / 5, 4)):
            return 0
    return length


def _running(scores: NDArray[Any]) -> NDArray[Any]:
    sums = np.zeros((len(scores), scores.shape[1] + 1), np.float32)
    np.cumsum(scores, axis=1, out=sums[:, 1:])
    return sums


def _places(cuts: NDArray[Any] | None, scale: int, start: int, stop: int) -> NDArray[Any]:
    """Cuts with `scale` rows on each side, and about as many between them."""
    step = max(scale, (stop - start) // MOST_CUTS)
    if cuts is None:
        return np.arange(start + scale, stop - scale + 1, step)
    cuts = cuts[(cuts >= start + scale) & (cuts <= stop - scale)]
    return cuts[np.diff(cuts // step, prepend=-1) > 0]


def _across(sums: NDArray[Any], places: NDArray[Any], scale: int) -> NDArray[Any]:
    """For each score: the correlation, its z-score, and the covariance for each row."""
    if len(places) < 5:
        return np.zeros((3, len(sums)))
    middle = sums[:, places]
    sides = middle - sums[:, places - scale], sums[:, places + scale] - middle
    before, after = (side - side.mean(axis=1, keepdims=True) for side in sides)
    products = np.vecdot(before, after)
    r = products / (np.sqrt(np.vecdot(before, before) * np.vecdot(after, after)) + 1e-6)
    r = r.clip(-0.99, 0.99)
    # Where a few cuts carry all of the correlation, as with rare values, it says little.
    carried = np.square(before * after).sum(axis=1)
    z = np.minimum(
        np.arctanh(r) * np.sqrt(len(places) - 3), 2 * products / np.sqrt(carried + 1e-12)
    )
    return np.array([r, z, products / len(places) / scale])
