"""Starts for the ascent: directions in which the means or the spreads differ.

With many columns most directions that look good are chance, so each recipe for finding them is
judged by cross-validation.
"""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.design import Design

FOLDS = 5
MOST_COMPONENTS = 128  # covariances are compared among this many principal components
COMPONENT_ROWS = 1_000
RIDGE = 0.05
CLEAR_SHIFT = 2.0  # in standard errors
MOST_CHOSEN_DIMENSIONS = 3
# In squared z-scores: the simpler answer wins a near tie.
DIMENSION_COST = 2.0
COLUMN_PREFERENCE = 1.0


@dataclass(frozen=True)
class Recipes:
    """What the recipes need of the pooled rows. It is blind to the labels."""

    scales: Array
    moments: tuple[Array, Array]
    axes: Array  # principal components
    whitening: Array
    components: Array

    @classmethod
    def of(cls, rows: Array) -> "Recipes":
        standard = _standardised(rows)
        some = standard[:: -(-len(rows) // max(COMPONENT_ROWS, 2**22 // rows.shape[1] ** 2))]
        _, lengths, axes = np.linalg.svd(some, full_matrices=False)
        axes, variances = axes[:MOST_COMPONENTS].T, lengths[:MOST_COMPONENTS] ** 2 / len(some)
        ridge = RIDGE * min(1.0, 10 * rows.shape[1] / len(some))
        scales = rows.std(axis=0)
        scales[~standard.any(axis=0)] = np.inf
        return cls(scales, _moments(rows), axes, (variances + ridge) ** -0.5, standard @ axes)

    def directions(self, weights: Array, count: int) -> Array:
        """Recipes x columns x `count` directions, strongest first, for a contrast of the rows."""
        shifts, widenings = (weights @ moment for moment in self.moments)
        strongest = np.argsort(-(shifts**2 + widenings**2))[:count]
        columns = np.arange(len(shifts))[:, None] == strongest
        change = (self.components.T * weights) @ self.components
        spreads = [
            self.axes @ _leading(change, stretch, count)
            for stretch in (np.ones_like(self.whitening), self.whitening)
        ]
        means = [
            shifts,
            np.where(np.abs(shifts) >= min(CLEAR_SHIFT, np.abs(shifts).max()), shifts, 0),
            self.axes @ (self.whitening**2 * (weights @ self.components)),
        ]
        leads = [[], *([s] for s in spreads), *([mean, spreads[1]] for mean in means)]
        recipes = np.stack([np.column_stack([*lead, columns])[:, :count] for lead in leads])
        return recipes / self.scales[:, None]


def best_start(rows: Array, design: Design, dimensions: int | None) -> Array:
    """The directions of the recipe, and unless given their number, that best predict new rows.

    The rows of each sample are in random order.
    """
    count = dimensions or min(MOST_CHOSEN_DIMENSIONS, rows.shape[1])
    recipes = Recipes.of(rows)
    folds = design.folds(FOLDS)
    confirmed = np.zeros(1)
    for held in folds:
        fitting = design.contrast(~held)
        projections = (rows @ basis for basis in recipes.directions(fitting, count))
        confirmed = confirmed + [_confirmation(p, fitting, design, held) for p in projections]
    evidence = np.cumsum(confirmed * np.abs(confirmed) / len(folds), axis=1)
    scores = (evidence - DIMENSION_COST * np.arange(count)) / np.sqrt(1 + np.arange(count))
    scores[0] += COLUMN_PREFERENCE
    if dimensions:
        scores[:, :-1] = -np.inf
    recipe, last = np.unravel_index(scores.argmax(), scores.shape)
    return recipes.directions(design.contrast(), count)[recipe, :, : last + 1]


def strength(projections: Array, weights: Array) -> float:
    """The summed squared z-scores of the differences in mean and in spread."""
    return float(sum(np.square(weights @ moment).sum() for moment in _moments(projections)))


def _confirmation(projections: Array, fitting: Array, design: Design, held: Array) -> Array:
    """For each direction, the z-score in the held rows of the change in the fitting rows."""
    moments = np.stack(_moments(projections))
    claimed, seen = fitting @ moments, design.z_scores(moments.transpose(1, 0, 2), held)
    return (claimed * seen).sum(axis=0) / np.maximum(np.linalg.norm(claimed, axis=0), 1e-12)


def _leading(change: Array, stretch: Array, count: int) -> Array:
    values, vectors = np.linalg.eigh(change * np.outer(stretch, stretch))
    return stretch[:, None] * vectors[:, np.argsort(-np.abs(values))[:count]]


def _moments(columns: Array) -> tuple[Array, Array]:
    """Uncorrelated scores of location (bounded, as ranks are) and of spread, with variance 1."""
    standard = _standardised(columns)
    location, squares = _standardised(np.tanh(standard)), standard**2
    explained = location * (np.einsum("ij,ij->j", location, squares) / len(columns))
    return location, _standardised(squares - explained)


def _standardised(columns: Array) -> Array:
    """Columns that are constant but for rounding become zero."""
    means = np.ones(len(columns)) @ columns / len(columns)
    centred = columns - means
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(columns))
    return centred / np.where(spread > 1e-9 * np.abs(means), spread, np.inf)
