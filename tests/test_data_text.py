"""Text files as people save them: the clean file's cells, or an error that names the cause."""

import contextlib
import csv
import gzip
import io
import os
import sys
import tempfile
from types import SimpleNamespace

import numpy as np
import pytest
from data_support import cells, kept, left_out, load, note, series, write

from twosample_cli.data.read.csv import records
from twosample_cli.errors import InputError

CLEAN = "mass,cost,kind\n1.5,1200,a\n-2.25,30,b\n3.0,4500,a\n0.5,7,b\n"
CELLS = [[1.5, 1200, "a"], [-2.25, 30, "b"], [3, 4500, "a"], [0.5, 7, "b"]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "semicolons": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("4500", "4.500"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", ", ").replace(" a", ' "a"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "titles": "Report, final\n\nSource: us\n" + CLEAN,
    "padded titles": "Report,,\nYear:,2024,\n,,\n" + CLEAN,
    "comments": "# one, two, three\n" + CLEAN + "# end\n",
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("b\n", "b\n,,\n\n  \n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing delimiters": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "total row": CLEAN + "Total,5737,\n",
    "source line": EUROPEAN + '"Source: an office"\n',
    "padded notes": CLEAN + "Total,5737,\n,,\nNotes:,,\n1) provisional,,\n",
    "prose below": CLEAN + "\nFigures are provisional, see page 3\nand page 4\n",
    "repeated header": CLEAN.replace("3.0", "mass,cost,kind\n3.0"),
    "no final newline": CLEAN.strip(),
    "money": CLEAN.replace("1200", "$1200").replace("-2.25", "(2.25)"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_cells(tmp_path, form):
    samples = load(write(tmp_path, FORMS[form]), write(tmp_path, CLEAN, "b.csv"))
    assert (kept(samples), cells(samples)) == (["mass", "cost", "kind"], CELLS)
    assert samples.rows == (4, 4)


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        (CLEAN.partition("\n")[2], ["x0", "x1", "x2"], CELLS),
        ("value\n1,5\n2\n3,25\n", ["value"], [[1.5], [2], [3.25]]),
        ("1,5;2,5\n3,5;4\n", ["x0", "x1"], [[1.5, 2.5], [3.5, 4]]),
        ("0,1\n0.5,1.5\n2.5,0.1\n", ["0", "1"], [[0.5, 1.5], [2.5, 0.1]]),
        ("v\n1\n\n5\n\n\n", ["v"], [[1], [None], [5]]),
        ("city\nNew York\nRome\nNew York\n", ["city"], [["New York"], ["Rome"], ["New York"]]),
        (
            "a,b\nNA,N/A\nnull,1\n?,2\n3,\n",
            ["a", "b"],
            [[None] * 2, [None, 1], [None, 2], [3, None]],
        ),
        ("a,b\nTRUE,1\nFalse,5\n", ["a", "b"], [["true", 1], ["false", 5]]),
        ("[red]x,=1+1,<b>\n1,2,3\n5,7,9\n", ["[red]x", "=1+1", "<b>"], [[1, 2, 3], [5, 7, 9]]),
    ],
)
def test_headers_and_cells(tmp_path, text, names, expected):
    samples = load(*[write(tmp_path, text)] * 2)
    assert (kept(samples), cells(samples)) == (names, expected)
    assert samples.names[0] != samples.names[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,b\n", "only a header"),
        ("a,b\n1,2\n3\n4,5\n", "line 3 has 1"),
        ("a,b\n1,2,3\n4,5\n6,7\n", "line 2 has 3"),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", "line 1 has 2"),
        ("a,b,c,d\n1,2\n3,4\n5,6\n", "ragged"),
        ("a,a\n1,2\n", "duplicate"),
        ("a,b\n1,2\noops,3\n4,5\n", "row 2: 'oops' in column 'a'.*--na-values"),
        ("a;b\n1,234;5\n2,500;6\n", "1234 or 1.234.*--decimal"),
        ("2019,2020\n1.5,2.5\n3.5,1.0\n", "--header or --no-header"),
        ('a,b\n1,x\n2,"y\n3,z\n', "quote"),
        ('a,b\n1,x\n2,"y\n3,z\n4,12" wide\n5,x\n', "row 2: a stray quote"),
        ('a,b\nx,1\n"y,2\nz",3\nx,5\n', "row 2: a stray quote"),
        ("a,b\n1,2\n3,4\nsome words here\n4,5\n", "line 4 has 1"),
        ("a,b\n1,2\n3,4\n4,5\n7", "line 5 has 1"),
        ("a,b\n" + "".join(f"{i}.5 {'k' * (i % 2)}g,1\n" for i in range(30)), "mixes units"),
        ("a,b\n1,é\n".encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (("a,b\n" + "1,x\n" * 9000 + "1,é\n").encode("cp1252"), "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:30], "cut off"),
        (b"PK\x03\x04", "Excel"),
        ("x" * (2 << 20), "limit"),
        ("1," * 30_000, "limit"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_faults_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load(*[write(tmp_path, text)] * 2)


def test_options_settle_what_the_file_does_not(tmp_path):
    path = write(tmp_path, "x\ny\n1:2\n1,234:é\n-9:z\n".encode("utf-16"))
    options = {"delimiter": ":", "decimal": ",", "skip_rows": 2, "header": True}
    samples = load(path, path, encoding="utf-16", na_values="-9", **options)
    assert cells(samples) == [[1.234, "é"], [None, "z"]]
    for bad in ({"delimiter": "ab"}, {"decimal": ";"}, {"skip_rows": -1}, {"encoding": "hex"}):
        with pytest.raises(InputError, match="must be"):
            load(*[write(tmp_path, CLEAN)] * 2, **bad)


def test_row_names_as_r_writes_them(tmp_path):
    path = write(tmp_path, '"a" "b"\n"1" 1.5 2\n"2" 2.5 7\n"3" 0.5 4\n')
    samples = load(path, path)
    assert (kept(samples), left_out(samples)) == (["a", "b"], {"Unnamed: 0": "saved index"})


@pytest.mark.parametrize(("late", "value"), [("2,5", 2.5), ("1.234,5", 1234.5), ("NA", None)])
def test_late_cells_of_a_streamed_file(tmp_path, monkeypatch, late, value):
    monkeypatch.setattr(records, "WHOLE_FILE_BYTES", 0)
    monkeypatch.setattr(records, "BLOCK_BYTES", 1024)
    rows = [f"{i % 7};{i % 5}\n" for i in range(3000)]
    text = "".join(["a;b\n", *rows, ";\n", *rows, f"{late};1\n", *rows, " \n", *rows])
    samples = load(*[write(tmp_path, text)] * 2)
    expected = [[i % 7, i % 5] for i in range(3000)] * 2
    assert cells(samples) == [*expected, [value, 1], *expected]
    assert "1 empty row" in note(samples, "empty-rows")
    with pytest.raises(InputError, match="row 6,002: 'x'"):
        load(*[write(tmp_path, text.replace(f"{late};1\n", "x;1\n"))] * 2)


def test_standard_input_and_pipes_leave_no_file_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    stdin = SimpleNamespace(buffer=io.BytesIO(FORMS["gzip"]), isatty=lambda: False)
    monkeypatch.setattr(sys, "stdin", stdin)
    reader, writer = os.pipe()
    os.write(writer, CLEAN.encode())
    os.close(writer)
    samples = load("-", f"/dev/fd/{reader}")
    os.close(reader)
    assert cells(samples, 0) == cells(samples, 1) == CELLS
    assert not list(tmp_path.iterdir())


def random_table(rng):
    rows, names = int(rng.integers(12, 60)), ["n", "a b", "é,f", "d;e"][: rng.integers(1, 5)]
    words = ["red", "two words", 'a "quote"', "com,ma", "semi;colon", "new\nline", "çà"]
    makers = [
        lambda: (rng.normal(size=rows) * 10.0 ** rng.integers(-3, 6)).tolist(),
        lambda: rng.integers(-50, 50, rows).tolist(),
        lambda: rng.choice(words, rows).tolist(),
    ]
    columns = [makers[0](), *(makers[rng.integers(3)]() for _ in names[1:])]
    table = [
        [None if rng.random() < 0.05 else v for v in row] for row in zip(*columns, strict=True)
    ]
    return names, table


@pytest.mark.parametrize("seed", range(150))
def test_a_table_in_any_form_reads_back_equal(tmp_path, seed):
    rng = np.random.default_rng(seed)
    names, table = random_table(rng)

    def choose(*items):
        return items[rng.integers(len(items))]

    decimal, missing = choose(".", ","), choose("NA", "null", "?")
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=choose(*",;\t|"),
        lineterminator=choose("\n", "\r\n"),
        quoting=choose(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    )
    writer.writerows([*choose([], [["A title"], []]), names])
    for row in table:
        spelled = (str(v).replace(".", decimal) if isinstance(v, float) else v for v in row)
        writer.writerow([missing if v is None else v for v in spelled])
    data = text.getvalue().encode(choose("utf-8", "utf-8-sig"))
    samples = load(*[write(tmp_path, choose(bytes, gzip.compress)(data))] * 2)
    assert (kept(samples), cells(samples)) == (names, table)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ_SEEDS", 10))))
def test_any_bytes_give_finite_rows_or_an_input_error(tmp_path, seed):
    rng = np.random.default_rng(seed)
    scraps = [
        *',,,;;\t"" \n\n\n\r0123456789.-e#a%(',
        "NA",
        "inf",
        "1e999",
        "1/2/2020",
        "12:30",
        "é",
    ]
    forms = [*FORMS.values(), *["date,v\n13/1/2024 9:30,1\n14/1/2024,2\n2 Feb 24,7\n"] * 5]
    for trial in range(30):
        if trial % 3 == 0:
            data = "".join(rng.choice(scraps, rng.integers(40))).encode()
        else:
            form = forms[rng.integers(len(forms))]
            data = bytearray(form if isinstance(form, bytes) else form.encode())
            for at in rng.integers(len(data), size=3):
                scrap = rng.choice(scraps).encode() if rng.random() < 0.9 else rng.bytes(1)
                data[at : at + rng.integers(3)] = scrap
        path = write(tmp_path, bytes(data))
        with contextlib.suppress(InputError):
            assert np.isfinite(load(path, path).x).all()
        with contextlib.suppress(InputError):
            assert np.isfinite(series(path).values).all()
