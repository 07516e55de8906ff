"""Learning locations and bandwidths on the training rows.

Maximising the statistic outright overfits wherever no column stands out. So a survey chooses the
columns and the start, and the length of the ascent is cross-validated inside the training rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from twosample_cli.core.arrays import Array, subsample
from twosample_cli.core.kernels import median_distance
from twosample_cli.core.l1.features import FeatureMap, Fourier, MeanEmbedding
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.searches import bump_leads, wave_leads
from twosample_cli.core.l1.starts import Starts
from twosample_cli.core.l1.statistic import Statistic
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.survey.labellings import Labellings
from twosample_cli.core.survey.leads import FEW_COLUMNS, Lead, joint_rank, likeliest, narrowed
from twosample_cli.core.survey.moments import moment_leads, wide_pair_lead

FOLDS, ROWS_FOR_ONE_FOLD = 3, 6000  # speed: on many rows one fold is sure enough
MOST_STEPS = 12  # speed: the step length has shrunk to little by then
LEARNING_RIDGE = 0.1  # power: keeps the ascent from chasing differences between like features
CLEAR_PROMINENCE = 5.0  # power: beyond what the best of the leads tends to reach by chance
# Power: a search only lands near a peak, and in few columns climbing it cannot overfit much.
SEARCHES, SURE_STEPS = ("place", "waves"), 8
FEW_TESTED = 2000  # power: rows below which a ridge gains more than it costs
FARTHEST = 50.0  # a numerical guard, in units of spread: keeps squares within single precision


@dataclass(frozen=True)
class Learned:
    """Features fitted to the training rows, and how they were found."""

    features: FeatureMap
    start: str
    steps: int
    # Whether the signal lies in small differences between the features, which a ridge would drown.
    delicate: bool = True
    rank: int | None = None  # of the true labels in the survey

    def ridge(self, tested: int) -> float:
        """Learned features overlap; on few rows, whitening their differences only adds noise."""
        if not self.delicate and tested < FEW_TESTED:
            return LEARNING_RIDGE
        return float(np.clip((15 / tested) ** 2, 1e-6, LEARNING_RIDGE))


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
    labellings = Labellings.of(design, rng)

    def survey(rows: Array) -> list[Lead]:
        rows = rows[labellings.index]
        waves = wave_leads(rows, labellings) if fourier else ()
        bumps = bump_leads(rows, labellings, fourier, rng)
        return [*moment_leads(rows, labellings, rng), *bumps, *waves]

    leads = survey(rows)
    rank, lead = joint_rank(leads), likeliest([*leads, *wide_pair_lead(rows, design.n)])
    if hedge and lead.prominence < CLEAR_PROMINENCE:
        features = Starts(rows, design.n, count, fourier, rng).scattered()
        return Learned(features.embedded(slice(None), origin, unit), "scattered", 0)

    lead, columns, where = narrowed(lead, rows, survey)
    rows = rows if where == "all columns" else rows[:, columns]
    start, steps = Starts(rows, design.n, count, fourier, rng).following(lead), SURE_STEPS
    if len(columns) > FEW_COLUMNS or lead.kind not in SEARCHES:
        steps = _validated_steps(start, rows, design, statistic)
    features, _ = next(islice(ascend(start, rows, design.n, statistic), steps, None))
    delicate = not fourier and lead.kind in ("spread", "contrast")
    features = features.embedded(columns, origin, unit)
    return Learned(features, f"{lead.kind} in {where}", steps, delicate, rank)


def _validated_steps(start: FeatureMap, rows: Array, design: Design, statistic: Statistic) -> int:
    """The fewest steps at which the witness's held-out z-score is near its best."""
    folds = design.folds(FOLDS)[: 1 if len(rows) >= ROWS_FOR_ONE_FOLD else None]
    scores = np.zeros(MOST_STEPS + 1)
    for held in folds:
        path = ascend(start, rows[~held], design.take(~held).n, statistic)
        held_rows, own = rows[held], design.take(held)
        witnesses = [w @ features(held_rows) for features, w in islice(path, len(scores))]
        scores += own.z_scores(np.column_stack(witnesses)) / np.sqrt(len(folds))
    return int(np.argmax(scores >= scores.max() - 0.1))


def ascend(
    features: FeatureMap, rows: Array, n: int, statistic: Statistic
) -> Iterator[tuple[FeatureMap, Array]]:
    """Endless gradient ascent; yields the best features so far, with their witness's weights."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    best, length = -np.inf, 0.25
    trial = features
    while True:
        if isinstance(trial, MeanEmbedding):
            # Far outside the data a bump would reach no row.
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
