"""The same table in any container gives the same cells; what is not read is refused by its name."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_support import cells, kept, left_out, load, note, series, write

from twosample_cli.data.read import json_lines
from twosample_cli.errors import InputError

FRAME = pd.DataFrame(
    {
        "mass": [1.5, -2.25, np.nan, 0.1] * 3,
        "count": [3, 70, 12, 3] * 3,
        "kind": ["a", "b, c", "é", None] * 3,
        "ok": [True, False, False, True] * 3,
    }
)
CELLS = [
    [1.5, 3, "a", "true"],
    [-2.25, 70, "b, c", "false"],
    [None, 12, "é", "false"],
    [0.1, 3, None, "true"],
] * 3
CSV = FRAME.to_csv(index=False).encode()


def in_memory(save):
    sink = io.BytesIO()
    save(sink)
    return sink.getvalue()


def zipped(**members):
    def save(sink):
        with zipfile.ZipFile(sink, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return in_memory(save)


def arrow_stream(sink):
    table = pa.table(FRAME)
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)


CONTAINERS = {
    "workbook": lambda: in_memory(lambda s: FRAME.to_excel(s, index=False, startrow=2, startcol=1)),
    "json lines": lambda: FRAME.to_json(orient="records", lines=True).encode(),
    "json with NaN": lambda: "\n".join(map(json.dumps, FRAME.to_dict("records"))).encode(),
    "decimal commas in a workbook": lambda: in_memory(
        FRAME.assign(mass=["1,5", -2.25, None, "0,1"] * 3).set_index("mass").to_excel
    ),
    "gzipped json lines": lambda: gzip.compress(CONTAINERS["json lines"]()),
    "feather": lambda: in_memory(FRAME.to_feather),
    "arrow stream": lambda: in_memory(arrow_stream),
    "gzipped parquet": lambda: gzip.compress(FRAME.to_parquet()),
    "fast bzip2": lambda: bz2.compress(CSV, 1),
    "zstd": lambda: b"\x50\x2a\x4d\x18\x01\0\0\0x" + pa.compress(CSV, "zstd", asbytes=True),
    "xz": lambda: lzma.compress(CSV),
    "zip": lambda: zipped(a=CSV),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_container_is_known_by_its_bytes_and_gives_the_clean_cells(tmp_path, container):
    samples = load(write(tmp_path, CONTAINERS[container](), "nameless"), write(tmp_path, CSV))
    assert (kept(samples), samples.breakages) == (list(FRAME), ())
    assert cells(samples, 0) == cells(samples, 1) == CELLS


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_container_gives_rows_or_an_input_error(tmp_path, container, seed):
    rng, data = np.random.default_rng(seed), bytearray(CONTAINERS[container]())
    for at in rng.integers(8, len(data), size=3):
        data[at] = rng.integers(256)
    try:
        samples = load(*[write(tmp_path, bytes(data[: len(data) // 2] if seed == 0 else data))] * 2)
    except InputError as error:
        assert "a.csv" in str(error)
    else:
        assert np.isfinite(samples.x).all()


def database():
    with sqlite3.connect(":memory:") as connection:
        connection.execute("create table t (x)")
        return connection.serialize()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (database(), "SQLite"),
        (pickle.dumps([1.5]), "pickle"),
        (zipped(a=CSV, b=CSV), "archive of 2"),
        (FRAME.to_json(orient="records").encode(), "one JSON document"),
        (FRAME.to_json().encode(), "one JSON document"),
        (b'{"v": 1}\n{"v": "a"}\n', "one type"),
        (FRAME.to_html().encode(), "HTML"),
        (bytes(range(256)), "binary"),
        (in_memory(lambda s: np.save(s, np.array([{}, 1]))), "Python objects"),
        (b"a,b,c\nkg,m,s\n1,2,3\n4,5,6\n7,8,1\n", "two header rows"),
        (b"a,a,b,b\nmin,max,min,max\n1,2,3,4\n4,5,6,7\n7,8,1,2\n", "two header rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_true_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load(*[write(tmp_path, content)] * 2)
    assert "--encoding" not in str(refusal.value)
    assert "--na-values" not in str(refusal.value)


def test_numpy_files(tmp_path):
    values = np.arange(8, dtype=">f4").reshape(4, 2) ** 2
    np.save(tmp_path / "a.npy", values)
    np.save(tmp_path / "b.npy", np.rec.fromarrays(values.T.astype(float), names="p,q"))
    samples = load(tmp_path / "a.npy", tmp_path / "b.npy")
    assert (kept(samples), cells(samples, 0)) == (["p", "q"], values.tolist())


def test_nested_objects_become_columns(tmp_path):
    rows = [
        {"user": {"age": 30, "home": {"city": "Rome"}}, "e": [1, 2], "at": "2024-01-01T10:00:00Z"},
        {"user": None, "e": [3.5, 0], "at": "2024-01-02T10:00:00Z"},
    ]
    path = write(tmp_path, "\n".join(map(json.dumps, rows)))
    samples = load(path, path)
    assert kept(samples) == ["user.age", "user.home.city", "e[0]", "e[1]"]
    assert cells(samples) == [[30, "Rome", 1, 2], [None, None, 3.5, 0]]
    assert samples.ignored[0].ranges[0].last == "2024-01-02T10:00:00Z"


@pytest.mark.parametrize(("head", "block"), [(1, 1), (1, 1000), (1000, 1)])
def test_json_lines_agree_however_they_are_cut(tmp_path, monkeypatch, head, block):
    monkeypatch.setattr(json_lines, "HEAD_CHARACTERS", head)
    monkeypatch.setattr(json_lines, "BLOCK_CHARACTERS", block)
    rows = [
        {"v": 1, "u": None},
        {"u": {"n": 4}, "v": 2.5, "at": "2024-01-02T10:00:00Z"},
        {"v": -np.inf, "u": {"n": 0.5, "k": "x"}, "at": "2024-01-03T10:00:00Z"},
    ]
    path = write(tmp_path, "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)))
    samples = load(path, path)
    assert kept(samples) == ["v", "u.n", "u.k"]
    assert cells(samples) == [[1, None, None], [2.5, 4, None], [-np.inf, 0.5, "x"]]
    assert samples.ignored[0].ranges[0].last == "2024-01-03T10:00:00Z"


@pytest.mark.parametrize(
    ("line", "words"),
    [('{"v": "n/a"}', "line 4: 'v' changed from number"), ('{"v": 1,}', "line 4 cannot be read")],
)
def test_a_bad_line_of_json_is_named(tmp_path, line, words):
    with pytest.raises(InputError, match=words):
        load(*[write(tmp_path, '{"v": 1}\n\n{"v": 2}\n' + line + '\n{"v": 3}\n')] * 2)


def test_an_arrow_file_of_many_batches(tmp_path):
    FRAME.astype({"kind": "category"}).to_feather(tmp_path / "a", chunksize=5)
    samples = load(tmp_path / "a", FRAME, columns=["ok", "kind"])
    assert cells(samples) == [row[2:] for row in CELLS]


def test_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Made in May"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Old", index=False)
    assert cells(load(path, path)) == CELLS
    assert "'Old'" in note(load(path, path), "sheet")
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME[::-1].to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        load(path, path)
    samples = load(path, path, sheet=["old", 3])
    assert (cells(samples, 0), cells(samples, 1)) == (CELLS, CELLS[::-1])
    with pytest.raises(InputError, match="no sheet 'Other'"):
        load(path, path, sheet="Other")


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in ["g", "v"], ["a", 1.5], [None, 4], ["b", 2], [None, 9], ["Total", 16.5]:
        book.active.append(row)
    for merged in "A2:A3", "A4:A5":
        book.active.merge_cells(merged)
    book.save(tmp_path / "a.xlsx")
    samples = load(tmp_path / "a.xlsx", by="g")
    assert (cells(samples, 0), cells(samples, 1)) == ([[1.5], [4]], [[2], [9]])


@pytest.mark.parametrize(
    "spell",
    [
        lambda v: str(v.tolist()),
        lambda v: str(list(v)),
        lambda v: np.array2string(v, max_line_width=12),
        lambda v: str(tuple(v.tolist())),
        lambda v: "{" + ",".join(map(str, v)) + "}",
    ],
)
def test_vectors_as_text(tmp_path, spell):
    vectors = np.random.default_rng(0).normal(size=(30, 4)).round(3)
    frame = pd.DataFrame({"v": vectors[:, 0] * 2, "e": [*map(spell, vectors)]})
    for source in frame, write(tmp_path, frame.to_csv(index=False)):
        samples = load(source, frame.assign(e=list(vectors)))
        assert (samples.raw[0] == samples.raw[1]).all()
        assert (samples.raw[0][:, 1:] == vectors).all()


def test_pandas_conventions(tmp_path):
    values = {"v": [1.5, 0.5, 2.5, 0.7, 9.1, 3.3]}
    pd.DataFrame(values, pd.Index([90, 7, 300, 5, 61, 8], name="sku")).to_parquet(tmp_path / "a")
    pd.DataFrame(values, pd.RangeIndex(6, name="sku")).to_parquet(tmp_path / "b")
    assert left_out(load(tmp_path / "a", tmp_path / "a")) == {"sku": "saved index"}
    assert load(tmp_path / "a", tmp_path / "b").breakages == ()
    pd.DataFrame(values, pd.period_range("2020-11", periods=6, freq="M")).to_parquet(tmp_path / "c")
    assert str(series(tmp_path / "c").times[2]) == "2021-01-01"


def test_sparks_far_times(tmp_path):
    table = pa.table({"until": np.array(["2024-01-01", "9999-12-31"], "datetime64[us]")})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(table, tmp_path / "a", **options)
    assert cells(load(tmp_path / "a", table)) == [["2024-01-01"], ["9999-12-31"]]


@pytest.fixture
def folder(tmp_path):
    """Two CSV parts with their columns in different orders, each in a partition."""
    for key, part in ("NA", FRAME[:5]), ("EU", FRAME[5:].iloc[:, ::-1]):
        (tmp_path / "t" / f"area={key}").mkdir(parents=True)
        part.to_csv(tmp_path / "t" / f"area={key}" / "part-0.csv.gz", index=False)
    return tmp_path / "t"


def test_a_folder_of_text_parts(folder):
    (folder / "README.md").write_text("About this")
    samples = load(folder, by="area")
    assert (samples.names, samples.rows) == (("EU", "NA"), (7, 5))
    assert sorted(samples.raw[1][:, kept(samples).index("count")]) == [3, 3, 3, 12, 70]
    assert "README.md" in note(samples, "other-files")
    assert load(folder, FRAME).breakages == ()


def test_a_file_cut_into_parts_has_one_header(tmp_path):
    write(tmp_path, "a,b\n1.5,2\n3,9\n", "xaa"), write(tmp_path, "5.5,6\n7,1\n", "xab")
    assert cells(load(tmp_path, tmp_path)) == [[1.5, 2], [3, 9], [5.5, 6], [7, 1]]


def test_links_are_followed_and_no_file_is_read_twice(folder):
    (folder / "area=EU").rename(folder.parent / "elsewhere")
    (folder / "area=EU").symlink_to("../elsewhere")
    (folder / "latest").symlink_to("area=NA")
    (folder / "area=NA" / "up").symlink_to("..")
    samples = load(folder, FRAME)
    assert samples.rows == (12, 12)
    assert "latest" in note(samples, "linked-twice")
    (folder / "area=AS").symlink_to("nowhere")
    with pytest.raises(InputError, match="broken link"):
        load(folder, FRAME)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("more.parquet", "mixes formats"),
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/x", "Hudi"),
    ],
)
def test_a_folder_whose_live_rows_are_in_doubt_is_refused(folder, name, cause):
    (folder / name).parent.mkdir(exist_ok=True)
    FRAME.to_parquet(folder / name)
    for source in (folder, folder / "area=EU")[: 1 + ("/" in name)]:
        with pytest.raises(InputError, match=cause):
            load(source, FRAME)
