"""One p-value from all the views, and family-wise p-values for the columns (Westfall and Young)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.compare.summing import sums_by_group
from twosample_cli.core.compare.views.base import Scores, View
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.pvalue import Decision, decide, tail
from twosample_cli.core.resampling.sums import GroupSums
from twosample_cli.parallel import ordered_map

TOLERANCE = 1e-4  # level: ties are only so near, as the features are summed in single precision
GROUPS = 200  # speed: in the smaller sample; a t-test on so many loses 1% to one on the rows
NEARLY_EQUAL = 0.1  # power: the skew of the labellings below which long tails do not matter
CROWDING = 2 * np.log(2).item() - 1  # power: exact where all of a rare feature is in one sample
FEW_UNITS = 64  # power: with fewer, z-scores crowd against their bound
FAVOUR, FAVOURING_UNITS = 3, 100  # power: chosen on weeks of a log, cut into days
LABELLINGS_AT_ONCE = 128  # speed: their scores stay in cache


@dataclass(frozen=True)
class Seen:
    """What one view saw."""

    view: View
    owners: Array  # findings x the columns that each counts against
    z: Array  # of each feature, under the observed labels; positive where the first sample has more
    evidence: Array  # findings x labellings: the observed one, and for margins the others too
    strength: Array  # each finding's evidence by Student's t, which no difference saturates
    maxima: Array  # the strongest finding's evidence, for each labelling


@dataclass(frozen=True)
class JointTest:
    """Of two samples."""

    decision: Decision
    seen: tuple[Seen, ...]
    view_p: dict[str, float]  # each statistic alone, unadjusted
    column_maxima: Array  # the most evidence against any column, for each labelling
    leading_view: str
    exact: bool  # whether each unit was relabelled on its own

    def of(self, *kinds: type[View]) -> list[Seen]:
        return [own for own in self.seen if isinstance(own.view, kinds)]


class Standardised:
    """A view's differences as z-scores, by their exact moments over the labellings."""

    def __init__(self, view: View, sums: GroupSums) -> None:
        terms, skew = sums.terms
        squares = np.square(terms)
        floor = 1e-7 * (1 + np.square(sums.mean))  # what rounding leaves of a constant
        self.view, self.spread = view, np.sqrt(squares.sum(axis=0) + floor, dtype=np.float32)
        self.sums, self.units = (sums.sums / self.spread).T, len(terms)
        self.third = np.einsum("ij,ij->j", squares, terms) / self.spread**3 * np.float32(skew)
        self.fourth = np.einsum("ij,ij->j", squares, squares) / self.spread**4
        self.skewed, self.observed = abs(skew) > NEARLY_EQUAL, sums.groups.observed
        self.lingering = sums.groups.lingering > 0
        self.kept: list[Array] = []
        self.batches: list[dict[str, Array]] = []

    def score(self, weights: Array) -> Scores:
        z = self.sums @ weights.T
        squares = np.square(z)
        if self.skewed:
            # With unequal samples a rare feature has one long tail, which would drown every other
            # feature in a maximum. Bernstein's inequality says how much to shorten it.
            squares /= 1 + np.maximum(self.third[:, None] / 3 * z, 0)
        elif not 2 < self.units < FEW_UNITS:
            # A sum of few terms has short tails. This is close to the binomial's deviance.
            crowding = np.minimum(squares * self.fourth[:, None], 1)
            squares *= 1 + CROWDING * np.square(crowding, out=crowding)
        if 2 < self.units < FEW_UNITS:
            # Student's t as a normal deviate, so that a perfect split outranks a good one.
            explained = np.minimum(np.square(z) / self.units, 0.999)
            squares *= (1.5 / self.units - 1) * np.log1p(-explained) / (explained + 1e-9)
        return self.view.score(z, squares, self.spread)

    def add(self, contrasts: Array) -> None:
        """Score more labellings, of which the very first is the observed one."""
        owned = (self.view.owners >= 0).any(axis=1)
        for part in blocks(len(contrasts), 1, LABELLINGS_AT_ONCE):
            statistics, evidence = self.score(contrasts[part])
            if self.view.marginal or not self.kept:
                self.kept.append(evidence if self.view.marginal else evidence[:, :1].copy())
            top = evidence.max(axis=0, initial=0)
            blame = top if owned.all() else evidence[owned].max(axis=0, initial=0)
            self.batches.append({"top": top, "blame": blame, **statistics})

    def gathered(self, name: str) -> Array:
        return np.hstack([batch[name] for batch in self.batches]).astype(float)

    def shares(self) -> dict[str, Array]:
        """For each labelling, each statistic's weight over its p."""
        # Few units can seldom single out one feature of thousands, so margins get more alpha.
        favour = FAVOUR if self.units < FAVOURING_UNITS and self.view.marginal else 1
        return {
            name: favour
            * weight
            * np.exp([*map(_evidence, np.atleast_2d(self.gathered(name)))]).mean(0)
            for name, weight in self.view.weights.items()
            if name in self.batches[0] and not (self.lingering and name in self.view.brittle)
        }

    def seen(self) -> Seen:
        z = self.sums @ self.observed[:, None]
        t = z / np.sqrt(np.maximum(1 - np.square(z) / self.units, 1e-4))
        strength = self.view.score(t, np.square(t), self.spread).evidence[:, 0]
        evidence, maxima = np.hstack(self.kept), self.gathered("top")
        return Seen(self.view, self.view.owners, z[:, 0], evidence, strength, maxima)


def joint_test(
    views: Sequence[View], codes: Array, design: Design, budget: Budget, exact: bool = False
) -> JointTest:
    """The statistic is the log of a weighted mean of 1/p over the views: a soft minimum p."""
    groups = Groups.of(design, None if exact else budget.rng, GROUPS)
    sums = sums_by_group(views, codes, groups, budget.rng, np.inf if exact else design.sizes.min())
    scorers = [*ordered_map(lambda i: Standardised(views[i], sums[i].settled()), range(len(views)))]
    for contrasts in groups.contrasts(budget):
        list(ordered_map(partial(Standardised.add, contrasts=contrasts), scorers))
    shares = {name: share for scorer in scorers for name, share in scorer.shares().items()}
    decision = decide(np.log(sum(shares.values())), budget.alpha, TOLERANCE)
    return JointTest(
        replace(decision, least_p=groups.least_p),
        tuple(scorer.seen() for scorer in scorers),
        {name: float(p_among(share, share[0])) for name, share in shares.items()},
        np.max([scorer.gathered("blame") for scorer in scorers], axis=0),
        max(shares, key=lambda name: shares[name][0]),
        groups.movable > design.numbered.max(),
    )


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
            decision=replace(
                test.decision, p_value=float(p_among(highest, test.decision.statistic))
            ),
            column_maxima=column_maxima,
        )
        for test in tests
    ]
    return replace(decide(highest, alpha, TOLERANCE), least_p=least_p), adjusted


def p_among(statistics: Array, values: Array | float) -> Array:
    """The share of the labellings whose statistic reaches each value."""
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
    return lead - np.log(p_among(statistics, statistics))
