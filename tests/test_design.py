"""How rows hang together is found from the data, and every test keeps its level there."""

import numpy as np
import pandas as pd
import pytest
from conftest import checked
from data_support import kept, load
from scipy.signal import lfilter

import twosample_cli
from twosample_cli import InputError, compare, l1_me
from twosample_cli.data.samples import Holding

TESTS = ["compare", "l1_me", "l1_scf", "rank_energy", "soft_rank", "projected", "mmd"]


def frame(values, **keys):
    return pd.DataFrame(values, columns=["a", "b"]).assign(**keys)


def memory(rng, rows, rho=0.7):
    return lfilter([1], [1, -rho], rng.normal(size=(rows, 2)), axis=0)


def halves(table):
    return table[: len(table) // 2], table[len(table) // 2 :]


def minutes(rows, every=1):
    return pd.date_range("2026-01-05", periods=rows, freq=f"{every}min")


def customers(rng, count=60):
    ids = np.repeat(np.arange(count), rng.geometric(1 / 4, count))
    table = frame(
        rng.normal(size=(count, 2))[ids] + 0.3 * rng.normal(size=(len(ids), 2)), user_id=ids * 7
    )
    return [own.sample(frac=1, random_state=0) for _, own in table.groupby(ids >= count // 2)]


def patients(rng, count=30):
    own, ids = 3 * rng.normal(size=(count, 2)), np.arange(count)
    return [frame(own + rng.normal(size=(count, 2)), patient_id=ids) for _ in "xy"]


def log(rng):
    return halves(frame(memory(rng, 400), at=minutes(400)))


def days(rng):
    day = np.repeat(np.arange(24), 15)
    at = pd.Timestamp("2026-03-01") + pd.to_timedelta(day + rng.random(360), "D")
    table = frame(rng.normal(size=(24, 2))[day] + rng.normal(size=(360, 2)), created_at=at)
    return [own.sample(frac=1, random_state=0) for own in halves(table)]


def copies(rng):
    return [
        frame(rng.normal(size=(50, 2)).repeat(rng.integers(1, 5, 50), axis=0)).sample(
            frac=1, random_state=0
        )
        for _ in "xy"
    ]


def randomised(rng):
    table = frame(memory(rng, 3000, 0.98), at=minutes(3000))
    return [own for _, own in table.groupby(rng.random(3000) < 0.4)]


def sorted_rows(rng, column):
    tables = (frame(rng.normal(size=(300, 1)) + 0.5 * rng.normal(size=(300, 2))) for _ in "xy")
    return [table.assign(k=table.a.round()).sort_values(column).reset_index() for table in tables]


@pytest.mark.parametrize(
    ("draw", "kind", "column"),
    [
        (customers, "units", "user_id"),
        (patients, "pairs", "patient_id"),
        (lambda rng: patients(rng, 8), "pairs", "patient_id"),
        (
            lambda rng: [own.rename(columns={"user_id": "subject"}) for own in customers(rng)],
            "units",
            "subject",
        ),
        (log, "blocks", "at"),
        (
            lambda rng: [own.assign(at=rng.permutation(minutes(200))) for own in log(rng)],
            "blocks",
            None,
        ),
        (lambda rng: [own[::-1] for own in log(rng)], "blocks", "at"),
        (lambda rng: [own.drop(columns="at") for own in log(rng)], "blocks", None),
        (lambda rng: [own.drop(columns="at").reset_index() for own in log(rng)], "blocks", None),
        (lambda rng: [own.assign(at=minutes(200)) for own in log(rng)], "blocks", "at"),
        (days, "blocks", "created_at"),
        (copies, "units", None),
        (randomised, "rows", None),
        (lambda rng: [own.drop(columns="at") for own in randomised(rng)], "rows", None),
        (lambda rng: sorted_rows(rng, "a"), "rows", None),
        (lambda rng: sorted_rows(rng, ["k", "b"]), "rows", None),
        (
            lambda rng: [own.reset_index(drop=True).reset_index() for own in sorted_rows(rng, "a")],
            "rows",
            None,
        ),
        (lambda rng: halves(frame(rng.normal(size=(400, 2)), at=minutes(400))), "rows", None),
        (lambda rng: rng.integers(12, size=(2, 400, 3)), "rows", None),
        (lambda rng: rng.normal(size=(2, 400, 2)) * (rng.random((2, 400, 1)) < 0.2), "rows", None),
        (lambda rng: (rng.normal(size=400), rng.normal(3 * (np.arange(400) > 300))), "rows", None),
    ],
)
def test_the_design_is_found(draw, kind, column):
    designs = [load(*draw(np.random.default_rng(seed))).design for seed in range(10)]
    assert sum((own.kind, own.column) == (kind, column) for own in designs) >= 8


def test_days_are_kept_whole_and_ids_count_even_if_not_selected(rng):
    assert load(*days(rng)).design.units == (12, 12)
    for options in {"columns": "a"}, {"exclude": "user_id"}:
        assert load(*customers(rng), **options).design.units == (30, 30)


@pytest.mark.parametrize("draw", [customers, log])
@pytest.mark.parametrize("name", TESTS)
def test_the_level_holds_where_that_of_independent_rows_does_not(name, draw):
    test = getattr(twosample_cli, name)
    results = [test(*draw(np.random.default_rng(i)), permutations=49, seed=i) for i in range(30)]
    checked(results[0].to_dict())
    assert np.mean([own.p_value <= 0.1 for own in results]) <= 0.25
    # P-values that were half what they should be would have a mean of 0.25.
    assert np.mean([own.p_value for own in results]) > 0.36
    assert np.mean([own.design.independent_p_value <= 0.1 for own in results]) > 0.25


@pytest.mark.parametrize("name", TESTS)
def test_pairs_show_what_rows_would_hide(name, rng):
    x, y = patients(rng, 240)
    y = y.assign(b=y.b + 1).sample(frac=1, random_state=0)
    result = getattr(twosample_cli, name)(x, y)
    assert result.p_value < min(0.05, result.design.independent_p_value)


@pytest.mark.parametrize("name", ["compare", "soft_rank", "mmd"])
def test_a_table_does_not_differ_from_its_own_copy_for_having_ids(name, rng):
    x = patients(rng, 80)[0]
    y = x.astype({"a": "float32"}).sample(frac=1, random_state=0)
    result = getattr(twosample_cli, name)(x, y)
    assert (result.design.kind, result.reject) == ("rows", False)


def test_the_options_overrule_what_is_found(rng):
    x, y = (own.rename(columns={"user_id": "shop"}) for own in customers(rng))
    assert (load(x, y).design.kind, kept(load(x, y))) == ("rows", ["a", "b", "shop"])
    assert (load(x, y, unit="shop").design.units, kept(load(x, y, unit="shop"))) == (
        (30, 30),
        ["a", "b"],
    )
    assert load(*log(rng), independent=True).design.kind == "rows"
    assert (
        load(*halves(frame(rng.normal(size=(99, 2)), t2=np.arange(99))), time="t2").design.kind
        == "blocks"
    )
    for options, cause in [
        ({"pair": "shop"}, "use --unit"),
        ({"unit": "a", "time": "b"}, "Give one"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(x, y, **options)


@pytest.mark.parametrize("name", TESTS)
def test_too_few_units_are_said_to_be_so(name, rng, twosample, save):
    files = [
        save(
            f"{i}.csv", frame(rng.normal(9 * i, size=(40, 2)), site=np.arange(40) % (1 + i) + 5 * i)
        )
        for i in (0, 1)
    ]
    arguments = name.replace("_", "-"), *files, "--unit", "site"
    assert "There are too few independent units to decide" in twosample(*arguments).out
    assert twosample(*arguments, "--json").json["design"]["too_few"]


def test_slow_swings_hide_neither_a_leap_nor_a_shift_in_a_quick_column(rng):
    def walk():
        return halves(frame(rng.normal(size=(1000, 2))).assign(a=lambda table: table.a.cumsum()))

    assert sum(compare(*walk(), permutations=99).design.too_few for _ in range(10)) >= 7
    x, y = walk()
    assert compare(x, y.assign(b=y.b + 0.7)).by_column[0].name == "b"
    assert compare(x, y.assign(b=y.b + 0.7)).reject
    assert l1_me(x, y.assign(a=y.a + 500)).reject


def test_far_more_copies_are_a_difference(rng):
    x, y = rng.normal(size=(2, 300, 2))
    result = compare(x, np.vstack([y, y[:90]]))
    assert (result.reject, result.by_column[0].name) == (True, "(copies of the row)")


@pytest.mark.parametrize(
    "draw", [lambda rng: customers(rng, 3000), lambda rng: halves(frame(memory(rng, 60_000, 0.5)))]
)
def test_rows_that_are_not_held_keep_their_units(rng, draw):
    x, y = draw(rng)
    whole, part = load(x, y), load(x, y, holding=Holding(rows=1500))
    assert part.design.kind == whole.design.kind != "rows"
    pieces = [(rows[:, 0], units) for piece in part.rest for _, rows, units in piece()]
    values, units = map(np.concatenate, zip((part.values[:, 0], part.units), *pieces, strict=True))
    assert len(values) == len(x) + len(y)
    # Rows of one unit are alike, so its sum varies more than that of unrelated rows.
    assert (
        np.square(np.bincount(units, values - values.mean())).sum() > 2 * len(values) * values.var()
    )


def test_a_streamed_test_permutes_units(rng):
    x, y = customers(rng, 40_000)
    result = l1_me(x, y.assign(b=y.b + 0.1))
    assert (result.parameters["form"], result.calibration.kind, result.reject) == (
        "streamed",
        "permutation",
        True,
    )
    assert result.samples[0].rows_used > 0.85 * len(x)
