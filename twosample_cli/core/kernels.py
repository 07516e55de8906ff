"""Distances, kernels, and random features whose inner products approximate the kernels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from twosample_cli.core.arrays import Array, subsample

KernelName = Literal["energy", "gaussian", "laplace"]


def squared_distances(a: Array, b: Array) -> Array:
    """|a_i - b_j|^2 by one matrix product, about a central point so offsets cost no digits."""
    origin = np.sort(b[:3], axis=0)[min(len(b), 3) // 2]
    left, right = (np.ones((len(own), own.shape[1] + 2), np.result_type(a, b)) for own in (a, b))
    for padded, own, place in (left, a, -2), (right, b, -1):
        offsets = np.subtract(own, origin, out=padded[:, :-2])
        padded[:, place] = np.einsum("ij,ij->i", offsets, offsets)
    right[:, :-2] *= -2
    squared = left @ right.T
    return squared.clip(0, np.inf, out=squared)


def gaussian(squared: Array, bandwidth: float) -> Array:
    """exp(-d^2 / 2s^2), floored far below rounding because subnormal numbers are slow."""
    exponent = squared * (-0.5 / float(bandwidth) ** 2)
    floor = np.log(np.finfo(exponent.dtype).tiny) / 3
    return np.exp(exponent.clip(floor, 0, out=exponent), out=exponent)


def gram(a: Array, b: Array, kernel: KernelName, bandwidth: float = 1.0) -> Array:
    """k(a_i, b_j). The energy kernel is -|a - b|, which makes MMD^2 the energy distance."""
    squared = squared_distances(a, b)
    if kernel == "gaussian":
        return gaussian(squared, bandwidth)
    negative = np.negative(np.sqrt(squared, out=squared), out=squared)
    return negative if kernel == "energy" else np.exp(negative / float(bandwidth))


def median_distance(points: Array, rng: np.random.Generator, rows: int = 400) -> float:
    """The median distance over random pairs of rows that differ; 1 if there are none."""
    some = subsample(points, rows, rng)
    gaps = (some - np.roll(some, lag, axis=0) for lag in range(1, 9))
    squared = np.concatenate([np.einsum("ij,ij->i", own, own) for own in gaps])
    distinct = np.sort(squared[squared > 0])
    return float(np.sqrt(distinct[len(distinct) // 2])) if distinct.size else 1.0


@dataclass(frozen=True)
class LandmarkFeatures:
    """Nystrom features: |mean phi(x) - mean phi(y)|^2 approaches MMD^2 as landmarks are added."""

    landmarks: Array
    basis: Array
    kernel: KernelName
    bandwidth: float

    @classmethod
    def fit(cls, landmarks: Array, kernel: KernelName, bandwidth: float = 1.0) -> LandmarkFeatures:
        # Centring makes the energy kernel positive definite, and leaves every MMD as it was.
        centring = np.eye(len(landmarks)) - 1 / len(landmarks)
        inner = centring @ gram(landmarks, landmarks, kernel, bandwidth) @ centring
        values, vectors = np.linalg.eigh(inner)
        kept = values > max(1e-6 * values[-1], 1e-12)
        return cls(
            landmarks, centring @ vectors[:, kept] / np.sqrt(values[kept]), kernel, bandwidth
        )

    def similarities(self, rows: Array) -> Array:
        """Times `basis` these are the features; sum over rows first, and multiply once."""
        return gram(rows, self.landmarks.astype(rows.dtype), self.kernel, self.bandwidth)
