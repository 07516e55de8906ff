import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES, notes
from scipy import stats

from twosample_cli import compare
from twosample_cli.core.compare.effect import auc_interval
from twosample_cli.core.resampling.design import Design


def interval(first, second):
    return auc_interval(np.append(first, second), Design.of_rows([len(first), len(second)]))


def changes(result):
    return {column.name: column.change for column in result.by_column}


def test_each_kind_of_change_is_named_in_the_files_units(rng):
    def table(later):
        return pd.DataFrame(
            {
                "same": rng.normal(size=1500),
                "age": rng.normal(41 + 6 * later, 4, 1500).round(),
                "noise": rng.normal(size=1500) * (1 + later),
                "gappy": np.where(
                    np.arange(1500) < (450 if later else 30), np.nan, rng.random(1500)
                ),
                "colour": rng.choice(["red", "blue", "green"][: 2 + later], 1500),
            }
        )

    result = compare(table(0), table(1))
    said = changes(result)
    assert said["age"] == "median 41 to 47"
    assert said["noise"].startswith("wider")
    assert said["gappy"] == "missing 2% to 30%"
    assert said["colour"].startswith("new level: green")
    assert (result.by_column[-1].name, said["same"]) == ("same", "no clear change")
    adjusted = [column.p_adjusted for column in result.by_column]
    assert adjusted == sorted(adjusted)


def test_a_change_of_dependence_alone_names_its_columns():
    result = compare(SAMPLES / "measured.parquet", SAMPLES / "simulated.parquet")
    assert [own.kind for own in result.by_column] == ["dependence", "dependence", "none"]
    assert "between height and weight" in notes(result)["dependence"]


def test_a_small_cluster_is_located(rng):
    x, y = rng.normal(size=(2, 800, 6))
    y[:50] = rng.normal(0.5, 0.05, size=(50, 6))
    best = compare(x, y).locations[0]
    assert best.denser_in == "y"
    assert list(best.values.values()) == pytest.approx([0.5] * 6, abs=0.2)
    assert list(best.example.values()) in y.tolist()
    assert best.shares == pytest.approx((0, 50 / 800), abs=0.01)


def test_unchanged_columns_are_seldom_blamed_beside_a_changed_one(rng):
    def blames(x, y):
        result = compare(x, y + np.eye(8)[0], alpha=0.2, permutations=99)
        return any(own.p_adjusted <= 0.2 for own in result.by_column if own.name != "x0")

    assert np.mean([blames(*pair) for pair in rng.normal(size=(60, 2, 50, 8))]) <= 0.35


def test_the_auc_against_mann_whitney(rng):
    first, second = rng.integers(6, size=40), rng.integers(1, 8, size=55)
    assert interval(first, second)[0] == pytest.approx(
        stats.mannwhitneyu(second, first).statistic / (40 * 55)
    )


@pytest.mark.parametrize(("shift", "n", "m"), [(0, 20, 20), (1, 30, 200), (3, 40, 40)])
def test_the_interval_covers(rng, shift, n, m):
    truth = stats.norm.cdf(shift / np.sqrt(2))
    intervals = (interval(rng.normal(size=n), rng.normal(shift, size=m)) for _ in range(1000))
    assert np.mean([low <= truth <= high for _, low, high in intervals]) > 0.93


def test_the_interval_covers_when_rows_come_in_units(rng):
    design = Design(np.repeat([0, 1], 150), np.arange(300) // 10)
    draws = (
        rng.normal(size=30)[design.units] + rng.normal(size=300) + design.labels for _ in range(400)
    )
    intervals = [auc_interval(scores, design) for scores in draws]
    assert (
        0.93 < np.mean([low <= stats.norm.cdf(0.5) <= high for _, low, high in intervals]) < 0.995
    )


def arms(rng, shifts, rows=100):
    frames = (
        pd.DataFrame(rng.normal([0, shift, 0], size=(rows, 3)), columns=[*"abc"])
        for shift in shifts
    )
    return pd.concat(frame.assign(arm=name) for name, frame in zip("ABCDE", frames, strict=False))


def test_the_arm_that_differs_is_named_with_its_column(rng, twosample, save):
    path = save("arms.csv", arms(rng, [0, 0, 1.2, 0]))
    found = twosample("compare", path, "--by", "arm", "--json").json
    differing = [own for own in found["contrasts"] if own["p_adjusted"] <= 0.05]
    assert sorted(own["first"] + own["second"] for own in differing) == ["AC", "BC", "CD"]
    assert all(own["columns"][0] == "b" and own["auc"] > 0.65 for own in differing)
    assert (found["p_value"], len(found["contrasts"])) == (differing[0]["p_adjusted"], 6)
    assert found["by_column"][0]["name"] == "b"
    assert "C is in every pair that differs" in twosample("compare", path, "--by", "arm").out
    assert "compare up to 20" in twosample("mmd", path, "--by", "arm").err


def test_a_control_arm_comes_first(rng):
    result = compare(
        arms(rng, [0, 0, 0], 20).replace({"arm": {"C": "control"}}), by="arm", permutations=19
    )
    assert [own.name for own in result.samples] == ["control", "A", "B"]


def test_several_tables_are_ranked_by_their_distance_from_the_first(rng, twosample, save):
    files = [save(f"{shift}.csv", rng.normal(shift, size=(300, 2))) for shift in (0, 2, 0.1, 0.8)]
    assert compare(*files).to_dict() == twosample("compare", *files, "--json").json
    ranking = twosample("compare", *files).out.partition("Nearest to")[2].replace("\n", "")
    assert ranking.index("0.1.csv") < ranking.index("0.8.csv") < ranking.index("2.csv")


def test_sound_arms_are_seldom_blamed_beside_one_that_differs(rng):
    def blames():
        result = compare(arms(rng, [0, 0, 0, 3], 25), by="arm", alpha=0.2, permutations=49)
        return any(own.p_adjusted <= 0.2 for own in result.contrasts if own.second != "D")

    assert np.mean([blames() for _ in range(50)]) <= 0.25


@pytest.mark.parametrize("shift", [0, 1])
def test_the_effect_is_near_the_best_possible(rng, shift):
    effect = compare(
        rng.normal(size=(4000, 5)), rng.normal([shift, 0, 0, 0, 0], size=(4000, 5))
    ).effect
    assert effect.auc == pytest.approx(stats.norm.cdf(shift / np.sqrt(2)), abs=0.025)


def test_fail_above_needs_the_whole_interval_above(twosample):
    files = SAMPLES / "before.csv", SAMPLES / "after.csv", "--exclude", "plan"
    low = twosample("compare", *files, "--json").json["effect"]["low"]
    assert twosample("compare", *files, "--fail-above", low - 0.01).status == 3
    assert twosample("compare", *files, "--fail-above", low + 0.01).status == 0
    assert twosample("compare", *files, "--fail-above", 70).status == 2


def test_the_share_is_no_less_than_that_of_a_column(rng):
    for _ in range(5):
        x, y = ({"bought": rng.random(2000) < p, "age": rng.normal(size=2000)} for p in (0.1, 0.16))
        result = compare(x, y, permutations=99)
        assert result.effect.share_high >= result.effect.share >= result.by_column[0].share > 0.03


def test_the_pictures_are_of_the_first_sample_and_one_that_differs_from_it(rng):
    result = compare(*(rng.normal(shift, size=(300, 2)) for shift in (0, 1, -0.6)))
    assert result.pictured == ("x", "y")


def test_a_value_that_most_rows_have_is_told_and_not_drawn(rng):
    x, y = ({"spent": rng.normal(m, 1, 2000) * (np.arange(2000) % 5 == 0)} for m in (9, 10))
    picture = compare(x, y).pictures[-1]
    assert picture.title == "spent (exactly 0 in 80% to 80%)"
    assert picture.edges[0] > 4
