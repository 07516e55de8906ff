"""The survey of the training rows, and the weight that it gives to the test of the others."""

import numpy as np
import pytest
from scipy import stats

from twosample_cli import l1_me, l1_scf, projected
from twosample_cli.core.l1.searches import bump_leads, wave_leads
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.pvalue import decide
from twosample_cli.core.screening import principal_axes
from twosample_cli.core.survey.labellings import LABELLINGS, Labellings
from twosample_cli.core.survey.leads import Lead, joint_rank, likeliest
from twosample_cli.core.survey.moments import moment_leads
from twosample_cli.core.survey.weighting import Weighting


def survey(x, y, rng):
    labellings = Labellings.of(Design.of_rows([len(x), len(y)]), rng)
    rows = np.vstack([x, y])[labellings.index]
    rows = (rows - rows.mean(axis=0)).astype(np.float32)
    searches = *bump_leads(rows, labellings, False, rng), *wave_leads(rows, labellings)
    return [*moment_leads(rows, labellings, rng), *searches]


def test_z_scores_of_products_against_the_t_test(rng):
    left, right = rng.normal(size=(2, 150, 2))
    labellings = Labellings.of(Design.of_rows([60, 90]), rng)
    ours = labellings.z_scores(labellings.products(left, right))[0]
    products = (left[:, :, None] * right[:, None]).reshape(150, 4)
    t = stats.ttest_ind(products[:60], products[60:]).statistic
    assert ours == pytest.approx(t * np.sqrt(149 / (148 + t**2)), rel=1e-4)


def test_z_scores_allow_for_units(rng):
    units = np.repeat(np.arange(60), 10)
    labellings = Labellings.of(Design(np.repeat([0, 1], 300), units), rng)
    features = rng.normal(size=(400, 60))[:, units[labellings.index]]
    assert labellings.z_scores(labellings.sums(features))[0].std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("kind", ["mean", "contrast", "one column", "spread", "place"])
def test_each_kind_of_difference_leads(rng, kind):
    x, y = rng.normal(size=(2, 1000, 12))
    way = np.resize([1, -1], 12) / np.sqrt(12)
    if kind == "contrast":
        x, y = 0.2 * x + rng.normal(size=(1000, 1)), 0.2 * y + rng.normal(size=(1000, 1)) + way / 9
    elif kind == "mean":
        x, y = np.tile(x, 6), np.tile(y, 6) + 0.2
        x, y = x + 3 * rng.normal(size=x.shape), y + 3 * rng.normal(size=y.shape)
    elif kind == "one column":
        y[:, 5] = rng.choice([-1, 1], 1000)
    elif kind == "spread":
        y += 0.5 * np.outer(y @ way, way)
    else:
        y[:50] = 0.05 * y[:50] + 2 * way
    leads = survey(x, rng.permutation(y), rng)
    assert (likeliest(leads).kind, joint_rank(leads)) == (kind, 1)


def test_the_rank_is_uniform_without_a_difference(rng):
    ranks = [
        joint_rank(survey(*np.split(rng.lognormal(size=(70, 2)), [25]), rng)) for _ in range(80)
    ]
    assert stats.kstest(ranks, "uniform", (0, LABELLINGS)).pvalue > 0.01


def test_labellings_that_tie_with_the_true_one_count_against_it():
    scores = np.repeat([5.0, 1.0], [7, LABELLINGS - 7])
    assert joint_rank([Lead("mean", scores, np.ones((1, 1)))]) == 7


def test_the_weights_have_a_mean_of_one():
    weights = [Weighting(rank, 0.05).weight for rank in range(1, LABELLINGS + 1)]
    assert np.mean(weights) == pytest.approx(1)


@pytest.mark.parametrize("width", [10, 200])
def test_principal_axes_against_the_singular_vectors(rng, width):
    rows = rng.normal(size=(300, width)) * np.append([20, 10], np.ones(width - 2))
    overlaps = np.linalg.svd(rows, full_matrices=False).Vh[:2] @ principal_axes(rows, 2, rng)
    assert np.abs(overlaps) == pytest.approx(np.eye(2), abs=0.01)


@pytest.mark.parametrize("alpha", [0.06, 0.4])
def test_the_weighted_level_over_every_rank_and_p_value(alpha):
    null, p_values = np.arange(49) + 0.5, []
    for rank in range(1, LABELLINGS + 1):
        weighting = Weighting(rank, alpha, len(null))
        for statistic in range(len(null) + 1):
            decision = weighting.applied(decide(np.append(statistic, null), weighting.level))
            assert (decision.p_value <= alpha) == (statistic > decision.threshold)
            p_values.append(decision.p_value)
    assert 0.7 * alpha < np.mean(np.array(p_values) <= alpha) <= alpha
    assert all(np.mean(np.array(p_values) <= p) <= p for p in np.arange(1, 101) / 100)


@pytest.mark.parametrize("test", [l1_me, l1_scf, projected])
def test_clear_training_rows_weight_the_test_unless_rows_hang_together(rng, test):
    x, y = (
        {"v": rng.normal(shift, size=200), "who": np.arange(200) // 2 + 1000 * shift}
        for shift in (0, 1)
    )
    assert test(x, y, columns=["v"], independent=True).parameters["weight"] > 5
    assert test(x, y, unit="who").parameters.get("weight", 1) == 1
