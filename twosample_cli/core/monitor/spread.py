"""How much each feature's mean varies from one ordinary batch to the next."""

from dataclasses import astuple, dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array

# Level: the quantile of the reference's sizes beyond which rows add nothing, so that a batch larger
# than any before is not held to a finer standard. On uneven days of flights, 0.5 to 1 held the
# level alike, and 0.5 found 0.09 fewer faults with 12 days.
LARGE_BATCH = 0.75
# Level: a feature that the reference's rows never moved still has some noise. By judgement, a
# thousandth of that of a standardised one.
LEAST_VARIANCE = 1e-3


@dataclass(frozen=True)
class Noise:
    """Of each feature, from row to row."""

    shares: Array  # which are shares of rows, and so are taken on the arcsine scale
    variances: Array
    reaches: Array  # the farthest that one row lies from the mean; 0 for a share
    floors: Array | float = 0.0  # of the batch effect's variance

    @classmethod
    def of(cls, features: Array) -> Noise:
        """From rows x features."""
        shares = (features.min(axis=0) >= 0) & (features.max(axis=0) <= 1)
        reaches = np.abs(features - features.mean(axis=0)).max(axis=0)
        variances = np.where(shares, 0.25, features.var(axis=0) + LEAST_VARIANCE)
        return cls(shares, variances, reaches * ~shares)

    def with_count(self, floor: float) -> Noise:
        """With the log of a batch's rows, and its least variance. That is the same for all, or a
        batch that is far too small would excuse itself."""
        shares, variances, reaches = (np.concatenate([own, [0]]) for own in astuple(self)[:3])
        return Noise(shares > 0, variances, reaches, np.append(0 * self.variances, floor))


@dataclass(frozen=True)
class Spread:
    """A batch's mean is the centre, plus a batch effect, plus the noise of its own rows."""

    noise: Noise
    centres: Array
    between: Array  # the variance of the batch effect
    rows: float  # behind the centres
    largest: float

    @classmethod
    def fit(cls, means: Array, sizes: Array, noise: Noise, real: bool) -> Spread:
        """`means` is batches x features. Unless they are `real`, the batches are random parts.

        The batch effect is a moment estimate, as in a meta-analysis. Real batches cannot show an
        effect far below their own noise, so a larger batch is held to no more than they are.
        """
        largest = float(np.quantile(sizes, LARGE_BATCH)) if real else np.inf
        weights = np.minimum(sizes, largest)
        weights = weights / weights.sum()
        spread = cls(noise, weights @ means, 0 * means[0], 1 / (weights**2 @ (1 / sizes)), largest)
        if not real or len(sizes) < 2:
            return spread
        overlap = weights @ weights
        total = weights @ np.square(spread.gaps(means, sizes)) / (1 - overlap)
        between = np.maximum(total - noise.variances * (weights @ (1 / sizes)), noise.floors)
        return replace(spread, between=between * (1 + overlap))

    def gaps(self, means: Array, sizes: Array) -> Array:
        """Anscombe's transformation gives a rare share the same noise as a common one."""
        gaps, own = means - self.centres, self.noise.shares
        rows = np.minimum(sizes, self.rows)[:, None]

        def angle(shares: Array) -> Array:
            return np.arcsin(np.sqrt((shares.clip(0, 1) * rows + 3 / 8) / (rows + 3 / 4)))

        gaps[:, own] = angle(means[:, own]) - angle(self.centres[own])
        return gaps

    def z_scores(self, means: Array, sizes: Array) -> Array:
        """By Bernstein's inequality, so that a few wild rows in a small batch prove little."""
        gaps = self.gaps(means, sizes)
        each = 1 / np.minimum(sizes, self.largest)[:, None] + 1 / self.rows
        within = self.noise.variances + self.noise.reaches * np.abs(gaps) / 3
        return gaps / np.sqrt(self.between + within * each + 1e-12)
