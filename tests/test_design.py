"""How rows hang together is found from the data, and every test keeps its level there."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import checked
from data_support import kept, load, note
from scipy.signal import lfilter

import twosample_cli
from twosample_cli import InputError, compare, l1_me
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.data.samples import Holding
from twosample_cli.methods.base import design_of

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


def panel(rng, stores, weeks, rho=0.6):
    swings = lfilter([1], [1, -rho], rng.normal(size=(2 * weeks + 30, stores)), axis=0)[30:]
    table = {
        "week": np.repeat(np.arange(2 * weeks), stores),
        "store": np.tile([f"s{i}" for i in range(stores)], 2 * weeks),
        "sales": (swings + 2 * rng.normal(size=stores)).ravel(),
    }
    return halves(pd.DataFrame(table))


@pytest.mark.parametrize(("stores", "weeks"), [(40, 13), (8, 52)])
def test_stores_with_a_memory_of_their_own_do_not_differ(rng, stores, weeks):
    results = [compare(*panel(rng, stores, weeks), permutations=39) for _ in range(12)]
    assert {(own.design.kind, own.design.column) for own in results} == {("blocks", "week")}
    assert sum(own.reject for own in results) <= 2


def test_a_panel_that_moved_differs_in_any_order(rng):
    x, y = (own.sample(frac=1, random_state=0) for own in panel(rng, 40, 26, 0.3))
    result = compare(x, y.assign(sales=y.sales + 1))
    assert (result.design.kind, result.by_column[0].name, result.reject) == (
        "blocks",
        "sales",
        True,
    )


def test_weeks_are_tested_unless_each_sample_has_its_own(rng):
    x, y = panel(rng, 10, 13)
    assert "week" in kept(load(x, y.assign(week=y.week - 8)))
    assert "week" in kept(load(*({"week": rng.binomial(8, 0.5, 300) + s} for s in (0, 20))))


def test_a_second_key_widens_the_null_by_its_share_of_the_variance(rng):
    def table(later):
        day, customer = rng.integers(60, size=6000), rng.integers(300, size=6000)
        amount = rng.normal(size=300)[customer] + 0.6 * rng.normal(size=60)[day]
        date = pd.Timestamp("2026-01-01") + pd.to_timedelta(day + 60 * later, "D")
        noise = rng.normal(size=6000)
        return {"date": date, "customer_id": customer + 1000 * later, "amount": amount + noise}

    samples = [load(table(0), table(1)) for _ in range(5)]
    # The spread shows it most. Its correlations are about the squares of the amounts' own.
    expected = 1 + (1 / 2.36) ** 2 / 300 / ((0.36 / 2.36) ** 2 / 60 + 1 / 6000)
    assert np.median([own.crossing for own in samples]) == pytest.approx(expected, rel=0.15)
    assert "allowing for customer_id too" in samples[0].design.reason
    design = design_of(samples[0])
    plain, shrunk = (
        next(Groups.of(own).contrasts(Budget(9, 0.05, np.random.default_rng(0))))
        for own in (replace(design, crossing=1), design)
    )
    assert shrunk[0] == pytest.approx(plain[0] / np.sqrt(design.crossing))
    assert (shrunk[1:] == plain[1:]).all()


def test_an_order_is_a_unit_if_it_numbers_and_tested_if_it_measures(rng):
    x, y = (frame(rng.normal(size=(600, 2)), order=np.arange(600) // 3 + s) for s in (0, 5000))
    assert load(x, y).design.column == "order"
    x, y = (own.assign(order=rng.lognormal(5, size=600).round()) for own in (x, y))
    assert "order" in kept(load(x, y))


def test_samples_with_no_level_in_common_are_told_of_unit(rng):
    x, y = (own.assign(shop="s" + own.pop("user_id").astype(str)) for own in customers(rng))
    assert "--unit" in note(load(x, y), "own-levels")
    assert not note(load(x, x[:50]), "own-levels")


def purchases(rng, subjects=150):
    own = rng.integers(subjects, size=600)
    income, age = rng.lognormal(10, 1, subjects).round(), rng.integers(18, 80, subjects)
    return pd.DataFrame({"income": income[own], "age": age[own], "spent": rng.normal(size=600)})


def test_subjects_show_without_their_id(rng):
    results = [compare(purchases(rng), purchases(rng), permutations=39) for _ in range(10)]
    assert {(own.design.kind, own.design.column) for own in results} == {("units", "income")}
    assert sum(own.reject for own in results) <= 2


@pytest.mark.parametrize("beside", ["product", "with_tax", "spent"])
def test_a_changed_list_of_prices_is_a_difference(rng, beside):
    prices = rng.lognormal(3, 1, 80).round(2)

    def sales(rise):
        own = rng.integers(80, size=1500)
        price = (prices[own] * rise).round(3)
        others = {"product": own.astype(str), "with_tax": price * 1.2, "spent": rng.random(1500)}
        return {"price": price, beside: others[beside], "other": rng.normal(size=1500)}

    result = compare(sales(1), sales(1.03), permutations=39)
    assert (result.design.column, result.reject) == (None, True)


@pytest.mark.parametrize("kind", ["level", "gaps", "one of many"])
def test_memory_shows_wherever_it_lies(rng, kind):
    bursts = np.repeat(rng.random(200) < 0.1, 30)
    table = frame(rng.normal(size=(6000, 2)))
    if kind == "level":
        table["path"] = np.where(bursts, "z", rng.choice([*"aabbccdd"], 6000))
    elif kind == "gaps":
        table.loc[bursts, "a"] = np.nan
    else:
        table = pd.DataFrame(rng.normal(size=(600, 150)))
        table[7] = memory(rng, 600, 0.8)[:, 0]
    assert load(*halves(table)).design.kind == "blocks"
    assert load(*halves(table.sample(frac=1, random_state=0))).design.kind == "rows"
