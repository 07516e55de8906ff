"""How much each feature's mean varies from one ordinary batch to the next."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array

LARGE_BATCH = (
    0.75  # level: the quantile of the reference's sizes beyond which more rows add nothing
)


@dataclass(frozen=True)
class Spread:
    """A batch's mean is the centre, plus a batch effect, plus the noise of its own rows."""

    centres: Array
    between: Array  # the variance of the batch effect
    within: Array  # of one row
    shares: Array  # which features are shares of rows, and so are taken on the arcsine scale
    rows: float
    largest: float

    @classmethod
    def fit(cls, means: Array, sizes: Array, within: Array, shares: Array, real: bool) -> "Spread":
        """`means` is batches x features. Unless they are `real`, the batches are random parts.

        The batch effect is DerSimonian and Laird's moment estimate (1986). Real batches cannot show
        an effect far below their own noise, so a larger batch is held to no more than they are.
        """
        largest = float(np.quantile(sizes, LARGE_BATCH)) if real else np.inf
        weights = np.minimum(sizes, largest)
        weights = weights / weights.sum()
        within = np.where(shares, 0.25, within)
        spread = cls(
            weights @ means, 0 * within, within, shares, 1 / (weights**2 @ (1 / sizes)), largest
        )
        if not real or len(sizes) < 2:
            return spread
        overlap = weights @ weights
        total = weights @ np.square(spread.gaps(means, sizes)) / (1 - overlap)
        spread.between[:] = np.maximum(total - within * (weights @ (1 / sizes)), 0) * (1 + overlap)
        return spread

    def gaps(self, means: Array, sizes: Array) -> Array:
        """Anscombe's transformation gives a rare share the same noise as a common one."""
        gaps, rows = means - self.centres, sizes[:, None]

        def angle(shares: Array) -> Array:
            return np.arcsin(np.sqrt((shares.clip(0, 1) * rows + 3 / 8) / (rows + 3 / 4)))

        gaps[:, self.shares] = angle(means[:, self.shares]) - angle(self.centres[self.shares])
        return gaps

    def z_scores(self, means: Array, sizes: Array) -> Array:
        noise = 1 / np.minimum(sizes, self.largest)[:, None] + 1 / self.rows
        return self.gaps(means, sizes) / np.sqrt(self.between + self.within * noise + 1e-12)
