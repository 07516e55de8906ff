"""Storage is not data, and no column is lost to a guess."""

import numpy as np
import pandas as pd
import pytest
from data_support import cells, kept, left_out, load, series, write

from twosample_cli.errors import InputError

N = 300
RATES = np.random.default_rng(0).choice([0, 0.1, 0.2, 1 / 3, 0.7], N)


def beside_noise(name, first, second, **options):
    rng = np.random.default_rng(0)
    frames = (pd.DataFrame({"v": rng.normal(size=len(own)), name: own}) for own in (first, second))
    return load(*frames, **options)


def as_csv(tmp_path, first, second, **options):
    paths = (
        write(tmp_path, pd.DataFrame({"k": own, "n": 1}).to_csv(index=False), name)
        for own, name in ((first, "a.csv"), (second, "b.csv"))
    )
    return load(*paths, **options)


@pytest.mark.parametrize(
    "stored",
    [
        lambda v: v.astype("float32"),
        lambda v: v.astype("float16"),
        lambda v: v.astype("float32").astype(str).astype(float),
        lambda v: v.round(6),
        lambda v: np.array([float(f"{own:g}") for own in v]),
        lambda v: v + 0.1 + 0.2 - 0.3,
        lambda v: np.array([float(f"{own:.15g}") for own in v]),
    ],
)
def test_precision_is_not_data(stored):
    samples = load(RATES, stored(RATES))
    assert (samples.x == samples.y).all()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.full(N, 1e9), np.full(N, 1e9 + 1)),
        (1e6 + RATES / 100, 1e6 + RATES / 100 + 0.001),
        (10.0 ** -np.arange(N // 10), 10.0 ** -np.arange(N // 10) / 2),
        (RATES, RATES.round(3)),
        (np.full(N, 0.125), np.full(N, 0.12501)),
    ],
)
def test_small_real_differences_stay(first, second):
    samples = load(first, second)
    assert np.hstack(samples.raw) == pytest.approx(np.c_[first, second], rel=1e-13, abs=0)


@pytest.mark.parametrize("spelling", [(1, 0), (1.0, 0.0), ("Y", "N"), ("t", "f"), ("Yes", "No")])
def test_booleans_in_any_spelling(spelling):
    truth = RATES > 0.1
    samples = beside_noise("paid", truth, np.where(truth, *spelling))
    assert (samples.raw[0][:, 1] == samples.raw[1][:, 1]).all()
    assert (samples.encoding.columns[1].levels, samples.breakages) == (("false", "true"), ())


def test_typed_text_stays_text_but_agrees_with_its_own_csv(tmp_path):
    frame = pd.DataFrame({"area": ["NA", "EU", None] * 9, "code": ["1.1", "1.10", "07"] * 9})
    assert cells(load(frame, frame))[:3] == [["NA", "1.1"], ["EU", "1.10"], [None, "07"]]
    samples = load(frame, write(tmp_path, frame.to_csv(index=False)))
    assert (cells(samples, 0), samples.breakages) == (cells(samples, 1), ())


def test_typed_text_that_measures_is_not_lost():
    texts = [*map(str, np.random.default_rng(0).normal(size=N)), "?"]
    assert [row[1] for row in cells(beside_noise("k", texts, texts))] == [
        *map(float, texts[:-1]),
        None,
    ]


@pytest.mark.parametrize(
    "keys", [["1.1", "1.10", "1.2"], [2**60, 2**60 + 1, 5], ["007", "7", "NA"]]
)
def test_groups_keep_their_spelling(tmp_path, keys):
    frame = pd.DataFrame({"g": keys * 2, "v": [1.5, 2, 7, 3, 5, 1]})
    for source in frame, write(tmp_path, frame.to_csv(index=False)):
        samples = load(source, by="g", group=[keys[0], keys[2]])
        assert samples.names == (str(keys[0]), str(keys[2]))
        assert (cells(samples, 0), cells(samples, 1)) == ([[1.5], [3]], [[7], [1]])


NAMES = [
    *("x", "sales_to_date", "bytes_per_row", "heat_index", "reynolds_number", "id_ratio", "key"),
    *("time", "date", "order_date", "timestamp", "epoch", "days_at", "year", "notes", "text"),
]
ID_NAMES = ["id", "user_id", "Unnamed: 0", "row", "customer", "order_no"]
MEASUREMENTS = [
    lambda rng, n: rng.normal(rng.uniform(-5, 5), 10.0 ** rng.integers(-3, 4), n),
    lambda rng, n: rng.uniform(21e3, 64e3, n).round(2),
    lambda rng, n: rng.lognormal(rng.uniform(0, 22), 1, n).round(2),
    lambda rng, n: [f"{v:.1f} kg" for v in rng.normal(70, 9, n)],
    lambda rng, n: rng.poisson(3, n),
    lambda rng, n: rng.choice(["Market 10", "Market 11", "Decade 20", "Junior 12"], n),
    lambda rng, n: rng.choice(["1.10.12", "1.11.10", "2.10.11"], n),
    lambda rng, n: rng.choice(["I do not agree at all", "I agree to some extent"], n),
    lambda rng, n: rng.choice(["11A", "11B", "12A", "7C"], n),
]
WHOLE_MEASUREMENTS = [
    lambda rng, n: rng.integers(100, 3000, n),
    lambda rng, n: rng.lognormal(rng.uniform(3, 15), 1, n).astype(int),
    lambda rng, n: np.sort(rng.integers(18, 90, n)),
    lambda rng, n: [f"{s // 60}:{s % 60:02}" for s in rng.integers(200, 300, n)],
    lambda rng, n: pd.to_timedelta(rng.integers(10**6, size=n), "s"),
    lambda rng, n: [f"{i % 12}{'AB'[i % 2] * int(i < 20)}" for i in rng.integers(99, size=n)],
    lambda rng, n: rng.choice([f"shop {i}" for i in range(n // 3)], n),
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", NAMES + ID_NAMES)
def test_measurements_and_categories_are_tested_under_any_name(tmp_path, name, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    # Many whole numbers under an id's own name cannot be told from ids.
    for draw in MEASUREMENTS + WHOLE_MEASUREMENTS * (name in NAMES):
        values = draw(rng, 2 * (rows := int(rng.integers(30, 400))))
        frame = pd.DataFrame({"v": rng.normal(size=2 * rows), name: values})
        sources = [frame[::2], frame[1::2]]
        if seed % 2:
            sources = [write(tmp_path, sources[i].to_csv(index=False), f"{i}.csv") for i in (0, 1)]
        samples = load(*sources)
        assert (kept(samples), samples.breakages) == (["v", name], ()), values[:3]


def test_counts_with_a_shape_are_tested_under_an_ids_name():
    counts = np.random.default_rng(0).poisson(400, (2, 800))
    assert kept(beside_noise("user_id", *counts)) == ["v", "user_id"]


@pytest.mark.parametrize(
    ("values", "first", "last"),
    [
        (pd.date_range("2024-01-30", periods=40), "2024-01-30", "2024-03-09"),
        (pd.date_range("2024-01-30", periods=40).strftime("%d/%m/%Y"), "2024-01-30", "2024-03-09"),
        (pd.date_range("2024-01-30", periods=40).strftime("%Y%m%d"), "2024-01-30", "2024-03-09"),
        (1_700_000_000 + np.arange(40) ** 2, "2023-11-14T22:13:20", "2023-11-14T22:38:41"),
        (
            pd.date_range("2024-01-01", periods=40, freq="h", tz="Asia/Tokyo"),
            "2023-12-31T15:00:00Z",
            "2024-01-02T06:00:00Z",
        ),
    ],
)
def test_times_that_are_left_out_show_their_ranges(values, first, last):
    (column,) = beside_noise("order_date", values, values[:25]).ignored
    assert column.reason == "timestamp"
    assert (column.ranges[0].first, column.ranges[0].last) == (first, last)
    assert column.ranges[1].last < last


def test_treat_overrules_any_guess(tmp_path):
    counter = np.arange(N)
    assert kept(beside_noise("n", counter, counter, treat={"n": "number"})) == ["v", "n"]
    assert left_out(beside_noise("n", RATES, RATES, treat="n=id")) == {"n": "identifier"}
    assert left_out(beside_noise("n", RATES, RATES, treat=["n=time"])) == {"n": "timestamp"}
    samples = as_csv(tmp_path, ["1.1", "1.10", "2"], ["1.1", "NA", "2.0"], treat="k=category")
    assert cells(samples, 0) + cells(samples, 1) == [
        ["1.1"],
        ["1.10"],
        ["2"],
        ["1.1"],
        [None],
        ["2"],
    ]
    assert cells(as_csv(tmp_path, ["4G", "5G"] * 2, ["4G"] * 2, treat="k=number")) == [[4], [5]] * 2
    assert series({"step": [7, 2, 5], "v": [1.5, 0.5, 3]}, treat="step=time").times.tolist() == [
        2,
        5,
        7,
    ]
    for wrong in "n", "n=word", "m=id":
        with pytest.raises(InputError, match="--treat"):
            beside_noise("n", RATES, RATES, treat=wrong)


@pytest.mark.parametrize(
    "spell",
    [
        "{:.1f} °C".format,
        "{}ms".format,
        "USD {:,.2f}".format,
        lambda v: f"{v} m/s^2".replace(".", ","),
        lambda v: "<1" if v == 0.5 else v,
    ],
)
def test_numbers_inside_words(tmp_path, spell):
    numbers = [0.5, *(np.arange(1, 30) ** 2 * 1.5).tolist()]
    samples = as_csv(tmp_path, [*map(spell, numbers)], numbers)
    assert cells(samples, 0) == cells(samples, 1) == [[v] for v in numbers]


def test_codes_among_numbers(tmp_path):
    zips = [f"{10_000 + 37 * (i * i % 41)}" for i in range(60)]
    samples = as_csv(tmp_path, [f"{own}-1234" for own in zips[:3]] + zips[3:], zips)
    assert cells(samples, 0) == cells(samples, 1)
    seats = [*map(str, range(1, 30)), "11A", "11B", "12A"] * 4
    assert "11A" in as_csv(tmp_path, seats, seats[::-1]).encoding.columns[0].levels


@pytest.mark.parametrize("word", ["5k", "12O", "7 kg", "1,5"])
def test_one_odd_cell_among_numbers_is_never_guessed_at(tmp_path, word):
    numbers = [f"{i * i % 97}.5" for i in range(60)]
    with pytest.raises(InputError, match=f"row 61: .*'{word}'"):
        as_csv(tmp_path, [*numbers, word], numbers)
