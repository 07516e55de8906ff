"""The rank paper's sliding scan."""

import numpy as np
import pytest
from series_support import changepoint, rows_of, stepped

from twosample_cli import rank_energy, soft_rank
from twosample_cli.core.changepoint.sliding import matched_filter, peaks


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


def test_a_peak_without_evidence_still_says_what_moved(rng):
    series = {"v": rng.normal(size=200), "kind": rng.choice(["a", "b"], 200)}
    points = changepoint(series, window=20, threshold=0).change_points
    assert max(point.p_value for point in points) == 1
    assert all(
        point.columns == (point.details[0].column,) for point in points if point.p_value == 1
    )


def test_gaps_and_old_rows_do_not_stop_the_slide(rng):
    series = stepped(rng, 300, 100, 6, width=2)
    series[::17, 1] = np.nan
    assert rows_of(changepoint(series, stride=5)) == [100]
    assert rows_of(changepoint(series, stride=5, recent=60)) == []
