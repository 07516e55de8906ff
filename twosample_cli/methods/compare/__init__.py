"""compare: whether two samples differ, how much, and where."""

import numpy as np

from twosample_cli.core.compare.effect import held_out_auc
from twosample_cli.core.compare.features import Features
from twosample_cli.core.compare.joint import joint_test
from twosample_cli.core.compare.views import Views
from twosample_cli.core.mmd import pooled_subsample
from twosample_cli.core.permutation import GroupSums
from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import (
    Finding,
    Method,
    column_owners,
    column_starts,
    require_exact_fits,
    require_rows,
)
from twosample_cli.methods.compare.columns import column_changes
from twosample_cli.methods.compare.explanation import explain
from twosample_cli.methods.compare.histograms import column_pictures
from twosample_cli.options import SizedSettings
from twosample_cli.result import Effect

FITTED_ROWS = 2000


def run(samples: Samples, settings: SizedSettings, rng: np.random.Generator) -> Finding:
    """Say whether two samples differ, how much, and in which columns. Start here."""
    require_rows(samples, 2)
    x, y = samples.x, samples.y
    starts, owners = column_starts(samples), column_owners(samples)
    features = Features.fit(pooled_subsample(x, y, FITTED_ROWS, rng), owners, rng)
    if settings.exact:
        width = sum(units * terms for units, terms in features.shapes.values())
        require_exact_fits(samples, 20 * width * sum(samples.usable_rows), all_pairs=False)
    sums = GroupSums.of(x, y, features, rng, single_rows=settings.exact)
    test = joint_test(
        Views.fit(features, sums, starts), settings.permutation_count(), settings.alpha, rng
    )

    explanation = explain(test, features, owners, samples, settings.alpha)
    order = np.argsort(-test.observed.by_column[:, 0], kind="stable")
    changes = column_changes(samples, order, test.column_p, explanation.dependence, settings.alpha)
    return Finding(
        test.decision,
        {
            "form": "exact" if sums.groups == sums.rows else "linear",
            "leading_view": test.leading_view,
            "views": test.view_p,
        },
        {
            "effect": Effect(*held_out_auc(x, y, features, rng)),
            "by_column": changes,
            "locations": explanation.locations,
            "pictures": (*explanation.pictures, *column_pictures(samples, order)),
        },
        notes=explanation.notes,
    )


COMPARE = Method(
    "compare", SizedSettings, run, undecided={"effect": Effect(0.5, 0.5, 0.5), "by_column": ()}
)
