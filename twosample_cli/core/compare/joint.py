"""One p-value from all the views, and family-wise p-values for the columns (Westfall and Young)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.compare.views import WEIGHTS, Scores, Views
from twosample_cli.core.resampling.groups import Budget
from twosample_cli.core.resampling.pvalue import Decision, decide, tail

# The features are summed in single precision.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class JointTest:
    """Of two samples. Each array of maxima has a value for each labelling, the observed first."""

    decision: Decision
    observed: Scores
    view_p: dict[str, float]  # each view alone, unadjusted
    column_maxima: Array
    pair_p: Array  # family-wise over the pairs of columns
    leading_view: str

    @property
    def column_p(self) -> Array:
        return _tail(self.column_maxima, self.observed.by_column[:, 0])


def joint_test(views: Views, budget: Budget) -> JointTest:
    """The statistic is the log of a weighted mean of 1/p over the views: a soft minimum p."""
    observed, batches, groups = None, [], views.sums.groups
    for contrasts in groups.contrasts(budget):
        for part in blocks(len(contrasts), views.sums.sums.shape[1]):
            scores = views.score(contrasts[part])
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
    decision = decide(np.log(sum(shares.values())), budget.alpha, TOLERANCE)
    return JointTest(
        replace(decision, least_p=groups.least_p),
        observed,
        {name: float(_tail(share, share[0])) for name, share in shares.items()},
        column_maxima,
        _tail(pair_maxima, pair_evidence(observed)[:, 0]),
        max(shares, key=lambda name: shares[name][0]),
    )


def pair_evidence(scores: Scores) -> Array:
    """Pairs x labellings: the squared z-score of the correlation, or of a curved dependence."""
    evidence, curved = np.square(scores.z["pairs"][:, 0]), np.square(scores.z["curved"]).max(axis=1)
    evidence[: len(curved)] = np.maximum(evidence[: len(curved)], curved - 3)
    return evidence


def together(tests: Sequence[JointTest], alpha: float) -> tuple[Decision, list[JointTest]]:
    """The test that any of several pairs of samples differ, and each pair's, adjusted for all.

    The pairs were permuted apart, so their maximum bounds the error as Sidak's rule does.
    """
    nulls = np.array([test.decision.null for test in tests])
    highest = np.append(max(test.decision.statistic for test in tests), nulls.max(axis=0))
    column_maxima = np.max([test.column_maxima for test in tests], axis=0)
    least_p = min(1.0, len(tests) * min(test.decision.least_p for test in tests))
    adjusted = [
        replace(
            test,
            decision=replace(test.decision, p_value=float(_tail(highest, test.decision.statistic))),
            column_maxima=column_maxima,
        )
        for test in tests
    ]
    return replace(decide(highest, alpha, TOLERANCE), least_p=least_p), adjusted


def _tail(statistics: Array, values: Array | float) -> Array:
    return tail(statistics, np.asarray(values), TOLERANCE)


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
