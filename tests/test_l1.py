import re
from dataclasses import fields, replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from conftest import checked, notes
from scipy import integrate, linalg, stats

from twosample_cli import InputError, l1_me, l1_scf
from twosample_cli.core.l1.features import Fourier, MeanEmbedding
from twosample_cli.core.l1.laws import nakagami_sum_tail, nakagami_sum_threshold
from twosample_cli.core.l1.learning import ascend, learn
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.statistic import Statistic
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups

FORMS = [("l1", True), ("l2", True), ("l1", False), ("l2", False)]


def naive_statistic(zx, zy, norm="l1", whiten=True):
    n, m = len(zx), len(zy)
    gap = zx.mean(axis=0) - zy.mean(axis=0)
    if whiten:  # the paper's equation 11
        spread = (n + m) / n * np.cov(zx.T) + (n + m) / m * np.cov(zy.T)
        gap = np.sqrt(n + m) * np.linalg.solve(linalg.sqrtm(spread), gap)
    else:  # its equations 8 and 12
        gap *= np.sqrt(stats.hmean([n, m]))
    return np.abs(gap).sum() if norm == "l1" else gap @ gap


@pytest.mark.parametrize(("norm", "whiten"), FORMS)
def test_me_at_given_locations_against_the_formula(rng, norm, whiten):
    x, y, at = rng.normal(size=(40, 3)), rng.normal(0.3, size=(55, 3)), rng.normal(size=(4, 3))
    result = l1_me(x, y, at=at, bandwidth=1.3, scale="none", norm=norm, whiten=whiten)
    zx, zy = (np.exp(-((rows[:, None] - at) ** 2).sum(axis=2) / (2 * 1.3**2)) for rows in (x, y))
    assert result.statistic == pytest.approx(naive_statistic(zx, zy, norm, whiten), rel=1e-5)
    assert result.parameters["training_rows"] == (0, 0)


@pytest.mark.parametrize(
    ("offset", "scale", "whiten"),
    [(0.5, "none", True), (0.5, "none", False), (50, "none", True), (0.5, "standard", True)],
)
def test_scf_at_given_frequencies_against_the_formula(rng, offset, scale, whiten):
    x, y = rng.normal(offset, size=(2, 40, 2))
    at, pooled = rng.normal(size=(3, 2)), np.vstack([x, y])
    as_in_the_paper = scale == "none" and offset < 1
    centre = 0 if as_in_the_paper else np.median(pooled, axis=0)
    widths = 1.5 * (1 if scale == "none" else pooled.std(axis=0))

    def features(rows):
        window = np.exp(-(((rows - centre) / widths) ** 2).sum(axis=1, keepdims=True) / 2)
        phases = (rows - centre) @ at.T
        return window * np.hstack([np.cos(phases), np.sin(phases)])

    result = l1_scf(x, y, at=at, bandwidth=1.5, scale=scale, whiten=whiten)
    expected = naive_statistic(features(x), features(y), whiten=whiten)
    assert result.statistic == pytest.approx(expected, rel=1e-3)
    assert ("window-centred" in notes(result)) == (offset > 1)


@pytest.mark.parametrize("fourier", [False, True])
@pytest.mark.parametrize(("norm", "whiten"), FORMS)
def test_gradients_against_finite_differences(rng, fourier, norm, whiten):
    rows, statistic = rng.normal(size=(50, 3)), Statistic(norm, whiten, ridge=0.05)
    start = rng.normal(size=(2, 3)), rng.uniform(0.4, 1, 3)
    features = Fourier(*start, rng.normal(size=3)) if fourier else MeanEmbedding(*start)
    values = features(rows)
    gradient = features.gradient(rows, values, statistic.gradient(values, 20)[2])
    for name in (field.name for field in fields(features)):
        here = getattr(features, name)
        way = rng.normal(size=here.shape)
        ends = (
            here * np.exp(h * way) if name == "weights" else here + h * way for h in (1e-6, -1e-6)
        )
        up, down = (statistic.gradient(replace(features, **{name: e})(rows), 20)[0] for e in ends)
        assert np.sum(getattr(gradient, name) * way) == pytest.approx((up - down) / 2e-6, rel=1e-4)


@pytest.mark.parametrize("n", [12, 28])
def test_each_permutation_against_the_formula(rng, n):
    features = rng.random((3, 40))
    design, same = Design.of_rows([n, 40 - n]), np.random.default_rng(0)
    ours = Statistic().by_rows(features, design, Budget(9, 0.1, np.random.default_rng(0)))
    groups = Groups.of(design, same)
    (weights,) = groups.contrasts(Budget(9, 0.1, same))
    expected = [
        naive_statistic(features.T[own], features.T[~own]) for own in groups.by_row(weights) > 0
    ]
    assert [ours.statistic, *ours.null] == pytest.approx(expected, rel=1e-5)


def test_merged_moments_against_numpy(rng):
    features = rng.normal(1e6, size=(3, 100))
    merged = Moments.of(features[:, :7]) + Moments.of(features[:, 7:])
    assert merged.mean == pytest.approx(features.mean(axis=1))
    assert merged.covariance == pytest.approx(np.cov(features))


@pytest.mark.parametrize("value", [0.5, 2, 6, 15, 30])
def test_the_nakagami_sum_far_into_its_tail(value):
    def two_terms(v):
        tail = 2 * stats.norm.sf(v / np.sqrt(2))
        return tail * (2 - tail)  # |a| + |b| is a maximum of two half-normals, turned by 45 degrees

    def integrand(v):
        return 2 * stats.norm.pdf(v) * two_terms(value - v)

    three_terms = integrate.quad(integrand, 0, value, epsabs=0)[0] + 2 * stats.norm.sf(value)
    assert nakagami_sum_tail(value, 2) / two_terms(value) == pytest.approx(1, rel=1e-3)
    assert nakagami_sum_tail(value, 3) / three_terms == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize("terms", [1, 5, 10, 40])
def test_the_threshold_against_simulation(rng, terms):
    sums = np.abs(rng.normal(size=(100_000, terms))).sum(axis=1)
    assert np.mean(sums > nakagami_sum_threshold(0.05, terms)) == pytest.approx(0.05, abs=0.003)


def test_asymptotic_p_values_follow_their_laws(rng):
    x, y = rng.normal(size=(2, 400, 2))
    options = {"at": rng.normal(size=(3, 2)), "bandwidth": 1, "calibration": "asymptotic"}
    l1, l2 = l1_me(x, y, **options), l1_me(x, y, norm="l2", **options)
    assert l1.p_value == pytest.approx(nakagami_sum_tail(l1.statistic, 3))
    assert l2.p_value == pytest.approx(stats.chi2.sf(l2.statistic, 3))


def test_features_that_repeat_one_another_count_once(rng):
    """On a 0/1 column three features are one Gaussian, so the p-value is that of a z-test."""
    x, y = 1.0 * (rng.random((2, 2000, 1)) < [[[0.3]], [[0.32]]])
    result = l1_me(x, y, at=[[0], [1], [2]], bandwidth=1, calibration="asymptotic", scale="none")
    assert result.p_value == pytest.approx(stats.ttest_ind(x, y).pvalue[0], abs=0.015)


def test_the_ascent_carries_a_bump_to_a_cluster(rng):
    rows = rng.normal(size=(2000, 2))
    rows[:200] = 0.1 * rows[:200] + [1, -1]
    start = MeanEmbedding(np.array([[0.4, -0.5]]), np.full(2, 2.0))
    reached, _ = next(islice(ascend(start, rows, 1000, Statistic(ridge=0.1)), 12, None))
    assert reached.locations[0] == pytest.approx([1, -1], abs=0.15)


def test_the_ascent_is_cut_short_where_it_would_fit_noise(rng):
    pairs = rng.normal(size=(6, 2, 200, 50))
    assert np.median([l1_me(x, y + 0.25).parameters["steps"] for x, y in pairs]) <= 4


@pytest.mark.parametrize("shift", [0, 1])
def test_before_a_large_test_only_a_clear_lead_is_followed(rng, shift):
    rows = rng.normal(size=(400, 6))
    rows[:200, 0] += shift
    learned = learn(rows, Design.of_rows([200, 200]), 5, False, Statistic(), rng, hedge=True)
    assert (learned.start == "scattered") == (shift == 0)


def test_auto_permutes_when_the_kernel_covers_few_rows(rng):
    x, y = rng.normal(size=(2, 20_000, 2))
    wide, narrow = (l1_me(x, y, at=[[0, 0], [1, 1]], bandwidth=width) for width in (1, 0.02))
    assert (wide.calibration.kind, narrow.calibration.kind) == ("asymptotic", "permutation")


def test_the_best_location_is_where_the_samples_differ_in_the_files_units(rng):
    x, y = rng.normal([40, 50_000], [10, 8000], size=(2, 1500, 2))
    y[:200] = rng.normal([55, 42_000], [1, 800], size=(200, 2))
    best = l1_me(*(pd.DataFrame(rows, columns=["age", "income"]) for rows in (x, y))).locations[0]
    assert best.denser_in == "y"
    assert best.values == pytest.approx({"age": 55, "income": 42_000}, rel=0.1)


def test_a_location_stands_for_real_rows_and_their_shares(rng):
    x, y = rng.normal(size=(2, 2000, 3))
    y[:300] = rng.normal([1.5, -1, 0], 0.2, size=(300, 3))
    result = l1_me(x, y)
    best, (picture,) = result.locations[0], result.pictures
    assert list(best.example.values()) in y[:300].tolist()
    assert best.shares == pytest.approx((0.01, 0.15), abs=0.04)
    assert picture.regions[0].denser == 1
    assert len(picture.regions[0].rows) == pytest.approx(2000 * sum(best.shares), rel=0.2)


@pytest.mark.parametrize("test", [l1_me, l1_scf])
def test_without_a_difference_no_location_is_denser(rng, test):
    result = test(*rng.normal(size=(2, 300, 2)))
    assert not result.reject
    assert {own.denser_in for own in result.locations} == {None}
    assert "finding" not in notes(result)


def test_only_the_location_with_evidence_is_denser(rng):
    x, y = rng.uniform(0, 10, size=(2, 1000, 1))
    y[(y > 7) & (y < 9)] = 8
    found = l1_me(x, y, at=[[2], [8]], bandwidth=0.3, scale="none").locations
    assert [(own.values["x0"], own.denser_in) for own in found] == [(8, "y"), (2, None)]


def test_an_infinite_cell_of_an_example_is_spelled_out(rng):
    x, y = rng.normal(size=(2, 200))
    y[:80] = np.inf
    found = checked(l1_me(x, y).to_dict())["locations"]
    assert {"x0": "inf"} in [own["example"] for own in found]


def test_a_pair_is_found_among_too_many_columns_to_relabel(rng):
    x, y = rng.normal(size=(2, 500, 90))
    y[:, 70] = 0.8 * y[:, 3] + 0.6 * y[:, 70]
    assert set(l1_scf(x, y).parameters["bandwidths"]) == {"x3", "x70"}


def test_a_wave_across_two_of_several_columns_is_found(rng):
    x, y = rng.uniform(-np.pi, np.pi, size=(2, 3000, 6))
    y = y[rng.random(3000) < 0.7 + 0.3 * np.cos(y[:, 1] - y[:, 4])]
    wave = np.array(list(l1_scf(x, y).locations[0].values.values()))
    assert wave * np.sign(wave[1]) == pytest.approx([0, 1, 0, 0, -1, 0], abs=0.35)


def test_slow_waves_say_what_moved(rng):
    x, y = ({"v": rng.normal(size=400) * sd, "w": rng.normal(size=400)} for sd in (1, 2))
    assert re.match(
        r"Along (mostly )?v, 'y' is (1\.9|2).* as spread out", notes(l1_scf(x, y))["finding"]
    )


def test_a_location_shows_a_category_by_name(rng):
    x, y = ({"v": rng.normal(size=300), "kind": rng.choice(["a", "b", k], 300)} for k in "cd")
    kinds = {(own.values["kind"], own.denser_in) for own in l1_me(x, y).locations}
    assert kinds & {("c", "x"), ("d", "y")}


def test_the_best_frequency_is_that_of_a_ripple_per_unit(rng):
    x, y = rng.uniform(0, 100, size=(2, 6000))
    y = y[rng.random(6000) < 0.75 + 0.25 * np.sin(0.4 * y)]
    result = l1_scf(x, y)
    assert abs(result.locations[0].values["x0"]) == pytest.approx(0.4, rel=0.15)
    period = re.match(r"Along x0, a ripple repeats every ([\d.]+)", notes(result)["finding"])[1]
    assert float(period) == pytest.approx(2 * np.pi / 0.4, rel=0.15)
    assert result.pictures[-1].edges[[0, -1]] == pytest.approx([0, 100], abs=2)


@pytest.mark.parametrize("test", [l1_me, l1_scf])
@pytest.mark.parametrize(
    "variant", [{"optimize": "grid"}, {"norm": "l2"}, {"whiten": False}, {"train_fraction": 0.3}]
)
def test_every_variant_finds_a_shift(rng, test, variant):
    result = test(rng.normal(size=(200, 2)), rng.normal(1, size=(150, 2)), locations=3, **variant)
    assert checked(result.to_dict())["reject"]
    assert len(result.locations) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bandwidth": 1}, "goes with `at`"),
        ({"whiten": False, "calibration": "asymptotic"}, "no closed-form law"),
        ({"locations": 0}, "`locations` must be"),
    ],
)
def test_options_that_cannot_go_together(rng, options, cause):
    with pytest.raises(InputError, match=cause):
        l1_me(*rng.normal(size=(2, 20)), **options)
