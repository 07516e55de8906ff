"""The rank paper's settings v1 to v12: `SETTINGS[name](rng, rows, columns) -> (x, y)`.

Where its list slips, this is the reading: in v5 and v6, Y is exp(W); in v11, Y has mean
(1, 0, ...); v8's Gamma(2, 0.1) has rate 0.1; A ~ Bernoulli(0.8), printed under v8, belongs to v9
and v10; v9's U(10) is uniform on 10 to 11; and v10's 0.1 is a variance.
"""

import numpy as np


def _banded(width, rho):
    return rho ** np.abs(np.subtract.outer(range(width), range(width)))


def _even(width, rho):
    return rho + (1 - rho) * np.eye(width)


def _gaussians(covariance, *rhos, then=np.asarray):
    def draw(rng, n, d):
        return [
            then(rng.normal(size=(n, d)) @ np.linalg.cholesky(covariance(d, rho)).T) for rho in rhos
        ]

    return draw


def _autoregressive(rng, n, d):
    pair = rng.random((2, n, d))
    for k in range(1, d):
        pair[..., k] += 0.25 + np.array([[0.35], [0.5]]) * pair[..., k - 1]
    return pair


def _gamma(rng, n, d):
    x, v = rng.gamma(2, 10, (2, n, d))
    return x, v * rng.lognormal(size=(n, d))


def _contaminated(noise):
    def draw(rng, n, d):
        x, z = rng.normal(size=(2, n, d))
        return x, np.where(rng.random((n, 1)) < 0.8, z, noise(rng, (n, d)))

    return draw


def _shifted(draw, shift):
    return lambda rng, n, d: (draw(rng, (n, d)), draw(rng, (n, d)) + shift(d))


def _wide_last(rng, n, d):
    x, y = rng.normal(size=(2, n, d))
    x[:, -1] *= 2
    return x, y


SETTINGS = {
    "v1": _shifted(lambda rng, shape: rng.standard_cauchy(shape), lambda d: 0.2),
    "v2": _autoregressive,
    "v3": _gaussians(_banded, 0.35, 0.65),
    "v4": _gaussians(_even, 0.2, 0.5),
    "v5": _gaussians(_banded, 0.35, 0.65, then=np.exp),
    "v6": _gaussians(_even, 0.75, 0.5, then=np.exp),
    "v7": _shifted(lambda rng, shape: rng.normal(0, np.sqrt(3), shape), lambda d: 0.25),
    "v8": _gamma,
    "v9": _contaminated(lambda rng, shape: rng.uniform(10, 11, shape)),
    "v10": _contaminated(lambda rng, shape: rng.normal(10, np.sqrt(0.1), shape)),
    "v11": _shifted(lambda rng, shape: rng.laplace(size=shape), lambda d: np.eye(d)[0]),
    "v12": _wide_last,
}
