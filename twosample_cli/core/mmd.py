"""The kernel statistic that the MMD and rank tests share: nm/N * MMD^2, diagonal included."""

from collections.abc import Callable

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import KernelName, LandmarkFeatures, gram
from twosample_cli.core.permutation import (
    Decision,
    GroupSums,
    contrasts,
    decide,
    permute,
    quadratic_forms,
)

LANDMARKS = 256


def kernel_test(
    pooled: Array,
    n: int,
    kernel: KernelName,
    bandwidth: float,
    permutations: int,
    alpha: float,
    rng: np.random.Generator,
) -> Decision:
    """The test on all pairs of rows, the first n being one sample. Memory is linear in the rows."""

    def gram_block(rows: slice, columns: slice) -> Array:
        return gram(pooled[rows], pooled[columns], kernel, bandwidth)

    def statistic(labels: Array) -> Array:
        return quadratic_forms(gram_block, contrasts(labels))

    return decide(permute(statistic, n, len(pooled) - n, permutations, rng), alpha, 1e-6)


def linear_kernel_test(
    x: Array,
    y: Array,
    kernel: KernelName,
    bandwidth: float,
    permutations: int,
    alpha: float,
    rng: np.random.Generator,
    transform: Callable[[Array], Array] = lambda rows: rows,
) -> Decision:
    """The same test of `transform(rows)` in linear time, through landmarks; the level is exact."""
    landmarks = transform(pooled_subsample(x, y, LANDMARKS, rng))
    features = LandmarkFeatures.fit(landmarks, kernel, bandwidth)
    grouped = GroupSums.of(x, y, lambda rows: features.similarities(transform(rows)), rng)

    def statistic(labels: Array) -> Array:
        return np.square(grouped.differences(labels) @ features.basis).sum(axis=1)

    return decide(permute(statistic, *grouped.groups, permutations, rng), alpha, 1e-6)


def pooled_subsample(x: Array, y: Array, rows: int, rng: np.random.Generator) -> Array:
    """At most `rows` random rows of the two samples together, chosen blind to the labels."""
    chosen = rng.choice(len(x) + len(y), min(rows, len(x) + len(y)), replace=False)
    return rng.permutation(
        np.vstack([x[chosen[chosen < len(x)]], y[chosen[chosen >= len(x)] - len(x)]])
    )
