"""Seeded two-sample problems: `PROBLEMS[name](rng, rows_per_sample) -> (x, y)`.

Trial `s` uses `np.random.default_rng(s)`.
"""

import numpy as np


def same_gaussian(rng, n):
    """SG in the l1 paper: the null holds."""
    return rng.normal(size=(n, 50)), rng.normal(size=(n, 50))


def one_mean(rng, n):
    """GMD: one column of 100 moves by 1."""
    x, y = rng.normal(size=(2, n, 100))
    y[:, 0] += 1
    return x, y


def one_variance(rng, n):
    """GVD: one column of 30 doubles its variance."""
    x, y = rng.normal(size=(2, n, 30))
    y[:, 0] *= np.sqrt(2)
    return x, y


def blobs(rng, n):
    """A 4 x 4 grid of Gaussians, 5 apart; y's are stretched as in the l1 paper."""
    turn = np.array([[1, -1], [1, 1]]) / np.sqrt(2)
    shapes = np.eye(2), turn @ np.diag([np.sqrt(2), 1])
    return tuple(rng.normal(size=(n, 2)) @ s + 5 * rng.integers(0, 4, (n, 2)) - 7.5 for s in shapes)


def dense_mean(rng, n):
    """All 50 columns move by 0.1: no column stands out."""
    x, y = rng.normal(size=(2, n, 50))
    return x, y + 0.1


def oblique_variance(rng, n):
    """The variance triples along one random direction in 20 dimensions."""
    x, y = rng.normal(size=(2, n, 20))
    u = rng.normal(size=20)
    u /= np.linalg.norm(u)
    return x, y + (np.sqrt(3) - 1) * np.outer(y @ u, u)


def correlation(rng, n):
    """v3 in the rank paper: equal marginals, correlations 0.35^|i-j| against 0.65^|i-j|."""
    lag = np.abs(np.subtract.outer(range(3), range(3)))
    return tuple(rng.multivariate_normal(np.zeros(3), rho**lag, n) for rho in (0.35, 0.65))


def cauchy(rng, n):
    """v1 in the rank paper: three Cauchy columns, each moved by 0.2."""
    x, y = rng.standard_cauchy((2, n, 3))
    return x, y + 0.2


def far_mixture(rng, n):
    """Four Gaussians at (+-20, +-20); in y one of them has sd 2 (the MMD-FUSE paper's mixture)."""
    corners = 40 * rng.integers(0, 2, (2, n, 2)) - 20
    x, y = rng.normal(size=(2, n, 2))
    y[(corners[1] > 0).all(axis=1)] *= 2
    return x + corners[0], y + corners[1]


def small_cluster(rng, n):
    """In 10 dimensions, 5% of y is a tight cluster inside the bulk."""
    x, y = rng.normal(size=(2, n, 10))
    inside = rng.random(n) < 0.05
    y[inside] = 0.2 * y[inside] + 0.8
    return x, y


def laplace_shift(rng, n):
    """v11 in the rank paper: one Laplace column of 100 moves by 1."""
    x, y = rng.laplace(size=(2, n, 100))
    y[:, 0] += 1
    return x, y


def wide_column(rng, n):
    """v12 in the rank paper: one column of 100 has variance 4."""
    x, y = rng.normal(size=(2, n, 100))
    x[:, -1] *= 2
    return x, y


PROBLEMS = {
    problem.__name__: problem
    for problem in (
        same_gaussian,
        one_mean,
        one_variance,
        blobs,
        dense_mean,
        oblique_variance,
        correlation,
        cauchy,
        far_mixture,
        small_cluster,
        laplace_shift,
        wide_column,
    )
}


def heavier_tails(rng, n):
    """Five columns of equal variance: Gaussian against Student's t with 4 degrees of freedom."""
    return rng.normal(size=(n, 5)), rng.standard_t(4, (n, 5)) / np.sqrt(2)


def skewed_column(rng, n):
    """One column of 8 becomes a gamma of the same mean and variance."""
    x, y = rng.normal(size=(2, n, 8))
    y[:, rng.integers(8)] = (rng.gamma(2, size=n) - 2) / np.sqrt(2)
    return x, y


def one_pair(rng, n):
    """Two columns of 40 become correlated at 0.45."""
    x, y = rng.normal(size=(2, n, 40))
    a, b = rng.choice(40, 2, replace=False)
    y[:, a] = 0.45 * y[:, b] + np.sqrt(1 - 0.45**2) * y[:, a]
    return x, y


def curved_pair(rng, n):
    """In y, one of 6 columns depends on the square of another; margins and correlations agree."""
    x, y = rng.normal(size=(2, n, 6))
    for sample, source in ((x, rng.normal(size=n)), (y, y[:, 4])):
        sample[:, 1] += 0.45 * source**2
    return x, y


def thin_shift(rng, n):
    """Ten columns correlated at 0.9 move a little against the grain."""
    x, y = np.sqrt(0.1) * rng.normal(size=(2, n, 10)) + np.sqrt(0.9) * rng.normal(size=(2, n, 1))
    return x, y + 0.06 * rng.permutation(np.repeat([-1, 1], 5))


def all_wider(rng, n):
    """All 60 columns widen by 5%."""
    x, y = rng.normal(size=(2, n, 60))
    return x, 1.05 * y


def mixed_signs(rng, n):
    """A third of 30 lognormal columns move, some up and some down."""
    x, y = rng.normal(size=(2, n, 30))
    return np.exp(x), np.exp(y + 0.2 * rng.permutation(np.repeat([-1, 1, 0], [5, 5, 20])))


def ring(rng, n):
    """A noisy ring whose density gains three lobes."""
    angles = rng.uniform(0, 2 * np.pi, (2, n))
    angles[1] += np.sin(3 * angles[1]) / 5
    return tuple(np.c_[np.cos(a), np.sin(a)] + 0.1 * rng.normal(size=(n, 2)) for a in angles)


def counts(rng, n):
    """Twelve Poisson columns; one gains extra zeros and keeps its mean."""
    x, y = rng.poisson(3, (2, n, 12)).astype(float)
    y[:, rng.integers(12)] = rng.poisson(3 / 0.85, n) * (rng.random(n) < 0.85)
    return x, y


# Problems of our own, as a check that the defaults are general.
FURTHER = {
    problem.__name__: problem
    for problem in (
        heavier_tails,
        skewed_column,
        one_pair,
        curved_pair,
        thin_shift,
        all_wider,
        mixed_signs,
        ring,
        counts,
    )
}
