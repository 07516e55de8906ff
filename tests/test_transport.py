import dcor
import numpy as np
import ot
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from twosample_cli import ConvergenceError, rank_energy, soft_rank
from twosample_cli.core.transport import assignment, sinkhorn
from twosample_cli.core.transport.ranks import hard_ranks, soft_ranks
from twosample_cli.core.transport.reference import reference_points

DATA = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "tied": lambda rng, shape: 1.0 * rng.integers(3, size=shape),
    "on a line": lambda rng, shape: rng.normal(size=(shape[0], 1)) * np.ones(shape),
}


def halton(count, width):
    return qmc.Halton(width, scramble=False).random(count + 1)[1:]


def scipy_ranks(rows, reference):
    return reference[linear_sum_assignment(cdist(rows, reference, "sqeuclidean"))[1]]


def pot_ranks(rows, reference, epsilon):
    options = {"method": "sinkhorn_log", "stopThr": 1e-9, "numItermax": 50_000}
    plan = ot.sinkhorn([], [], ot.dist(rows, reference), epsilon, **options)
    return plan @ reference / plan.sum(axis=1, keepdims=True)


def test_the_reference_against_scipys_halton(rng):
    assert reference_points(100, 8, rng) == pytest.approx(halton(100, 8))


def test_a_wide_reference_is_uniform_and_uncorrelated(rng):
    points = reference_points(200, 50, rng)
    assert np.sort(points[:, 7]) == pytest.approx((np.arange(200) + 0.5) / 200)
    assert np.abs(np.corrcoef(points.T) - np.eye(50)).max() < 0.2


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("shape", [(5, 2), (60, 1), (150, 3), (700, 2), (650, 12)])
def test_hard_ranks_are_as_good_as_scipys_assignment(rng, kind, shape):
    rows, reference = DATA[kind](rng, shape), reference_points(*shape, rng)
    ranks = hard_ranks(rows, reference).ranks
    assert np.sum(rows * ranks) == pytest.approx(np.sum(rows * scipy_ranks(rows, reference)), 1e-10)
    assert ranks.mean(axis=0) == pytest.approx(reference.mean(axis=0))


@pytest.mark.parametrize("epsilon", [0.05, 1, 10])
def test_soft_ranks_against_pot(rng, epsilon):
    rows, reference = rng.normal(size=(70, 3)), halton(70, 3)
    soft = soft_ranks(rows, reference, epsilon)
    assert soft.ranks == pytest.approx(pot_ranks(rows, reference, epsilon), abs=2e-3)
    assert soft.extend(rows) == pytest.approx(soft.ranks, abs=1e-4)


def test_a_small_epsilon_gives_hard_ranks(rng):
    x, y = rng.normal(size=(30, 2)), rng.normal(0.5, size=(45, 2))
    soft = soft_rank(x, y, epsilon=1e-4)
    assert soft.statistic == pytest.approx(rank_energy(x, y).statistic, rel=0.01)


@pytest.mark.parametrize("epsilon", [0.001, 0.1, 10])
@pytest.mark.parametrize(("kind", "width"), [("cauchy", 3), ("tied", 3), ("gaussian", 100)])
@pytest.mark.parametrize("scale", ["robust", "none"])
def test_soft_ranks_converge(rng, kind, width, epsilon, scale):
    result = soft_rank(*DATA[kind](rng, (2, 80, width)), epsilon=epsilon, scale=scale)
    assert result.parameters["marginal_error"] <= 1e-4


def test_the_statistics_against_dcor(rng):
    x, y = rng.normal(size=(30, 3)), rng.normal(0.4, size=(50, 3))
    rows, reference = np.vstack([x, y]), halton(80, 3)
    for result, ranks in (
        (rank_energy(x, y, scale="none"), scipy_ranks(rows, reference)),
        (soft_rank(x, y, scale="none", epsilon=0.5), pot_ranks(rows, reference, 0.5)),
    ):
        expected = dcor.homogeneity.energy_test_statistic(ranks[:30], ranks[30:])
        assert result.statistic == pytest.approx(expected, rel=1e-3)


def test_the_null_against_the_authors_draws(rng):
    null = rank_energy(*rng.normal(size=(2, 200, 3)), scale="none", permutations=4999).null
    assert null.mean() == pytest.approx(0.664, rel=0.03)
    assert np.quantile(null, 0.95) == pytest.approx(1.265, rel=0.06)


@pytest.mark.parametrize("test", [rank_energy, soft_rank])
@pytest.mark.parametrize("kernel", ["energy", "gaussian", "laplace"])
def test_row_order_does_not_reach_the_statistic(rng, test, kernel):
    x, y = DATA["tied"](rng, (2, 60, 2))
    shuffled = test(rng.permutation(x), rng.permutation(y), kernel=kernel)
    assert shuffled.statistic == pytest.approx(test(x, y, kernel=kernel).statistic, rel=1e-6)
    assert test(x, x[::-1], kernel=kernel).p_value == 1


@pytest.mark.parametrize("epsilon", [None, 0.1])
def test_a_warm_start_changes_nothing(rng, epsilon):
    rows, reference = rng.normal(size=(130, 2)), halton(100, 2)
    solve = hard_ranks if epsilon is None else lambda r, h, p=None: soft_ranks(r, h, epsilon, p)
    warm = solve(rows[30:], reference, solve(rows[:100], reference).potential)
    assert warm.ranks == pytest.approx(solve(rows[30:], reference).ranks, abs=2e-3)


def test_a_solver_out_of_iterations_gives_no_number(rng, monkeypatch, twosample, save):
    monkeypatch.setattr(sinkhorn, "MOST_ITERATIONS", 2)
    monkeypatch.setattr(assignment, "MOST_ROUNDS", 1)
    x, y = rng.normal(size=(2, 100, 3))
    with pytest.raises(ConvergenceError):
        rank_energy(x, y)
    for command in "soft-rank", "projected":
        outcome = twosample(command, save("a.csv", x), save("b.csv", y), "--epsilon", 0.001)
        assert (outcome.status, outcome.out) == (1, "")
        assert "did not converge" in outcome.err
