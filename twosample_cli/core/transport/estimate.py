"""Nearly optimal prices for the exact assignment, which is slow from a poor start.

A quarter of the problem gives a first potential, and Sinkhorn's iteration on the likely pairs
sharpens it. Nothing here can change the assignment, only the time that it takes.
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.transport.pairs import Pairs, best_values, favourites
from twosample_cli.core.transport.sinkhorn import FLOOR, anneal, scale

DENSE_CELLS = 600**2  # speed: up to this many pairs, all of them are used
COARSENING = 4  # speed: rows for each one of the coarser problem
# Speed: candidates for each row and point, and temperatures in typical gaps between the candidates.
SCHEDULE = ((24, (1.0, 0.3)), (16, (0.3, 0.1, 0.03)))
ITERATIONS, TOLERANCE = 30, 3e-3  # speed: at each temperature, and the marginal error that ends it


def estimate_prices(points: Array, copies: Array, reference: Array) -> Array:
    """For distinct `points` of about unit size."""
    size = len(reference)
    if len(points) * size <= DENSE_CELLS or len(points) == 1:
        potential = anneal(points, copies / size, reference, 1 / size, TOLERANCE).potential
        return best_values(points, reference, potential)
    from scipy.spatial import KDTree

    # Every fourth row along a k-d tree covers the data far more evenly than a random quarter.
    order = KDTree(points, leafsize=1).indices
    kept, kept_copies = np.unique(np.repeat(order, copies[order])[::COARSENING], return_counts=True)
    coarse = estimate_prices(points[kept], kept_copies, reference[: kept_copies.sum()])
    potential = best_values(reference, points[kept], coarse)
    for candidates, temperatures in SCHEDULE:
        pairs, potential, gap = _likely_pairs(points, reference, potential, candidates)
        for temperature in gap * np.array(temperatures):
            prices, potential = _sharpen(pairs, copies, potential, temperature)
    return prices


def _likely_pairs(
    points: Array, reference: Array, potential: Array, candidates: int
) -> tuple[Pairs, Array, float]:
    """The favourites of both sides, the potential they imply, and the typical gap between them."""
    potential = potential - np.median(potential)
    targets, by_row = favourites(points, reference, potential, candidates, np.float32)
    prices = by_row.max(axis=1)
    rows, by_target = favourites(reference, points, prices, candidates, np.float32)
    pairs = Pairs.of(
        (targets, np.arange(len(points))[:, None], by_row + potential[targets]),
        (np.arange(len(reference))[:, None], rows, by_target + prices[rows]),
    )
    potential = by_target.max(axis=1)
    # Measured where each row is, so that one row with many copies does not set it.
    homes = targets[np.arange(len(points)), by_row.argmax(axis=1)]
    return pairs, potential, max(np.median(potential[homes, None] - by_target[homes]), 1e-7)


def _sharpen(
    pairs: Pairs, copies: Array, potential: Array, temperature: float
) -> tuple[Array, Array]:
    """The prices and the potential of the entropic plan on these pairs."""
    from scipy.sparse import csr_array

    values = pairs.scores - potential[pairs.targets]
    best = np.full(len(copies), -np.inf)
    np.maximum.at(best, pairs.rows, values)
    entries = np.exp(np.maximum((values - best[pairs.rows]) / temperature, FLOOR), dtype=np.float32)
    transposed = csr_array((entries, pairs.rows, pairs.starts()))
    mass = (copies / len(potential)).astype(np.float32)
    logs, totals, _, _ = scale(transposed.T, transposed, mass, TOLERANCE, ITERATIONS)
    return best + temperature * np.log(totals / copies), potential - temperature * logs
