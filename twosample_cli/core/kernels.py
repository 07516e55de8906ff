"""Distances, kernels, and random features whose inner products approximate the kernels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from twosample_cli.core.arrays import Array

KernelName = Literal["energy", "gaussian", "laplace"]


def squared_distances(a: Array, b: Array) -> Array:
    """|a_i - b_j|^2 by one matrix product, about a row of b so that offsets cost no digits."""
    a, b = a - b[0], b - b[0]
    squared = a @ (-2 * b.T)
    squared += np.einsum("ij,ij->i", a, a)[:, None]
    squared += np.einsum("ij,ij->i", b, b)
    return np.maximum(squared, 0, out=squared)


def gaussian(squared: Array, bandwidth: float) -> Array:
    """exp(-d^2 / 2s^2), floored far below rounding because subnormal numbers are slow."""
    exponent = squared * (-0.5 / float(bandwidth) ** 2)
    floor = np.log(np.finfo(exponent.dtype).tiny) / 3
    return np.exp(np.maximum(exponent, floor, out=exponent), out=exponent)


def gram(a: Array, b: Array, kernel: KernelName, bandwidth: float = 1.0) -> Array:
    """k(a_i, b_j). The energy kernel is -|a - b|, which makes MMD^2 the energy distance."""
    squared = squared_distances(a, b)
    if kernel == "gaussian":
        return gaussian(squared, bandwidth)
    negative = np.negative(np.sqrt(squared, out=squared), out=squared)
    return negative if kernel == "energy" else np.exp(negative / float(bandwidth))


def median_distance(points: Array, rng: np.random.Generator, rows: int = 300) -> float:
    """The median distance between distinct rows of a subsample; 1 if there are none."""
    some = points if len(points) <= rows else points[rng.choice(len(points), rows, replace=False)]
    squared = squared_distances(some - np.median(some, axis=0), some - np.median(some, axis=0))
    distinct = squared[squared > 1e-12 * np.mean(squared, axis=1).min()]
    return float(np.sqrt(np.median(distinct))) if distinct.size else 1.0


@dataclass(frozen=True)
class LandmarkFeatures:
    """Nystrom features: |mean phi(x) - mean phi(y)|^2 approaches MMD^2 as landmarks are added."""

    landmarks: Array
    basis: Array
    kernel: KernelName
    bandwidth: float

    @classmethod
    def fit(
        cls, landmarks: Array, kernel: KernelName, bandwidth: float = 1.0
    ) -> "LandmarkFeatures":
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
        return gram(rows, self.landmarks, self.kernel, self.bandwidth)
