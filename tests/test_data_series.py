"""Times, row order and gaps."""

import numpy as np
import pandas as pd
import pytest
from data_support import kept, left_out, note, series, write

from twosample_cli.errors import InputError

VALUES = np.random.default_rng(0).normal(size=(200, 3))
MOMENTS = pd.date_range("2023-12-25 09:30", periods=40, freq="29h")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%d %H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H.%M.%S",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %H:%M",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
def test_dates_as_people_write_them(form):
    frame = pd.DataFrame({"when": MOMENTS.strftime(form), "v": VALUES[:40, 0]})
    for time in ("when", None):
        assert (series(frame, time).times == MOMENTS.to_numpy()).all()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["2020Q4", "2021-Q1"], ["2020-10-01", "2021-01-01"]),
        (["2020-11", "Dec 2020"], ["2020-11-01", "2020-12-01"]),
        (["01.02.2024", "01.03.2024"], ["2024-02-01", "2024-03-01"]),
        (
            ["2024-01-01 12:00+05:30", "1 Jan 2024 12:00 -0100"],
            ["2024-01-01T06:30", "2024-01-01T13"],
        ),
    ],
)
def test_periods_and_zones(texts, expected):
    times = series({"t": texts, "v": [1.5, 0.5]}, "t").times
    assert (times == np.array(expected, "datetime64[s]")).all()
    assert series({"t": texts, "v": [1.5, 0.5]}, "t").zoned == ("+" in texts[0])


@pytest.mark.parametrize("first", ["1921", "1950", "1995"])
def test_years_of_two_digits_form_one_run(first):
    months = pd.date_range(first, periods=200, freq="2MS")
    assert (series({"month": months.strftime("%b-%y"), "v": VALUES[:, 0]}).times == months).all()


def test_years_across_the_columns_are_refused():
    with pytest.raises(InputError, match="transpose"):
        series({"country": ["A"], **{str(year): [1.5] for year in range(1990, 2010)}})


def test_a_long_s_is_an_s():
    assert str(series({"t": ["\u017fep 2011", "oct 2011"], "v": [1.5, 2]}).times[0]) == "2011-09-01"


def test_dates_out_of_order_are_sorted():
    order = np.argsort(VALUES[:40, 1])
    data = series({"order_date": MOMENTS[order], "v": VALUES[order, 0]})
    assert (data.raw[:, 0] == VALUES[:40, 0]).all()


def test_ambiguous_and_unreadable_dates():
    frame = {"t": ["01/02/2024", "01/03/2024"], "v": [1.5, 0.5]}
    with pytest.raises(InputError, match=r"2024-02-01 .* or 2024-01-02 .*--day-first"):
        series(frame, "t")
    assert str(series(frame, "t", day_first=True).times[0]) == "2024-02-01"
    assert str(series(frame, "t", day_first=False).times[0]) == "2024-01-02"
    assert series(frame).times is None
    for bad in ("soon", "31/02/2024", "5"):
        with pytest.raises(InputError, match="row 2"):
            series({"t": ["13/02/2024", bad], "v": [1.5, 0.5]}, "t")


def test_a_date_and_a_time_of_day():
    columns = {"Date": MOMENTS.strftime("%d/%m/%Y"), "Time": MOMENTS.strftime("%H.%M.%S")}
    frame = pd.DataFrame({**columns, "v": VALUES[:40, 0]})
    for time in ("Date,Time", None):
        assert (series(frame, time).times == MOMENTS.to_numpy()).all()


def test_newest_first_is_reordered_and_keeps_the_files_rows():
    frame = pd.DataFrame({"v": VALUES[:40, 0], "w": VALUES[:40, 1]}, MOMENTS)[::-1]
    for data in (series(frame), series(frame, columns="v"), series(frame["v"])):
        assert data.file_rows.tolist() == list(range(39, -1, -1))
        assert (data.raw[:, 0] == VALUES[:40, 0]).all()
        assert note(data, "reordered")


def test_years_are_the_time_but_birthdays_are_not():
    data = series({"year": np.arange(1900, 1940), "v": VALUES[:40, 0]})
    assert (kept(data), data.times[0]) == (["v"], 1900)
    data = series({"born": MOMENTS[np.argsort(VALUES[:40, 1])], "v": VALUES[:40, 0]})
    assert (data.times, left_out(data)) == (None, {"born": "timestamp"})


@pytest.mark.parametrize("width", [1, 3])
def test_an_empty_row_is_skipped_and_later_rows_keep_their_index(tmp_path, width):
    rows = [[*map(str, row[:width])] for row in VALUES]
    rows[20:30] = [[""] * width] * 10
    data = series(write(tmp_path, "\n".join(map(",".join, ["abc"[:width], *rows])) + "\n\n"))
    assert data.file_rows.tolist() == [*range(20), *range(30, 200)]
    assert (data.raw == VALUES[data.file_rows, :width]).all()
    assert data.rows == (200,)
    assert "20 to 29" in note(data, "gaps")


def test_empty_cells_cost_no_rows_unless_they_are_to_be_dropped():
    values = VALUES.copy()
    values[30:, 2] = np.nan
    np.testing.assert_array_equal(series(values).raw, values)
    assert len(series(values, missing="drop").raw) == 30


def test_a_number_can_mean_missing(tmp_path):
    data = series(write(tmp_path, "a;b\n1,5;2\n-200;3\n4;-200,0\n2,5;9\n7;1\n"), na_values="-200")
    assert np.argwhere(np.isnan(data.raw)).tolist() == [[1, 0], [2, 1]]


def long_table(times, **keys):
    table = pd.MultiIndex.from_product([times, *keys.values()], names=["time", *keys])
    return table.to_frame(index=False).assign(v=VALUES[: len(table), 0])


@pytest.mark.parametrize("times", [MOMENTS, range(1980, 2020)])
@pytest.mark.parametrize("columns", [(), "v"])
def test_series_in_long_format_are_never_interleaved(times, columns):
    data = series(long_table(times, host=["b", "a"], store=[7, 9]), columns=columns)
    assert [name for name, _ in data.parts] == ["b, 7", "b, 9", "a, 7", "a, 9"]
    assert data.file_rows[data.parts[1][1]].tolist() == list(range(1, 160, 4))
    assert (kept(data), note(data, "reordered")) == (["v"], "")


def test_events_that_share_a_day_are_one_series(rng):
    events = {"kind": rng.choice(["a", "b"], 200), "size": rng.integers(1000, size=200)}
    data = series({"date": MOMENTS.repeat(5), **events})
    assert (len(data.parts), kept(data)) == (1, ["kind", "size"])
    assert "--by" in note(data, "repeated-times")


def test_the_calendar_is_not_tested_but_a_price_that_rises_at_new_year_is(rng):
    days = pd.date_range("2021-01-01", periods=730)
    calendar = {"yr": days.year - 2021, "m": days.month, "name": days.day_name()}
    calendar["off"] = days.day_of_week > 4
    others = {"price": 10 + 2 * calendar["yr"], "flag": rng.random(730) < 0.02}
    data = series(pd.DataFrame({"date": days, **calendar, **others}))
    assert kept(data) == list(others)
    assert {left_out(data)[name] for name in calendar} == {"restates the calendar"}


def test_partition_keys_are_not_tested(tmp_path):
    table = pd.DataFrame({"v": VALUES[:, 0], "batch": np.repeat(["a", "b"], 100)})
    table.to_parquet(tmp_path, partition_cols=["batch"])
    assert left_out(series(tmp_path)) == {"batch": "partition key"}


def test_too_many_cells_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("twosample_cli.data.series.loading.MOST_CELLS", 500)
    pd.DataFrame(VALUES, columns=list("abc")).to_csv(tmp_path / "a.csv", index=False)
    for source in VALUES, tmp_path / "a.csv":
        with pytest.raises(InputError, match="more than 166 rows of 3 columns"):
            series(source)
