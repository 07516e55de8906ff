import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from twosample_cli import mmd
from twosample_cli.core.kernels import gram, median_distance
from twosample_cli.core.mmd import (
    kernel_test,
    linear_kernel_test,
    most_powerful_bandwidth,
    paired_terms,
)
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups

KERNELS = {
    "energy": lambda distances: -distances,
    "gaussian": lambda distances: np.exp(-(distances**2) / (2 * 1.5**2)),
    "laplace": lambda distances: np.exp(-distances / 1.5),
}


def naive(x, y, kernel):
    xx, yy, xy = (KERNELS[kernel](cdist(a, b)).mean() for a, b in ((x, x), (y, y), (x, y)))
    return len(x) * len(y) / (len(x) + len(y)) * (xx + yy - 2 * xy)


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_far_from_the_origin_against_scipy(rng, kernel):
    a, b = rng.normal(1e8, size=(2, 20, 3))
    assert gram(a, b, kernel, 1.5) == pytest.approx(KERNELS[kernel](cdist(a, b)), abs=1e-6)


@pytest.mark.parametrize("kernel", KERNELS)
def test_each_permutation_against_the_formula(rng, kernel):
    pooled = rng.normal(size=(600, 2))
    design = Design.of_rows([250, 350])
    decision = kernel_test(pooled, design, kernel, 1.5, Budget(4, 0.2, np.random.default_rng(0)))
    (weights,) = Groups.of(design).contrasts(Budget(4, 0.2, np.random.default_rng(0)))
    expected = [naive(pooled[own], pooled[~own], kernel) for own in weights > 0]
    assert [decision.statistic, *decision.null] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_linear_form_is_close_to_the_exact_one(rng, kernel):
    x, y = rng.normal(size=(1500, 2)), rng.normal(0.5, size=(1200, 2))
    decision = linear_kernel_test(
        np.vstack([x, y]), Design.of_rows([1500, 1200]), kernel, 1.5, Budget(19, 0.05, rng)
    )
    assert decision.statistic == pytest.approx(naive(x, y, kernel), rel=0.03)


def test_a_given_bandwidth_tests_all_rows(rng):
    x, y = rng.normal(size=(30, 2)), rng.normal(size=(45, 2))
    assert mmd(x, y, bandwidth=1.5, scale="none").statistic == pytest.approx(
        naive(x, y, "gaussian")
    )


def test_the_linear_estimator_is_unbiased_for_gaussians(rng):
    terms = paired_terms(rng.normal(np.repeat([[0], [1]], 200_000, axis=0)), 200_000, 1.0)
    assert terms.mean() == pytest.approx(2 / np.sqrt(3) * (1 - np.exp(-1 / 6)), abs=0.01)


def test_the_linear_estimator_holds_its_level_and_finds_a_shift(rng):
    found = [
        mmd(*rng.normal(size=(2, 80)), estimator="linear", alpha=0.2).reject for _ in range(150)
    ]
    assert np.mean(found) == pytest.approx(0.2, abs=0.1)
    assert mmd(rng.normal(size=600), rng.normal(1.5, size=500), estimator="linear").reject


def test_the_median_distance_passes_over_equal_rows(rng):
    rows = rng.normal(size=(400, 2)) * (rng.random((400, 1)) < 0.2)
    distances = pdist(rows)
    assert median_distance(rows, rng) == pytest.approx(
        np.median(distances[distances > 0]), rel=0.15
    )


def test_the_median_width_stands_unless_another_leads_clearly(rng):
    design, rows = Design.of_rows([50, 50]), rng.normal(size=(10, 100, 2))
    widths = [most_powerful_bandwidth(own, design, False, 3.0, rng) for own in rows]
    assert widths == pytest.approx([np.median(pdist(own)) for own in rows], rel=0.15)


def test_the_bandwidth_narrows_to_fine_structure(rng):
    x, y = rng.normal(size=(2, 600, 1)) * [[[1]], [[2.5]]] + 40 * rng.integers(5, size=(2, 600, 1))
    result = mmd(x, y, scale="none")
    assert result.reject
    assert result.parameters["bandwidth"] < 10
