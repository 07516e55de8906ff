"""Small gradient-boosted trees for the logistic loss (Friedman 2001), grown on histograms."""

import numpy as np

from twosample_cli.core.arrays import Array, count_below

# Speed: few and bold steps, since the trees only finish what a regression began.
BINS, DEPTH, MOST_TREES, RATE, PATIENCE = 64, 4, 60, 0.3, 4
TOLL = 0.25  # speed: the log-likelihood that each tree must gain
SHRINKAGE = 2.0  # power: added to each leaf's curvature, which is that of about eight rows


class Forest:
    """`values` is features x rows. The rows `held` out decide how many trees are kept."""

    def __init__(
        self, values: Array, scores: Array, second: Array, weights: Array, held: Array
    ) -> None:
        ordered = np.sort(values[:, :: values.shape[1] // 2000 + 1], axis=1)
        self.edges = ordered[:, np.arange(1, BINS) * ordered.shape[1] // BINS]
        self.trees: list[tuple[Array, Array, Array]] = []
        bins, scores = self._bins(values), scores.copy()
        grown, checked = (np.ascontiguousarray(bins[:, own]) for own in (~held, held))
        cells = grown + (BINS * np.arange(len(bins)))[:, None]

        def loss() -> Array:
            return weights[held] @ np.logaddexp(0, np.where(second, -scores, scores)[held])

        losses = [loss() - 2]  # the first trees must gain more than chance would
        while len(losses) <= MOST_TREES and len(losses) - np.argmin(losses) <= PATIENCE:
            chances = 0.5 + np.tanh(scores[~held] / 2) / 2
            slopes, curves = weights[~held] * [second[~held] - chances, chances * (1 - chances)]
            tree, leaves = _grow(grown, cells, slopes, curves)
            self.trees.append(tree)
            scores[~held] += tree[2][leaves]
            scores[held] += _predict(tree, checked)
            losses.append(loss() + TOLL * len(self.trees))
        del self.trees[np.argmin(losses) :]

    def __call__(self, values: Array) -> Array:
        bins = self._bins(values)
        return np.sum([_predict(tree, bins) for tree in self.trees], axis=0)

    def _bins(self, values: Array) -> Array:
        return np.array(
            [count_below(e, v) for e, v in zip(self.edges, values, strict=True)], np.uint8
        )


def _grow(
    bins: Array, cells: Array, slopes: Array, curves: Array
) -> tuple[tuple[Array, Array, Array], Array]:
    """A full tree as a heap of features and cuts, with its leaves' values; and each row's leaf."""
    features, cuts = np.zeros((2, 2**DEPTH), int)
    nodes, width = np.zeros(len(slopes), int), len(bins) * BINS
    repeated = [np.tile(own, len(bins)).astype(float) for own in (slopes, curves)]
    for count in 2 ** np.arange(DEPTH):
        places = (cells + nodes * width).ravel()
        sums = np.array([np.bincount(places, own, count * width) for own in repeated])
        left = sums.reshape(2, count, -1, BINS).cumsum(axis=3)
        gains = sum(side[0] ** 2 / (side[1] + SHRINKAGE) for side in (left, left[..., -1:] - left))
        level = np.s_[count : 2 * count]
        features[level], cuts[level] = np.divmod(
            np.reshape(gains, (count, -1)).argmax(axis=1), BINS
        )
        nodes = 2 * nodes + _goes_right(bins, features[level], cuts[level], nodes)
    totals, curvatures = (np.bincount(nodes, own, 2**DEPTH) for own in (slopes, curves))
    return (features, cuts, RATE * totals / (curvatures + SHRINKAGE)), nodes


def _goes_right(bins: Array, features: Array, cuts: Array, nodes: Array) -> Array:
    return bins.take((features * len(nodes))[nodes] + np.arange(len(nodes))) > cuts[nodes]


def _predict(tree: tuple[Array, Array, Array], bins: Array) -> Array:
    nodes = np.ones(bins.shape[1], int)
    for _ in range(DEPTH):
        nodes = 2 * nodes + _goes_right(bins, *tree[:2], nodes)
    return tree[2][nodes - 2**DEPTH]
