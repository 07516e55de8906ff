"""A score for any row, which is higher where the second sample is denser.

A logistic regression on the views' most changed features is nearly the best on smooth differences.
Boosted trees then learn what it leaves, for as long as rows set aside agree.
"""

from collections.abc import Sequence

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.compare.boosting import Forest
from twosample_cli.core.compare.coding import Coding
from twosample_cli.core.compare.summing import sums_by_group
from twosample_cli.core.compare.views.base import View
from twosample_cli.core.compare.views.margins import Margins
from twosample_cli.core.compare.views.surprise import Surprise
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Groups
from twosample_cli.parallel import ordered_map

# Speed.
MOST_MARGINS, MOST_OTHERS, MOST_SPLIT_COLUMNS, SCREENING_GROUPS, NEWTON_STEPS = 256, 40, 24, 100, 4
FOLDS = 5
BROKEN = 50.0  # power: a squared z-score from which a broken relation bends the pooled fit
VOICE = 0.05  # power: every location's least prior, so that a shift too small to show still counts


class Witness:
    def __init__(
        self,
        coding: Coding,
        views: Sequence[View],
        codes: Array,
        design: Design,
        rng: np.random.Generator,
    ) -> None:
        """`codes` are the training rows', each sample's in random order."""
        self.coding, second = coding, design.labels != 0
        # Each sample weighs half, so that a score of 0 is even odds at any sizes.
        weights = np.where(second, design.n, len(design) - design.n) / (len(design) / 2)
        weights = (weights / weights.max()).astype(np.float32)
        size = design.sizes.prod() / len(design)
        self.chosen, priors, self.split = _screen(coding, views, codes, design, rng)
        self.surprise = [view for view in views if isinstance(view, Surprise)]
        if any(
            view in self.surprise and own.max() * len(own) > BROKEN
            for (view, _), own in zip(self.chosen, priors, strict=True)
        ):
            # The pooled fit is then true of neither sample, and each has one of its own.
            own = (Surprise(coding, codes[:, side]) for side in (~second, second))
            self.surprise = [view for view in own if view.width]
            self.chosen += [(view, np.arange(view.bars.shape[1])) for view in self.surprise]
            priors += [np.full(view.bars.shape[1], BROKEN / 10) for view in self.surprise]
        folds = design.folds(FOLDS) if design.sizes.min() > 1 else [np.zeros(len(design), bool)]
        self.odds = {
            row: _log_odds(codes[row], second, weights) for row in coding.level_rows.values()
        }
        features = self._features(codes)
        for place, row in enumerate(self.odds):
            for held in folds:  # a level's odds must not know the row that they are for
                odds = _log_odds(codes[row, ~held], second[~held], weights[~held])
                features[held, place] = odds[codes[row, held]]
        self.centres, self.spreads = features.mean(axis=0), features.std(axis=0) + 1e-4
        features = (features - self.centres) / self.spreads
        z = design.z_scores(features[:, : len(self.odds)]) if self.odds else np.empty(0)
        priors = np.hstack([np.maximum(z**2 - 4, 1e-3), *priors]) / size
        fitted = ~folds[0]
        self.slopes, self.intercept = _logistic(
            features[fitted], second[fitted], weights[fitted], priors
        )
        scores = features @ self.slopes + self.intercept
        self.orders = {
            j: np.argsort(
                np.argsort(_log_odds(codes[j], second, weights)[: coding.counts.shape[1]])
            )
            for j in np.intersect1d(self.split, coding.nominal).tolist()
        }
        self.forest = Forest(self._splittable(codes), scores, second, weights, folds[0])
        if not self.forest.trees:
            self.slopes, self.intercept = _logistic(features, second, weights, priors)

    def __call__(self, codes: Array) -> Array:
        def scored(part: slice) -> Array:
            features = (self._features(codes[:, part]) - self.centres) / self.spreads
            linear = features @ self.slopes + self.intercept
            return (
                linear + self.forest(self._splittable(codes[:, part]))
                if self.forest.trees
                else linear
            )

        return np.concatenate(list(ordered_map(scored, blocks(codes.shape[1], 1, 4096))))

    def _features(self, codes: Array) -> Array:
        odds = [own[codes[row], None] for row, own in self.odds.items()]
        parts = [view.features(codes, chosen) for view, chosen in self.chosen]
        return np.hstack([np.empty((codes.shape[1], 0)), *odds, *parts], dtype=np.float32)

    def _splittable(self, codes: Array) -> Array:
        """Ordered values for the trees, with levels in the order of their odds."""
        columns = [self.orders[j][codes[j]] if j in self.orders else codes[j] for j in self.split]
        surprises = [view.surprises(codes)[-MOST_SPLIT_COLUMNS:] for view in self.surprise]
        return np.vstack([*columns, *surprises], dtype=np.float32)


def _screen(
    coding: Coding, views: Sequence[View], codes: Array, design: Design, rng: np.random.Generator
) -> tuple[list[tuple[View, Array]], list[Array], Array]:
    """Each view's features that differ, their prior variances, and the columns that trees split."""
    groups = Groups.of(Design(design.labels, design.units), rng, SCREENING_GROUPS)
    chosen, priors, evidence = [], [], np.zeros(len(coding.scales))
    for view, sums in zip(
        views, sums_by_group(views, codes, groups, rng, design.sizes.min()), strict=True
    ):
        terms = sums.terms[0]
        squares = np.square(sums.differences(groups.observed)) / (
            np.square(terms).sum(axis=0) + 1e-6
        )
        squares = squares / np.maximum(1 - squares / len(terms), 0.02)  # Student's t
        margins = isinstance(view, Margins)
        prior = _prior_variances(
            squares.reshape(-1, view.count if isinstance(view, Margins) else 1)
        )
        prior[:, 0] += margins * VOICE * (1 + squares[:: prior.shape[1]])
        prior = prior.ravel()
        most = min(MOST_MARGINS if margins else MOST_OTHERS, np.count_nonzero(prior))
        if len(own := np.argsort(-prior, kind="stable")[:most]):
            chosen.append((view, own))
            # Features of one view overlap, and each shows the whole of what they share.
            priors.append(prior[own] / (1 if margins else len(own)))
        for column in view.feature_owners.T:
            np.maximum.at(evidence, column[column >= 0], squares[column >= 0])
    return chosen, priors, np.argsort(-evidence, kind="stable")[:MOST_SPLIT_COLUMNS]


def _prior_variances(squares: Array) -> Array:
    """Units x terms: what the squared z-scores show beyond noise, as a term and one by one."""
    luck = 2 * np.log(squares.size + 1) + 2
    common = np.minimum(squares, luck).mean(axis=0) - 1 - 2 * np.sqrt(2 / min(len(squares), 50))
    return np.maximum(common, 0) + np.maximum(squares - luck, 0)


def _log_odds(codes: Array, second: Array, weights: Array) -> Array:
    """For every code that there can be, shrunk by half a row on each side."""
    before, after = (np.bincount(codes[own], weights[own], 2**16) for own in (~second, second))
    return np.log((after + 0.5) / (before + 0.5)).astype(np.float32)


def _logistic(features: Array, second: Array, weights: Array, priors: Array) -> tuple[Array, float]:
    """Newton's steps towards the mode, under Gaussian priors with these variances."""
    features = np.hstack([features, np.ones((len(features), 1), np.float32)])
    precisions, slopes = np.append(1 / np.minimum(priors, 4), 1e-3), np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 0.5 + np.tanh(features @ slopes.astype(np.float32) / 2) / 2
        curved = features * np.sqrt(weights * np.maximum(chances * (1 - chances), 0.01))[:, None]
        gradient = (weights * (second - chances)) @ features - precisions * slopes
        step = np.linalg.solve(curved.T @ curved + np.diag(precisions), gradient)
        slopes += step
        if step @ gradient < 1:
            break
    return slopes[:-1].astype(np.float32), float(slopes[-1])
