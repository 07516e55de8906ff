import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES, checked, notes
from scipy.signal import lfilter

import twosample_cli
from twosample_cli import InputError, rank_energy, soft_rank
from twosample_cli.core.scan.noise import PERSISTENCES, noise_models
from twosample_cli.core.scan.sliding import matched_filter, peaks
from twosample_cli.core.scan.surrogates import Sieve


def changepoint(series, **options):
    result = twosample_cli.changepoint(series, **options)
    checked(result.to_dict())
    assert all(point.p_value >= result.p_value for point in result.change_points)
    return result


def rows_of(result):
    return [point.index for point in result.change_points]


def autoregression(rng, rows, rho):
    return lfilter([1], [1, -rho], rng.normal(size=rows + 200))[200:]


def stepped(rng, rows, at, size, width=1):
    return rng.normal(size=(rows, width)) + size * (np.arange(rows) >= at)[:, None]


@pytest.mark.parametrize(("rows", "rho"), [(15, 0), (400, 0), (100, 0.5), (500, 0.9)])
def test_noise_seldom_has_a_change(rows, rho):
    series = (autoregression(np.random.default_rng(seed), rows, rho) for seed in range(60))
    assert sum(changepoint(own, permutations=39).reject for own in series) <= 8


def test_runs_in_short_binary_noise_are_no_change():
    series = np.random.default_rng(0).random((200, 20)) < 0.2
    assert np.mean([changepoint(own, permutations=39).reject for own in series]) < 0.08


def test_the_evidence_against_dense_restricted_likelihoods(rng):
    side, window = 9, autoregression(rng, 19, 0.5) + 2 * (np.arange(19) > 9)
    times = np.delete(np.arange(19), side)
    design, kept = np.column_stack([np.ones(18), np.sign(times - side)]), window[times]
    with_step, without = [], []
    for rho in 0, *(1 - np.geomspace(0.9, 0.5 / side, PERSISTENCES)), 1 - 1e-4:
        precision = np.linalg.inv(rho ** np.abs(times[:, None] - times))
        residuals = []
        for columns in design, design[:, :1]:
            fitted = np.linalg.solve(columns.T @ precision @ columns, columns.T @ precision @ kept)
            residuals.append((kept - columns @ fitted) @ precision @ (kept - columns @ fitted))
        volume = (
            np.linalg.slogdet(design.T @ precision @ design)[1] - np.linalg.slogdet(precision)[1]
        )
        with_step.append(16 * np.log(residuals[0]) + volume)
        without.append(with_step[-1] + 15.5 * np.log(residuals[1] / residuals[0]))
    ours = noise_models(side, 1).evidence(window[None].astype(np.float32))
    assert ours == pytest.approx(min(without) - min(with_step), rel=1e-3)


def test_surrogates_keep_the_autocorrelation_or_just_permute(rng):
    sieve = Sieve.fit(autoregression(rng, 5000, 0.8)[None].astype(np.float32), 8)
    (drawn,) = sieve.draw(20, 1000, rng)
    assert np.corrcoef(drawn[:, 1:].ravel(), drawn[:, :-1].ravel())[0, 1] == pytest.approx(
        0.8, abs=0.03
    )
    white = np.array([[3, 1, -2, 2, -1, 0, -3, 0]], np.float32)
    assert sorted(Sieve.fit(white, 8).draw(1, 8, rng)[0, 0]) == sorted(white[0])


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


@pytest.mark.parametrize(("test", "options"), [(rank_energy, {}), (soft_rank, {"epsilon": 0.3})])
def test_the_sliding_statistic_is_the_two_sample_one(rng, test, options):
    series, name = stepped(rng, 70, 35, 1, width=2), test.__name__.replace("_", "-")
    (scan,) = changepoint(
        series, window=20, stride=3, statistic=name, scale="none", **options
    ).pictures
    assert list(scan.positions) == list(range(20, 51, 3))
    windows = ((series[t - 20 : t], series[t : t + 20]) for t in scan.positions)
    expected = [test(*pair, scale="none", **options).statistic for pair in windows]
    assert scan.raw == pytest.approx(expected, rel=2e-3)


def test_a_threshold_reports_the_peaks_above_it(rng):
    series, options = stepped(rng, 200, 90, 4), {"window": 25, "stride": 1, "filter": "none"}
    high, low = (changepoint(series, threshold=level, **options) for level in (3, 0))
    (scan,) = high.pictures
    assert rows_of(high) == [scan.positions[scan.raw.argmax()]]
    assert (high.statistic, high.threshold) == (scan.raw.max(), 3)
    assert len(low.change_points) > 2
    assert not changepoint(series, threshold=100, **options).reject


def test_the_matched_filter_keeps_a_peak_and_peaks_keep_apart():
    shape = 7 * np.maximum(1 - np.abs(np.arange(-30, 31)) / 10, 0) ** 2
    assert matched_filter(shape, 10)[30] == pytest.approx(7)
    assert peaks(np.array([0, 3, 0, 5, 0, 0, 0, 2, 2.0]), 2) == [3, 7]


@pytest.mark.parametrize(("name", "read"), [("s.csv", pd.read_csv), ("s.parquet", pd.read_parquet)])
def test_scores_are_written(twosample, tmp_path, name, read):
    found = twosample(
        "changepoint", SAMPLES / "sensor.csv", "--scores", tmp_path / name, "--json"
    ).json
    scores = read(tmp_path / name)
    assert list(scores) == ["index", "time", "raw", "filtered"]
    assert scores.filtered.max() == pytest.approx(found["statistic"])
    assert scores["index"][scores.filtered.idxmax()] == pytest.approx(400, abs=10)
