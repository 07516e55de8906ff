"""compare: whether samples differ, how much, and where."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from twosample_cli.core.arrays import subsample
from twosample_cli.core.compare.effect import held_out_auc
from twosample_cli.core.compare.features import Features
from twosample_cli.core.compare.joint import JointTest, joint_test, together
from twosample_cli.core.compare.views import Views
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.sums import GroupSums
from twosample_cli.data.samples import Holding, Samples
from twosample_cli.methods.base import (
    Finding,
    Method,
    budget_of,
    column_owners,
    column_starts,
    design_of,
    require_exact_fits,
    require_rows,
)
from twosample_cli.methods.compare.columns import column_changes
from twosample_cli.methods.compare.contrasts import Compared, across_pairs
from twosample_cli.methods.compare.explanation import explain
from twosample_cli.methods.compare.histograms import column_pictures
from twosample_cli.options import SizedSettings
from twosample_cli.progress import track
from twosample_cli.result import Effect

FITTED_ROWS = 2000
MOST_SAMPLES = 20


def run(samples: Samples, settings: SizedSettings, rng: np.random.Generator) -> Finding:
    """Say whether two or more samples differ, how much, and in which columns. Start here."""
    require_rows(samples, 2)
    owners, alpha = column_owners(samples), settings.alpha
    features = Features.fit(subsample(samples.values, FITTED_ROWS, rng), owners, rng)
    if settings.exact:
        width = sum(units * terms for units, terms in features.shapes.values())
        require_exact_fits(samples, 20 * width * sum(samples.usable_rows), all_pairs=False)
    pairs = list(combinations(range(len(samples.names)), 2))
    budget = replace(budget_of(settings, rng), enumerate=len(pairs) == 1)
    steps = track(pairs, "Comparing pairs", len(pairs)) if pairs[1:] else pairs
    compared = [_compare(samples, pair, features, budget, settings.exact) for pair in steps]
    decision, tests = together([own.test for own in compared], alpha)
    if samples.units is not None:
        plain = together([own.plain or own.test for own in compared], alpha)[0]
        decision = replace(decision, independent_p=plain.p_value)
    compared = [replace(own, test=test) for own, test in zip(compared, tests, strict=True)]
    compared.sort(key=lambda own: (own.test.decision.p_value, -own.effect.auc))

    # What is said of places and dependence, and drawn, is of the pair that differs most clearly.
    test, pair = compared[0].test, samples.pair(*compared[0].pair)
    explanation = explain(test, features, owners, pair, alpha)
    order = np.argsort(-test.observed.by_column[:, 0], kind="stable")
    details = {
        "effect": max((own.effect for own in compared), key=lambda effect: effect.low),
        "by_column": column_changes(pair, order, test.column_p, explanation.dependence, alpha),
        "locations": explanation.locations,
        "pictures": (*explanation.pictures, *column_pictures(pair, order)),
        "pictured": pair.names,
    }
    if pairs[1:]:
        details |= across_pairs(samples, compared, explanation.dependence, alpha)
    parameters = {
        "form": "exact" if all(own.exact for own in compared) else "linear",
        "leading_view": test.leading_view,
        "views": test.view_p,
    }
    return Finding(decision, parameters, details, notes=explanation.notes)


def _compare(
    samples: Samples, pair: tuple[int, int], features: Features, budget: Budget, exact: bool
) -> Compared:
    samples, rng = samples.pair(*pair), budget.rng
    rows, design = samples.values, design_of(samples)

    def tested(sums: GroupSums, budget: Budget) -> JointTest:
        return joint_test(Views.fit(features, sums, column_starts(samples)), budget)

    groups = Groups.of(design, None if exact else rng)
    sums = GroupSums.of(rows, groups, features, with_variance=design.units is not None)
    test, plain = tested(sums.settled(), budget), None
    if design.units is not None:
        plain = tested(sums.as_independent(rows, design, features, rng), budget.brief)
    # With too few units to say more, the size is that of the difference between these very rows.
    sized = design if groups.least_p <= budget.alpha else Design(design.labels)
    effect = Effect(*held_out_auc(rows, sized, features, rng))
    return Compared(pair, test, plain, effect, groups.movable > design.numbered.max())


COMPARE = Method(
    "compare",
    SizedSettings,
    run,
    Holding(samples=MOST_SAMPLES),
    undecided={"effect": Effect(0.5, 0.5, 0.5), "by_column": ()},
)
