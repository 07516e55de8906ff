"""The functions as a Python program, an editor and a notebook meet them."""

import pickle

import numpy as np
import pandas as pd
import polars
import pytest
from conftest import ROOT, SAMPLES, shell

from twosample_cli import InputError, Result, changepoint, compare, l1_me, monitor

FILES = SAMPLES / "before.csv", SAMPLES / "after.csv"


def test_mypy_sees_keywords_and_fields(tmp_path):
    (tmp_path / "use.py").write_text(
        "from twosample_cli import compare, monitor\n"
        "ok: bool = compare('a', 'b', alpha=0.01, treat={'x': 'id'}, exclude=['y']).reject\n"
        "compare('a', 'b', alpa=3)\n"
        "monitor('a', 'b', every='day').batchs\n"
        "compare('a', 'b', missing='skip')\n"
    )
    lines = shell(f"mypy {tmp_path}/use.py", cwd=ROOT).stdout.splitlines()
    assert [line.split(":")[1] for line in lines if ": error" in line] == ["3", "4", "5"]


def test_a_result_prints_as_the_commands_table(twosample, tmp_path):
    twosample("compare", *FILES, "-o", tmp_path / "table.txt", "--report", tmp_path / "page.html")
    result = compare(*FILES)
    assert isinstance(result, Result)
    assert f"{result}\n" == (tmp_path / "table.txt").read_text()
    assert result.report(tmp_path / "own.html") == (tmp_path / "page.html").read_text()
    assert (tmp_path / "own.html").read_text() == (tmp_path / "page.html").read_text()
    assert "age" in [axes.get_title("left") for axes in result.figure().axes]
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_notebook_gets_tables_in_which_names_stay_text(rng):
    shown = compare(*({"<b>": rng.normal(shift, size=50)} for shift in (0, 2)))._repr_html_()
    assert "<td>&lt;b&gt;" in shown
    assert "<b>" not in shown


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        (compare, {"missing": "error"}, 'Use missing="include" or drop'),
        (compare, {"permutations": 5}, "Use permutations=19 or more"),
        (compare, {"columns": "--alpha"}, "`columns`: there is no column '--alpha'"),
        (l1_me, {"whiten": False, "calibration": "asymptotic"}, "whiten=False has no"),
    ],
)
def test_errors_name_keywords(function, options, words):
    with pytest.raises(InputError) as raised:
        function(*FILES, **options)
    assert words in str(raised.value)


def test_a_generator_is_a_seed_that_the_result_can_repeat(rng):
    x, y = rng.normal(size=(2, 40, 2))
    first, second = (compare(x, y, seed=rng) for _ in "12")
    assert first.threshold != second.threshold
    assert compare(x, y, seed=first.seed) == first


@pytest.mark.parametrize(
    ("function", "names", "options"),
    [
        (compare, ["before", "after"], {}),
        (changepoint, ["sensor"], {}),
        (monitor, ["orders-history", "orders-week"], {"every": "day"}),
    ],
)
def test_polars_frames_give_what_pandas_frames_give(function, names, options):
    paths = [SAMPLES / f"{name}.csv" for name in names]
    expected = function(*map(pd.read_csv, paths), **options)
    for read in polars.read_csv, polars.scan_csv:
        assert function(*(read(own, try_parse_dates=True) for own in paths), **options) == expected


def test_compare_gives_the_same_digits_on_any_number_of_cores(rng, monkeypatch):
    x, y = rng.lognormal(size=(2, 12_000, 4)).round(2)
    results = []
    for workers in 1, 3:
        monkeypatch.setattr("twosample_cli.parallel.worker_count", lambda count=workers: count)
        results.append(compare(x, y * [1, 1, 1.05, 1], permutations=39))
    assert results[0] == results[1]
    assert np.array_equal(results[0].null, results[1].null)
