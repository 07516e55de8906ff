"""The soft rank energy as a smooth function of the rows, and its gradient.

With Q the plan's rows normalised, the ranks are R = Q H. Moving a row changes its own softmax, and
also the potential, which must keep Q's columns summing to 1. Differentiating that condition gives
one linear system, so no Sinkhorn iteration is ever differentiated.
"""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import KernelName, gram, squared_distances
from twosample_cli.core.transport.ranks import MARGINAL_TOLERANCE
from twosample_cli.core.transport.sinkhorn import Plan, entropic_plan


@dataclass(frozen=True)
class Evaluation:
    value: float
    ranks: Array
    similarities: Array
    plan: Plan


@dataclass(frozen=True)
class SoftRankEnergy:
    """w'K(R)w: the kernel statistic of the soft ranks R of some points."""

    weights: Array  # the contrast between the samples, one weight a row
    reference: Array  # about its mean
    epsilon: float
    kernel: KernelName
    bandwidth: float

    def evaluate(self, points: Array, near: Evaluation | None = None) -> Evaluation:
        mass = np.full(len(points), 1 / len(points))
        start = near.plan.potential if near else None
        plan = entropic_plan(
            points, mass, self.reference, self.epsilon / 2, start, MARGINAL_TOLERANCE
        )
        ranks = plan.kernel @ (self.reference * plan.scaling[:, None]) / plan.totals[:, None]
        similarities = gram(ranks, ranks, self.kernel, self.bandwidth)
        return Evaluation(self.weights @ similarities @ self.weights, ranks, similarities, plan)

    def gradient(self, at: Evaluation) -> Array:
        """d value / d points."""
        reference, ranks, plan = self.reference, at.ranks, at.plan
        shares = plan.kernel.astype(float) * plan.scaling / plan.totals[:, None]
        by_rank = self._rank_gradient(at)
        by_score = shares * (by_rank @ reference.T - (by_rank * ranks).sum(axis=1, keepdims=True))
        # The ridge settles the potential's free constant, and points that no row shares.
        hessian = np.diag(shares.sum(axis=0) + 1e-5) - shares.T @ shares
        adjoint = np.linalg.solve(hessian, by_score.sum(axis=0))
        by_score -= shares * (adjoint - (shares @ adjoint)[:, None])
        return by_score @ reference / (self.epsilon / 2)

    def _rank_gradient(self, at: Evaluation) -> Array:
        """d value / d ranks, where d k(a, b) / da = -slope * (a - b)."""
        if self.kernel == "gaussian":
            slopes = at.similarities / self.bandwidth**2
        else:
            distances = np.sqrt(squared_distances(at.ranks, at.ranks))
            steepness = 1.0 if self.kernel == "energy" else at.similarities / self.bandwidth
            apart = distances > 1e-6 * distances.max()
            slopes = np.divide(steepness, distances, out=np.zeros_like(distances), where=apart)
        pulls = slopes @ (self.weights[:, None] * at.ranks)
        return 2 * self.weights[:, None] * (pulls - (slopes @ self.weights)[:, None] * at.ranks)
