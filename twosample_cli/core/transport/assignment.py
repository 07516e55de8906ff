"""The exact assignment of reference points to rows, in memory linear in their number.

Each row has a price, and every reference point belongs to the row that gives it the largest
x.h - price. By duality that is optimal as soon as each row owns as many points as it has copies.
Shortest paths among the likely pairs move points from rows with too many to rows with too few;
a pass over all pairs then finds those that were missed, or proves that there are none.
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.transport.estimate import estimate_prices
from twosample_cli.core.transport.pairs import Pairs, best_values, favourites
from twosample_cli.errors import ConvergenceError
from twosample_cli.progress import track

MOST_ROUNDS = 500  # a guard against an endless loop
CANDIDATES = 16  # speed: likely pairs for each row and point; the result is exact for any number
ROUNDING = 1e-13  # a numerical guard: a smaller relative gain moves no point


def assign(
    points: Array, copies: Array, reference: Array, potential: Array | None = None
) -> tuple[Array, Array]:
    """The row that owns each reference point, and the potential that proves it optimal.

    `points` are distinct and sorted, and stand for `copies` rows each.
    """
    if points.shape[1] == 1 or len(points) == 1:
        return _assign_in_order(points, copies, reference)
    if potential is None:
        prices = estimate_prices(points, copies, reference)
    else:
        prices = best_values(points, reference, potential)
    everyone = np.arange(len(reference))
    owners = np.zeros(len(reference), int)
    pairs = Pairs(everyone[:0], everyone[:0], np.empty(0))
    for draw in track(range(MOST_ROUNDS), "Ranking"):
        prices = prices - np.median(prices)
        rows, values = favourites(reference, points, prices, CANDIDATES, np.float64, draw)
        potential, best = values.max(axis=1), rows[everyone, values.argmax(axis=1)]
        held = np.einsum("ij,ij->i", reference, points[owners]) - prices[owners]
        rounding = ROUNDING * (np.abs(points).sum(axis=1) + np.abs(prices))
        moved = (potential - held > rounding[owners] + rounding[best]) | (draw == 0)
        owners[moved] = best[moved]
        excess = np.bincount(owners, minlength=len(points)) - copies
        if not excess.any():
            return owners, potential
        short = np.flatnonzero((excess < 0) | (draw == 0))
        targets, wishes = favourites(points[short], reference, potential, CANDIDATES, float, draw)
        # Only a pair that beats the present owner was missed, unless the paths ran out.
        asking = moved | (excess[owners] > 0) | ~moved.any()
        pairs = Pairs.of(
            (pairs.targets, pairs.rows, pairs.scores),
            (everyone[asking, None], rows[asking], (values + prices[rows])[asking]),
            (targets, short[:, None], wishes + potential[targets]),
        )
        owners, prices = _balance(pairs, copies, owners, prices)
    raise ConvergenceError("The exact ranks did not converge. Use soft-rank.")


def _assign_in_order(points: Array, copies: Array, reference: Array) -> tuple[Array, Array]:
    """On a line, the optimal assignment is the sorted one."""
    order = np.argsort(reference[:, 0])
    owners, potential = np.empty(len(order), int), np.zeros(len(order))
    owners[order] = np.repeat(np.arange(len(points)), copies)
    steps = np.diff(reference[order], axis=0) * points[owners[order[1:]]]
    potential[order[1:]] = np.cumsum(steps.sum(axis=1))
    return owners, potential


def _balance(pairs: Pairs, copies: Array, owners: Array, prices: Array) -> tuple[Array, Array]:
    """Successive shortest paths, from all rows with too many points at once."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    rows, size = len(copies), len(owners)
    starts = pairs.starts()
    degrees = np.diff(starts)
    # The nodes are the rows and then the reference points. A row leads to the points that it owns
    # at no cost, and a point leads to other rows at the value that it would lose by moving.
    heads = np.concatenate([np.zeros(size), pairs.rows]).astype(np.int32)
    offsets = np.concatenate([np.zeros(rows), size + starts]).astype(np.int32)
    graph = csr_array((np.zeros(len(heads)), heads, offsets), shape=(rows + size, rows + size))
    owners = owners.copy()
    while (excess := np.bincount(owners, minlength=rows) - copies).any():
        values = pairs.scores - prices[pairs.rows]
        graph.data[size:] = np.repeat(np.maximum.reduceat(values, starts[:-1]), degrees) - values
        graph.indices[:size] = rows + np.argsort(owners)
        graph.indptr[1 : rows + 1] = np.cumsum(excess + copies)
        distances, previous, origins = dijkstra(
            graph, indices=np.flatnonzero(excess > 0), min_only=True, return_predecessors=True
        )
        short = np.flatnonzero((excess < 0) & np.isfinite(distances[:rows]))
        if not len(short):
            break
        # Paths from different origins are disjoint: take the shortest from each.
        short = short[np.argsort(distances[short])]
        ends = short[np.unique(origins[short], return_index=True)[1]]
        prices = prices - np.minimum(distances[:rows], distances[ends].max())
        for row in ends.tolist():
            while (point := previous[row]) >= 0:
                owners[point - rows] = row
                row = previous[point]
    return owners, prices
