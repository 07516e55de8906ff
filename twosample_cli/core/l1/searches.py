"""Leads that only a search finds: a place among the rows, or a frequency on a lattice."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import gaussian, median_distance, squared_distances
from twosample_cli.core.survey.labellings import Labellings
from twosample_cli.core.survey.leads import FEW_COLUMNS, NARROW, Lead, soft_best

# Power against speed: a region of 2% of the rows holds some centres, unless the rows are many.
CENTRES, CENTRES_A_COLUMN, BUMP_CELLS = (48, 192), 64, 2**20
HALVINGS = 7  # speed: of the bandwidth, from 0.7 of the median distance
# Power: radians in a standard deviation between neighbours, whose waves correlate at 0.75.
SPACING = 0.75
# Speed: steps to each side, by the number of columns, for a lattice of a few thousand waves.
FULL_LATTICE = {1: 64, 2: 16, 3: 7, 4: 4}
PAIRED_HARMONICS = 40  # speed: with more columns, a wave takes two of them at most
# Power: a wave that turns less in a standard deviation shows only the mean and the spread.
SLOW = 1.8
POOL = 64  # speed: the candidates that a start is picked from


def bump_leads(
    rows: Array, labellings: Labellings, windowed: bool, rng: np.random.Generator
) -> Iterator[Lead]:
    """Bumps on random rows; each also less a wider one, which cancels how many rows are around.

    Each of the lead's vectors is a centre, then its bandwidth. A place that is `windowed` for waves
    is trusted further, since they have more freedom there than bumps do.
    """
    wanted = min(
        np.clip(BUMP_CELLS // len(rows), *CENTRES), CENTRES_A_COLUMN * rows.shape[1], len(rows)
    )
    centres = rows[rng.choice(len(rows), wanted, replace=False)]
    centres[0] = 0  # the middle, where in many columns no row is
    squared = squared_distances(centres, rows)
    bandwidths = 0.7 * median_distance(rows, rng) / 2 ** np.arange(HALVINGS)
    squares: list[Array] = []
    wider = None
    for bandwidth in bandwidths:
        bumps = gaussian(squared, bandwidth)
        if squares and bumps.sum(axis=1).max() < 4 + np.sqrt(len(rows)) / 4:
            break
        sums = labellings.sums(bumps)
        own = np.square(labellings.z_scores(sums, 1 / len(rows)))
        if wider is not None:
            terms, wide_terms = labellings.terms(sums), labellings.terms(wider)
            slopes = (terms * wide_terms).sum(axis=0) / (np.square(wide_terms).sum(axis=0) + 1e-12)
            own = np.maximum(own, labellings.z_scores(sums - slopes * wider, 1 / len(rows)) ** 2)
        squares.append(own)
        wider = sums
    level = np.argmax([soft_best(own[:1])[0] for own in squares])
    best = centres[np.argsort(-squares[level][0], kind="stable")]
    vectors = np.column_stack([best, np.full(len(best), bandwidths[level])])
    yield Lead(
        "place", soft_best(np.hstack(squares)), vectors, _trust(rows) if windowed else NARROW
    )


def wave_leads(rows: Array, labellings: Labellings) -> Iterator[Lead]:
    """The difference of the characteristic functions on a lattice.

    Each point of it is the sum of two from small sets, so all come from one matrix product. Each of
    the lead's vectors is a frequency, then what its complexity takes from its squared z-score.
    """
    if rows.shape[1] > PAIRED_HARMONICS // 2:  # every wave would be slow
        return
    left, right = _halves(rows.shape[1])
    steps = (SPACING / np.maximum(rows.std(axis=0), 0.1)).astype(rows.dtype)
    waves = []
    for half in left, right:
        phases = rows @ (half.astype(rows.dtype) * steps).T
        waves.append(np.empty(phases.shape, np.complex64))
        waves[-1].real, waves[-1].imag = np.cos(phases), np.sin(phases)
    lattice = (left[:, None] + right).reshape(-1, rows.shape[1])
    # One of each wave and its mirror image: the signs of the first entries that are not zero.
    signs = np.take_along_axis(np.sign(lattice), (lattice != 0).argmax(axis=1)[:, None], axis=1)
    order = np.lexsort((lattice * signs).T)
    distinct = np.diff((lattice * signs)[order], axis=0, prepend=0).any(axis=1)
    kept = order[distinct & (signs[order, 0] != 0)]
    lattice = lattice[kept]
    sums = labellings.products(*waves).reshape(len(labellings.groups.sizes), -1, 2)
    squares = sum(np.square(labellings.z_scores(sums[:, kept, part], 1e-4)) for part in (0, 1))
    # Slow waves in few columns are the likelier: the k-th simplest has a prior of 1/k.
    size = np.abs(lattice).sum(axis=1) + 2 * np.count_nonzero(lattice, axis=1)
    costs = 2 * np.log(np.sort(size).searchsorted(size, "right"))
    squares = squares - costs
    best = np.argsort(-squares[0], kind="stable")[:POOL]
    frequencies = lattice * steps
    turns = np.vecdot(frequencies @ (rows.T @ rows / len(rows)), frequencies)
    scores = soft_best(squares[:, turns >= min(SLOW**2, turns.max())])
    yield Lead("waves", scores, np.column_stack([frequencies[best], costs[best]]), _trust(rows))


def _trust(rows: Array) -> float:
    return 1 if rows.shape[1] <= FEW_COLUMNS else NARROW


def _halves(width: int) -> tuple[Array, Array]:
    """Two sets of whole frequencies whose sums are the lattice, up to sign."""
    if width == 1:
        side = int(np.sqrt(FULL_LATTICE[1]))
        return side * np.arange(side)[:, None], np.arange(side)[:, None]
    if width in FULL_LATTICE:
        every, split = range(-FULL_LATTICE[width], FULL_LATTICE[width] + 1), width // 2
        left = np.array(list(product(range(every.stop), *[every] * (split - 1))))
        right = np.array(list(product(every, repeat=width - split)))
        return np.pad(left, [(0, 0), (0, width - split)]), np.pad(right, [(0, 0), (split, 0)])
    harmonics = np.arange(1, min(PAIRED_HARMONICS // width, FULL_LATTICE[FEW_COLUMNS]) + 1)
    left = np.kron(harmonics[:, None], np.eye(width, dtype=int))
    return left, np.vstack([np.zeros((1, width), int), left, -left])
