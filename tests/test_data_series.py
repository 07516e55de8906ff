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
@pytest.mark.parametrize("blank", [1, 3])
def test_a_gap_is_skipped_and_later_rows_keep_their_index(tmp_path, width, blank):
    rows = [[*map(str, row[:width])] for row in VALUES]
    for row in rows[20:30]:
        row[:blank] = [""] * min(blank, width)
    data = series(write(tmp_path, "\n".join(map(",".join, ["abc"[:width], *rows])) + "\n\n"))
    assert data.file_rows.tolist() == [*range(20), *range(30, 200)]
    assert (data.raw == VALUES[data.file_rows, :width]).all()
    assert (data.rows, data.values.shape[1]) == ((200,), width)
    assert "20 to 29" in note(data, "gaps")


def test_a_mostly_empty_column_costs_no_rows():
    values = VALUES.copy()
    values[30:, 2] = np.nan
    data = series(values)
    assert (len(data.values), left_out(data)) == (200, {"x2": "too many missing values"})


def test_scattered_gaps_in_many_columns_cost_no_rows():
    rng = np.random.default_rng(1)
    values = np.where(rng.random((100, 40)) < 0.05, np.nan, rng.normal(size=(100, 40)))
    data = series(values)
    assert (data.raw == pd.DataFrame(values).ffill().bfill().to_numpy()).all()
    assert note(data, "filled-cells")


def test_a_number_can_mean_missing(tmp_path):
    data = series(write(tmp_path, "a;b\n1,5;2\n-200;3\n4;-200,0\n2,5;9\n7;1\n"), na_values="-200")
    assert data.file_rows.tolist() == [0, 3, 4]
