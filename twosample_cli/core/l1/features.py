"""The two feature maps, each with its closed-form gradient.

Both take rows x columns and give features x rows. `weights` are inverse bandwidths, one a column;
a column of weight 0 is not looked at.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from twosample_cli.core.arrays import CACHED_CELLS, Array, blocks
from twosample_cli.core.kernels import gaussian


def _bumps(centres: Array, weights: Array, rows: Array) -> Array:
    used = slice(None) if weights.all() else np.flatnonzero(weights)
    centres, weights = centres[:, used], weights[used]
    # About a central one, so that an offset costs no digits.
    origin = np.sort(centres[:3], axis=0)[min(len(centres), 3) // 2]
    others = (centres - origin) * weights
    origin, weights, others = (own.astype(rows.dtype) for own in (origin, weights, others))
    squared = np.empty((len(centres), len(rows)), rows.dtype)
    for part in blocks(len(rows), len(weights), CACHED_CELLS):
        offsets = rows[part, used] - origin
        offsets *= weights
        squared[:, part] = np.einsum("ij,ij->i", offsets, offsets)
        if len(centres) > 1:
            squared[:, part] += (-2 * others) @ offsets.T
    squared += np.vecdot(others, others)[:, None]
    return gaussian(squared, 1.0)


def _bump_gradients(
    centres: Array, weights: Array, rows: Array, pull: Array
) -> tuple[Array, Array]:
    """By the centres and by log weights, where `pull` is upstream gradient times bump."""
    mass, first = pull.sum(axis=1)[:, None], pull @ rows
    second = pull.sum(axis=0) @ np.square(rows) - (2 * first * centres - mass * centres**2).sum(0)
    return weights**2 * (first - mass * centres), -(weights**2) * second


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-30)


@dataclass(frozen=True)
class MeanEmbedding:
    """z_j = exp(-|w (x - T_j)|^2 / 2)."""

    locations: Array
    weights: Array

    def __call__(self, rows: Array) -> Array:
        return _bumps(self.locations, self.weights, rows)

    def gradient(self, rows: Array, features: Array, upstream: Array) -> Self:
        """Of sum(upstream * features), by each field; by the logarithm for the weights."""
        return type(self)(*_bump_gradients(self.locations, self.weights, rows, upstream * features))

    def step(self, gradient: Self, length: float) -> Self:
        """Move each location `length` bandwidths uphill, and the bandwidths by a like factor."""
        moved = self.locations + length * _unit(gradient.locations) / self.weights.max()
        return replace(
            self, locations=moved, weights=_rescaled(self.weights, gradient.weights, length)
        )

    def embedded(self, columns: Array | slice, origin: Array, unit: float) -> Self:
        """The same features for wider rows, whose `columns` are origin + unit * these rows."""
        locations, weights = _widened(columns, len(origin), self.locations, self.weights)
        return type(self)(origin + unit * locations, weights / unit)


@dataclass(frozen=True)
class Fourier:
    """f cos(T_j . (x - c)) for every j, then the sines, where f = exp(-|w (x - c)|^2 / 2)."""

    locations: Array  # frequencies
    weights: Array
    centre: Array

    def __call__(self, rows: Array) -> Array:
        phases = self.locations.astype(rows.dtype) @ rows.T
        phases -= (self.locations @ self.centre).astype(rows.dtype)[:, None]
        features = np.empty((2, *phases.shape), rows.dtype)
        np.cos(phases, out=features[0])
        np.sin(phases, out=features[1])
        features *= _bumps(self.centre[None], self.weights, rows)
        return features.reshape(-1, len(rows))

    def gradient(self, rows: Array, features: Array, upstream: Array) -> Self:
        (cos, sin), (by_cos, by_sin) = (a.reshape(2, -1, len(rows)) for a in (features, upstream))
        by_phase = by_sin * cos - by_cos * sin
        mass = by_phase.sum(axis=1)
        pull = np.einsum("kn,kn->n", upstream, features)[None]
        by_centre, by_weights = _bump_gradients(self.centre[None], self.weights, rows, pull)
        by_frequency = by_phase @ rows - np.outer(mass, self.centre)
        return type(self)(by_frequency, by_weights, by_centre[0] - mass @ self.locations)

    def step(self, gradient: Self, length: float) -> Self:
        """Turn the phases by about `length` radians, for rows of unit spread."""
        sharpness = np.hypot(1, self.weights.max())
        turned = self.locations + length * sharpness * _unit(gradient.locations)
        fastest = max(np.linalg.norm(self.locations, axis=1).max(), self.weights.max())
        centre = self.centre + length * _unit(gradient.centre) / fastest
        return type(self)(turned, _rescaled(self.weights, gradient.weights, length), centre)

    def embedded(self, columns: Array | slice, origin: Array, unit: float) -> Self:
        narrow = self.locations, self.weights, self.centre
        frequencies, weights, centre = _widened(columns, len(origin), *narrow)
        return type(self)(frequencies / unit, weights / unit, origin + unit * centre)


def _rescaled(weights: Array, by_log_weights: Array, length: float) -> Array:
    return weights * np.exp(length * _unit(by_log_weights) / 2)


def _widened(columns: Array | slice, width: int, *arrays: Array) -> list[Array]:
    wide = [np.zeros((*array.shape[:-1], width)) for array in arrays]
    for target, array in zip(wide, arrays, strict=True):
        target[..., columns] = array
    return wide


FeatureMap = MeanEmbedding | Fourier
