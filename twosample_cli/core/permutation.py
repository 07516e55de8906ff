"""The permutation engine.

Rows are pooled with the first sample's n rows on top. Every function returns one value for each
labelling: the observed one first, then the random ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.parallel import ordered_map
from twosample_cli.progress import track

TIE_TOLERANCE = 1e-9
GROUPS_IN_SMALLER = 500
MOST_GROUPS_IN_LARGER = 5_000
BLOCK_ROWS = 512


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


def contrasts(labels: Array, dtype: type = np.float64) -> Array:
    """Weights w with w @ f = sqrt(nm/N) * (mean f(x) - mean f(y)), a row for each labelling."""
    rows = labels.shape[1]
    n = int(np.count_nonzero(labels[0]))
    weights: Array = labels.astype(dtype)
    weights -= n / rows
    weights *= np.sqrt(rows / (n * (rows - n)))
    return weights


def observed_contrast(n: int, rows: int) -> Array:
    return contrasts(np.arange(rows)[None] < n)[0]


def quadratic_forms(gram_block: Callable[[slice, slice], Array], labels: Array) -> Array:
    """w K w for each labelling's contrast, from the upper half of K, a strip at a time.

    The first labelling, which may be the observed one, is summed in double precision.
    """
    weights, first = contrasts(labels, np.float32), contrasts(labels[:1])[0]
    totals = np.zeros(len(labels))
    for strip in blocks(len(first), len(first), cells=min(2**22, 256 * len(first))):
        onward = slice(strip.start, None)
        block = gram_block(strip, onward)
        block[:, : len(block)] /= 2
        totals[0] += first[strip] @ block @ first[onward]
        products = weights[1:, onward] @ block.astype(np.float32).T
        totals[1:] += np.vecdot(products, weights[1:, strip])
    return 2 * totals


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
        cls,
        x: Array,
        y: Array,
        features: Callable[[Array], Array],
        rng: np.random.Generator,
        single_rows: bool = False,
    ) -> "GroupSums":
        """`features` maps a block of rows to their features, and must be blind to the labels."""
        smaller = min(len(x), len(y))
        size = 1 if single_rows else max(1, smaller // GROUPS_IN_SMALLER)
        most = max(len(x), len(y)) if single_rows else MOST_GROUPS_IN_LARGER
        groups = min(len(x) // size, most), min(len(y) // size, most)
        sums_x, total_x = _sum_groups(x, size, groups[0], features, rng)
        sums_y, total_y = _sum_groups(y, size, groups[1], features, rng)
        return cls(np.vstack(sums_x + sums_y), groups, (len(x), len(y)), (total_x, total_y))

    @cached_property
    def centred(self) -> Array:
        """The sums about their mean, scaled so that labels @ centred moves `differences`."""
        n, m = self.rows
        scale = float(np.sqrt((n + m) / (n * m)))
        return (self.sums - self.sums.mean(axis=0, dtype=float).astype(self.sums.dtype)) * scale

    def differences(self, labels: Array) -> Array:
        """sqrt(nm/N) * (mean f(x) - mean f(y)) for each labelling of the groups."""
        n, m = self.rows
        observed = np.sqrt(n * m / (n + m)) * (self.totals[0] / n - self.totals[1] / m)
        offset = observed - self.centred[: self.groups[0]].sum(axis=0, dtype=float)
        return labels.astype(self.sums.dtype) @ self.centred + offset.astype(self.sums.dtype)


def _sum_groups(
    sample: Array,
    size: int,
    groups: int,
    features: Callable[[Array], Array],
    rng: np.random.Generator,
) -> tuple[list[Array], Array]:
    """The sums of `groups` random groups of `size` rows, in the features' type, and of all rows."""
    order = rng.permutation(len(sample))
    step = size * max(1, BLOCK_ROWS // size)

    def summed(start: int) -> tuple[Array, Array]:
        rows = order[start : start + step]
        whole = max(0, min(len(rows) // size, groups - start // size))
        if size > BLOCK_ROWS:
            parts = (features(sample[rows[part]]) for part in blocks(len(rows), 1, BLOCK_ROWS))
            totals = np.array([part.sum(axis=0) for part in parts])
            return totals.sum(axis=0, keepdims=True)[:whole], totals.sum(axis=0, dtype=float)
        values = features(sample[rows])
        grouped = values[: whole * size].reshape(whole, size, values.shape[1]).sum(axis=1)
        rest = values[whole * size :].sum(axis=0, dtype=float)
        return grouped, grouped.sum(axis=0, dtype=float) + rest

    starts = range(0, len(sample), step)
    results = ordered_map(summed, starts) if len(starts) > 8 else map(summed, starts)
    sums, totals = zip(*track(results, "Summing features", len(starts)), strict=True)
    return list(sums), np.sum(totals, axis=0)
