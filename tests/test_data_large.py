"""Parquet, and samples of which only a part is held."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_support import cells, kept, left_out, load, write

from twosample_cli.data import table
from twosample_cli.data.read import parquet
from twosample_cli.data.samples import Holding
from twosample_cli.errors import InputError

N = 6_000


def test_parquet_types(tmp_path):
    columns = {
        "price": pa.array([Decimal("1.10"), None, Decimal("0.30")]),
        "ok": [True, False, None],
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "e": pa.array([None, [1, 2], [3, 5]], pa.list_(pa.float32())),
        "blob": [b"1", b"2", b"3"],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    samples = load(path, pa.table(columns))
    assert kept(samples) == ["price", "ok", "kind", "e[0]", "e[1]"]
    expected = [[1.1, "true", "a", None, None], [None, "false", "b", 1, 2], [0.3, None, "a", 3, 5]]
    assert cells(samples, 0) == cells(samples, 1) == expected
    assert left_out(samples) == {"blob": "type binary"}
    assert kept(load(path, path, columns="e")) == ["e[0]", "e[1]"]


def test_lists_of_different_lengths_and_cut_files_are_refused(tmp_path):
    uneven = pa.table({"e": [[1.0, 2.0], [3.0]]})
    with pytest.raises(InputError, match="differ in length: 1 in row 2"):
        load(uneven, uneven)
    pq.write_table(uneven, path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match="cut off"):
        load(write(tmp_path, path.read_bytes()[:-20], "cut"), path)


@pytest.mark.parametrize("seed", range(40))
def test_damaged_parquet_gives_rows_or_an_input_error(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"v": rng.normal(size=9), "k": [*"abc"] * 3, "e": [[1.0, 2.0]] * 9})
    data = np.frombuffer(frame.to_parquet(compression=None), np.uint8).copy()
    data[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
    try:
        samples = load(*[write(tmp_path, data.tobytes())] * 2)
    except InputError as error:
        assert "a.csv" in str(error)
    else:
        assert np.isfinite(samples.x).all()


def test_a_folder_of_parts_with_partitions(tmp_path):
    for folder, part, values in (("g=a", 10, [2.5]), ("g=a", 2, [1]), ("g=b", 0, [7.0, 3.0])):
        (tmp_path / folder).mkdir(exist_ok=True)
        frame = pd.DataFrame({"v": values}, index=[5, 9, 2][: len(values)])
        frame.to_parquet(tmp_path / folder / f"part-{part}.parquet", index=True)
    (tmp_path / "_SUCCESS").touch()
    samples = load(tmp_path, by="g")
    assert (cells(samples, 0), cells(samples, 1)) == ([[1], [2.5]], [[7], [3]])


@pytest.fixture
def frame(monkeypatch):
    monkeypatch.setattr(table, "BATCH_CELLS", 1)
    monkeypatch.setattr(parquet, "PIECE_CELLS", 4_000)
    rng = np.random.default_rng(0)
    gappy = np.where(rng.random(N) < 0.1, np.nan, rng.normal(size=N))
    kinds = rng.choice([*"abcd"], N)
    return pd.DataFrame({"v": np.sort(rng.normal(size=N)), "w": gappy, "k": kinds})


def every_row(samples, sample):
    parts = pickle.loads(pickle.dumps(samples.rest))
    blocks = [block for part in parts for own, block, _ in part() if own == sample]
    rows = np.vstack([(samples.x, samples.y)[sample], *blocks])
    return rows[np.argsort(rows[:, 0], kind="stable")]


def encoded(samples, frame):
    levels = samples.encoding.columns[-1].levels
    if levels:
        frame = frame.assign(k=frame["k"].map(levels.index))
    return samples.encoding.encode(frame[kept(samples)].to_numpy(float))


@pytest.mark.parametrize(("missing", "spare"), [("include", 0), ("drop", 5_000), ("drop", 10**6)])
def test_every_format_holds_the_same_rows_and_streams_the_others_once(
    tmp_path, frame, missing, spare
):
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=700)
    options = {"holding": Holding(rows=2_000, cells=7_000, spare_cells=spare), "missing": missing}
    sources = frame, tmp_path / "a.csv", tmp_path / "a.parquet"
    results = [load(source, frame[:900], **options) for source in sources]
    for samples in results:
        assert (samples.x == results[0].x).all()
        assert len(samples.x) == 7_000 // samples.x.shape[1]
        assert samples.rows == (N, 900)
        usable = frame.dropna() if missing == "drop" else frame
        assert every_row(samples, 0) == pytest.approx(encoded(samples, usable))
    assert len(results[2].rest) > 3


@pytest.mark.parametrize("spare", [0, 10**6])
def test_groups_are_held_and_streamed_apart(frame, spare):
    samples = load(frame, by="k", group=["c", "a"], holding=Holding(rows=1_000, spare_cells=spare))
    for sample, kind in enumerate("ca"):
        expected = encoded(samples, frame[frame["k"] == kind])
        assert every_row(samples, sample) == pytest.approx(expected)


def test_a_table_that_fits_is_read_once(tmp_path, frame):
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    samples = load(path, frame[:900], holding=Holding(rows=1_000, spare_cells=10**6))
    path.unlink()
    assert every_row(samples, 0) == pytest.approx(encoded(samples, frame))


def test_the_subsample_of_a_sorted_input_is_uniform(frame):
    values = np.arange(N) + 0.5
    held = [load(values, values, holding=Holding(rows=300), seed=s).raw for s in range(60)]
    counts = np.histogram([x for x, _ in held], bins=20, range=(0, N))[0]
    assert ((counts - 900) ** 2 / 900).sum() < 43.8  # chi-square, 19 degrees, at 0.001
    overlap = np.mean([len(np.intersect1d(x, y)) for x, y in held])
    assert overlap == pytest.approx(300 * 300 / N, abs=2)


def test_a_counter_is_seen_in_a_subsample(frame):
    frame = frame.assign(n=np.arange(N))
    assert left_out(load(frame, frame, holding=Holding(rows=200))) == {"n": "row counter"}
