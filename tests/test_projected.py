import numpy as np
import ot
import pytest
from conftest import checked, notes
from scipy.spatial.distance import cdist
from scipy.stats import median_abs_deviation, qmc

from twosample_cli import InputError, projected
from twosample_cli.core.projection import ascent, objective, search
from twosample_cli.core.projection.ascent import Ambient, Projected, ascend, orthonormal
from twosample_cli.core.projection.objective import SoftRankEnergy
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.transport.reference import reference_points


def energy(n, rows, width, kernel, rng):
    reference = reference_points(rows, width, rng)
    return SoftRankEnergy(
        Design.of_rows([n, rows - n]).contrast(), reference - reference.mean(0), 0.5, kernel, 0.4
    )


def loadings(result):
    return np.array([list(direction.loadings.values()) for direction in result.directions])


@pytest.mark.parametrize("kernel", ["energy", "gaussian", "laplace"])
@pytest.mark.parametrize("ambient", [False, True])
def test_the_gradient_through_the_plan_against_finite_differences(
    rng, monkeypatch, kernel, ambient
):
    monkeypatch.setattr(objective, "MARGINAL_TOLERANCE", 1e-6)
    rows = rng.normal(size=(40, 4))
    rows[:15, 0] += 1
    view = Ambient(rows, rng.normal(scale=0.01, size=rows.shape)) if ambient else Projected(rows)
    own = energy(15, 40, 4 if ambient else 2, kernel, rng)
    basis, way = orthonormal(rng.normal(size=(4, 2))), rng.normal(size=(4, 2))
    gradient = view.pull_back(basis, own.gradient(own.evaluate(view.points(basis))))
    up, down = (own.evaluate(view.points(basis + h * way)).value for h in (2e-3, -2e-3))
    assert np.sum(gradient * way) == pytest.approx((up - down) / 4e-3, rel=0.01)


def test_the_ascent_turns_toward_the_difference_and_stays_orthonormal(rng):
    rows = rng.normal(size=(300, 5))
    rows[:150, 2] += 1.5
    start = orthonormal(np.array([[1, 1, 0.5, 1, 1.0]]).T)
    basis, _ = ascend(energy(150, 300, 1, "energy", rng), Projected(rows), start)
    assert basis.T @ basis == pytest.approx(1)
    assert abs(basis[2, 0]) > 0.9


@pytest.mark.parametrize("change", ["mean", "spread"])
@pytest.mark.parametrize("oblique", [False, True])
def test_the_direction_of_a_change_is_found(rng, change, oblique):
    x, y = rng.normal(size=(2, 600, 12))
    way = orthonormal(rng.normal(size=(12, 1)))[:, 0] if oblique else np.eye(12)[4]
    y += way if change == "mean" else 1.2 * np.outer(y @ way, way)
    result = projected(x, y)
    assert result.p_value < 0.01
    assert abs(loadings(result)[0] @ way) > 0.9
    said = notes(result)["finding"]
    assert ("standard deviations" if change == "mean" else "as spread out") in said


def test_the_ascent_finds_a_shape_that_no_start_points_to():
    way, found = np.array([0.92, 0.39, 0]), []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x, y = rng.normal(size=(2, 600, 3))
        y += np.outer(rng.choice([-1, 1], 600) - y @ way, way)
        found.append(abs(loadings(projected(x, y, permutations=19))[0] @ way))
    assert np.median(found) > 0.98


def test_the_ascent_does_not_follow_noise(rng):
    rows = rng.normal(size=(200, 40))
    rows[:100, 0] += 1.2
    basis, _ = ascend(energy(100, 200, 1, "energy", rng), Projected(rows), np.eye(40, 1))
    assert basis[0, 0] > 0.99


def test_a_change_of_mean_and_another_of_spread_get_a_direction_each(rng):
    x, y = rng.normal(size=(2, 800, 12))
    shifted, widened = orthonormal(rng.normal(size=(12, 2))).T
    y += shifted + np.outer(y @ widened, widened)
    found = loadings(projected(x, y, permutations=19))
    assert np.linalg.norm(found @ np.c_[shifted, widened], axis=0).min() > 0.9


def test_a_direction_that_narrows_among_many_columns_is_found(rng):
    x, y = rng.normal(size=(2, 1000, 80))
    way = orthonormal(rng.normal(size=(80, 1)))[:, 0]
    y -= 0.7 * np.outer(y @ way, way)
    assert abs(loadings(projected(x, y, permutations=19))[0] @ way) > 0.9


def test_far_values_are_pulled_in_to_five_median_deviations(rng):
    rows = rng.standard_cauchy((1001, 3))
    reach = 5 * median_abs_deviation(rows)
    expected = np.clip(rows - np.median(rows, axis=0), -reach, reach)
    assert search.Limits.of(rows).apply(rows) == pytest.approx(expected, rel=0.02)


def test_ambient_climbs_above_its_best_start(rng, monkeypatch):
    x, y = rng.normal(size=(2, 30, 5))
    options = {"ambient": True, "dimensions": 2, "permutations": 1, "alpha": 0.5}
    climbed = projected(x, y, **options).statistic
    monkeypatch.setattr(ascent, "MOST_STEPS", 0)
    assert climbed > 1.01 * projected(x, y, **options).statistic


@pytest.mark.parametrize("ambient", [False, True])
def test_directions_are_orthonormal_and_as_many_as_asked(rng, ambient):
    x, y = rng.normal(size=(30, 4)), rng.normal([2, 0, 0, 0], size=(30, 4))
    result = projected(x, y, dimensions=2, ambient=ambient, permutations=19)
    assert checked(result.to_dict())["reject"]
    assert loadings(result) @ loadings(result).T == pytest.approx(np.eye(2))


def test_ambient_searches_again_in_every_permutation(rng):
    """Were the search done once, the observed maximum would beat every permutation."""
    pairs = rng.normal(size=(8, 2, 12, 10))
    found = [projected(x, y, ambient=True, permutations=9, alpha=0.1).reject for x, y in pairs]
    assert sum(found) <= 3


def test_ambient_against_equation_9_with_nothing_pulled_in(rng, monkeypatch):
    monkeypatch.setattr(search, "NOISE", 0)
    x, y = rng.normal(size=(2, 20, 3))
    y[:3, 0] += [8, 12, 16]
    options = {"dimensions": 2, "epsilon": 5, "permutations": 1, "alpha": 0.5}
    result = projected(x, y, ambient=True, scale="none", **options)
    basis, halton = loadings(result).T, qmc.Halton(3, scramble=False).random(41)[1:]
    cost = ot.dist(np.vstack([x, y]) @ basis @ basis.T, halton)
    ranks = 40 * ot.sinkhorn(ot.unif(40), ot.unif(40), cost, 5) @ halton
    energy = 2 * cdist(ranks[:20], ranks[20:]).mean()
    energy -= cdist(ranks[:20], ranks[:20]).mean() + cdist(ranks[20:], ranks[20:]).mean()
    assert result.statistic == pytest.approx(2 / 3 * 10 * energy, rel=2e-3)


def test_limits_are_named(rng):
    with pytest.raises(InputError, match="at most 2"):
        projected(*rng.normal(size=(2, 20, 2)), dimensions=3)
    with pytest.raises(InputError, match="2,000 rows at most"):
        projected(*rng.normal(size=(2, 1001, 2)), ambient=True)
