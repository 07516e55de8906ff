"""Matching, choosing and leaving out columns, and splitting one table in two."""

import uuid

import numpy as np
import pandas as pd
import pytest
from data_support import cells, kept, left_out, load, note

from twosample_cli.errors import InputError

RNG = np.random.default_rng(0)
N = 200
FRAME = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["Body mass", "b,c", "d"])
DAYS = pd.date_range("2024-01-01", periods=N)


def halves(name, values, **options):
    frame = pd.DataFrame({"v": FRAME["d"], name: values})
    return load(frame[: N // 2], frame[N // 2 :], **options)


def test_order_case_and_padding_of_names_do_not_matter():
    other = FRAME.iloc[:, ::-1].set_axis([" D", "B,C ", "body_mass"], axis=1)
    assert (load(FRAME, other).y == load(FRAME, FRAME).y).all()


def test_names_that_differ_in_case_alone_stay_apart():
    frame = FRAME.set_axis(["t", "T", "d"], axis=1)
    assert (load(frame, frame[["T", "t", "d"]]).raw[1] == frame.to_numpy()).all()
    assert kept(load(frame, frame, columns="T")) == ["T"]


def test_columns_in_one_sample_only():
    samples = load(FRAME, FRAME.rename(columns={"d": "e"}))
    assert left_out(samples) == {"d": "only in x", "e": "only in y"}
    with pytest.raises(InputError, match="x has 'd'; y has 'b,c'"):
        load(FRAME[["d"]], FRAME[["b,c"]])


def test_arrays_go_by_position():
    assert kept(load(FRAME.to_numpy(), FRAME)) == list(FRAME)
    with pytest.raises(InputError, match="x has 2 columns and y has 3"):
        load(FRAME.to_numpy()[:, :2], FRAME)


def test_selection():
    assert kept(load(FRAME, FRAME, columns="d,b,c")) == ["b,c", "d"]
    assert kept(load(FRAME, FRAME, exclude=["b,c", "BODY MASS"])) == ["d"]
    with pytest.raises(InputError, match="Did you mean 'Body mass'"):
        load(FRAME, FRAME, columns="Body mas")
    gappy = FRAME.assign(d=FRAME["d"].where(FRAME["d"] > 0))
    assert len(load(gappy, gappy, columns="b,c", missing="drop").x) == N


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(N), "row counter"),
        ("n", np.arange(N) % (N // 2), "row counter"),
        ("n", RNG.permutation(N), "row counter"),
        ("Sample Number", np.arange(N) % 30, "row counter"),
        ("Unnamed: 0", RNG.choice(9999, N, replace=False), "saved index"),
        ("CustomerID", RNG.integers(10**9, size=N), "identifier"),
        ("ref", [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(N)], "identifier"),
        ("ref", [f"u{i % 100}" for i in range(N)], "identifier"),
        ("when", DAYS, "timestamp"),
        ("when", DAYS.strftime("%d %b %Y"), "timestamp"),
        ("created_at", RNG.integers(1.6e9, 1.7e9, N), "timestamp"),
        ("said", [f"it was good {i} times" for i in range(N)], "free text"),
    ],
)
def test_labels_are_left_out_unless_selected_or_alone(name, values, reason):
    assert left_out(halves(name, values)) == {name: reason}
    assert kept(halves(name, values, columns=["v", name])) == ["v", name]
    assert kept(halves(name, values, exclude="v")) == [name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("height", np.sort(RNG.normal(size=N))),
        ("age", np.sort(RNG.integers(18, 90, N))),
        ("price", RNG.choice(5000, N, replace=False)),
        ("price", np.sort(RNG.choice(5000, N, replace=False))),
        ("year", np.sort(RNG.integers(2007, 2010, N))),
        ("year", 2000 + np.arange(N) % 20),
        ("hour", np.arange(N) % 24),
        ("time", RNG.exponential(size=N)),
        ("paid", RNG.integers(10**6, size=N)),
        ("store_id", RNG.integers(5, size=N)),
        ("answer", RNG.choice(["Neither agree nor disagree", "I do not know"], N)),
        ("children", RNG.choice(["0", "1", "2", "3+"], N)),
    ],
)
def test_measurements_are_kept(name, values):
    assert kept(halves(name, values)) == ["v", name]


def test_groups_do_not_depend_on_row_order():
    frame = pd.DataFrame({"g": [10, 9, None, 10, 9], "v": [1.5, 2.5, 3.5, 4.5, 5.5]})
    for rows in (frame, frame[::-1]):
        samples = load(rows, by="G")
        assert (samples.names, samples.rows) == (("9", "10"), (2, 2))
        assert "1 row" in note(samples, "missing-group")
    assert cells(load(frame, by="g", group=["10.0", 9])) == [[1.5], [4.5]]


def test_groups_of_booleans_and_dates():
    frame = pd.DataFrame({"b": [True, False] * 2, "d": DAYS[[0, 0, 1, 1]], "v": [1, 5, 2, 9]})
    assert cells(load(frame, by="b", group=[True, False])) == [[1], [2]]
    assert load(frame, by="d").names == ("2024-01-01", "2024-01-02")


GROUPED = pd.DataFrame({"g": [*"abcabc"], "v": [1.5, 2, 7, 3, 5, 1]})


@pytest.mark.parametrize(
    ("sources", "options", "cause"),
    [
        ([GROUPED], {"by": "g"}, "3 values: 'a', 'b', 'c'.*--group"),
        ([GROUPED], {"by": "g", "group": ["a", "z"]}, "None is 'z'"),
        ([GROUPED], {"by": "g", "group": "a"}, "two different"),
        ([GROUPED[::3]], {"by": "g"}, "needs two"),
        ([GROUPED], {}, "two files"),
        ([GROUPED] * 2, {"by": "g"}, "one file"),
        ([GROUPED] * 2, {"group": ["a", "b"]}, "needs --by"),
        ([GROUPED] * 2, {"exclude": "g,v"}, "No column is left"),
        (["-", "-"], {}, "standard input"),
        (["absent.csv"] * 2, {}, "absent.csv cannot be read"),
        ([[], [1]], {}, "no rows"),
        ([[[1, 2], [3]], [1]], {}, "differ in length"),
        ([np.zeros((2, 2, 2)), [1]], {}, "shape"),
    ],
)
def test_wrong_requests_are_named(sources, options, cause):
    with pytest.raises(InputError, match=cause):
        load(*sources, **options)
