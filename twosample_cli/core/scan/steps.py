"""The score of a step at every place of a pair of windows, for many series at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.scan.noise import noise_models
from twosample_cli.core.scan.windows import Windows
from twosample_cli.parallel import ordered_map

# The series' typical noise is measured between stretches of a sixth of a window, or of 6 rows.
STRETCHES_IN_WINDOW = 6
STRETCH_ROWS = 6
FEWEST_STRETCHES = 16
CLIPPED = 4.0  # times the typical square, so that the changes themselves hardly count
STEADY = 4.0  # the squared z-score above which a slope is taken out
MARGIN = 2.0
FEW_FEATURES = 16
CHUNK_CELLS = 2**17


@dataclass(frozen=True)
class Curve:
    """For each place of one pair of windows."""

    windows: Windows
    plain: Array  # the largest squared z-score of any feature, against the series' typical noise
    scores: Array


def score_curves(features: Array, group: Sequence[Windows]) -> list[Curve]:
    """For windows that share one size of block."""
    means = block_means(features, group[0].block)

    def scored(part: slice) -> list[tuple[Array, Array, Array]]:
        sums = running_sums(means[part])
        found = (step_scores(means[part], sums, windows) for windows in group)
        return [(plain.max(axis=0), *pooled(scores, len(means))) for plain, scores in found]

    totals = [np.zeros((3, means.shape[1] - windows.span + 1), np.float32) for windows in group]
    for found in ordered_map(scored, blocks(*means.shape, cells=CHUNK_CELLS)):
        for total, (plain, best, others) in zip(totals, found, strict=True):
            np.maximum(total[:2], (plain, best), out=total[:2])
            total[2] += others
    return [
        Curve(own, total[0], total[1] + total[2]) for own, total in zip(group, totals, strict=True)
    ]


def pooled(scores: Array, features: int) -> tuple[Array, Array]:
    """The two halves of a place's score: its best feature, and all features that stand out."""
    bar = np.float32(2 * np.log(max(1, features / FEW_FEATURES)))
    return scores.max(axis=0) / 2, (np.maximum(scores - bar, 0) if bar else scores).sum(axis=0) / 2


def block_means(features: Array, block: int) -> Array:
    count = features.shape[1] // block
    grouped = features[:, : count * block].reshape(len(features), count, block)
    return np.einsum("ijk->ij", grouped) / block


def running_sums(series: Array) -> Array:
    sums = np.zeros((len(series), series.shape[1] + 1))
    np.cumsum(series, axis=1, dtype=float, out=sums[:, 1:])
    return sums


def step_scores(series: Array, sums: Array, windows: Windows) -> tuple[Array, Array]:
    """Series x places: the plain squared z-scores, and the scores. `series` holds block means.

    A step must stand out both from the noise that is typical of the whole series, which is cheap to
    check, and from that in its own windows. Short windows have more places to be lucky in, and are
    docked for them.
    """
    side, reach = windows.side, windows.side + windows.gap
    luck = np.float32(2 * np.log(series.shape[1] / windows.span) + MARGIN)
    totals = (sums[:, side:] - sums[:, :-side]).astype(np.float32)
    slope, variance = _typical_noise(sums, windows)
    plain = np.square(totals[:, reach:] - totals[:, :-reach] - slope * (side * reach))
    plain /= 2 * side * variance
    which, places = np.divmod(np.flatnonzero(plain > luck), plain.shape[1])
    models, stretches = (
        noise_models(side, windows.gap),
        sliding_window_view(series, windows.span, 1),
    )
    scores = np.zeros_like(plain)
    for part in blocks(len(which), windows.span, cells=2**16):
        at = which[part], places[part]
        scores[at] = np.maximum(np.minimum(models.evidence(stretches[at]), plain[at]) - luck, 0)
    return plain, scores


def _typical_noise(sums: Array, windows: Windows) -> tuple[Array, Array]:
    """Each series' steady slope, if it has one, and long-run variance, from pairs of stretches."""
    wanted = max(windows.side // STRETCHES_IN_WINDOW, STRETCH_ROWS // windows.block)
    length = max(1, min(windows.side, wanted, (sums.shape[1] - 1) // FEWEST_STRETCHES))
    hop = max(1, length // 2)
    hops, ends = length // hop, sums[:, ::hop]
    length = hops * hop
    gaps = (ends[:, 2 * hops :] - 2 * ends[:, hops:-hops] + ends[:, : -2 * hops]).astype(np.float32)
    squares = np.square(gaps)
    typical = squares.mean(axis=1, keepdims=True)
    for _ in range(2):
        typical = np.minimum(squares, CLIPPED * typical).mean(axis=1, keepdims=True)
    limit = np.sqrt(CLIPPED * typical)
    drift = gaps.clip(-limit, limit).mean(axis=1, keepdims=True)
    steady = np.square(drift) * (gaps.shape[1] / hops) > STEADY * typical
    return drift * steady / length**2, typical / (2 * length) + 1e-20
