"""Batches against a reference: quiet on ordinary ones, and clear about the others."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import AWKWARD, SAMPLES, checked, notes

from twosample_cli import InputError, compare, monitor
from twosample_cli.core.monitor.rhythm import Rhythm
from twosample_cli.core.monitor.spread import Noise, Spread
from twosample_cli.core.monitor.yardstick import Yardstick
from twosample_cli.data.batches import arrivals


def day(rng, date, rows=200):
    """Each has a level and a mix of its own."""
    km = np.exp(rng.normal(rng.normal(5, 0.15), 0.6, rows)).round()
    return pd.DataFrame(
        {
            "date": pd.Timestamp(date),
            "firm": rng.choice([*"ABC"], rows, p=rng.dirichlet([15, 10, 10])),
            "km": km,
            "litres": (km * rng.normal(0.1, 0.005, rows)).round(1),
        }
    )


def days(rng, first, count, rows=lambda rng: rng.poisson(200), every="D"):
    dates = pd.date_range(first, periods=count, freq=every)
    return pd.concat([day(rng, date, rows(rng)) for date in dates], ignore_index=True)


@pytest.fixture(scope="module")
def past():
    return days(np.random.default_rng(1), "2025-01-01", 60)


def alarms(result):
    checked(result.to_dict())
    return {batch.name: batch for batch in result.batches if batch.alarm}


def test_a_day_that_compare_rejects_is_ordinary(past, rng):
    later = days(rng, "2025-04-01", 10)
    rejected = [
        compare(past[::10], own, independent=True, permutations=39).reject
        for _, own in later.groupby("date")
    ]
    assert sum(rejected) >= 5
    assert len(alarms(monitor(past, later, every="day"))) <= 1


@pytest.mark.parametrize(("count", "uneven"), [(40, False), (12, False), (40, True)])
def test_alpha_is_the_chance_of_an_alarm(count, uneven):
    def rate(rng):
        def rows(rng):
            return int(np.exp(rng.uniform(3.5, 6.5))) if uneven else rng.poisson(100)

        frames = days(rng, "2025-01-01", count, rows), days(rng, "2025-04-01", 20, rows)
        return np.mean([own.alarm for own in monitor(*frames, every="day", alpha=0.1).batches])

    assert 0.02 < np.mean([rate(np.random.default_rng(seed)) for seed in range(15)]) < 0.17


FAULTS = {
    "km": (lambda t: t.km.mask(t.index % 10 == 0), "missing"),
    "firm": (lambda t: t.firm.mask(t.index % 8 == 0, t.firm.str.lower()), "new levels: "),
    "litres": (lambda t: t.litres.mask(t.index % 3 == 0, t.litres.to_numpy()[::-1]), "km"),
}


@pytest.mark.parametrize(
    ("column", "fault", "words"),
    [*((name, *own) for name, own in FAULTS.items()), ("km", lambda t: t.km + 0.25, "fractions")],
)
def test_a_fault_is_named(past, rng, column, fault, words):
    (batch,) = monitor(past, day(rng, "2025-04-01").assign(**{column: fault})).batches
    changed = {own.name: own.change for own in batch.by_column if own.p_adjusted <= 0.05}
    assert batch.alarm
    assert words in changed[column]


def test_a_breakage_is_only_what_the_reference_never_showed(past, rng):
    stormy = past.assign(
        litres=past.litres.mask(past.date.dt.day.isin([3, 11, 17]) & (past.index % 2 == 0))
    )
    today = day(rng, "2025-04-01").assign(litres=lambda t: t.litres.mask(t.index % 3 == 0))
    assert [own.kind for own in monitor(past, today).batches[0].breakages] == ["missing-values"]
    assert not alarms(monitor(stormy, today))


def test_rows_and_missing_days_are_findings_but_a_closed_weekend_is_not(rng):
    reference, later = (
        days(rng, first, n, every="B") for first, n in (("2025-01-06", 40), ("2025-04-07", 9))
    )
    later = later[
        (later.date != "2025-04-09") & ((later.date != "2025-04-15") | (later.index % 4 == 0))
    ]
    found = alarms(monitor(reference, later, every="day", alpha=0.01))
    assert [*found] == ["2025-04-09", "2025-04-15"]
    assert (found["2025-04-09"].rows, found["2025-04-09"].breakages[0].kind) == (
        0,
        "missing-period",
    )
    assert "where about 200 are usual" in found["2025-04-15"].volume


def shop(rng, first, count, hours=(9, 17)):
    """200 rows on a working day, and half as many at the weekend."""
    dates = pd.date_range(first, periods=count)
    dates = dates.repeat(rng.poisson(np.where(dates.day_of_week < 5, 200, 100)))
    at = dates + pd.to_timedelta(rng.uniform(*hours, len(dates)), "h")
    return pd.DataFrame({"at": at, "v": rng.normal(size=len(at))})


@pytest.mark.parametrize("form", ["every", "table", "parts"])
def test_half_a_tuesday_is_no_sunday(rng, form):
    reference = shop(rng, "2025-01-06", 28)
    if form == "parts":
        reference = [own for _, own in reference.groupby(reference["at"].dt.date)]
    later = shop(rng, "2025-03-02", 1), shop(rng, "2025-03-03", 1), shop(rng, "2025-03-04", 1)[::2]
    found = monitor(reference, *later, every="day" if form == "every" else None, alpha=0.02).batches
    assert [bool(own.volume) for own in found] == [False, False, True]
    assert re.search("about (190|200|210) are usual", found[2].volume)


def test_a_reference_batch_has_no_say_in_its_own_usual_rows():
    rhythm, own = Rhythm.fit(np.array([0, 0.1, 0.4, 3, 3.2]), np.array([[0, 0, 0, 1, 1]]))
    assert own + 0.4 == pytest.approx([0.25, 0.2, 0.05, 3.2, 3])
    assert rhythm.shift(np.array([1])) + 0.4 == pytest.approx(3.1)
    assert not Rhythm.fit(np.array([0, 1, 0, 1.0]), np.array([[0, 0, 1, 1]]))[0].shifts


def test_a_day_is_whole_however_its_hours_lie(rng):
    def zoned(*arguments):
        table = shop(rng, *arguments, hours=(0, 24))
        return table.assign(at=table["at"].dt.tz_localize("Etc/GMT+8"))

    opening_hours = shop(rng, "2025-01-06", 28), shop(rng, "2025-03-04", 1)
    for tables in opening_hours, (zoned("2025-01-06", 28), zoned("2025-03-04", 1)):
        assert not any(own.volume for own in monitor(*tables, every="day").batches)


def test_rows_dated_on_the_first_fill_their_month(rng):
    tables = days(rng, "2024-01-01", 12, every="MS"), days(rng, "2025-01-01", 2, every="MS")
    assert not any(own.volume for own in monitor(*tables, every="month").batches)


@pytest.mark.parametrize(("count", "batches"), [(1, 1), (3, 3), (7, 1), (10, 10)])
def test_a_table_that_is_no_one_period_is_cut_by_day(past, rng, count, batches):
    found = monitor(past, days(rng, "2025-04-07", count, lambda _: 200)).batches
    assert [(own.rows, own.volume) for own in found] == [(200 * count // batches, None)] * batches


def test_the_clock_is_the_rows_own_date(past, rng):
    def joined(table):
        long_ago = np.datetime64("2024-01-01") - rng.integers(2000, size=len(table))
        return table.assign(joined=long_ago)[["joined", *table]]

    tables = [*map(joined, (past, day(rng, "2025-04-01")))]
    assert monitor(*tables).parameters["time"] == "date"
    snapshots = monitor(*(own.drop(columns="date") for own in tables))
    assert (len(snapshots.batches), snapshots.parameters["reference_cut"]) == (1, "none")


@pytest.mark.parametrize("number", [45_748, 20_250_401, 1_743_465_600_000])
def test_later_dates_may_be_numbers(past, rng, number):
    today = day(rng, "2025-04-01").assign(date=number)
    assert [own.name for own in monitor(past, today, every="day").batches] == ["2025-04-01"]


def test_a_column_that_never_varied_is_still_watched(past, rng):
    steady = {"currency": "USD", "errors": 0, "remark": np.nan}
    today = day(rng, "2025-04-01").assign(**steady)
    odd = {"currency": "EUR", "errors": 1, "remark": 7}
    later = [today.assign(**{k: today[k].mask(today.index % 3 == 0, v)}) for k, v in odd.items()]
    found = monitor(past.assign(**steady), today, *later).batches
    assert [[own.column for own in batch.breakages] for batch in found] == [[], *([k] for k in odd)]
    assert not monitor(past[:2000].assign(**steady), later[-1]).breakages


def test_what_moves_on_with_every_batch_is_no_drift(past, rng):
    table = pd.concat([past, day(rng, "2025-04-01")], ignore_index=True)
    table = table.assign(run=table.date.dt.strftime("run %j"), odometer=table.km.cumsum())
    assert monitor(table[: len(past)], table[len(past) :]).columns == ("firm", "km", "litres")


def test_one_holiday_excuses_no_lost_day(past, rng):
    later = days(rng, "2025-04-01", 2, every="2D")
    assert "2025-04-02" in alarms(monitor(past[past.date != "2025-01-20"], later, every="day"))


def test_customers_come_again_more_often_in_a_larger_batch(past, rng):
    def named(table):
        return table.assign(user_id=[f"u{i}" for i in rng.integers(3000, size=len(table))])

    assert not monitor(named(past), named(day(rng, "2025-04-01", 2000))).breakages


def test_gaps_are_ordinary_where_the_reference_has_them(past, rng):
    later = days(rng, "2025-04-01", 5, every="3D")
    assert len(monitor(past[past.date.dt.day % 3 == 0], later, every="day").batches) == 5


@pytest.mark.parametrize(
    ("every", "names"),
    [
        ("week", ["2025-03-31", "2025-04-07"]),
        ("month", ["2025-04-01"]),
        (1200, ["rows 0 to 1,199", "rows 1,200 to 1,999"]),
    ],
)
def test_periods_and_stretches(past, rng, every, names):
    result = monitor(past, days(rng, "2025-04-02", 10, lambda _: 200), every=every)
    assert [(own.name, own.volume) for own in result.batches] == [(name, None) for name in names]
    assert ("finer-batches" in notes(result)) == (every == "month")


def test_an_unsorted_table_that_does_not_fit_gives_the_same(past, rng, monkeypatch):
    later = days(rng, "2025-04-01", 12)
    whole = monitor(past, later, every="day").batches
    monkeypatch.setattr(arrivals, "WAITING_CELLS", 3000)
    monkeypatch.setattr("twosample_cli.data.batches.reader.RUN_CELLS", 1)
    parts = np.array_split(rng.permutation(len(later)), 3)
    again = monitor(past, [later.iloc[own] for own in parts], every="day").batches
    assert [(own.name, own.rows) for own in again] == [(own.name, own.rows) for own in whole]
    assert [own.statistic for own in again] == pytest.approx([own.statistic for own in whole], 1e-3)


def test_files_are_batches_and_a_bad_one_stops_nothing(past, rng, twosample, save, tmp_path):
    sound = day(rng, "2025-04-01")
    (tmp_path / "junk.parquet").write_bytes(b"PAR1 cut short")
    sound.astype({"litres": "float32"}).to_parquet(tmp_path / "narrow.parquet")
    files = [
        tmp_path / "junk.parquet",
        tmp_path / "absent.csv",
        save("gone.csv", sound.drop(columns="firm")),
        save("words.csv", sound.assign(km="far")),
        tmp_path / "narrow.parquet",
        save("sound.csv", sound[sound.columns[::-1]]),
    ]
    arguments = "monitor", save("past.csv", past), "--fail-on-reject", "--json"
    outcome = twosample(*arguments, *files)
    batches = outcome.json["batches"]
    kinds = [[own["kind"] for own in batch["breakages"]] for batch in batches]
    assert kinds == [["unreadable"], ["unreadable"], ["gone"], ["retyped"], [], []]
    assert [batch["name"] for batch in batches] == [*map(str, files)]
    assert batches[-2]["statistic"] == pytest.approx(batches[-1]["statistic"], rel=1e-4)
    assert (outcome.status, twosample(*arguments, *files[::-1]).status) == (0, 3)
    assert twosample(*arguments, files[0]).status == 2


def test_the_files_of_a_folder_are_its_batches(past, rng, tmp_path):
    frames = [own.drop(columns="date") for _, own in past.groupby("date")]
    for number, frame in enumerate(frames):
        frame.to_csv(tmp_path / f"{number}.csv", index=False)
    today = day(rng, "2025-04-01").drop(columns="date")
    by_date = monitor(past, today.assign(date=pd.Timestamp("2025-04-01")))
    assert [own.rows for own in monitor(frames, tmp_path).batches] == [*map(len, frames)]
    for reference in tmp_path, frames:
        result = monitor(reference, today)
        assert (result.parameters["reference_cut"], result.statistic) == (
            "parts",
            by_date.statistic,
        )


def test_without_times_only_sampling_noise_is_known(rng):
    def rate(shift):
        result = monitor(
            rng.normal(size=(1500, 3)), [*rng.normal(shift, size=(30, 600, 3))], alpha=0.1
        )
        assert "sampling noise" in notes(result)["sampling-noise"]
        return np.mean([batch.alarm for batch in result.batches])

    assert np.mean([rate(0) for _ in range(8)]) < 0.2
    assert rate(0.3) > 0.9


def test_ids_that_repeat_or_go_empty_break(past, rng):
    def named(table):
        return table.assign(trip_id=[rng.bytes(6).hex() for _ in range(len(table))])

    today = named(day(rng, "2025-04-01"))
    faults = today, pd.concat([today[:100]] * 2), today.assign(trip_id=today.trip_id[::2])
    kinds = [
        [own.kind for own in batch.breakages] for batch in monitor(named(past), *faults).batches
    ]
    assert kinds == [[], ["duplicated"], ["emptied"]]


@pytest.mark.parametrize("first", [(True, False), (1, 0), ("yes", "no")])
def test_booleans_are_the_same_however_they_are_spelled(past, rng, first):
    def spelled(table, words):
        return table.assign(paid=np.where(table.index % 3, *words))

    today = day(rng, "2025-04-01")
    later = [spelled(today, words) for words in ((True, False), (1, 0), ("Y", "N"))]
    batches = monitor(spelled(past, first), later).batches
    assert [own.statistic for own in batches] == pytest.approx([batches[0].statistic] * 3, rel=1e-4)
    assert not any(own.breakages for own in batches)


def test_the_calendar_is_no_drift(past, rng):
    frames = (own.assign(month=own.date.dt.month) for own in (past, day(rng, "2025-09-01")))
    assert "month" not in monitor(*frames).columns


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"every": "year"}, "must be hour"),
        ({"time": "km"}, "holds no dates"),
        ({"time": "when"}, "no column"),
    ],
)
def test_a_wrong_option_is_named(past, options, words):
    with pytest.raises(InputError, match=words):
        monitor(past, past, **options)


def test_a_period_needs_dates(past):
    with pytest.raises(InputError, match="needs a column of dates"):
        monitor(*[past.drop(columns="date")] * 2, every="day")


def test_the_report_is_escaped_and_leads_with_the_picture(twosample, save, tmp_path):
    frames = (
        pd.read_csv(SAMPLES / f"orders-{name}.csv").rename(columns={"total": "<b>$a_$"})
        for name in ("history", "week")
    )
    files = [save(f"{i}.csv", frame) for i, frame in enumerate(frames)]
    out = twosample("monitor", *files, "--every", "day", "--report", tmp_path / "r.html").out
    page = (tmp_path / "r.html").read_text()
    assert len(re.findall("(?m)^2026-03-0", out)) == 7
    assert "<b>" not in page
    assert page.index("<img") < page.index("&lt;b&gt;")


def test_the_batch_effect_is_recovered(rng):
    sizes = rng.integers(20, 400, 2000)
    means = rng.normal(0, np.sqrt([[0.04, 0]] + 2 / sizes[:, None]))
    spread = Spread.fit(means, sizes, Noise(np.zeros(2, bool), np.full(2, 2.0), np.zeros(2)), True)
    assert spread.between == pytest.approx([0.04, 0], abs=0.004)


@pytest.mark.parametrize("alpha", [0.2, 0.05, 0.005])
def test_p_values_beyond_a_dozen_batches_hold_for_a_pareto_tail(rng, alpha):
    scores = 1 + rng.pareto(1, (4000, 13))
    rulers = [Yardstick(None, None, None, own[1:]) for own in scores]
    found = np.array(
        [ruler.p_values(own[0]) <= alpha for ruler, own in zip(rulers, scores, strict=True)]
    )
    assert alpha / 2 < found.mean() <= alpha + 3 * np.sqrt(alpha / 4000)
    assert [*found] == [
        own[0] > ruler.threshold(alpha) for ruler, own in zip(rulers, scores, strict=True)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_awkward_batches_give_a_sound_result(seed):
    rng = np.random.default_rng(seed)

    def table(start, count):
        rows = rng.choice([1, 3, 80], count) if start else rng.choice([12, 80], count)
        frame = pd.DataFrame(
            {"date": np.datetime64("2025-01-01") + np.repeat(start + np.arange(count), rows)}
        )
        chosen = np.random.default_rng(seed).integers(len(AWKWARD), size=3)
        return frame.assign(
            **{f"c{i}": AWKWARD[k](rng, len(frame)) for i, k in enumerate(chosen)},
            v=rng.normal(size=len(frame)),
        )

    every = [None, "day", "week", "hour", 50][seed % 5]
    result = monitor(table(0, rng.choice([4, 30])), table(40, 5), every=every)
    assert checked(result.to_dict())["batches"]


def test_a_small_batch_and_a_few_wild_rows_prove_little():
    noise = Noise(np.zeros(2, bool), np.ones(2), np.array([0, 30.0]))
    spread = Spread(noise, np.zeros(2), np.zeros(2), np.inf, 1000)
    small, large = spread.z_scores(np.ones((2, 2)), np.array([25, 10_000]))
    assert [*small, large[0]] == pytest.approx([5, 5 / np.sqrt(11), np.sqrt(1000)])


def test_a_reference_batch_is_scored_as_if_left_out(rng):
    means, noise = rng.normal(size=(12, 1)), Noise(np.zeros(1, bool), np.zeros(1), np.zeros(1))
    z = Yardstick.fit(means, np.full(12, 100), noise, np.zeros(1, int), True)[1]
    others = means[1:, 0]
    assert z[0, 0] == pytest.approx(
        (means[0, 0] - others.mean()) / others.std(ddof=1) / np.sqrt(12 / 11)
    )
