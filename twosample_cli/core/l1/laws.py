"""The statistic's law under the null as the samples grow, and when to trust it."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.statistic import Statistic, difference
from twosample_cli.core.resampling.pvalue import Decision, decide
from twosample_cli.errors import InputError

SMALLEST_P = 1e-300  # a numerical guard: near the smallest double
MOST_DRAWS = 10**7  # speed: of the Gaussian limit
ROWS_PER_KURTOSIS = 300  # level: what the limit law needs at an alpha of 0.01


def nakagami_sum_tail(value: float, terms: int) -> float:
    """P(|Z_1| + ... + |Z_K| > value), with a relative error near 1e-5 however far in the tail.

    The half-normal density is tilted until the sum's mean is `value`, so that the convolution is
    accurate just where it is read.
    """
    if value < 1e-3:
        return 1 - (value * math.sqrt(2 / math.pi)) ** terms * math.exp(-math.lgamma(terms + 1))
    if value**2 / (2 * terms) - terms * math.log(2) > -math.log(SMALLEST_P):
        return SMALLEST_P
    if terms == 1:
        return max(math.erfc(value / math.sqrt(2)), SMALLEST_P)
    tilt = 0.0
    for _ in range(40):
        mills = math.sqrt(2 / math.pi) * math.exp(-(tilt**2) / 2) / math.erfc(-tilt / math.sqrt(2))
        tilt = max(0.0, value / terms - mills)
    node = math.ceil(value * 200 * max(1.0, tilt / 2))
    step = value / node
    reach = max(value, 0.8 * terms) + 10 * math.sqrt(terms)
    grid = step * np.arange(2 ** math.ceil(math.log2(reach / step)))
    mass = np.exp(-np.minimum(np.square(grid - tilt) / 2, 200))
    mass[0] /= 2
    total = mass.sum()
    beyond = np.fft.irfft(np.fft.rfft(mass / total) ** terms)[node:]
    beyond *= np.exp(-np.minimum(tilt * grid[: len(beyond)], 200))
    log_scale = terms * (math.log(total * step * math.sqrt(2 / math.pi)) + tilt**2 / 2)
    tail = math.exp(log_scale - tilt * value) * (beyond.sum() - beyond[0] / 2)
    return float(min(max(tail, SMALLEST_P), 1.0))


@cache
def nakagami_sum_threshold(alpha: float, terms: int) -> float:
    """The value whose tail is alpha, by secants on the tail's logarithm, which is concave."""
    bound = math.sqrt(2 * terms * (terms * math.log(2) - math.log(alpha)))
    previous, value = 0.99 * bound, 0.98 * bound
    previous_gap = math.log(nakagami_sum_tail(previous, terms) / alpha)
    for _ in range(50):
        gap = math.log(nakagami_sum_tail(value, terms) / alpha)
        if abs(gap) < 1e-9 or gap == previous_gap:
            break
        previous, previous_gap, value = (
            value,
            gap,
            value - gap * (value - previous) / (gap - previous_gap),
        )
    return value


def asymptotic_decision(
    statistic: Statistic, x: Moments, y: Moments, alpha: float, rng: np.random.Generator
) -> Decision:
    """By the closed-form law where V has full rank, and by draws of the Gaussian limit if not."""
    observed = float(statistic(x, y))
    gap, spread = difference(x, y)
    roots, vectors = statistic.roots(gap, spread)
    variances = np.maximum(np.linalg.eigvalsh(spread), 0) / (roots**2 if statistic.whiten else 1)
    terms = len(gap)
    draws = math.ceil(max(10_000, 100 / alpha)) - 1
    # With a singular V the closed form errs on the safe side, so it serves where draws cannot.
    if not statistic.whiten or (variances.min() < 0.95 and draws < MOST_DRAWS):
        if draws >= MOST_DRAWS:
            raise InputError(f"--no-whiten cannot reach alpha {alpha:g} on this many rows.")
        root = vectors * np.sqrt(variances)
        null = [
            statistic.size(rng.normal(size=(part.stop - part.start, terms)) @ root.T)
            for part in blocks(draws, terms)
        ]
        drawn = decide(np.concatenate([[observed], *null]), alpha)
        if not statistic.whiten or drawn.p_value > 1 / draws:
            return drawn
        bound = _closed_form(statistic, observed, terms, alpha)
        return replace(drawn, p_value=min(drawn.p_value, bound.p_value))
    return _closed_form(statistic, observed, terms, alpha)


def _closed_form(statistic: Statistic, observed: float, terms: int, alpha: float) -> Decision:
    if statistic.norm == "l1":
        threshold = nakagami_sum_threshold(alpha, terms)
        return Decision(observed, threshold, nakagami_sum_tail(observed, terms))
    from scipy.special import chdtrc, chdtri

    tail = max(float(chdtrc(terms, observed)), SMALLEST_P)
    return Decision(observed, float(chdtri(terms, alpha)), tail)


def is_near_limit(
    statistic: Statistic, features: Array, pooled: Moments, smaller: int, alpha: float
) -> bool:
    """Whether means of `smaller` rows are Gaussian enough, as far out as alpha.

    `pooled` is over all test rows, and `features` are of some of them. What counts is rows over
    kurtosis: a narrow kernel leaves few rows whose features are not zero, however large the file
    is. The Edgeworth error grows as the cube of log alpha.
    """
    roots, vectors = statistic.roots(0 * pooled.mean, pooled.covariance)
    whitening = (vectors / roots).T
    whitened = whitening @ (features - pooled.mean[:, None])
    # Variance that these rows do not show comes from rows too rare to judge.
    unseen = whitening @ pooled.covariance @ whitening.T - whitened @ whitened.T / whitened.shape[1]
    lengths = np.square(whitened).sum(axis=0)
    if not pooled.scatter.any() or np.linalg.eigvalsh(unseen)[-1] > 0.5:
        return False
    depth = max(1.0, math.log(alpha) / math.log(0.01)) ** 3
    needed = ROWS_PER_KURTOSIS * depth * np.square(lengths).mean()
    return bool(smaller * lengths.mean() > needed)
