"""One p-value from all the views, and family-wise p-values for the columns (Westfall and Young)."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.compare.views import WEIGHTS, Scores, Views
from twosample_cli.core.permutation import Decision, decide, labellings

# The features are summed in single precision.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class JointTest:
    decision: Decision
    observed: Scores
    view_p: dict[str, float]  # each view alone, unadjusted
    column_p: Array
    pair_p: Array  # family-wise over the pairs of columns
    leading_view: str


def joint_test(
    views: Views, permutations: int, alpha: float, rng: np.random.Generator
) -> JointTest:
    """The statistic is the log of a weighted mean of 1/p over the views: a soft minimum p."""
    observed, batches = None, []
    for labels in labellings(*views.sums.groups, permutations, rng):
        for part in blocks(len(labels), views.sums.sums.shape[1]):
            scores = views.score(labels[part])
            observed = observed or scores
            maxima = scores.by_column.max(axis=0), pair_evidence(scores).max(axis=0, initial=0)
            batches.append(np.vstack([*maxima, *(scores.views[name] for name in WEIGHTS)]))
    assert observed is not None
    column_maxima, pair_maxima, *statistics = np.hstack(batches).astype(float)

    counts = [len(np.atleast_2d(observed.views[name])) for name in WEIGHTS]
    names = np.repeat(list(WEIGHTS), counts)
    weights = np.repeat(np.array(list(WEIGHTS.values())) / counts, counts)
    inverse_p = np.exp([_evidence(values) for values in statistics])
    shares = {name: weights[names == name] @ inverse_p[names == name] for name in WEIGHTS}
    return JointTest(
        decide(np.log(sum(shares.values())), alpha, TOLERANCE),
        observed,
        {name: float(_tail(share, share[0])) for name, share in shares.items()},
        _tail(column_maxima, observed.by_column[:, 0]),
        _tail(pair_maxima, pair_evidence(observed)[:, 0]),
        max(shares, key=lambda name: shares[name][0]),
    )


def pair_evidence(scores: Scores) -> Array:
    """Pairs x labellings: the squared z-score of the correlation, or of a curved dependence."""
    evidence, curved = np.square(scores.z["pairs"][:, 0]), np.square(scores.z["curved"]).max(axis=1)
    evidence[: len(curved)] = np.maximum(evidence[: len(curved)], curved - 3)
    return evidence


def _tail(statistics: Array, values: Array) -> Array:
    """The share of the statistics that reach each value, ties included."""
    reach = values - TOLERANCE * (np.abs(values) + np.median(np.abs(statistics))) - 1e-9
    return 1 - np.searchsorted(np.sort(statistics), reach) / len(statistics)


def _evidence(statistics: Array) -> Array:
    """-log p of every labelling among all of them.

    Ranks cannot tell a narrow win from an overwhelming one, so the winner's lead is added, as an
    exponential tail would count it. Every labelling is treated alike, which keeps the test exact.
    """
    ordered = np.sort(statistics)
    size = ordered[-2] - ordered[len(ordered) // 2]
    scale = (size + 0.01 * abs(ordered[-2]) + 1e-6) / np.log(len(ordered))
    lead = np.clip((statistics - ordered[-2]) / scale - 1, 0, 500)
    return lead - np.log(_tail(statistics, statistics))
