"""The fast formulas of the scan, against the same written naively."""

import numpy as np
import pytest
from scipy import fft, ndimage, stats
from series_support import autoregression

from twosample_cli.core.changepoint import calibration
from twosample_cli.core.changepoint.background.noise import cosines, innovations, noises, roughness
from twosample_cli.core.changepoint.background.wild import running_median
from twosample_cli.core.changepoint.regression import Fit, Term
from twosample_cli.core.changepoint.search.regimes import pooled, window_evidence

ROWS = np.arange(41.0)
TERMS = Term(12), Term(25, bend=True)


def column(term):
    since = np.maximum(ROWS - term.place + 1, 0)
    return since if term.bend else np.sign(since)


def dense_squares(values, terms, weights):
    """The weighted squares that a line and these terms leave, by dense least squares."""
    whitening = np.sqrt(weights)[:, None] * fft.dct(np.eye(len(ROWS)), axis=0, norm="ortho")[1:]
    design = whitening @ np.column_stack([ROWS, *map(column, terms)])
    residual = whitening @ values - design @ np.linalg.lstsq(design, whitening @ values)[0]
    return residual @ residual


@pytest.fixture
def fitted(rng):
    values = rng.normal(size=41).cumsum()
    empty = Fit.of(values, ROWS, np.empty((0, 41)), noises(41, True), 0)
    return values, empty.plus(TERMS[0]).plus(Term(30)).plus(TERMS[1]).minus(1)


def test_cosines_are_scipys(rng):
    values = rng.normal(size=(2, 37))
    assert cosines(values) == pytest.approx(fft.dct(values, norm="ortho")[:, 1:])


def test_the_squares_under_every_noise(fitted):
    values, fit = fitted
    expected = [dense_squares(values, TERMS, weights) for weights in fit.noises.weights]
    assert np.exp(fit.log_squares[:, 1]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("noise", [0, 7, 20, -1])
def test_the_scan_is_a_regression_at_every_place(fitted, noise):
    values, fit = fitted
    solution, weights = fit.under(noise, 1), fit.noises.weights[noise]
    variance = dense_squares(values, TERMS, weights) / 40
    for term in (Term(place, bend) for place in (3, 18, 39) for bend in (False, True)):
        for kept, scores in (TERMS, solution.scan.added), (TERMS[1:], solution.scan.swapped[0]):
            gain = dense_squares(values, kept, weights) - dense_squares(
                values, (*kept, term), weights
            )
            assert scores[int(term.bend), term.place] == pytest.approx(gain / variance, rel=1e-3)


def test_the_innovations_of_an_autoregression_are_its_shocks(rng):
    values = autoregression(rng, 300, 0.8)
    values -= values.mean()
    shocks = innovations(cosines(values), 0.2**2 + 0.8 * roughness(300))
    assert shocks[1:] == pytest.approx(values[1:] - 0.8 * values[:-1], abs=0.01)


@pytest.mark.parametrize("evidence", [0, 3, 25, 130, 140, 900])
def test_surprise_is_bonferronis_bound_on_a_chi_squared_tail(evidence):
    p_value = -np.expm1(-50 * stats.chi2.sf(evidence, 1))
    assert calibration.surprise(evidence, 50) == pytest.approx(-2 * np.log(p_value), abs=0.02)


def test_counts_are_judged_by_the_g_test():
    flags = 1.0 * np.r_[np.arange(300) % 30 == 0, np.arange(200) % 5 == 0]
    g = stats.chi2_contingency([[10, 290], [40, 160]], False, "log-likelihood").statistic
    assert calibration.count_evidence(flags, [300], 300, 2) == pytest.approx(g)


def test_windows_without_memory_give_the_t_test(rng):
    values = (-1.0) ** np.arange(17) + rng.normal(0, 0.1, 17) + 3 * (np.arange(17) > 8)
    t = stats.ttest_ind(values[:8], values[9:]).statistic
    (evidence,) = window_evidence(values[None], 8, np.zeros(1))
    assert evidence == pytest.approx([13.5 * np.log1p(t**2 / 14)])


@pytest.mark.parametrize(("count", "likeness"), [(4, 1), (9, 1.5), (60, 3)])
def test_pooled_evidence_has_the_tail_of_the_sum(count, likeness):
    tail = stats.chi2.sf(6 * count / likeness, count / likeness)
    evidence = pooled(np.full((count, 1), 6.0), likeness) + 2 * np.log(2)
    assert stats.norm.sf(np.sqrt(evidence)) == pytest.approx([tail], rel=0.1)


def test_the_running_median(rng):
    values = rng.normal(size=200).round(1)
    assert (running_median(values)[2:-2] == ndimage.median_filter(values, 5)[2:-2]).all()
