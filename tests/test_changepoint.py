"""What changepoint finds, and how it says so."""

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES, notes
from series_support import autoregression, changepoint, dated, rows_of, stepped

from twosample_cli import InputError
from twosample_cli.render.series import describe
from twosample_cli.result.series import Detail


def moved(result):
    (point,) = result.change_points
    return point.index, point.details[0].kind, point.details[0].before, point.details[0].after


@pytest.mark.parametrize(
    "options", [{}, {"window": 30}, {"stride": 5}, {"statistic": "rank-energy"}]
)
def test_a_large_step_is_reported_once_at_its_row(options):
    rng = np.random.default_rng(0)
    assert rows_of(changepoint(stepped(rng, 300, 103, 8, width=2), **options)) == [103]


def test_fifteen_rows_are_enough_and_fewer_are_not(rng):
    assert rows_of(changepoint(stepped(rng, 15, 7, 20))) == [7]
    with pytest.raises(InputError, match="15 rows"):
        changepoint(rng.normal(size=14))


def test_a_window_too_long_says_what_fits(rng):
    with pytest.raises(InputError, match=r"needs 40 rows.*at most 15"):
        changepoint(rng.normal(size=30), window=20)
    assert rows_of(changepoint(stepped(rng, 30, 15, 10), window=15)) == [15]


def test_many_steps_are_all_found(rng):
    levels = np.repeat(10 * rng.permutation(10), 40)
    assert rows_of(changepoint(levels + rng.normal(size=400))) == list(range(40, 400, 40))


def test_steps_without_noise_and_a_constant_series():
    assert rows_of(changepoint(np.repeat([1.5, 4, 2], 50))) == [50, 100]
    assert changepoint(np.full(40, 2.5)).p_value == 1


def test_a_gap_is_skipped_and_noted(rng):
    series = stepped(rng, 240, 120, 6)
    series[20:30] = np.nan
    result = changepoint(series, alpha=0.01)
    assert rows_of(result) == [120]
    assert "20 to 29" in notes(result)["gaps"]


def test_a_small_column_beside_a_huge_one_is_named(rng):
    series = {"huge": rng.normal(0, 1e6, 300), "small": 0.01 * stepped(rng, 300, 170, 5)[:, 0]}
    (point,) = changepoint(series).change_points
    assert (point.index, point.columns) == (170, ("small",))


def test_a_running_total_hides_nothing(rng):
    pace = 10 + stepped(rng, 400, 150, 5)[:, 0]
    assert 150 in rows_of(changepoint({"pace": pace, "total": np.cumsum(rng.random(400))}))


def test_changes_of_correlation_and_of_category(rng):
    series = pd.DataFrame(rng.normal(size=(900, 3)), columns=["a", "b", "c"])
    series.loc[300:, "b"] = 0.9 * series.a + np.sqrt(1 - 0.81) * series.b
    series["mode"] = np.where(rng.random(900) < np.repeat([0.1, 0.1, 0.8], 300), "on", "off")
    first, second = changepoint(series).change_points
    assert (first.index, second.index) == pytest.approx((300, 600), abs=15)
    assert (first.columns, second.columns) == (("a", "b"), ("mode",))


def test_a_steady_trend_is_a_note_and_no_change(rng):
    result = changepoint({"v": rng.normal(size=500) + np.linspace(0, 20, 500)})
    assert rows_of(result) == []
    assert "v drifts" in notes(result)["drift"]


def test_newest_first_keeps_the_files_rows(rng, save, twosample):
    days = pd.date_range("2024-01-01", periods=200).strftime("%d/%m/%Y")
    table = pd.DataFrame({"day": days, "v": stepped(rng, 200, 60, 8)[:, 0]})[::-1]
    found = twosample("changepoint", save("a.csv", table), "--time", "day", "--json").json
    (point,) = found["change_points"]
    assert (point["index"], point["time"]) == (139, "2024-03-01")
    assert "reordered" in [note["code"] for note in found["notes"]]


def test_the_sample_series():
    first, second = changepoint(SAMPLES / "sensor.csv").change_points
    assert (first.index, second.index) == pytest.approx((400, 850), abs=5)
    assert (first.columns, second.columns) == (("temperature",), ("vibration",))


@pytest.mark.parametrize(("name", "read"), [("s.csv", pd.read_csv), ("s.parquet", pd.read_parquet)])
def test_scores_are_written(twosample, tmp_path, name, read):
    found = twosample(
        "changepoint", SAMPLES / "sensor.csv", "--scores", tmp_path / name, "--json"
    ).json
    scores = read(tmp_path / name)
    assert list(scores) == ["index", "time", "raw", "filtered"]
    assert scores.filtered.max() == pytest.approx(found["statistic"])
    assert scores["index"][scores.filtered.idxmax()] == pytest.approx(400, abs=10)


@pytest.mark.parametrize(("rows", "at"), [(200, 3), (200, 197), (50_000, 49_997), (50_000, 31_234)])
def test_three_rows_on_one_side_are_enough(rng, rows, at):
    found = moved(changepoint(stepped(rng, rows, at, 50)))
    assert found == (at, "level", pytest.approx(0, abs=2), pytest.approx(50, abs=2))


@pytest.mark.parametrize("wild", [[0], [100], [100, 101], [198, 199], [199]])
@pytest.mark.parametrize("size", [40, 1e30, np.inf])
def test_one_or_two_wild_rows_are_no_change_and_hide_none(rng, wild, size):
    series = stepped(rng, 200, 60, 5)
    series[wild] = size
    assert rows_of(changepoint(series)) == [60]


def test_a_huge_step_scores_above_a_small_one(rng):
    noise, step = rng.normal(size=200), np.arange(200) >= 90
    small, huge = (changepoint(noise + size * step).statistic for size in (3, 50))
    assert huge > 2 * small


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1e20, 1e300])
def test_units_do_not_matter(rng, scale):
    found = moved(changepoint(scale * (10 + stepped(rng, 200, 120, 8))))
    assert (found[0], found[3] / scale) == (120, pytest.approx(18, abs=0.5))


def test_a_drop_on_a_slope(rng):
    at, kind, before, after = moved(
        changepoint(stepped(rng, 365, 250, -8)[:, 0] + np.arange(365) / 10)
    )
    assert (at, kind) == (250, "level")
    assert (before, after) == pytest.approx((25, 17), abs=0.6)


def test_a_running_total_bends_when_its_rate_changes(rng):
    at, kind, *slopes = moved(changepoint(np.cumsum(rng.poisson(np.repeat([20, 32], 200)))))
    assert (at, kind) == (pytest.approx(200, abs=5), "slope")
    assert slopes == pytest.approx([20, 32], abs=1.5)


def test_a_fall_under_growing_cycles_is_told_in_the_files_units(rng):
    day = np.arange(1200)
    usual = np.exp(5 + day / 800 + 0.3 * np.sin(day / 58.13) - 0.5 * (day % 7 > 4))
    result = changepoint(dated(usual * rng.lognormal(0, 0.05, 1200) * np.where(day < 900, 1, 0.75)))
    at, _, before, after = moved(result)
    assert (at, after / before) == (900, pytest.approx(0.75, abs=0.03))
    assert before == pytest.approx(usual[718:1083].mean(), rel=0.1)
    (background,) = result.background
    assert (background.periods, background.cycles) == ((7, 365.25), ("week", "year"))
    assert (background.trend, background.variance) == ("line", "follows the level")


@pytest.mark.parametrize("outage", [(500, 560), (300, 306), (1002, 1008)])
def test_an_outage_under_a_daily_cycle(rng, outage):
    counts = rng.poisson(200 + 150 * np.sin(np.arange(1008) * np.pi / 12))
    counts[slice(*outage)] = 0
    result = changepoint(dated(counts, "h"))
    assert rows_of(result) == [row for row in outage if row < 1008]
    assert result.change_points[0].details[0].after == 0


def test_a_short_dip_in_a_long_series(rng):
    series = rng.normal(size=40_000)
    series[5000:5006] -= 10
    assert rows_of(changepoint(series)) == [5000, 5006]


def test_a_sensor_that_sticks(rng):
    series = rng.normal(20, 1, 400)
    series[300:] = series[300]
    assert moved(changepoint(series)) == (300, "spread", pytest.approx(1, abs=0.15), 0)


def test_changes_of_spread_and_of_memory(rng):
    at, kind, *spreads = moved(changepoint(rng.normal(size=600) * np.repeat([2, 6], 300)))
    assert (at, kind) == (pytest.approx(300, abs=8), "spread")
    assert spreads == pytest.approx([2, 6], rel=0.15)
    later = np.sqrt(1 - 0.7**2) * autoregression(rng, 1500, 0.7)
    at, kind, *memories = moved(changepoint(np.r_[rng.normal(size=1500), later]))
    assert (at, kind) == (pytest.approx(1500, abs=60), "dependence")
    assert memories == pytest.approx([0, 0.7], abs=0.1)


def test_a_column_that_switches_between_quiet_and_loud(rng):
    lengths, sizes = [700, 500, 900, 400, 800, 700], [0.1, 3, 0.1, 1, 5, 0.1]
    gait = np.sin(np.cumsum(rng.uniform(0.2, 0.6, 4000))) + 0.3 * rng.normal(size=4000)
    result = changepoint(gait * np.repeat(sizes, lengths))
    assert rows_of(result) == pytest.approx(np.cumsum(lengths)[:-1], abs=25)
    assert result.background[0].variance == "switches"


def test_columns_that_switch_share_a_faint_change(rng):
    scales = np.repeat([0.1, 3, 0.1, 3, 4.2, 0.1], 400)
    series = rng.normal(size=(2400, 6)) * scales[:, None]
    assert rows_of(changepoint(series)) == pytest.approx(range(400, 2400, 400), abs=40)


def test_held_readings_are_told_in_rows(rng):
    readings = rng.normal(0.3 * np.maximum(np.arange(200) - 120, 0))
    at, kind, *slopes = moved(changepoint(np.repeat(readings, 5)))
    assert (at, kind) == (pytest.approx(600, abs=25), "slope")
    assert slopes == pytest.approx([0, 0.06], abs=0.005)


def test_a_counter_that_resets_changes_with_its_rate(rng):
    counts = rng.poisson(np.repeat([30, 50], [250, 230])).reshape(-1, 24).cumsum(axis=1)
    at, kind, *slopes = moved(changepoint(counts.ravel()))
    assert (at, kind) == (pytest.approx(250, abs=2), "slope")
    assert slopes == pytest.approx([30, 50], abs=1.5)


def test_a_code_for_no_reading_is_an_empty_cell(rng):
    series = 20 + stepped(rng, 400, 150, 4)[:, 0]
    series[rng.random(400) < 0.05] = series[340:] = -999
    result = changepoint({"v": series})
    assert rows_of(result) == pytest.approx([150, 340], abs=2)
    assert [point.details[0].kind for point in result.change_points] == ["level", "missing"]
    assert notes(result)["empty-code"] == "-999 is taken as an empty cell in 'v'."


def test_an_event_unlike_the_others_is_a_change(rng):
    flags = rng.random(1000) < 0.01
    flags[400:420] = True
    assert rows_of(changepoint({"v": flags})) == [400, 420]


def test_a_high_event_is_a_change_among_long_low_ones(rng):
    readings = np.round(20 + autoregression(rng, 600, 0.98) / 5)
    readings[-4:] += 8
    assert rows_of(changepoint(readings)) == [596]


def test_a_curve_is_no_event_that_could_hide_a_late_step():
    rows = np.arange(400)
    loss = (0.5 + 5 / np.sqrt(rows + 5)) * (1 + 0.25 * (rows >= 395))
    series = (loss * np.random.default_rng(seed).lognormal(0, 0.03, 400) for seed in range(4))
    assert [rows_of(changepoint(own)) for own in series] == [[395]] * 4


def test_calm_columns_hide_no_step_and_share_a_faint_one(rng):
    series = rng.normal(size=(400, 100))
    series[250:, 7] += 1.5
    assert [point.columns for point in changepoint(series).change_points] == [("x7",)]
    series = rng.normal(size=(500, 60))
    series[300:, :40] += 0.3
    (point,) = changepoint(series).change_points
    assert point.index == pytest.approx(300, abs=10)
    assert np.mean([int(name[1:]) < 40 for name in point.columns]) > 0.9


def test_a_column_that_goes_empty_is_a_change_and_costs_no_rows(rng):
    dead = np.where(np.arange(400) < 300, rng.normal(size=400), np.nan)
    result = changepoint(dated(stepped(rng, 400, 350, 6)[:, 0], w=dead))
    assert rows_of(result) == [300, 350]
    assert result.change_points[0].details == (Detail("w", "missing", 0, 1),)
    assert moved(changepoint(dated(dead))) == (300, "missing", 0, 1)


def test_each_series_of_a_long_file_is_scanned_alone(rng, save, twosample, tmp_path):
    wide = pd.DataFrame(
        {f"h{i}": 50 * i + stepped(rng, 200, 120, 6 * (i == 2))[:, 0] for i in range(4)}
    )
    long = wide.assign(time=dated(wide.h0).time).melt("time", var_name="host").sort_values("time")
    path, scores = save("a.csv", long), tmp_path / "s.csv"
    for options in (), ("--by", "host"):
        found = twosample("changepoint", path, *options, "--json", "--scores", scores).json
        (point,) = found["change_points"]
        assert (point["series"], point["time"], point["index"] // 4) == ("h2", "2022-05-03", 120)
    assert set(pd.read_csv(scores).series) == set(wide)
    shown = twosample("changepoint", path, "--plot", tmp_path / "p.png").out
    assert shown.startswith("1 of 4 series changed")


def test_numbered_repeats_are_one_series(rng):
    table = dated(stepped(rng, 60, 40, 6)[:, 0]).merge(pd.Series([1, 2, 3], name="run"), "cross")
    result = changepoint(table.assign(v=rng.normal(table.v)))
    assert (result.columns, rows_of(result)) == (("v",), [120])


def test_the_background_names_columns_in_their_series(rng, save, twosample):
    stores = [dated(rng.normal(size=99), store=i, w=rng.normal(size=99)) for i in (1, 2, 3)]
    stores[2]["w"] += np.arange(99)
    shown = twosample("changepoint", save("a.csv", pd.concat(stores))).out
    assert all(own in shown for own in ("v in every series", "w in series 1, 2", "w in series 3"))


@pytest.mark.parametrize(
    ("name", "times", "shown"),
    [
        ("date", 46023 + np.arange(60), "2026-01-31"),
        ("Date", np.round(46023 + np.arange(60) / 24, 6), "2026-01-02T06:00:00"),
        ("date", pd.date_range("2026", periods=60).strftime("%Y%m%d").astype(int), "2026-01-31"),
        ("step", 46023 + np.arange(60), 46053),
        ("epoch", 46023 + np.arange(60), 46053),
    ],
)
def test_numbers_are_dates_under_the_name_of_one(rng, name, times, shown):
    (point,) = changepoint({name: times, "v": stepped(rng, 60, 30, 9)[:, 0]}).change_points
    assert point.time == shown


def test_short_series_are_passed_over_with_a_note(rng):
    table = {"g": np.repeat(["long", "short"], [100, 5]), "v": stepped(rng, 105, 50, 8)[:, 0]}
    result = changepoint(table, by="g")
    assert (rows_of(result), result.samples[0].rows_used) == ([50], 100)
    assert "'short'" in notes(result)["short-series"]


def test_labels_keep_their_spelling_and_stay_text(rng, save, twosample):
    versions = [f"1.{i}0" for i in range(100)]
    table = {"version": versions, "[red]ms": stepped(rng, 100, 60, 9)[:, 0]}
    outcome = twosample("changepoint", save("a.csv", table), "--label", "version")
    assert " 1.600 " in outcome.out
    assert "[red]ms: " in outcome.out


def test_recent_reports_only_news(rng):
    series = stepped(rng, 300, 100, 6)
    old = changepoint(series, recent=20)
    assert (old.reject, old.candidate.index >= 280) == (False, True)
    series[290:] += 4
    assert rows_of(changepoint(series, recent=20)) == [290]


def test_periods_can_be_told_or_forbidden(rng):
    series = dated(np.tile([1, 2, 3, 4, 9], 60) + rng.normal(size=300), "B")
    periods = [
        changepoint(series, **own).background[0].periods
        for own in ({}, {"period": 5}, {"period": 0})
    ]
    assert periods == [(5,), (5,), ()]


@pytest.mark.parametrize(
    "options",
    [{"period": 1}, {"period": [0, 7]}, {"period": "week"}, {"period": 60}, {"recent": 2}],
)
def test_options_that_cannot_work_are_refused(rng, options):
    with pytest.raises(InputError, match=f"{next(iter(options))}[`=]"):
        changepoint(rng.normal(size=100), **options)


def test_the_strongest_candidate_has_the_series_p_value(rng):
    result = changepoint(stepped(rng, 300, 150, 1.2), alpha=1e-12)
    assert (result.reject, result.candidate.p_value) == (False, result.p_value)
    assert result.candidate.index == pytest.approx(150, abs=10)


def test_the_seed_matters_only_to_permutations(rng):
    series = stepped(rng, 100, 50, 3)
    assert changepoint(series, seed=1).change_points == changepoint(series, seed=2).change_points
    shuffled = changepoint(series, permutations=39)
    assert (shuffled.p_value, shuffled.calibration.permutations) == (1 / 40, 39)


@pytest.mark.parametrize(
    ("detail", "words"),
    [
        (Detail("latency", "level", 100.2, 150.1, unit="ms"), "latency: 100 to 150 ms (+50%)"),
        (Detail("v", "level", 1000.01, 1000.26), "v: 1,000.01 to 1,000.26"),
        (Detail("v", "level", -0.001, 2), "v: 0.00 to 2.00"),
        (Detail("v", "slope", -1, 1.5), "v: slope -1.00 to 1.50 a row"),
        (Detail("v", "spread", 2, 1), "v: spread 2.00 to 1.00 (-50%)"),
        (Detail("v", "level", 0.1, 0.8, "on"), "v: on in 10% to 80% of rows"),
        (Detail("a", "dependence", 0, 0.7, other="b"), "a: correlation with b 0.00 to 0.70"),
        (Detail("a\x1b", "missing", 0, 1), "a\\x1b: empty in 0% to 100% of rows"),
    ],
)
def test_a_move_in_words(detail, words):
    assert describe(detail) == words
