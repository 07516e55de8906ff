"""The score of a step at every place of a pair of windows, for many series at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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
class Hits:
    """The few places at which some of many series score above 0."""

    series: Array
    places: Array
    scores: Array

    def pooled(self, weights: Array, width: int, copies: int = 1) -> Array:
        """Copies x `width` places: half the best feature's score, and half the sum of all.

        There is a weight for each feature, and the series run through the copies of each in turn.
        """
        features, copy = np.divmod(self.series, copies)
        cells, scores = copy * width + self.places, self.scores * weights[features]
        best = np.zeros(copies * width, scores.dtype)
        np.maximum.at(best, cells, scores)
        total = np.bincount(cells, scores, len(best))
        return ((best + total) / 2).astype(np.float32).reshape(copies, width)


@dataclass(frozen=True)
class Curve:
    """For each place of one pair of windows."""

    windows: Windows
    plain: Array  # the largest squared z-score of any feature, against the series' typical noise
    hits: Hits
    weights: Array  # of the features

    @cached_property
    def scores(self) -> Array:
        return self.hits.pooled(self.weights, len(self.plain))[0]

    @cached_property
    def _by_place(self) -> Array:
        return np.argsort(self.hits.places, kind="stable")

    def at(self, place: int) -> tuple[Array, Array]:
        """The features that score at this place, and their scores."""
        start, stop = np.searchsorted(self.hits.places, [place, place + 1], sorter=self._by_place)
        own = self._by_place[start:stop]
        return self.hits.series[own], self.hits.scores[own] * self.weights[self.hits.series[own]]


def score_curves(features: Array, noise: Array, group: Sequence[Windows]) -> list[Curve]:
    """For windows that share one size of block. `noise` is the features less any known steps."""
    means, calm = (block_means(rows, group[0].block) for rows in (features, noise))

    def scored(part: slice) -> list[tuple[Array, Array, Array, Array]]:
        sums = running_sums(means[part]), running_sums(calm[part])
        return [
            (plain.max(axis=0), hits.series + part.start, hits.places, hits.scores)
            for plain, hits in (
                step_scores(means[part], *sums, windows, len(means)) for windows in group
            )
        ]

    plains: list[Array] = [np.zeros(1, np.float32)] * len(group)
    found = []
    for part in ordered_map(scored, blocks(len(means), means.shape[1], CHUNK_CELLS)):
        plains = [np.maximum(plain, own[0]) for plain, own in zip(plains, part, strict=True)]
        found.append([own[1:] for own in part])
    return [
        Curve(
            windows, plain, Hits(*map(np.concatenate, zip(*own, strict=True))), np.ones(len(means))
        )
        for windows, plain, own in zip(group, plains, zip(*found, strict=True), strict=True)
    ]


def block_means(features: Array, block: int) -> Array:
    count = features.shape[-1] // block
    grouped = features[..., : count * block].reshape(*features.shape[:-1], count, block)
    return np.einsum("...k->...", grouped) / block


def running_sums(series: Array) -> Array:
    sums = np.zeros((len(series), series.shape[1] + 1))
    np.cumsum(series, axis=1, dtype=float, out=sums[:, 1:])
    return sums


def step_scores(
    series: Array, sums: Array, noise_sums: Array, windows: Windows, features: int
) -> tuple[Array, Hits]:
    """The plain squared z-scores, series x places, and the scores. `series` holds block means.

    A step must stand out both from the noise that is typical of the whole series, which is cheap to
    check, and from that in its own windows. Short windows and many features have more chances to be
    lucky, and are docked for them.
    """
    side, reach = windows.side, windows.side + windows.gap
    chances = series.shape[1] / windows.span * max(1, features / FEW_FEATURES)
    luck = np.float32(2 * np.log(chances) + MARGIN)
    totals = (sums[:, side:] - sums[:, :-side]).astype(np.float32)
    slope, variance = _typical_noise(noise_sums, windows)
    plain = np.square(totals[:, reach:] - totals[:, :-reach] - slope * (side * reach))
    plain /= 2 * side * variance
    which, places = np.divmod(np.flatnonzero(plain > luck), plain.shape[1])
    models = noise_models(side, windows.gap)
    stretches = sliding_window_view(series, windows.span, axis=1)
    scores = plain[which, places]
    for part in blocks(len(which), windows.span, cells=2**16):
        evidence = models.evidence(stretches[which[part], places[part]])
        np.minimum(scores[part], evidence, out=scores[part])
    kept = scores > luck
    return plain, Hits(which[kept], places[kept], scores[kept] - luck)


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
