"""The views: statistics of the feature differences, each suited to one kind of change."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.features import Features
from twosample_cli.core.resampling.sums import GroupSums

FEW_UNITS = 64  # power: fewer cannot estimate how 16 terms go together
# Each view's share of alpha.
WEIGHTS = {
    "columns": 0.24,
    "locations": 0.36,
    "axes": 0.04,
    "spreads": 0.05,
    "covariance": 0.05,
    "whitened covariance": 0.04,
    "pairs": 0.08,
    "local": 0.05,
    "kernel": 0.09,
}


@dataclass(frozen=True)
class Standardiser:
    """Turns a family's differences into z-scores, each term net of its unit's earlier terms."""

    whitening: Array  # units x terms x terms, lower triangular
    skewness: Array  # units x terms x 1
    units: int  # if there are so few that z-scores crowd against their bound; or 0

    @classmethod
    def fit(cls, terms: Array, skew: float, apart: bool, units: int) -> "Standardiser":
        """From `GroupSums.terms`: the exact moments of the differences over the labellings.

        With `apart`, each term is scaled alone.
        """
        values = np.ascontiguousarray(terms.transpose(1, 2, 0))
        covariance = (values @ values.mT).astype(float)
        covariance *= np.eye(values.shape[1]) if apart else 1
        variances = covariance.diagonal(axis1=1, axis2=2)
        ridge = (0.01 * variances + 1e-8)[..., None] * np.eye(values.shape[1])
        whitening = np.linalg.inv(np.linalg.cholesky(covariance + ridge)).astype(np.float32)
        whitened = _times(whitening, values)
        third = np.vecdot(np.square(whitened), whitened)[..., None]
        return cls(whitening, third * np.float32(skew), units)

    def scores(self, differences: Array) -> Array:
        """Units x terms x labellings.

        With unequal samples a rare feature has one long tail, which would drown every other
        feature in a maximum. Bernstein's inequality says how much to shorten it.
        """
        scores = _times(self.whitening, np.ascontiguousarray(differences.transpose(1, 2, 0)))
        if self.skewness.any():
            scores /= np.sqrt(1 + np.maximum(self.skewness * scores, 0) / 3)
        if self.units:
            # Student's t as a normal deviate, so that a perfect split outranks a good one.
            explained = np.minimum(np.square(scores) / self.units, 0.999)
            scores = np.copysign(np.sqrt((1.5 - self.units) * np.log1p(-explained)), scores)
        return scores


def _times(matrices: Array, values: Array) -> Array:
    return matrices * values if matrices.shape[1] == 1 else matrices @ values


@dataclass(frozen=True)
class Scores:
    """One batch of labellings, which run along the last axis."""

    z: dict[str, Array]  # by family
    by_column: Array  # the evidence against each of the file's columns
    views: dict[str, Array]  # the kernel view has a row for each bandwidth


@dataclass(frozen=True)
class Views:
    features: Features
    sums: GroupSums
    starts: Array  # the first encoded column of each of the file's columns
    standardisers: dict[str, Standardiser]
    apart: bool  # whether a column's terms overlap, so that their squares cannot be added

    @classmethod
    def fit(cls, features: Features, sums: GroupSums, starts: Array) -> "Views":
        terms, skew = sums.terms
        families = features.families(terms).items()
        units = len(terms) if sums.groups.sizes.max() > 1 and 2 < len(terms) < FEW_UNITS else 0
        # What was adjusted term by term would not fit their combinations.
        apart = units > 0 or sums.groups.lingering > 0 or sums.observed is not None
        fitted = {name: Standardiser.fit(family, skew, apart, units) for name, family in families}
        return cls(features, sums, starts, fitted, apart)

    def score(self, weights: Array) -> Scores:
        raw = self.features.families(self.sums.differences(weights))
        z = {name: self.standardisers[name].scores(raw[name]) for name in raw}
        squares = {name: np.square(scores) for name, scores in z.items()}
        ranks, by_column = squares["ranks"], self._by_column(squares["ranks"])
        first, second = self.features.axis_pairs
        # A change along one axis is likelier than one between two, and there are fewer of them.
        axis_prior = np.where(first == second, 0, np.log(len(first)))[:, None].astype(np.float32)
        dependence = [squares["pairs"][:, 0], squares["curved"].reshape(-1, len(weights)) - 3]
        views = {
            "columns": _soft_maximum(by_column),
            "locations": ranks[:, 0].sum(axis=0),
            "axes": squares["axes"].sum(axis=(0, 1)),
            "spreads": ranks[:, 1].sum(axis=0) + np.square(z["ranks"][:, 1].sum(axis=0)) / 4,
            "covariance": np.square(raw["covariance"][..., 0]) @ (1 + (first != second)),
            "whitened covariance": squares["covariance"].sum(axis=(0, 1)),
            "pairs": _soft_maximum(
                np.vstack([*dependence, squares["covariance"][:, 0] - axis_prior]) / 2
            ),
            "local": _soft_maximum(squares["bumps"].reshape(-1, len(weights)) / 2),
            "kernel": np.square(raw["bumps"]).sum(axis=1).T,
        }
        return Scores(z, by_column, views)

    def _by_column(self, squares: Array) -> Array:
        """The best of location, spread and shape, each docked for how many ways it could win."""
        terms = squares.shape[1]
        ways = [
            _surprise(squares[:, 0], 1),
            _surprise(squares[:, 1], 1) - 1,
            _surprise(squares[:, 2:].max(axis=1), 1) - 1.5 - np.log(terms),
        ]
        if not self.apart:
            ways += [
                _surprise(squares[:, :4].sum(axis=1), 4) - 1,
                _surprise(squares.sum(axis=1), terms) - 2,
            ]
        evidence = np.maximum.reduce(ways)
        if len(self.starts) == len(squares):
            return evidence
        counts = np.diff(self.starts, append=len(squares))[:, None]
        best = np.maximum.reduceat(evidence, self.starts) - np.log(counts)
        return np.maximum(best, _surprise(np.add.reduceat(squares[:, 0], self.starts), counts) - 1)


def _surprise(chi2: Array, freedom: Array | int) -> Array:
    """About -log p of a chi-squared value: Chernoff's exponent, signed, as a normal deviate."""
    ratio = chi2 / freedom + 1e-9
    deviate = np.sqrt(np.maximum(freedom * (ratio - 1 - np.log(ratio)), 0)) * np.sign(ratio - 1)
    deviate = np.maximum(deviate + 0.45 / freedom**0.5, 0)
    return deviate * (deviate + 1) / 2


def _soft_maximum(values: Array) -> Array:
    top = values.max(axis=0)
    return top + np.log(np.exp(np.maximum(values - top, -30)).sum(axis=0))
