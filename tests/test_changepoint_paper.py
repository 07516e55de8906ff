"""The rank paper's sliding scan."""

import numpy as np
import pytest
from scipy.signal import lfilter
from series_support import changepoint, rows_of, stepped

from twosample_cli import rank_energy, soft_rank
from twosample_cli.core.changepoint.peak_law import PeakLaw, Sweep
from twosample_cli.core.changepoint.sliding import filtered, matched_taps, peaks
from twosample_cli.errors import InputError
from twosample_cli.methods.changepoint import part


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
    assert filtered(shape, matched_taps(10))[30] == pytest.approx(7)
    assert peaks(np.array([0, 3, 0, 5, 0, 0, 0, 2, 2.0]), 2) == [3, 7]


@pytest.mark.parametrize("taps", [matched_taps(10), np.ones(1)], ids=["matched", "none"])
@pytest.mark.parametrize("weights", [[1.0], [0.3, 0.3, 0.2, 0.1, 0.1]])
def test_the_law_of_the_highest_peak_against_simulation(rng, taps, weights):
    sums = np.cumsum(rng.normal(size=(600, len(weights), 121)), axis=2)
    contrasts = (2 * sums[..., 10:-10] - sums[..., :-20] - sums[..., 20:]) / np.sqrt(20)
    highest = [filtered(curve, taps).max() for curve in np.array(weights) @ contrasts**2]
    powers = np.power.outer(weights, [1, 2, 3]).sum(axis=0)
    law = PeakLaw(Sweep.of(taps, 0.1, 101), powers, np.ones(1), np.ones(1), 1, 8)
    assert law.threshold(0.1) == pytest.approx(np.quantile(highest, 0.9), rel=0.1)


@pytest.mark.parametrize("rho", [0, 0.7, 1])
def test_false_changes_are_rare_with_or_without_memory(rng, rho):
    series = lfilter([1], [1, -rho], rng.normal(size=(20, 200)))
    assert sum(changepoint(own, window=40, stride=8).reject for own in series) <= 2


@pytest.mark.parametrize("kind", ["level", "spread", "dependence"])
def test_the_scan_stands_on_its_own_and_says_what_moved(rng, monkeypatch, kind):
    monkeypatch.setattr(part, "scan", lambda *_: pytest.fail("the default scan ran"))
    u, v = rng.normal(size=(2, 700))
    later = np.arange(700) >= 333
    v = {"level": v + 2 * later, "spread": v * 5**later, "dependence": u * (-1) ** later + v / 5}
    (point,) = changepoint({"u": u, "v": v[kind]}, window=150, stride=30).change_points
    assert point.index == pytest.approx(333, abs=8)
    assert (point.details[0].kind, point.columns[-1]) == (kind, "v")
    assert point.p_value < 0.01


def test_a_peak_without_evidence_still_says_what_moved(rng):
    series = {"v": rng.normal(size=200), "kind": rng.choice(["a", "b"], 200)}
    points = changepoint(series, window=20, threshold=0).change_points
    assert max(point.p_value for point in points) > 0.9
    assert all(point.columns == (point.details[0].column,) for point in points)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": 2501}, "2,500 at most"),
        ({"window": 20, "stride": 21}, "at most the window, 20"),
        ({"period": [7]}, "knows no cycles"),
    ],
)
def test_options_are_checked_before_the_file_is_read(options, cause):
    with pytest.raises(InputError, match=cause):
        changepoint("unread.csv", statistic="soft-rank", **options)


def test_gaps_and_old_rows_do_not_stop_the_slide(rng):
    series = stepped(rng, 300, 100, 6, width=2)
    series[::17, 1] = np.nan
    assert rows_of(changepoint(series, stride=5)) == [100]
    assert rows_of(changepoint(series, stride=5, recent=60)) == []
    assert rows_of(changepoint(series, stride=5, recent=185)) == []
    assert rows_of(changepoint(series, stride=5, recent=220, permutations=9, alpha=0.1)) == [100]
