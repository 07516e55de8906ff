"""The permutation engine.

Rows are pooled with the first sample's n rows on top. Every function returns one value for each
labelling: the observed one first, then the random ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.progress import track

TIE_TOLERANCE = 1e-9
GROUPS_IN_SMALLER = 500
MOST_GROUPS_IN_LARGER = 10_000


@dataclass(frozen=True)
class Decision:
    """`statistic > threshold` exactly when `p_value <= alpha`."""

    statistic: float
    threshold: float
    p_value: float
    null: Array | None = None  # the permuted statistics; None under an asymptotic law


def decide(statistics: Array, alpha: float, tolerance: float = TIE_TOLERANCE) -> Decision:
    """p = (1 + #{T* >= T}) / (1 + B), where values within rounding of T count as ties."""
    if not np.isfinite(statistics).all():
        raise FloatingPointError("a permuted statistic is not finite")
    statistics = statistics.astype(float)
    observed, null = statistics[0], statistics[1:]
    raised = np.sort(null + tolerance * (np.abs(null) + np.median(np.abs(statistics))))[::-1]
    attainable = np.arange(1, len(statistics) + 1) / len(statistics)
    threshold = raised[np.count_nonzero(attainable <= alpha) - 1]
    p_value = attainable[np.count_nonzero(raised >= observed)]
    return Decision(float(observed), float(threshold), float(p_value), null)


def labellings(n: int, m: int, permutations: int, rng: np.random.Generator) -> Iterator[Array]:
    """Batches of boolean rows, each true at the n rows given to the first sample."""
    batches = blocks(permutations + 1, n + m, cells=2**23)
    for batch in track(batches, "Permuting", len(batches)):
        labels = np.empty((batch.stop - batch.start, n + m), bool)
        for part in blocks(len(labels), n + m, cells=2**17):
            labels[part] = _random_subsets(part.stop - part.start, n, n + m, rng)
        if batch.start == 0:
            labels[0] = np.arange(n + m) < n
        yield labels


def _random_subsets(count: int, size: int, rows: int, rng: np.random.Generator) -> Array:
    """The `size` smallest of random keys: several times faster than shuffling."""
    words = rng.bit_generator.random_raw((count * rows + 1) // 2)
    keys = words.view(np.uint32)[: count * rows].reshape(count, rows)
    parted = np.partition(keys, size - 1, axis=1)
    chosen = keys <= parted[:, [size - 1]]
    tied = parted[:, size:].min(axis=1) == parted[:, size - 1]
    if tied.any():
        chosen[tied] = _random_subsets(int(tied.sum()), size, rows, rng)
    return chosen


def permute(
    statistic: Callable[[Array], Array], n: int, m: int, permutations: int, rng: np.random.Generator
) -> Array:
    """`statistic` of every labelling; it takes a batch of them."""
    return np.concatenate([statistic(labels) for labels in labellings(n, m, permutations, rng)])


def contrasts(labels: Array) -> Array:
    """Weights w with w @ f = sqrt(nm/N) * (mean f(x) - mean f(y)), a row for each labelling."""
    rows = labels.shape[1]
    n = int(np.count_nonzero(labels[0]))
    return (labels - n / rows) * np.sqrt(rows / (n * (rows - n)))


def quadratic_forms(gram_block: Callable[[slice, slice], Array], weights: Array) -> Array:
    """w K w for each row w, visiting only the upper half of the symmetric K, a strip at a time."""
    rows = weights.shape[1]
    totals = np.zeros(len(weights))
    for strip in blocks(rows, rows, cells=min(2**22, 384 * rows)):
        block = gram_block(strip, slice(strip.start, rows)).astype(weights.dtype)
        block[:, len(block) :] *= 2
        totals += np.einsum("ij,ij->i", weights[:, strip.start :] @ block.T, weights[:, strip])
    return totals


@dataclass(frozen=True)
class GroupSums:
    """Features summed over equal random groups of rows.

    Under the null such groups are exchangeable just as rows are, so permuting them is exact, and
    costs the same for a million rows as for a thousand. Rows left over keep their labels.
    """

    sums: Array  # groups x features, the first sample's groups on top
    groups: tuple[int, int]
    rows: tuple[int, int]
    totals: tuple[Array, Array]

    @classmethod
    def of(
        cls, x: Array, y: Array, features: Callable[[Array], Array], rng: np.random.Generator
    ) -> "GroupSums":
        """`features` maps a block of rows to their features, and must be blind to the labels."""
        size = max(1, min(len(x), len(y)) // GROUPS_IN_SMALLER)
        (sums_x, total_x), (sums_y, total_y) = (_sum_groups(s, size, features, rng) for s in (x, y))
        groups = len(sums_x), len(sums_y)
        return cls(np.vstack([sums_x, sums_y]), groups, (len(x), len(y)), (total_x, total_y))

    def differences(self, labels: Array) -> Array:
        """sqrt(nm/N) * (mean f(x) - mean f(y)) for each labelling of the groups."""
        n, m = self.rows
        moved = (labels - (np.arange(len(self.sums)) < self.groups[0]).astype(float)) @ self.sums
        observed = self.totals[0] / n - self.totals[1] / m
        return np.sqrt(n * m / (n + m)) * (observed + moved * (1 / n + 1 / m))


def _sum_groups(
    sample: Array, size: int, features: Callable[[Array], Array], rng: np.random.Generator
) -> tuple[Array, Array]:
    order = rng.permutation(len(sample))
    step = size * max(1, 2048 // size)
    starts = range(0, len(sample), step)
    kept = min(len(sample) // size, MOST_GROUPS_IN_LARGER)
    sums, total = [], np.zeros(1)
    for start in track(starts, "Summing features", len(starts)):
        values = features(sample[order[start : start + step]])
        whole = len(values) // size * size
        grouped = values[:whole].reshape(-1, size, values.shape[1]).sum(axis=1, dtype=float)
        total = total + grouped.sum(axis=0) + values[whole:].sum(axis=0, dtype=float)
        if start < kept * size:
            sums.append(grouped)
    return np.vstack(sums)[:kept], total
