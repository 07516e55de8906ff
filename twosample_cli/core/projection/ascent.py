"""Riemannian gradient ascent over the d x k matrices with orthonormal columns."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.projection.objective import Evaluation, SoftRankEnergy

MOST_STEPS = 10  # speed: each solves a plan
FIRST_ANGLE, LEAST_ANGLE = 0.4, 0.02  # speed: in radians; they allow four halvings
EVIDENCE = 2.0  # power: standard errors by which a gradient must stand out from its own noise


def orthonormal(matrix: Array) -> Array:
    """The QR retraction: each column keeps its sense, and the first its direction."""
    basis, triangle = np.linalg.qr(matrix)
    return basis * np.where(np.diag(triangle) < 0, -1, 1)


def tangent(basis: Array, gradient: Array) -> Array:
    """The part of a gradient that keeps the columns orthonormal."""
    inner = basis.T @ gradient
    return gradient - basis @ (inner + inner.T) / 2


@dataclass(frozen=True)
class Projected:
    """The rows U'x, in k dimensions."""

    rows: Array

    def points(self, basis: Array) -> Array:
        return self.rows @ basis

    def pull_back(self, basis: Array, by_point: Array) -> Array:
        return self.rows.T @ by_point

    def worth_following(self, basis: Array, by_point: Array) -> bool:
        """Whether the rows agree on a way out of the span, more than noise would.

        The gradient is a sum over rows. The products of different rows' terms have mean zero once
        only chance is left to fit, so stopping there needs no validation rows.
        """
        outside = self.rows - self.points(basis) @ basis.T
        products = (outside @ outside.T) * (by_point @ by_point.T)
        np.fill_diagonal(products, 0)
        return bool(products.sum() > EVIDENCE * np.sqrt(2) * np.linalg.norm(products))


@dataclass(frozen=True)
class Ambient:
    """The rows UU'x plus fixed noise, in all d dimensions: the paper's equation 9."""

    rows: Array
    noise: Array

    def points(self, basis: Array) -> Array:
        return self.rows @ basis @ basis.T + self.noise

    def pull_back(self, basis: Array, by_point: Array) -> Array:
        return self.rows.T @ (by_point @ basis) + by_point.T @ (self.rows @ basis)

    def worth_following(self, basis: Array, by_point: Array) -> bool:
        return True


def ascend(
    energy: SoftRankEnergy, view: Projected | Ambient, basis: Array
) -> tuple[Array, Evaluation]:
    """Turn the basis uphill, by an angle that halves whenever it overshoots."""
    here = energy.evaluate(view.points(basis))
    angle = FIRST_ANGLE
    for _ in range(MOST_STEPS):
        by_point = energy.gradient(here)
        uphill = tangent(basis, view.pull_back(basis, by_point))
        slope = np.linalg.norm(uphill)
        if slope < 1e-12 or not view.worth_following(basis, by_point):
            break
        while True:
            turned = orthonormal(basis + angle / slope * uphill)
            there = energy.evaluate(view.points(turned), here)
            if there.value > here.value:
                break
            angle /= 2
            if angle < LEAST_ANGLE:
                return basis, here
        basis, here = turned, there
    return basis, here
