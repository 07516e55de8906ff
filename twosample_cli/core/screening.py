"""Cheap guesses at where two samples differ, for a learner to start from.

Rows have about unit spread, with the first sample's n on top.
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.design import Design

MOST_COLUMNS = 128


def _squared_scores(features: Array, contrast: Array) -> Array:
    return np.square(contrast @ features) / (features.var(axis=0) + 1e-12)


def column_evidence(rows: Array, n: int) -> Array:
    """For each column, the largest squared z-score of its mean, its spread and its histogram."""
    contrast = Design.of_rows([n, len(rows) - n]).contrast().astype(rows.dtype)
    mean = _squared_scores(rows, contrast)
    spread = _squared_scores(np.abs(rows - rows.mean(axis=0)), contrast)

    bins, width = int(np.clip(np.sqrt(len(rows)) / 2, 4, 32)), rows.shape[1]
    cells = np.clip((rows + 2.5) * (bins / 5), 0, bins - 1).astype(np.intp) + bins * np.arange(
        width
    )
    first, second = (
        np.bincount(part.ravel(), minlength=bins * width).reshape(width, bins)
        for part in (cells[:n], cells[n:])
    )
    counts, share = first + second, n / len(rows)
    chi2 = (np.square(first - share * counts) / np.maximum(counts, 1)).sum(1) / (
        share * (1 - share)
    )
    freedom = np.maximum(np.count_nonzero(counts, axis=1) - 1, 1)
    # Wilson and Hilferty's cube root turns chi-squared into a z-score.
    shape = (np.cbrt(chi2 / freedom) - 1 + 2 / (9 * freedom)) * np.sqrt(4.5 * freedom)
    # The handicaps make the simplest explanation win a near tie.
    return np.maximum(np.maximum(mean, spread - 2), np.square(np.maximum(shape, 0)) - 4)


def _covariances(rows: Array, n: int) -> tuple[Array, Array]:
    x, y = (part - part.mean(axis=0) for part in (rows[:n], rows[n:]))
    return x.T @ x / len(x), y.T @ y / len(y)


def odd_pair(rows: Array, n: int) -> Array:
    """The two columns whose correlation differs most."""
    correlations = []
    for covariance in _covariances(rows[:, : 16 * MOST_COLUMNS], n):
        scale = 1 / np.sqrt(covariance.diagonal() + 1e-6)
        correlations.append(np.arctanh(np.clip(covariance * scale * scale[:, None], -0.99, 0.99)))
    gaps = np.abs(correlations[0] - correlations[1])
    np.fill_diagonal(gaps, -1)
    return np.array(np.unravel_index(gaps.argmax(), gaps.shape))


def principal_axes(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """Columns x at most `count` leading axes; from a random sketch when there are many columns."""
    if rows.shape[1] <= MOST_COLUMNS:
        return np.linalg.eigh(rows.T @ rows).eigenvectors[:, ::-1][:, :count].copy()
    sketch = rng.standard_normal((count + 16, len(rows)), rows.dtype) @ rows
    basis = np.linalg.qr(rows.T @ (rows @ sketch.T) / len(rows)).Q
    return basis @ principal_axes(rows @ basis, count, rng)


def covariance_directions(rows: Array, n: int, count: int, rng: np.random.Generator) -> Array:
    """The unit directions along which the ratio of the two variances is farthest from 1."""
    basis = np.eye(rows.shape[1], dtype=rows.dtype)[:0]
    if rows.shape[1] > MOST_COLUMNS:
        # Only the leading principal directions can be estimated, or afforded.
        basis = principal_axes(rows, MOST_COLUMNS // 2, rng)
        rows = rows @ basis
    first, second = (covariance.astype(float) for covariance in _covariances(rows, n))
    pooled, width = (first + second) / 2, rows.shape[1]
    shrinkage = 2 * width / min(n, len(rows) - n) * pooled.trace() / width + 1e-6
    whitening = np.linalg.inv(np.linalg.cholesky(pooled + shrinkage * np.eye(width)))
    values, vectors = np.linalg.eigh(whitening @ (first - second) @ whitening.T)
    directions = vectors[:, np.argsort(-np.abs(values))[:count]].T @ whitening
    if basis.size:
        directions = directions @ basis.T
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)
