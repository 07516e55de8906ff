"""Count, mean and scatter of features. Moments of separate blocks of rows merge exactly."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array


@dataclass(frozen=True)
class Moments:
    """`mean` and `scatter` may have a leading axis, one entry for each labelling."""

    count: int
    mean: Array
    scatter: Array  # the sum of (z - mean)(z - mean)^T

    @classmethod
    def of(cls, features: Array) -> Moments:
        """From features x rows."""
        centred = features.astype(float)
        mean = centred.sum(axis=1) / centred.shape[1]
        centred -= mean[:, None]
        return cls(centred.shape[1], mean, centred @ centred.T)

    @classmethod
    def from_sums(cls, count: int, sums: Array, products: Array) -> Moments:
        mean = sums / count
        return cls(count, mean, products - sums[..., :, None] * mean[..., None, :])

    def __add__(self, other: Moments) -> Moments:
        """The pairwise update of Chan, Golub and LeVeque."""
        count, gap = self.count + other.count, other.mean - self.mean
        between = np.outer(gap, gap) * (self.count * other.count / count)
        mean = self.mean + gap * (other.count / count)
        return Moments(count, mean, self.scatter + other.scatter + between)

    @property
    def covariance(self) -> Array:
        return self.scatter / max(self.count - 1, 1)
