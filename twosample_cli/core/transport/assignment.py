"""The exact assignment of reference points to rows, in memory linear in their number.

Each row has a price, and every reference point belongs to the row that gives it the largest
x.h - price. That is an optimal assignment as soon as each row owns as many points as it has
copies. Shortest paths in a sparse graph of promising pairs move points from rows with too many to
rows with too few; a pass over all pairs then adds pairs that were missed, or proves there are none.
"""

from itertools import count

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.errors import ConvergenceError
from twosample_cli.progress import track

MOST_ROUNDS = 200
CANDIDATES = 8
COARSENING = 3
SMALLEST = 48
ROUNDING = 1e-13


def assign(
    points: Array, copies: Array, reference: Array, potential: Array | None = None
) -> tuple[Array, Array]:
    """The distinct row that owns each reference point, and the potential that proves it optimal."""
    if potential is None:
        prices = _coarse_prices(points, copies, reference)
    else:
        prices = _best(points, reference, potential, 1)[1][:, 0]
    size = len(reference)
    pairs = np.empty(0, int)
    owners = None
    slack = ROUNDING * np.abs(points).max() * points.shape[1]
    for _ in track(range(MOST_ROUNDS), "Ranking"):
        rows, values = _best(reference, points, prices, CANDIDATES)
        potential = values.max(axis=1)
        favourites = rows[np.arange(size), values.argmax(axis=1)]
        if owners is None:
            owners = favourites
        else:
            held = np.einsum("ij,ij->i", reference, points[owners]) - prices[owners]
            owners = np.where(held >= potential - slack, owners, favourites)
        if np.array_equal(np.bincount(owners, minlength=len(points)), copies):
            return owners, potential
        wanted = _best(points, reference, potential, CANDIDATES)[0]
        found = [
            np.arange(size)[:, None] * len(points) + rows,
            wanted * len(points) + np.arange(len(points))[:, None],
        ]
        pairs = np.sort(np.concatenate([pairs, *(f.ravel() for f in found)]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        owners, prices = _balance(
            points, copies, reference, *np.divmod(pairs, len(points)), owners, prices
        )
    raise ConvergenceError("The exact ranks were not found. Use soft-rank.")


def _coarse_prices(points, copies, reference):
    if len(reference) <= SMALLEST:
        return np.zeros(len(points))
    kept, kept_copies = np.unique(
        np.repeat(np.arange(len(points)), copies)[1::COARSENING], return_counts=True
    )
    few = reference[: kept_copies.sum()]
    potential = assign(points[kept], kept_copies, few)[1]
    return _best(points, few, potential, 1)[1][:, 0]


def _best(choosers, options, prices, groups):
    groups = min(groups, len(options))
    width = -(-len(options) // groups)
    order = np.arange(groups * width).reshape(width, groups).T.ravel() % len(options)
    left = np.column_stack([choosers, np.ones(len(choosers))])
    right = np.vstack([options.T, -prices])[:, order]
    chosen, values = np.empty((len(left), groups), int), np.empty((len(left), groups))
    for rows in blocks(len(left), len(order), cells=2**16 * (1 + options.shape[1] // 16)):
        scores = (left[rows] @ right).reshape(-1, width)
        best = scores.argmax(axis=1)
        chosen[rows] = best.reshape(-1, groups)
        values[rows] = scores[np.arange(len(best)), best].reshape(-1, groups)
    return order[chosen + width * np.arange(groups)], values


STATS = []


def _balance(points, copies, reference, tails, heads, owners, prices):
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    size, distinct = len(reference), len(points)
    scores = np.concatenate(
        [
            np.einsum("ij,ij->i", reference[tails[b]], points[heads[b]])
            for b in blocks(len(tails), points.shape[1], 2**16)
        ]
    )
    degrees = np.bincount(tails, minlength=size)
    starts = np.concatenate([[0], np.cumsum(degrees)])
    # Nodes: the rows, then the reference points.
    graph = csr_array(
        (
            np.zeros(size + len(heads)),
            np.concatenate([np.zeros(size, int), heads]).astype(np.int32),
            np.concatenate([np.zeros(distinct, int), size + starts]).astype(np.int32),
        ),
        shape=(size + distinct,) * 2,
    )
    owners = owners.copy()
    log = []
    for phase in count():
        owned = np.bincount(owners, minlength=distinct)
        excess = owned - copies
        if not excess.any():
            break
        log.append(int(excess.clip(0).sum()))
        values = scores - prices[heads]
        np.subtract(
            np.repeat(np.maximum.reduceat(values, starts[:-1]), degrees),
            values,
            out=graph.data[size:],
        )
        graph.indices[:size] = distinct + np.argsort(owners)
        graph.indptr[1 : distinct + 1] = np.cumsum(owned)
        distances, previous, sources = dijkstra(
            graph, indices=np.flatnonzero(excess > 0), min_only=True, return_predecessors=True
        )
        short = np.flatnonzero((excess < 0) & np.isfinite(distances[:distinct]))
        if not len(short):
            break
        short = short[np.argsort(distances[short])]
        ends = short[np.unique(sources[short], return_index=True)[1]]
        prices = prices - np.minimum(distances[:distinct], distances[ends].max())
        for row in ends.tolist():
            while (point := previous[row]) >= 0:
                owners[point - distinct] = row
                row = previous[point]
    STATS.append((size, len(heads), log))
    return owners, prices
