"""The leading principal axes of rows, cheaply however wide they are."""

import numpy as np

from twosample_cli.core.arrays import Array

MOST_COLUMNS = 128  # speed: beyond this a sketch is quicker than the whole eigenproblem


def principal_axes(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """Columns x at most `count` leading axes; from a random sketch when there are many columns."""
    if rows.shape[1] <= MOST_COLUMNS:
        return np.linalg.eigh(rows.T @ rows).eigenvectors[:, ::-1][:, :count].copy()
    sketch = rng.standard_normal((count + 16, len(rows)), rows.dtype) @ rows
    basis = np.linalg.qr(rows.T @ (rows @ sketch.T) / len(rows)).Q
    return basis @ principal_axes(rows @ basis, count, rng)
