"""What goes wrong in real tables is found, named by its cause, measured, and gated on."""

import numpy as np
import pandas as pd
import pytest
from conftest import AWKWARD, checked, notes
from scipy import stats

from twosample_cli import compare
from twosample_cli.core.compare.effect import share_interval
from twosample_cli.core.compare.sizes import variation
from twosample_cli.core.resampling.design import Design

ROWS = 2000


def trips(rng, rows=ROWS):
    km = np.exp(rng.normal(5, 0.6, rows)).round()
    return pd.DataFrame(
        {
            "firm": rng.choice([*"ABCD"], rows),
            "depot": rng.choice(["north", "south", "east"], rows),
            "km": km,
            "minutes": (km * rng.normal(1, 0.05, rows)).round(),
            "late": rng.normal(0, 10, rows).round(2),
        }
    )


def some(table, share):
    return np.random.default_rng(0).random(len(table)) < share


def spoil(column, values):
    return lambda table: table.assign(**{column: values(table[column])})


# The fault; the column, its kind, its share, its words; and the kind of breakage.
FAULTS = {
    "unit": (
        spoil("km", lambda c: c.mask(some(c, 0.1), 1000 * c)),
        "km",
        "shape",
        0.1,
        "1,000 times the usual",
        "out-of-range",
    ),
    "all in another unit": (
        spoil("km", lambda c: 1000 * c),
        "km",
        "location",
        1,
        "1,000 times the usual",
        "out-of-range",
    ),
    "sign": (
        spoil("km", lambda c: c.mask(c.index % 80 == 0, -c)),
        "km",
        "shape",
        0.01,
        "25 negative values where there were none",
        None,
    ),
    "gaps": (
        spoil("late", lambda c: c.mask(some(c, 0.16))),
        "late",
        "missing",
        0.16,
        "missing 0% to",
        "missing-values",
    ),
    "default": (
        spoil("km", lambda c: c.mask(some(c, 0.03), 0)),
        "km",
        "value",
        0.03,
        "exactly 0 in",
        None,
    ),
    "mean": (
        spoil("km", lambda c: c.mask(some(c, 0.03), c.mean())),
        "km",
        "value",
        0.03,
        "filled with the mean",
        None,
    ),
    "cap": (spoil("late", lambda c: c.clip(None, 15)), "late", "value", 0.07, "as if capped", None),
    "fractions": (
        spoil("km", lambda c: c + np.sin(c.index) / 3),
        "km",
        "precision",
        1,
        "whole numbers became fractions",
        None,
    ),
    "digit": (
        spoil("late", lambda c: c.round(1)),
        "late",
        "precision",
        0.9,
        "rounded to 1 decimal",
        None,
    ),
    "feed": (lambda t: t[t.firm != "B"], "firm", "levels", 0.25, "lost level: B", "lost-levels"),
    "case": (
        spoil("firm", lambda c: c.mask(some(c, 0.2), c.str.lower())),
        "firm",
        "levels",
        0.2,
        "new levels",
        "new-levels",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_measured(rng, fault):
    spoiled, name, kind, share, words, breakage = FAULTS[fault]
    result = compare(trips(rng), spoiled(trips(rng)), permutations=199)
    first = result.by_column[0]
    assert (result.reject, first.name, first.kind) == (True, name, kind)
    assert words in first.change
    assert first.share == pytest.approx(share, abs=0.04)
    assert [(own.column, own.kind) for own in result.breakages] == [(name, breakage)] * bool(
        breakage
    )
    checked(result.to_dict())


def test_sound_tables_pass_and_broken_values_trip_any_gate(rng, twosample, save):
    first, gate = save("a.csv", trips(rng)), ("--fail-above", 0.6)
    sound = twosample("compare", first, save("b.csv", trips(rng)), *gate)
    assert (sound.status, sound.out.splitlines()[-1][:11]) == (0, "Gate passed")
    broken = save("c.csv", FAULTS["unit"][0](trips(rng)))
    outcome = twosample("compare", first, broken, *gate)
    assert (outcome.status, outcome.out[:12]) == (3, "Broken: 'km'")
    assert outcome.out.index("1,000 times") < outcome.out.index("Statistic")
    assert twosample("compare", first, broken, *gate, "-x", "km").status == 0


@pytest.mark.parametrize("units", [False, True])
def test_levels_that_are_absent_by_chance_are_no_breakage(rng, units):
    def table(start):
        towns = np.repeat(rng.zipf(1.3, 300) % 500, 5 if units else 1)
        return {
            "town": [f"t{i}" for i in towns],
            "user_id": start + np.arange(len(towns)) // (5 if units else 1),
        }

    assert (
        compare(table(0), table(1000), permutations=19, treat={"town": "category"}).breakages == ()
    )


def test_a_shuffled_column_is_blamed_and_its_partners_are_not(rng):
    def table():
        return trips(rng).assign(litres=lambda t: t.km * rng.normal(0.1, 0.004, ROWS))

    for other in {}, {"late": lambda t: t.late.round(-1)}:
        later = table().assign(minutes=lambda t: rng.permutation(t.minutes), **other)
        found = {own.name: own for own in compare(table(), later, permutations=199).by_column}
        assert {name for name, own in found.items() if own.kind != "none"} == {"minutes", *other}
        assert "shuffled" in found["minutes"].change


def test_a_segment_is_a_rule_whose_shares_can_be_checked(rng):
    a, b = trips(rng), trips(rng)
    b.loc[(b.firm == "C") & (b.depot == "east"), "late"] += 30
    segment = compare(a, b, permutations=199).segments[0]
    assert segment.rule.partition(": late over ")[0] in (
        "firm = C and depot = east",
        "depot = east and firm = C",
    )
    query = " and ".join(
        f"{c.column} {c.operator.replace('=', '==')} {c.value!r}" for c in segment.conditions
    )
    assert segment.shares == pytest.approx([len(own.query(query)) / ROWS for own in (a, b)])


def test_a_change_in_one_column_is_no_segment(rng):
    assert compare(trips(rng), spoil("late", lambda c: c + 8)(trips(rng))).segments == ()


def test_the_numbers_to_script_against(rng):
    a, b = rng.lognormal(size=2100), rng.lognormal(0.4, size=2700)
    column = compare(a, b, permutations=19).by_column[0]
    edges = [0, *np.quantile(a, np.arange(1, 10) / 10), np.inf]
    p, q = (np.histogram(own, edges)[0] / len(own) for own in (a, b))
    assert column.psi == pytest.approx(np.sum((q - p) * np.log(q / p)), rel=0.05)
    assert column.wasserstein == pytest.approx(stats.wasserstein_distance(a, b))
    assert column.share == pytest.approx(2 * stats.norm.cdf(0.2) - 1, abs=0.06)
    summary = [column.after[key] for key in ("mean", "sd", "min", "q25", "median", "q75", "max")]
    assert summary == pytest.approx([*pd.Series(b).describe()[1:]])


def test_a_small_lift_has_its_interval(rng, twosample, save):
    files = [
        save(f"{k}.csv", {"paid": rng.permutation(np.arange(8000) < k) * 1}) for k in (320, 400)
    ]
    lift = compare(*files).by_column[0].lift
    half = 1.96 * np.sqrt((0.04 * 0.96 + 0.05 * 0.95) / 8000)
    assert [lift.before, lift.after] == [0.04, 0.05]
    assert [lift.low, lift.high] == pytest.approx([0.01 - half, 0.01 + half], abs=1e-4)
    assert "+1.0 points" in twosample("compare", *files).out


def test_rare_levels_are_not_pooled(rng):
    names = rng.permutation(600)
    a, b = (
        {"shop": [f"s{i}" for i in rng.choice(own, 3000)]} for own in (names[:300], names[300:])
    )
    assert compare(a, b, permutations=19).effect.auc > 0.95


def test_trees_find_what_no_view_spells_out(rng):
    x, y = rng.uniform(size=(2, 8000, 12))
    lost = (y[:, :4] > 0.16).all(axis=1)
    # The best is 0.50, and the views alone reach 0.44.
    assert compare(x, y[~lost], permutations=19).effect.share > 0.46


def test_scores_find_the_rows(rng, twosample, save, tmp_path):
    a, b = (trips(rng).assign(trip_id=[f"={k}{i:x}" for i in rng.permutation(ROWS)]) for k in "ab")
    b.loc[(odd := some(b, 0.05)), "km"] *= 1000
    files = save("a.csv", a), save("b.csv", b)
    twosample("compare", *files, "--scores", tmp_path / "s.csv")
    scores = pd.read_csv(tmp_path / "s.csv")
    assert [*scores] == ["sample", "row", "trip_id", "score"]
    assert [*scores.trip_id] == [*("'" + pd.concat([a, b]).trip_id)]
    top = scores.nlargest(odd.sum(), "score")
    assert np.mean(odd[top.row] & top["sample"].str.endswith("b.csv")) > 0.9
    result = compare(*files, scores=True)
    assert result.scores["score"] == pytest.approx(scores.score)
    assert result.effect == compare(*files).effect


def test_scores_of_sound_samples_know_nothing(rng):
    scores = compare(*rng.normal(size=(2, 300, 40)), scores=True, permutations=19).scores
    assert stats.mannwhitneyu(*np.split(scores["score"], 2)).pvalue > 0.01


def test_near_copies_are_noted(rng):
    x, y = rng.normal(size=(2, 600, 4))
    assert "near-copies" not in notes(compare(x, y, permutations=19))
    y[:200] = x[200:400] + rng.normal(0, 1e-4, (200, 4))
    assert "near-copies" in notes(compare(x, rng.permutation(y), permutations=19))


def test_a_vector_is_one_column(rng):
    x, y = rng.normal(size=(2, 400, 48))
    y[:80] += rng.normal(0, 0.7, 48)
    order = rng.permutation(400)
    result = compare(
        *(pd.DataFrame({"text": [*own[order]], "n": rng.normal(size=400)}) for own in (x, y))
    )
    vector, other = result.by_column
    assert (vector.name, other.name, other.kind) == ("text", "n", "none")
    assert vector.p_adjusted < 0.01
    assert all(order[own.row] < 80 for own in vector.examples if own.sample == "y")
    assert result.pictures[0].samples[0].shape[1] == 2


@pytest.mark.parametrize("seed", range(40))
def test_any_awkward_table_gives_a_sound_result(seed):
    rng = np.random.default_rng(seed)
    chosen = [AWKWARD[0], *rng.choice(AWKWARD, rng.integers(4))][rng.integers(2) :] or AWKWARD[3:4]
    sizes = rng.choice([2, 5, 30, 400], rng.choice([2, 2, 3]))
    tables = [{f"c{i}": kind(rng, n) for i, kind in enumerate(chosen)} for n in sizes]
    result = compare(*tables, permutations=39, scores=True, columns=[*tables[0]])
    checked(result.to_dict())
    assert result.scores is None or np.isfinite(result.scores["score"]).all()


def test_the_digits_that_a_writer_keeps_are_no_difference(rng):
    x, y = rng.normal(size=(2, 500, 2))
    assert not compare(x, y.round(5), permutations=99).reject


def test_chance_adds_nothing_to_a_share(rng):
    counts = rng.multinomial(300, np.full(100, 0.01), (40, 2))
    assert np.mean([variation(*pair) for pair in counts]) < 0.03


def test_the_share_of_scores_that_are_partly_apart(rng):
    scores = rng.normal(size=8000) + 9 * (np.arange(8000) >= 7000)
    order = np.append(np.arange(4000), 4000 + rng.permutation(4000))
    share, low, high = share_interval(scores[order], Design.of_rows([4000, 4000]))
    assert low < 0.25 < high < low + 0.04
    assert share == pytest.approx(0.25, abs=0.005)


def test_a_relation_that_broke_everywhere_is_nearly_wholly_apart(rng):
    x, y = rng.normal(size=(2, 1000, 5))
    x[:, 0], y[:, 0] = x[:, 1:].sum(axis=1) + x[:, 0] / 100, 2 * y[:, 0]
    assert compare(x, y, permutations=19).effect.auc > 0.975
