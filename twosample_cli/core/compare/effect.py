"""How large the difference is: the AUC of a witness, on rows that it was not fitted to."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.compare.features import Features
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.lingering import BOUNDLESS

MOST_TRAINING = 20_000
MOST_TESTED = 100_000
MOST_FEATURES = 320
Z_95 = 1.959964


def held_out_auc(
    rows: Array, design: Design, features: Features, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The AUC, and the ends of its 95% interval."""
    training, tested = design.split(0.5, MOST_TRAINING, rng)
    # One unit cannot be split, and lingering blocks would teach the witness their own swings.
    if design.lingering >= BOUNDLESS or not all(
        design.take(own).sizes.all() for own in (training, tested)
    ):
        training, tested = Design(design.labels).split(0.5, MOST_TRAINING, rng)
    tested = np.concatenate([tested[design.labels[tested] == s][:MOST_TESTED] for s in (0, 1)])
    x, y = np.split(rows[training], [design.take(training).n])
    return auc_interval(Witness.fit(x, y, features)(rows[tested]), design.take(tested))


@dataclass(frozen=True)
class Witness:
    """A score for any row, which is higher where the second sample is denser."""

    features: Features
    chosen: Array
    weights: Array

    @classmethod
    def fit(cls, x: Array, y: Array, features: Features) -> "Witness":
        return cls(features, *_discriminant(x, y, features))

    def __call__(self, rows: Array) -> Array:
        parts = (self.features(rows[part]).take(self.chosen, axis=1) for part in _blocks(rows))
        return np.concatenate([np.vecdot(part, self.weights) for part in parts])


def _blocks(rows: Array) -> list[slice]:
    return blocks(len(rows), 1, cells=512)


def _discriminant(x: Array, y: Array, features: Features) -> tuple[Array, Array]:
    """Fisher's discriminant under a Gaussian prior, whose variances are estimated from the rows."""
    (mean_x, square_x), (mean_y, square_y) = (_means(rows, features) for rows in (x, y))
    size, share = len(x) * len(y) / (len(x) + len(y)), len(x) / (len(x) + len(y))
    centre, gap = share * mean_x + (1 - share) * mean_y, mean_y - mean_x
    spread = np.sqrt(np.maximum(share * square_x + (1 - share) * square_y - centre**2, 0) + 1e-5)
    prior = size * np.square(gap / spread)
    for name, family in features.families(prior[None]).items():
        family[0] = _prior_variances(family[0], floor=0.05 if name in ("ranks", "axes") else 0)
    chosen = np.argsort(-prior, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(prior))]

    scale = np.sqrt(prior[chosen]) / spread[chosen]
    within = np.zeros((len(chosen), len(chosen)))
    for rows, mean in ((x, mean_x), (y, mean_y)):
        for part in _blocks(rows):
            centred = features(rows[part]).take(chosen, axis=1) - mean[chosen].astype(np.float32)
            within += centred.T @ centred / (len(x) + len(y))
    system = scale[:, None] * within * scale + np.diag(1 + 1e-4 * prior[chosen])
    return chosen, scale * np.linalg.solve(system, scale * gap[chosen])


def _means(rows: Array, features: Features) -> Array:
    """The mean of each feature and of its square."""
    parts = (features(rows[part]) for part in _blocks(rows))
    sums = [(part.sum(axis=0), np.square(part).sum(axis=0)) for part in parts]
    return np.sum(sums, axis=0, dtype=float) / len(rows)


def _prior_variances(squares: Array, floor: float) -> Array:
    """Units x terms: what the squared z-scores show beyond noise, as a term and one by one."""
    units = max(len(squares), 1)
    luck = 2 * np.log(squares.size + 1) + 2
    common = np.minimum(squares, luck).sum(axis=0) / units - 1 - 2 * np.sqrt(2 / min(units, 50))
    prior = np.maximum(common, 0) + np.maximum(squares - luck, 0)
    # Locations always have a voice, so that a shift too small to show here is not ruled out.
    prior[:, 0] += floor * (1 + squares[:, 0])
    return prior


def auc_interval(scores: Array, design: Design) -> tuple[float, float, float]:
    """P(second > first), ties counting half, with Wilson's interval at DeLong's variance.

    The rows of a unit are summed before they are squared (Obuchowski 1997).
    """
    first, second = np.split(scores, [design.n])

    def share_below(values: Array, others: Array) -> Array:
        ordered = np.sort(others)
        return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (
            2 * len(others)
        )

    wins, losses = share_below(second, first), share_below(first, second)
    auc = float(wins.mean())
    moves = np.concatenate([(losses.mean() - losses) / len(first), (wins - auc) / len(second)])
    smaller = min(len(np.unique(units)) for units in np.split(design.numbered, [design.n]))
    variance = np.square(np.bincount(design.numbered, moves)).sum() * smaller / max(smaller - 1, 1)
    # The estimate of the variance is itself noisy on few units, and is 0 when they separate fully.
    variance *= 1 + 3 / smaller
    trials = (
        auc * (1 - auc) / variance
        if variance > 1e-20
        else min(len(first), len(second), 2 * smaller)
    )
    # Near 1 the variance rests on a few pairs, so it may not fall far below that of untied noise.
    trials = min(trials, 4 * len(first) * len(second) / (len(first) + len(second)))
    middle = (auc + Z_95**2 / (2 * trials)) / (1 + Z_95**2 / trials)
    half = Z_95 * np.sqrt(auc * (1 - auc) * trials + Z_95**2 / 4) / (trials + Z_95**2)
    return auc, float(np.clip(middle - half, 0, auc)), float(np.clip(middle + half, auc, 1))
