"""What every registered two-sample test promises."""

import numpy as np
import pandas as pd
import pytest
from conftest import checked, notes

import twosample_cli
from twosample_cli import InputError
from twosample_cli.methods import load
from twosample_cli.registry import REGISTRY

NAMES = [name for name in REGISTRY if load(name).takes_samples]


@pytest.fixture(params=NAMES)
def test(request):
    """The function, with each result's JSON checked."""

    def run(x, y, **options):
        result = getattr(twosample_cli, request.param)(x, y, **options)
        checked(result.to_dict())
        return result

    run.name = request.param
    return run


def sorted_larger(rng):
    return rng.lognormal(size=40), np.sort(rng.lognormal(size=400))


NULLS = {
    "gaussian": lambda rng: rng.normal(size=(2, 30, 3)),
    "one binary column": lambda rng: rng.integers(2, size=(2, 40)),
    "mostly zero": lambda rng: rng.normal(size=(2, 100, 2)) * (rng.random((2, 100, 1)) < 0.1),
    "40 against 400, sorted": sorted_larger,
}


def test_the_level_holds(test):
    """Twice the nominal rate passes less than once in a thousand."""
    trials, alpha, function = 50, 0.2, getattr(twosample_cli, test.name)

    def rejects(null, seed):
        samples = null(np.random.default_rng(seed))
        return function(*samples, alpha=alpha, permutations=49, seed=seed).reject

    found = np.array([[rejects(null, seed) for seed in range(trials)] for null in NULLS.values()])
    for rate, count in (found.mean(axis=1).max(), trials), (found.mean(), found.size):
        assert rate <= alpha + 3 * np.sqrt(alpha * (1 - alpha) / count)


def test_a_clear_difference_is_found_at_unequal_sizes(test, rng):
    assert test(rng.normal(size=(70, 3)), rng.normal([0, 1.5, 0], size=(160, 3))).p_value < 0.01


def test_the_seed_fixes_the_result(test, rng):
    x, y = rng.normal(size=(2, 60, 3))
    assert test(x, y, seed=3).to_dict() == test(x, y, seed=3).to_dict()
    assert test(x, y, seed=3).threshold != test(x, y, seed=4).threshold


def test_far_samples_reach_the_floor(test, rng):
    x, y = rng.normal(size=50), rng.normal(1000, size=50)
    assert test(x, y, permutations=99).p_value == 0.01
    with pytest.raises(InputError, match="never reject"):
        test(x, y, permutations=9)


@pytest.mark.parametrize("seed", range(3))
def test_equal_tied_samples_never_reject(test, seed):
    rows = np.repeat([0, 1], 50)
    assert not test(rows, [rows, rows[::-1], np.tile([0, 1], 50)][seed], seed=seed).reject


def test_a_column_constant_within_each_sample_counts(test):
    assert test(np.full(30, 4), np.full(30, 9)).reject


def test_a_constant_column_changes_nothing(test, rng):
    x, y = (pd.DataFrame(rows, columns=["a", "b"]) for rows in rng.normal(size=(2, 50, 2)))
    plain, padded = test(x, y), test(x.assign(c=7), y.assign(c=7))
    assert (padded.statistic, padded.p_value) == (plain.statistic, plain.p_value)
    assert "'c'" in notes(padded)["constant-columns"]
    assert test(np.full((20, 2), 7), np.full((30, 2), 7)).p_value == 1


def test_one_wild_cell_hides_nothing(test, rng):
    x, y = rng.normal(size=(60, 2)), rng.normal(3, size=(60, 2))
    x[11, 0] = 1e16
    result = test(x, y)
    assert result.reject
    assert "row 12" in notes(result)["extreme-values"]


def test_units_do_not_matter(test, rng):
    x, y = rng.normal(1.7, 0.1, size=(2, 80, 2))
    assert test(x * [1000, 1], y * [1000, 1]).p_value == test(x, y).p_value


def test_large_unscaled_values_still_differ(test, rng):
    x, y = rng.normal(50_000, 10, size=(60, 2)), rng.normal(50_030, 10, size=(60, 2))
    small_epsilon = {"epsilon": 0.001} if test.name in ("soft_rank", "projected") else {}
    assert test(x, y, scale="none", **small_epsilon).reject


def test_three_rows_run_or_say_how_many_are_needed(test, rng):
    x, y = rng.normal(size=(3, 2)), rng.normal(9, size=(3, 2))
    if test.name in ("compare", "rank_energy", "soft_rank"):
        assert test(x, y).p_value > 0.05  # there are only 10 ways to split six rows in halves
    else:
        with pytest.raises(InputError, match="needs 8 rows"):
            test(x, y)


def test_more_columns_than_rows(test, rng):
    assert test(rng.normal(size=(24, 80)), rng.normal(1.5, size=(24, 80))).reject


def test_categories_and_missing_cells_count(test, rng):
    values = rng.normal(size=(2, 300))
    values[rng.random((2, 300)) < [[0.02], [0.3]]] = np.nan
    assert test(*values).reject
    colours = ({"colour": rng.choice([first, "red"], 60)} for first in ("blue", "green"))
    result = test(*colours)
    assert result.reject
    assert "'green' only in y" in notes(result)["new-levels"]


def test_inputs_are_left_as_they_were(test, rng):
    x, y = rng.normal(size=(2, 40, 2))
    before = x.copy(), y.copy()
    test(x, y, scale="none")
    assert np.array_equal((x, y), before)


def test_the_command_gives_what_the_function_gives(test, twosample, save, rng):
    files = save("a.csv", rng.normal(size=(40, 2))), save("b.csv", rng.normal(size=(50, 2)))
    outcome = twosample(test.name.replace("_", "-"), *files, "--json", "--seed", 5)
    assert outcome.json == test(*files, seed=5).to_dict()


def test_large_samples_use_every_row_and_find_a_small_shift(test, rng):
    x, y = rng.normal(size=(9000, 3)), rng.normal([0, 0.15, 0], size=(12_000, 3))
    result = test(x, y)
    assert result.p_value < 0.01
    assert [sample.rows_used for sample in result.samples] == [9000, 12_000]
    assert result.parameters["form"] == ("exact" if test.name.startswith("l1") else "linear")


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("l1")])
def test_exact_is_kept_or_refused_with_its_cost(name, rng):
    function = getattr(twosample_cli, name)
    result = function(*rng.normal(size=(2, 3100, 1)), exact=True, permutations=19)
    assert result.parameters["form"] == "exact"
    with pytest.raises(InputError, match=r"exact=True on .* GB"):
        function(*rng.normal(size=(2, 200_000, 2)), exact=True)


@pytest.mark.parametrize(
    "options", [{"alpha": 1}, {"seed": -1}, {"scale": "z"}, {"permutations": 99.5}]
)
def test_a_wrong_option_is_named(test, rng, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}` must be"):
        test(*rng.normal(size=(2, 20)), **options)


@pytest.mark.parametrize("name", ["l1_me", "soft_rank", "rank_energy", "mmd"])
def test_single_precision_gives_the_statistic_of_double(name, rng, monkeypatch):
    x, y = rng.lognormal(size=(2, 4000, 15))
    single = getattr(twosample_cli, name)(x, y * 1.02, permutations=19)
    monkeypatch.setattr("twosample_cli.data.samples.DOUBLE_CELLS", np.inf)
    double = getattr(twosample_cli, name)(x, y * 1.02, permutations=19)
    assert single.statistic == pytest.approx(double.statistic, rel=1e-3)
