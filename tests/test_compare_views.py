"""Each view finds a change that the others miss, and its sums are those of its features."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from twosample_cli import compare
from twosample_cli.core.arrays import count_below
from twosample_cli.core.compare import views
from twosample_cli.core.compare.additive import RIDGE, Additive
from twosample_cli.core.compare.coding import Coding
from twosample_cli.core.compare.joint import Standardised
from twosample_cli.core.compare.summing import sums_by_group
from twosample_cli.core.compare.views import Margins, Pairs, Places, Shifts
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Groups
from twosample_cli.core.resampling.sums import GroupSums


def margins(rng):
    x, y = rng.normal(size=(2, 400, 60))
    return x, y + 0.045


def levels(rng):
    weights = np.exp(rng.normal(0, 0.24, 100))
    return (
        {"shop": [f"s{i}" for i in rng.choice(100, 2500, p=p / p.sum())]}
        for p in (weights**0, weights)
    )


def values(rng):
    x, y = rng.normal(size=(2, 2000, 3))
    y[:16, 0] = 0.123456789
    return x, rng.permutation(y)


def precision(rng):
    x, y = rng.normal(size=(2, 1000, 3)).round(2)
    y[:, 0] = np.where(rng.random(1000) < 0.12, y[:, 0].round(1), y[:, 0])
    return x, y


def ranges(rng):
    x, y = rng.normal(size=(2, 3000, 6))
    y[:18, 0] += 9
    return x, rng.permutation(y)


def segments(rng):
    x, y = (pd.DataFrame(rng.integers(5, size=(1500, 4))).map("abcde".__getitem__) for _ in "xy")
    return x, y[(y[0] != "a") | (y[1] != "b") | (rng.random(1500) < 0.15)]


def shifts(rng):
    x, y = (pd.DataFrame(rng.integers(4, size=(1500, 2))).map("abcd".__getitem__) for _ in "xy")
    moved = 1.0 * ((y[0] == "a") & (y[1] == "b")) - 1.0 * ((y[0] == "a") & (y[1] == "c"))
    return x.assign(v=rng.normal(size=1500)), y.assign(v=rng.normal(size=1500) + 0.75 * moved)


def strata(rng):
    test = np.repeat(np.arange(12), 20)
    return (
        {"test": [f"t{i}" for i in test], "ms": (1 + test) ** 2 * rng.lognormal(slower, 0.05, 240)}
        for slower in (0, 0.025)
    )


def pairs(rng):
    x, y = rng.normal(size=(2, 400, 30))
    y[:, 3] = 0.42 * y[:, 7] + 0.907 * y[:, 3]
    return x, y


def axes(rng):
    x, y = 0.2 * rng.normal(size=(2, 300, 10)) + rng.normal(size=(2, 300, 1))
    return x, y + 0.035 * (-1) ** np.arange(10)


def places(rng):
    x, y = rng.normal(size=(2, 600, 10))
    y[:22] = rng.normal(0.6 * (-1) ** np.arange(10), 0.1, (22, 10))
    return x, rng.permutation(y)


def surprise(rng):
    def table(spoiled):
        route = rng.integers(40, size=1000)
        told = np.where(rng.random(1000) < spoiled, rng.permutation(route), route)
        return {"route": [f"r{i}" for i in route], "km": np.sin(told) + rng.normal(0, 0.03, 1000)}

    return table(0), table(0.035)


@pytest.mark.parametrize("view", views.VIEWS, ids=lambda view: view.__name__)
def test_a_view_finds_what_the_others_miss(view, monkeypatch):
    drawn = [[*globals()[view.__name__.lower()](np.random.default_rng(seed))] for seed in range(4)]

    def found():
        return sum(compare(*pair, permutations=199, alpha=0.02).reject for pair in drawn)

    assert (with_it := found()) >= 3
    monkeypatch.setattr(views, "VIEWS", [own for own in views.VIEWS if own is not view])
    assert found() < with_it


@pytest.fixture
def coded(rng):
    rows = rng.normal(size=(900, 5)).round(2)
    rows[:, 1] += rows[:, 0]
    rows[:, 4] = (2 * rows[:, 0] + rows[:, 4]).astype(int) % 7
    rows[:, 3] += rows[:, 4]
    rows[rng.random(900) < 0.1, 2] = np.nan
    coding = Coding.fit(rows, [0, 0, 0, 0, 7], lambda numbers: numbers)
    return coding, coding([rows])


@pytest.mark.parametrize("units", [None, np.sqrt(np.arange(900)).astype(int)])
def test_the_sums_are_those_of_the_rows_features(coded, units, rng):
    codes = coded[1]
    groups, fitted = (
        Groups.of(Design(np.repeat([0, 1], [400, 500]), units), rng, 20),
        views.fit_views(*coded),
    )
    assert len(fitted) == len(views.VIEWS)
    for view, sums in zip(fitted, sums_by_group(fitted, codes, groups, rng, 400), strict=True):
        features = view.features(codes, np.arange(view.width)).astype(float)
        members = groups.of_row == np.arange(len(groups.sizes))[:, None]
        assert np.allclose(sums.sums, members @ (features - features.mean(axis=0)), atol=2e-3)


def test_a_regression_leaves_out_its_own_column(coded, rng):
    model, target = Additive(*coded), rng.normal(size=(900, 1)).astype(np.float32)
    others = model.fitted[:, model.owners != 1].astype(float)
    naive = np.linalg.solve(others.T @ others + RIDGE * np.eye(others.shape[1]), others.T @ target)
    assert np.allclose(
        model.fitted @ model.coefficients(target, np.array([1])), others @ naive, atol=1e-3
    )


@pytest.mark.parametrize("draw", ["standard_cauchy", "standard_normal", "poisson"])
def test_the_grid_counts_as_a_binary_search_does(rng, draw):
    numbers = np.append(getattr(rng, draw)(size=9000), [-np.inf, np.inf, 1e308])
    knots = np.unique(numbers[:150])
    assert np.array_equal(count_below(knots, numbers), knots.searchsorted(numbers))


def test_a_columns_terms_are_orthonormal(coded):
    view = Margins(*coded)
    terms = view.features(coded[1], np.arange(view.count))
    assert np.allclose(np.cov(terms.T, bias=True), np.eye(view.count), atol=1e-4)


def test_a_narrow_bump_is_net_of_the_wider_and_a_shift_of_its_segments_size(coded):
    places, shifts = Places(*coded), Shifts(*coded)
    wide, narrow = places.features(coded[1], np.array([0, len(places.landmarks)])).T
    assert np.corrcoef(wide, narrow)[0, 1] == pytest.approx(0, abs=1e-3)
    assert np.allclose(shifts.features(coded[1], None).mean(axis=0), 0, atol=1e-5)


def test_a_view_that_reads_some_rows_scales_them_up(coded, rng, monkeypatch):
    view, groups = Pairs(*coded), Groups.of(Design.of_rows([450, 450]), rng, 3)
    whole = sums_by_group([view], coded[1], groups, rng, np.inf)[0].mean
    monkeypatch.setattr(Pairs, "most_rows", 225)
    assert sums_by_group([view], coded[1], groups, rng, 450)[0].mean[0] == pytest.approx(
        whole[0], rel=0.2
    )


def squared_score(feature, sizes):
    """The corrected squared z-score of one feature, in Standardised's hands."""
    view = SimpleNamespace(score=lambda z, squares, spread: squares[0, 0])
    groups = Groups.of(Design.of_rows(sizes))
    sums = GroupSums.centred(groups, np.array(feature, np.float32)[:, None], np.zeros(1))
    return Standardised(view, sums).score(groups.observed[None])


def test_a_rare_feature_of_the_small_sample_scores_no_more_than_its_deviance():
    deviance = -2 * 3 * np.log(50 / 2050)
    assert deviance / 3 < squared_score(np.arange(2050) < 3, (50, 2000)) < deviance


def test_a_rare_feature_of_one_sample_scores_its_deviance():
    assert squared_score(np.arange(1000) < 12, (500, 500)) == pytest.approx(
        24 * np.log(2), rel=0.05
    )


def test_on_few_units_a_score_is_that_of_students_t(rng):
    x, y = rng.normal(size=15), rng.normal(3, size=15)
    deviate = stats.norm.isf(stats.ttest_ind(x, y).pvalue / 2)
    assert squared_score(np.append(x, y), (15, 15)) == pytest.approx(deviate**2, rel=0.08)


def test_of_two_views_at_the_floor_the_overwhelming_one_leads(rng):
    x, y = rng.normal(size=(2, 1000, 3)).round(2)
    result = compare(x, (y + 0.3).round(1), permutations=99)
    assert result.parameters["leading_view"] == "precision"


def test_a_curved_dependence_is_found(rng):
    x, y = rng.normal(size=(2, 500, 8))
    x[:, 0] += 0.4 * rng.normal(size=500) ** 2
    y[:, 0] += 0.4 * y[:, 1] ** 2
    assert compare(x, y, permutations=199).parameters["views"]["pairs"] < 0.01


def test_a_category_that_was_shuffled_is_named(rng):
    def table(spoiled):
        kind, weights = rng.integers(12, size=1500), rng.normal(size=(1500, 2))
        told = np.where(rng.random(1500) < spoiled, rng.permutation(kind), kind)
        return {
            "kind": [f"k{i}" for i in told],
            "a": np.cos(kind) + weights[:, 0] / 9,
            "b": np.sin(kind) + weights[:, 1] / 9,
        }

    found = compare(table(0), table(0.1), permutations=99).by_column
    assert "shuffled" in next(own.change for own in found if own.name == "kind")
