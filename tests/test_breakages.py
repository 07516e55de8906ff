"""Faults that need no p-value lead the output and trip every gate."""

import numpy as np
import pandas as pd
import pytest
from data_support import load


def table(seed, rows=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "income": rng.lognormal(size=rows).round(2),
            "plan": rng.choice([*"abc"], rows),
            "customer_id": rng.choice(10**7, rows, replace=False),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(1e7, size=rows), "s"),
            "weight": [f"{v:.1f} kg" for v in rng.normal(70, 9, rows)],
            "e": list(rng.normal(size=(rows, 3))),
        }
    )


def hashes(t):
    return [f"h{i * 7919:x}z" for i in range(len(t))]


FAULTS = [
    ("income", "gone", lambda t: t.drop(columns="income")),
    ("e", "gone", lambda t: t.drop(columns="e")),
    ("extra", "new", lambda t: t.assign(extra=1)),
    ("income", "renamed", lambda t: t.rename(columns={"income": "salary"})),
    ("income", "retyped", lambda t: t.assign(income=t.plan)),
    ("income", "retyped", lambda t: t.assign(income=t.income.astype(str))),
    (
        "income",
        "retyped",
        lambda t: t.assign(income=t.income.astype(object).mask(t.x > 1, hashes(t))),
    ),
    ("income", "retyped", lambda t: t.assign(income=b"x")),
    ("seen", "retyped", lambda t: t.assign(seen=t.x)),
    ("e", "retyped", lambda t: t.assign(e=t.x)),
    ("e", "vector-length", lambda t: t.assign(e=[v[:2] for v in t.e])),
    ("weight", "unit", lambda t: t.assign(weight=t.weight.str.replace("kg", "lb"))),
    ("income", "emptied", lambda t: t.assign(income=np.nan)),
    ("customer_id", "emptied", lambda t: t.assign(customer_id=None)),
    ("customer_id", "emptied", lambda t: t.assign(customer_id=t.customer_id.mask(t.x > 1))),
    ("seen", "emptied", lambda t: t.assign(seen=pd.NaT)),
    ("customer_id", "duplicated", lambda t: t.assign(customer_id=1234)),
    (
        "customer_id",
        "duplicated",
        lambda t: t.assign(customer_id=t.customer_id.mask(t.x > 1).bfill().ffill()),
    ),
    ("seen", "duplicated", lambda t: t.assign(seen=t.seen.dt.floor("D"))),
    ("plan", "overwritten", lambda t: t.assign(plan=hashes(t))),
    ("income", "overwritten", lambda t: t.assign(income=0.0)),
]


@pytest.mark.parametrize(("column", "kind", "fault"), FAULTS)
def test_a_fault_is_named_and_can_be_accepted(column, kind, fault):
    x, y = table(0), fault(table(1))
    assert [(own.column, own.kind) for own in load(x, y).breakages] == [(column, kind)]
    assert len(load(y, x).breakages) == len(load(x, y, columns=["x", column]).breakages) == 1
    assert load(x, y, exclude=column).breakages == load(x, y, columns="x").breakages == ()


@pytest.mark.parametrize("seed", range(20))
def test_sound_tables_of_any_sizes_have_none(seed):
    rng = np.random.default_rng(seed)

    def sound(rows):
        return table(rng.integers(10**6), rows).assign(
            city=[f"c{i}" for i in rng.integers(500, size=rows)],
            user_id=rng.integers(2000, size=rows),
            rare=np.where(rng.random(rows) < 0.02, "x", None),
            flag=rng.random(rows) < 0.05,
        )

    assert load(*map(sound, (10 ** rng.uniform(0.7, 3.3, 2)).astype(int))).breakages == ()


@pytest.mark.parametrize("gate", [["--fail-on-reject"], ["--fail-above", 0.9]])
def test_a_breakage_leads_the_output_and_trips_a_gate(twosample, save, tmp_path, gate):
    x = table(0)[["x", "income"]].rename(columns={"income": "<b>[red]"})
    files = save("a.csv", x), save("b.csv", table(1)[["x"]])
    assert twosample("compare", *files).status == 0
    outcome = twosample("compare", *files, *gate, "--report", tmp_path / "r.html")
    assert (outcome.status, outcome.out[:21]) == (3, "Broken: '<b>[red]' is")
    assert "Gate failed: <b>[red] broke" in outcome.out
    assert "Broken: &#x27;&lt;b&gt;" in (tmp_path / "r.html").read_text()
    outcome = twosample("compare", *files, *gate, "--json")
    assert (outcome.json["reject"], outcome.json["breakages"][0]["kind"]) == (False, "gone")
    assert outcome.err.startswith("Gate failed")
    outcome = twosample("compare", *files, *gate, "-x", "<b>[red]")
    assert (outcome.status, "Gate passed" in outcome.out) == (0, True)


def test_a_breakage_is_a_result_even_with_nothing_left_to_test(twosample, save):
    files = save("a.csv", {"v": [1.5, 2.5, 7]}), save("b.csv", {"v": [*"abc"]})
    outcome = twosample("mmd", *files, "--fail-on-reject", "--json")
    assert (outcome.status, outcome.json["breakages"][0]["kind"]) == (3, "retyped")
