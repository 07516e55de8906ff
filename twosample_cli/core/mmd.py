"""The kernel statistic that the MMD and rank tests share: nm/N * MMD^2, diagonal included."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from twosample_cli.core.arrays import Array, blocks, subsample
from twosample_cli.core.kernels import (
    KernelName,
    LandmarkFeatures,
    gaussian,
    gram,
    median_distance,
    squared_distances,
)
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.pvalue import Decision, decide
from twosample_cli.core.resampling.sums import GroupSums

LANDMARKS = 256  # speed against power: each row is compared with so many; the level is exact


def kernel_test(
    pooled: Array, design: Design, kernel: KernelName, bandwidth: float, budget: Budget
) -> Decision:
    """The test on all pairs of rows. Memory is linear in the rows."""
    if design.lingering:  # which is allowed for feature by feature
        return linear_kernel_test(pooled, design, kernel, bandwidth, budget)

    pooled = np.asarray(pooled, float)
    # Taking out each row's typical similarity changes no statistic. What is left has no large
    # part that must cancel, so single precision, at twice the speed, is enough for the null.
    typical = gram(pooled[:: len(pooled) // 32 + 1], pooled, kernel, bandwidth).mean(axis=0)
    typical -= typical.mean() / 2

    def gram_block(rows: slice, columns: slice) -> Array:
        block = gram(pooled[rows], pooled[columns], kernel, bandwidth)
        block -= typical[columns]
        block -= typical[rows, None]
        return block

    def test(groups: Groups, budget: Budget) -> Decision:
        return groups.test(lambda w: _quadratic_forms(gram_block, groups.by_row(w)), budget, 1e-4)

    decision = test(Groups.of(design), budget)
    if design.units is None:
        return decision
    plain = test(Groups.of(Design(design.labels)), budget.brief)
    return replace(decision, independent_p=plain.p_value)


def _quadratic_forms(gram_block: Callable[[slice, slice], Array], weights: Array) -> Array:
    """w K w for each labelling's contrast, from the upper half of K, a strip at a time.

    The first labelling, which may be the observed one, is summed in double precision.
    """
    first = weights[0] - weights[0].mean(dtype=float)
    totals = np.zeros(len(weights))
    for strip in blocks(len(first), len(first), cells=min(2**22, 256 * len(first))):
        onward = slice(strip.start, None)
        block = gram_block(strip, onward)
        block[:, : len(block)] /= 2
        totals[0] += first[strip] @ block @ first[onward]
        products = weights[1:, onward] @ block.astype(np.float32).T
        totals[1:] += np.vecdot(products, weights[1:, strip])
    return 2 * totals


def linear_kernel_test(
    pooled: Array,
    design: Design,
    kernel: KernelName,
    bandwidth: float,
    budget: Budget,
    transform: Callable[[Array], Array] = lambda rows: rows,
) -> Decision:
    """The same test of `transform(rows)` in linear time, through landmarks; the level is exact."""
    landmarks = transform(subsample(pooled, LANDMARKS, budget.rng)).astype(float)
    fitted = LandmarkFeatures.fit(landmarks, kernel, bandwidth)

    def features(rows: Array) -> Array:
        return fitted.similarities(transform(rows))

    def test(sums: GroupSums, budget: Budget) -> Decision:
        observed = None if sums.observed is None else sums.observed @ fitted.basis
        own = replace(sums, sums=sums.sums @ fitted.basis, observed=observed).settled()
        return own.groups.test(lambda w: np.square(own.differences(w)).sum(axis=1), budget, 1e-6)

    sums = GroupSums.of(pooled, Groups.of(design, budget.rng), features)
    decision = test(sums, budget)
    if design.units is None:
        return decision
    plain = test(
        sums.as_independent(pooled, design, features, budget.rng),
        budget.brief,
    )
    return replace(decision, independent_p=plain.p_value)


def paired_terms(pooled: Array, n: int, bandwidth: float) -> Array:
    """The terms of the linear estimator of Gretton et al. (2012); rows are in random order.

    Swapping a term's first x row with its first y row changes only its sign.
    """
    x, y = pooled[:n], pooled[n:]
    count = min(len(x), len(y)) // 2
    x1, x2, y1, y2 = x[:count], x[count : 2 * count], y[:count], y[count : 2 * count]

    def kernel(a: Array, b: Array) -> Array:
        gaps = np.subtract(a, b, dtype=float)
        return gaussian(np.vecdot(gaps, gaps), bandwidth)

    return kernel(x1, x2) + kernel(y1, y2) - kernel(x1, y2) - kernel(x2, y1)


def paired_test(terms: Array, budget: Budget) -> Decision:
    """The mean term against random swaps, made in at most 2,000 groups of terms at a time."""
    sums = np.add.reduceat(terms, np.arange(0, len(terms), len(terms) // 2000 + 1)) / len(terms)
    null = [
        budget.rng.choice([-1.0, 1.0], (part.stop - part.start, len(sums))) @ sums
        for part in blocks(budget.permutations, len(sums))
    ]
    return decide(np.concatenate([[sums.sum()], *null]), budget.alpha)


def most_powerful_bandwidth(
    pooled: Array, design: Design, paired: bool, lead: float, rng: np.random.Generator
) -> float:
    """The width, of a grid round the median distance, with the best MMD^2 for its noise.

    The median stands unless another width does better by `lead` standard errors.
    """
    grid = median_distance(pooled, rng) * 2.0 ** np.array([0, -1, 1, -2, -3, -4, -5])
    if paired:
        terms = [paired_terms(pooled, design.n, width) for width in grid]
        scores = [own.mean() / (own.std() + 1e-6) * np.sqrt(len(own)) for own in terms]
    else:
        squared, contrast = squared_distances(pooled, pooled), design.contrast()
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
