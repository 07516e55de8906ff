"""The views fitted once to the pooled rows, and two samples seen through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import Coding
from twosample_cli.core.compare.effect import auc_interval, held_out_scores, share_interval
from twosample_cli.core.compare.joint import JointTest, joint_test, p_among
from twosample_cli.core.compare.views import fit_views
from twosample_cli.core.compare.views.base import View
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import design_of
from twosample_cli.methods.compare.blame import Blame
from twosample_cli.methods.compare.sides import Sides
from twosample_cli.parallel import side_by_side
from twosample_cli.result import Effect

FITTED_CELLS, FITTED_ROWS = 400_000, (2_000, 16_000)  # speed: the fewest rows, and the most
GLANCED_ROWS = 5_000  # speed: of each sample, for a first look at the rows as independent draws


@dataclass(frozen=True)
class Fitted:
    rows: Array  # the raw rows that it was fitted to
    coding: Coding
    views: list[View]

    @classmethod
    def of(
        cls, rows: Array, encoding: Encoding, kinds: Sequence[Any] = (), **others: bool
    ) -> Fitted:
        """`rows` are in random order. `kinds` are those of the views, unless all. `others`
        tell `Coding.fit` of the rows that are not among these."""
        rows = np.asfortranarray(rows)
        levels = [len(column.levels) for column in encoding.columns]
        coding = Coding.fit(rows, levels, encoding.scaling.apply, **others)
        return cls(rows, coding, fit_views(coding, coding([rows]), kinds))


def rows_to_fit(columns: int) -> int:
    return int(np.clip(FITTED_CELLS // columns, *FITTED_ROWS))


def raw_rows(samples: Samples, index: Array) -> Array:
    """Of the samples' rows, one sample after the other."""
    rows, start = np.empty((len(index), samples.raw[0].shape[1])), 0
    for own in samples.raw:
        inside = (index >= start) & (index < start + len(own))
        rows[inside], start = own[index[inside] - start], start + len(own)
    return rows


@dataclass(frozen=True)
class Pair:
    places: tuple[int, int]  # among all the samples
    samples: Samples
    fitted: Fitted
    codes: Array
    test: JointTest
    plain: JointTest | None  # as if the rows were independent, where they are not
    effect: Effect
    scores: Array  # the witness's, of each row; NaN for those that it did not score
    alpha: float

    @classmethod
    def compare(
        cls,
        samples: Samples,
        places: tuple[int, int],
        fitted: Fitted,
        codes: Array,
        budget: Budget,
        exact: bool,
        every_row: bool,
    ) -> Pair:
        if len(samples.names) > 2:
            codes = codes.compress(np.isin(samples.labels, places), axis=1)
        samples = samples.pair(*places)
        design, views = design_of(samples), fitted.views
        sizing = fitted, codes, design, budget.alpha, budget.rng.spawn(1)[0], every_row
        (test, plain), (effect, scores) = side_by_side(
            partial(_tests, views, codes, design, budget, exact), partial(_effect, *sizing)
        )
        return cls(places, samples, fitted, codes, test, plain, effect, scores, budget.alpha)

    @cached_property
    def design(self) -> Design:
        return design_of(self.samples)

    @cached_property
    def blame(self) -> Blame:
        test, p_of = self.test, partial(p_among, self.test.column_maxima)
        return Blame.of(
            test.seen, p_of, test.decision.p_value, len(self.fitted.coding.scales), self.alpha
        )

    @cached_property
    def sides(self) -> Sides:
        codes, samples = tuple(np.split(self.codes, [self.design.n], axis=1)), self.samples
        return Sides(
            samples.encoding.columns,
            samples.raw,
            codes,
            self.fitted.coding,
            self.design,
            self.blame,
        )


def _tests(
    views: list[View], codes: Array, design: Design, budget: Budget, exact: bool
) -> tuple[JointTest, JointTest | None]:
    test = joint_test(views, codes, design, budget, exact)
    if design.units is None:
        return test, None
    return test, _as_independent(views, codes, Design(design.labels), budget.brief)


def _effect(
    fitted: Fitted,
    codes: Array,
    design: Design,
    alpha: float,
    rng: np.random.Generator,
    every_row: bool,
) -> tuple[Effect, Array]:
    # With too few units to say more, the size is that of these very rows' difference.
    if design.units is not None and Groups.of(design).least_p > alpha:
        design = Design(design.labels)
    tested, scores = held_out_scores(fitted.coding, fitted.views, codes, design, rng, every_row)
    held_out = scores[tested], design.take(tested)
    return Effect(*auc_interval(*held_out), *share_interval(*held_out)), scores


def _as_independent(views: list[View], codes: Array, design: Design, budget: Budget) -> JointTest:
    """What some of the rows show beyond doubt, all of them would."""
    some = design.split(1, GLANCED_ROWS, budget.rng)[0]
    test = joint_test(views, codes.take(some, axis=1), design.take(some), budget)
    settled = len(some) == len(design) or test.decision.p_value * (budget.permutations + 1) < 1.5
    return test if settled else joint_test(views, codes, design, budget)
