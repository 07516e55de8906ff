"""Learning locations and bandwidths on the training rows.

Maximising the statistic outright overfits wherever no column stands out, so the start and the
length of the ascent are both chosen by cross-validation inside the training rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from twosample_cli.core.arrays import Array, subsample
from twosample_cli.core.kernels import median_distance
from twosample_cli.core.l1.features import FeatureMap, Fourier, MeanEmbedding
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.starts import Starts
from twosample_cli.core.l1.statistic import Statistic
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.screening import column_evidence, odd_pair

FOLDS, FOURIER_FOLDS = 3, 5  # on few rows, a window is found only from nearly all of them
ROWS_FOR_FEWER_FOLDS = 1000
ROWS_FOR_ONE_FOLD = 6000
MOST_STEPS = 12
LEARNING_RIDGE = 0.1
CLEAR_SCORE = 3.5
# Squared score that a search must gain over a simpler start, since its score is the noisier.
SEARCH_HANDICAP = 2.0
SEARCHES = ("search", "window")
# With this many rows for each parameter an ascent cannot overfit much, and a search among
# frequencies, which only lands near a peak, is judged after climbing it.
AMPLE_ROWS, TRIAL_STEPS = 300, 8
# In so few columns, a few steps gain more than validation on noisy folds can tell.
FEW_COLUMNS, SURE_STEPS = 2, 5
FEW_TESTED = 2000
FARTHEST = 50.0


@dataclass(frozen=True)
class Learned:
    features: FeatureMap
    start: str
    steps: int
    # Whether the signal lies in small differences between the features, which a ridge would drown.
    delicate: bool = True

    def ridge(self, tested: int) -> float:
        """Learned features overlap; on few rows, whitening their differences only adds noise."""
        if not self.delicate and tested < FEW_TESTED:
            return LEARNING_RIDGE
        return float(np.clip((15 / tested) ** 2, 1e-6, LEARNING_RIDGE))


@dataclass(frozen=True)
class Subspace:
    """Some columns, and the starts worth trying in them."""

    name: str
    columns: Array
    starts: tuple[str, ...]
    # Columns are chosen on all training rows, which flatters the squared score by about this much.
    optimism: float = 0.0


@dataclass(frozen=True)
class Fold:
    starts: Starts  # holds the rows to fit on
    held_out: Array
    design: Design  # of those

    def scores(self, start: FeatureMap, statistic: Statistic) -> Iterator[float]:
        """The witness's held-out z-score along the ascent: signed, so that noise averages out."""
        for features, witness in ascend(start, self.starts.rows, self.starts.n, statistic):
            yield float(self.design.z_scores(witness @ features(self.held_out)))


def learn(
    pooled: Array,
    design: Design,
    count: int,
    fourier: bool,
    statistic: Statistic,
    rng: np.random.Generator,
    hedge: bool = False,
) -> Learned:
    """The rows of each sample are in random order.

    `hedge` says that the test will have far more rows than these, and so can see differences that
    these cannot. Unless they show a clear one, the locations are then spread out.
    """
    rows, origin, unit = _standardised(pooled, rng)
    statistic = replace(statistic, ridge=LEARNING_RIDGE)
    trials: list[tuple[float, Subspace, Starts, str, Iterator[float]]] = []
    few = fourier and len(rows) < ROWS_FOR_FEWER_FOLDS
    held_out = design.folds(FOURIER_FOLDS if few else FOLDS)
    held_out = held_out if len(rows) < ROWS_FOR_ONE_FOLD else held_out[:1]
    for subspace in _subspaces(rows, design.n, fourier):
        whole = Starts(rows[:, subspace.columns], design.n, count, fourier, rng)
        folds = [_fold(whole, design, held) for held in held_out]
        for start in subspace.starts:
            paths = [fold.scores(getattr(fold.starts, start)(), statistic) for fold in folds]
            scores = (float(np.sum(step)) / np.sqrt(len(step)) for step in zip(*paths, strict=True))
            searched = start in SEARCHES
            ample = fourier and len(rows) >= AMPLE_ROWS * count * len(subspace.columns)
            seen = list(islice(scores, 1 + TRIAL_STEPS * (searched and ample)))
            merit = float(seen[-1] * abs(seen[-1])) - subspace.optimism
            merit -= SEARCH_HANDICAP * (searched and not ample)
            trials.append((merit, subspace, whole, start, chain(seen, scores)))

    merit, subspace, whole, start, path = max(trials, key=lambda trial: trial[0])
    if hedge and merit < CLEAR_SCORE**2:
        features = Starts(rows, design.n, count, fourier, rng).scattered()
        return Learned(features.embedded(slice(None), origin, unit), "scattered", 0)
    validated = np.fromiter(path, float, MOST_STEPS + 1)
    steps = int(np.argmax(validated >= validated.max() - 0.1))
    if len(subspace.columns) <= FEW_COLUMNS:
        steps = max(steps, SURE_STEPS)
    ascent = ascend(getattr(whole, start)(), whole.rows, whole.n, statistic)
    features, _ = next(islice(ascent, steps, None))
    features = features.embedded(subspace.columns, origin, unit)
    delicate = not fourier and start in ("spread", "covariance")
    return Learned(features, f"{start} in {subspace.name}", steps, delicate)


def _subspaces(rows: Array, n: int, fourier: bool) -> Iterator[Subspace]:
    width = rows.shape[1]
    searches = SEARCHES if fourier else SEARCHES[:1]
    yield Subspace("all columns", np.arange(width), ("mean", "spread", "covariance", *searches))
    if width == 1:
        return
    evidence = column_evidence(rows, n)
    ranked, luck = np.argsort(-evidence, kind="stable"), np.log(width)
    yield Subspace("one column", ranked[:1], ("mean", "search"), 1.3 * luck)
    few = max(2, int(np.count_nonzero(evidence > 2 * luck)))
    if few < width:
        optimism = 1.5 * few * np.log(width / few + 1)
        yield Subspace("a few columns", ranked[:few], ("mean", "covariance", *searches), optimism)
    if width > 2:
        yield Subspace("a pair of columns", odd_pair(rows, n), ("covariance",), 3 * luck)


def ascend(
    features: FeatureMap, rows: Array, n: int, statistic: Statistic
) -> Iterator[tuple[FeatureMap, Array]]:
    """Endless gradient ascent; yields the best features so far, with their witness's weights."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    best, length = -np.inf, 0.25
    trial = features
    while True:
        if isinstance(trial, MeanEmbedding):
            # A location outside the data would tell the user nothing.
            trial = replace(trial, locations=np.clip(trial.locations, low, high))
        values = trial(rows)
        value, witness, upstream = statistic.gradient(values, n)
        if value > best:
            best, features, weights, length = value, trial, witness, 1.2 * length
            yield features, weights
            gradient = features.gradient(rows, values, _tamed(upstream, rows))
        else:
            length /= 2.5
            yield features, weights
        trial = features.step(gradient, length)  # type: ignore[arg-type]


def _tamed(upstream: Array, rows: Array) -> Array:
    """Only the gradient's direction is used, so its size can be brought into the rows' type."""
    return (upstream / (np.abs(upstream).max() + 1e-100)).astype(rows.dtype)


def search_grid(
    pooled: Array,
    design: Design,
    count: int,
    fourier: bool,
    statistic: Statistic,
    rng: np.random.Generator,
) -> Learned:
    """The paper's baseline: random locations, and the best bandwidth of a grid."""
    rows, origin, unit = _standardised(pooled, rng)
    rows, ones = rows.astype(float), np.ones(rows.shape[1])
    draws = rng.normal(size=(count, rows.shape[1]))
    grid: list[FeatureMap] = [
        Fourier(draws / bandwidth, ones / bandwidth, 0 * ones)
        if fourier
        else MeanEmbedding(rows.mean(axis=0) + draws * rows.std(axis=0), ones / bandwidth)
        for bandwidth in median_distance(rows, rng) * 2 ** np.arange(-4, 3, 0.5)
    ]

    def value(features: FeatureMap) -> float:
        values = features(rows)
        return float(
            statistic(Moments.of(values[:, : design.n]), Moments.of(values[:, design.n :]))
        )

    return Learned(max(grid, key=value).embedded(slice(None), origin, unit), "random", 0)


def _standardised(rows: Array, rng: np.random.Generator) -> tuple[Array, Array, float]:
    """Rows of about unit spread in single precision, and the origin and unit that undo that."""
    some = np.sort(subsample(rows, 501, rng), axis=0)
    origin = some[len(some) // 2]
    unit = median_distance(rows, rng) / np.sqrt(2 * rows.shape[1])
    scaled = np.clip((rows - origin) / unit, -FARTHEST, FARTHEST).astype(np.float32)
    mean = scaled.mean(axis=0)
    return scaled - mean, origin + unit * mean, unit


def _fold(whole: Starts, design: Design, held: Array) -> Fold:
    starts = replace(whole, rows=whole.rows[~held], n=design.take(~held).n)
    return Fold(starts, whole.rows[held], design.take(held))
