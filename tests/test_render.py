"""Tables, pictures and pages; users' text stays text in all of them."""

import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES

from twosample_cli.registry import REGISTRY

COMMANDS = [name.replace("_", "-") for name in REGISTRY if name != "monitor"]
AWKWARD = ["[red]x", "=1+1", "<b>", "$a_$", "\x1b[2Jz"]


@pytest.fixture
def inputs(save, rng):
    def files(command, names):
        x, y = (pd.DataFrame(rng.normal(m, size=(60, len(names))), columns=names) for m in (0, 3))
        if command == "changepoint":
            return [save("[bold]<i>.csv", pd.concat([x, y]))]
        return [save("[bold]<i>.csv", x), save("b.csv", y)]

    return files


def svg_texts(content):
    return {element.text for element in ElementTree.fromstring(content).iter() if element.text}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_hundred_columns_fit_eighty_characters(twosample, inputs, command):
    names = [f"a_rather_long_measurement_{i}" for i in range(100)]
    few = ("--permutations", 39) * (command != "changepoint")
    lines = twosample(command, *inputs(command, names), *few).out.splitlines()
    assert re.match("The samples differ|The series changed|Broken", lines[0])
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 70


@pytest.mark.parametrize("command", COMMANDS)
def test_names_stay_text_in_tables_and_plots(twosample, inputs, tmp_path, command):
    out = twosample(command, *inputs(command, AWKWARD), "--plot", tmp_path / "p.svg").out
    assert "[red]x, =1+1, <b>, $a_$, \\x1b[2Jz" in out
    texts = svg_texts((tmp_path / "p.svg").read_bytes())
    assert {"Statistic against its null", "Score and threshold"} & texts
    assert not any("mathdefault" in text for text in texts)
    if command == "compare":
        assert set(AWKWARD[:4]) <= texts


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_a_plot_has_its_format_and_the_same_bytes_each_time(twosample, tmp_path, suffix, start):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        twosample("l1-me", SAMPLES / "penguins.csv", "--by", "sex", "-c", "island", "--plot", path)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize("command", ["compare", "changepoint"])
def test_the_report_is_self_contained_and_escaped(twosample, inputs, tmp_path, command):
    twosample(command, *inputs(command, AWKWARD), "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;" in page
    assert not re.search("<b>|<i>|<script|https?:", page)
    figures = re.findall('src="data:image/svg.xml;base64,([^"]*)"', page)
    assert any("<b>" in svg_texts(b64decode(figure)) for figure in figures)


@pytest.mark.parametrize("command", ["compare", "changepoint"])
def test_nothing_to_test_is_still_drawn(twosample, save, tmp_path, command):
    files = [save("a.csv", {"v": [7] * 20})] * (1 if command == "changepoint" else 2)
    extra = ["--scores", tmp_path / "s.csv"] if command == "changepoint" else []
    outcome = twosample(command, *files, "--report", tmp_path / "r.html", *extra)
    assert "(p = 1)" in outcome.out
    assert "(p = 1)" in (tmp_path / "r.html").read_text()


def test_the_floor_is_shown_as_such(twosample):
    outcome = twosample("mmd", SAMPLES / "before.csv", SAMPLES / "after.csv", "--permutations", 99)
    assert "0.01 (the floor for 99 permutations)" in outcome.out


def test_a_series_name_is_no_formula_in_the_scores(twosample, save, tmp_path, rng):
    path = save("a.csv", {"host": ["=1+1", "-2"] * 30, "v": rng.normal(size=60)})
    twosample("changepoint", path, "--by", "host", "--scores", tmp_path / "s.csv")
    assert set(pd.read_csv(tmp_path / "s.csv")["series"]) == {"'=1+1", "-2"}


@pytest.mark.parametrize("command", ["compare", "l1-me", "changepoint"])
def test_the_largest_floats_can_be_drawn(twosample, save, rng, tmp_path, command):
    x, y = (rng.normal(mean, size=(60, 2)) for mean in (0, 2))
    y[::10, 0] = np.finfo(float).max * np.array([1, -1] * 3)
    tables = [np.vstack([x, y])] if command == "changepoint" else [x, y]
    files = [
        save(f"{i}.csv", pd.DataFrame(own, columns=["a", "b"])) for i, own in enumerate(tables)
    ]
    assert twosample(command, *files, "--json", "--plot", tmp_path / "a.svg").json["reject"]
