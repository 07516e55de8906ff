"""Leads in the means, spreads and correlations, and in single columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.screening import principal_axes
from twosample_cli.core.survey.labellings import Labellings
from twosample_cli.core.survey.leads import FEW_COLUMNS, NARROW, ONE_COLUMN, Lead, soft_best


class Detail(NamedTuple):
    """How closely the covariances are compared."""

    columns: int  # with more, they are compared among half as many principal components
    ridge: float  # in columns over rows: on few rows the thin directions are mostly chance


# Power against speed. A direction that narrows is missed by the principal components and hidden by
# a large ridge, so a learner of directions takes the fine one.
USUAL, FINE = Detail(64, 2.0), Detail(128, 0.3)
MOST_PAIRED = 2_048  # speed: the columns among which a pair is sought
# Speed: harmonics of each column's distribution function, in all and for one column.
SHAPE_CELLS, MOST_HARMONICS = 2**22, 14
CLEAR = 3.0  # power: a squared z-score from which a column may be one of a few that differ
SECOND = 0.8  # power: of the first one's change in variance, for it to be followed too


def moment_leads(
    rows: Array, labellings: Labellings, rng: np.random.Generator, detail: Detail = USUAL
) -> Iterator[Lead]:
    """`rows` are centred, in single precision, and in the labellings' order."""
    width, scales = rows.shape[1], rows.std(axis=0)
    scales[scales < 1e-6] = np.inf
    standard = rows / scales
    columns = np.ascontiguousarray(standard.T)
    sums = labellings.sums(columns)
    shifts = labellings.z_scores(sums)
    yield Lead("mean", np.vecdot(shifts, shifts), shifts[:1] / scales)
    # Squares, but with little say for wild values.
    widenings = labellings.z_scores(labellings.sums(1 / (1 + np.square(columns) / 8)))
    if width == 1:
        yield Lead("spread", np.square(widenings[:, 0]), np.ones((1, 1)))
        return

    evidence = np.maximum(np.square(shifts), np.square(widenings) - 1)
    with_shapes = np.maximum(evidence, _shapes(columns, labellings))
    best = with_shapes[0].argmax(keepdims=True)
    yield Lead("one column", soft_best(with_shapes), best, ONE_COLUMN)
    if width > FEW_COLUMNS:
        ranked = np.argsort(-evidence[0], kind="stable")
        bar = max(CLEAR, np.log(width))
        few = np.clip(np.count_nonzero(evidence[0] > bar), 2, width // 2)
        yield Lead("a few columns", np.maximum(evidence - bar, 0).sum(axis=1), ranked[:few], NARROW)
    yield from _joint_leads(standard, scales, sums, labellings, rng, detail)


def _joint_leads(
    standard: Array,
    scales: Array,
    sums: Array,
    labellings: Labellings,
    rng: np.random.Generator,
    detail: Detail,
) -> Iterator[Lead]:
    """The mean against the grain of the correlations, and the changes in those."""
    rows, width = standard.shape
    axes = np.eye(width, dtype=standard.dtype)
    if width > detail.columns:
        axes = principal_axes(standard, detail.columns // 2, rng)
        standard = standard @ axes
    count, covariance = standard.shape[1], standard.T @ standard / rows
    ridge = detail.ridge * covariance.trace() / rows + 1e-3
    whitening = np.linalg.inv(np.linalg.cholesky(covariance + ridge * np.eye(count))).T
    whitening = whitening.astype(standard.dtype)
    to_columns = axes @ whitening / scales[:, None]
    if width <= detail.columns:
        gaps = labellings.weights @ sums @ whitening
        yield Lead("contrast", np.vecdot(gaps, gaps), (to_columns @ gaps[0])[None])

    products = labellings.products(standard, standard)
    if FEW_COLUMNS < width <= detail.columns:
        pairs = np.column_stack(np.triu_indices(width, 1))
        squares = np.square(labellings.z_scores(products[:, pairs[:, 0] * width + pairs[:, 1]]))
        yield Lead("a pair of columns", soft_best(squares), pairs[squares[0].argmax()], NARROW)
    changes = (labellings.weights @ products).reshape(-1, count, count)
    yield _spread(whitening.T @ changes @ whitening, to_columns)
    if width > FEW_COLUMNS:  # unwhitened, a direction that widens is also one that stands out
        yield _spread(changes, axes / scales[:, None])


def wide_pair_lead(rows: Array, n: int) -> Iterator[Lead]:
    """The pair whose correlation differs most, among too many to relabel.

    Its chance values come from Gumbel's law, so it may be followed but must not count as evidence.
    """
    rows = rows[:, :MOST_PAIRED]
    if (width := rows.shape[1]) <= USUAL.columns:
        return
    turned = []
    for part in rows[:n], rows[n:]:
        centred = part - part.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=0) + 1e-6
        turned.append(np.arctanh(np.clip(centred.T @ centred, -0.99, 0.99)))
    gaps = np.triu(np.abs(turned[0] - turned[1]), 1)
    pair = np.array(np.unravel_index(gaps.argmax(), gaps.shape))
    standard = rows[:, pair] / (rows[:, pair].std(axis=0) + 1e-6)
    z = Design.of_rows([n, len(rows) - n]).z_scores(standard.prod(axis=1, dtype=float))
    chance = 2 * np.log(width * (width - 1) / 2) - 2 + np.array([-2.5, 2.5])
    yield Lead("a pair of columns", np.append(z**2, chance), pair, NARROW)


def _spread(changes: Array, to_columns: Array) -> Lead:
    """From each labelling's difference of covariances, by a norm of its eigenvalues."""
    values, vectors = np.linalg.eigh(changes[0])
    leading = np.argsort(-np.abs(values))[:2]
    if len(values) > FEW_COLUMNS and abs(values[leading[1]]) < SECOND * abs(values[leading[0]]):
        leading = leading[:1]
    squared = changes @ changes  # the fourth root of the summed eighth powers
    size = np.sqrt(np.linalg.norm(squared @ squared, axis=(1, 2)))
    return Lead("spread", size, (to_columns @ vectors[:, leading]).T)


def _shapes(columns: Array, labellings: Labellings) -> Array:
    """Neyman's smooth test of each column beyond mean and spread, less a cost for each term."""
    angles = np.tanh(columns * 0.8) * np.float32(np.pi / 2) + np.float32(np.pi / 2)
    total, best = np.zeros((2, len(labellings.weights), len(columns)))
    for count in range(1, 1 + min(max(SHAPE_CELLS // columns.size, 2), MOST_HARMONICS)):
        total += np.square(labellings.z_scores(labellings.sums(np.cos((count + 2) * angles))))
        best = np.maximum(best, total - 2.5 * count - 1)
    return best
