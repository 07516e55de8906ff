"""The kernel statistic that the MMD and rank tests share: nm/N * MMD^2, diagonal included."""

from collections.abc import Callable

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.kernels import (
    KernelName,
    LandmarkFeatures,
    gaussian,
    gram,
    median_distance,
    squared_distances,
)
from twosample_cli.core.permutation import (
    Decision,
    GroupSums,
    decide,
    observed_contrast,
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

    # Taking out each row's typical similarity changes no statistic. What is left has no large
    # part that must cancel, so single precision, at twice the speed, is enough for the null.
    typical = gram(pooled[:: len(pooled) // 32 + 1], pooled, kernel, bandwidth).mean(axis=0)
    typical -= typical.mean() / 2

    def gram_block(rows: slice, columns: slice) -> Array:
        block = gram(pooled[rows], pooled[columns], kernel, bandwidth)
        block -= typical[columns]
        block -= typical[rows, None]
        return block

    def statistic(labels: Array) -> Array:
        return quadratic_forms(gram_block, labels)

    return decide(permute(statistic, n, len(pooled) - n, permutations, rng), alpha, 1e-4)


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


def paired_terms(x: Array, y: Array, bandwidth: float) -> Array:
    """The terms of the linear estimator of Gretton et al. (2012); rows are in random order.

    Swapping a term's first x row with its first y row changes only its sign.
    """
    count = min(len(x), len(y)) // 2
    x1, x2, y1, y2 = x[:count], x[count : 2 * count], y[:count], y[count : 2 * count]

    def kernel(a: Array, b: Array) -> Array:
        gaps = a - b
        return gaussian(np.vecdot(gaps, gaps), bandwidth)

    return kernel(x1, x2) + kernel(y1, y2) - kernel(x1, y2) - kernel(x2, y1)


def paired_test(
    terms: Array, permutations: int, alpha: float, rng: np.random.Generator
) -> Decision:
    """The mean term against random swaps, made in at most 2,000 groups of terms at a time."""
    sums = np.add.reduceat(terms, np.arange(0, len(terms), len(terms) // 2000 + 1)) / len(terms)
    null = [
        rng.choice([-1.0, 1.0], (part.stop - part.start, len(sums))) @ sums
        for part in blocks(permutations, len(sums))
    ]
    return decide(np.concatenate([[sums.sum()], *null]), alpha)


def most_powerful_bandwidth(
    x: Array, y: Array, paired: bool, lead: float, rng: np.random.Generator
) -> float:
    """The width, of a grid round the median distance, with the best MMD^2 for its noise.

    The median stands unless another width does better by `lead` standard errors.
    """
    pooled = np.vstack([x, y])
    grid = median_distance(pooled, rng) * 2.0 ** np.array([0, -1, 1, -2, -3, -4, -5])
    if paired:
        terms = [paired_terms(x, y, width) for width in grid]
        scores = [own.mean() / (own.std() + 1e-6) * np.sqrt(len(own)) for own in terms]
    else:
        squared, contrast = (
            squared_distances(pooled, pooled),
            observed_contrast(len(x), len(pooled)),
        )
        scores = [_standardised_mmd(gaussian(squared, width), contrast) for width in grid]
    return float(grid[np.argmax(np.array(scores) + lead * (grid == grid[0]))])


def _standardised_mmd(kernel: Array, contrast: Array) -> float:
    """The unbiased estimate over its standard deviation under the null."""
    np.fill_diagonal(kernel, 0)
    means = kernel.sum(axis=0) / (len(kernel) - 1)
    kernel -= means
    kernel -= (means - means.mean())[:, None]
    np.fill_diagonal(kernel, 0)
    return float(
        contrast @ kernel @ contrast / (np.sqrt(2) * np.linalg.norm(kernel) / len(kernel) + 1e-6)
    )
