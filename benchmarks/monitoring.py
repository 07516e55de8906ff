"""monitor on real days, ordinary and broken, beside NannyML.

python -m benchmarks.monitoring --data FOLDER [--nannyml PYTHON] [--only PATTERN]

NannyML needs an older pandas, so it runs in the interpreter of an environment of its own.
"""

import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import batches, timing
from benchmarks.trials import heading, parser_for, repeat, row, wanted
from twosample_cli import monitor

COLUMNS = dict(
    zip(
        batches.FAULTS,
        ("distance", "distance", "carrier", "origin", "air_time", "distance"),
        strict=True,
    )
)
NANNYML = """
import json, sys, time, warnings, nannyml, pandas
warnings.simplefilter("ignore")
past, later = (pandas.read_csv(path, parse_dates=["date"]) for path in sys.argv[1:])
start = time.perf_counter()
calculator = nannyml.UnivariateDriftCalculator(
    column_names=[*past.columns.drop("date")], timestamp_column_name="date", chunk_period="D"
)
result = calculator.fit(past).calculate(later)
seconds = time.perf_counter() - start
table = result.filter(period="analysis").to_df()
alarms = table.xs("alert", axis=1, level=-1).any(axis=1)
print(json.dumps([seconds, dict(zip(table["chunk", "chunk", "key"], alarms.tolist()))]))
"""


@cache
def table(data, name):
    """With each row's day as `date`."""
    if name == "flights":
        return pd.read_parquet(data / "tables/flights.parquet")
    if name == "taxi rides":
        rides = pd.read_csv(data / "series/nyc_taxi.csv", parse_dates=["timestamp"])
        return rides.assign(date=rides.pop("timestamp").dt.floor("D"))[["date", "value"]]
    air = pd.read_csv(data / "tables/AirQualityUCI.csv", sep=";", decimal=",", na_values=[-200])
    air = air.dropna(how="all").dropna(how="all", axis=1)
    return air.assign(date=pd.to_datetime(air.Date, dayfirst=True)).drop(columns=["Date", "Time"])


def rates(alarms, faults):
    """Of the ordinary days, and of the broken ones."""
    found = np.array([(alarms[f"{day:%F}"], bool(fault)) for day, fault in faults.items()])
    return [found[found[:, 1] == broken, 0].mean() for broken in (False, True)]


def flights_trial(data, past, uneven, seed):
    rng = np.random.default_rng(seed)
    flights = table(data, "flights")
    if uneven:
        kept = np.exp(rng.uniform(np.log(0.1), 0, 367))[flights.date.dt.day_of_year]
        flights = flights[rng.random(len(flights)) < kept]
    reference, current, faults = batches.draw(rng, flights, past)
    found = {own.name: own for own in monitor(reference, current, every="day", seed=seed).batches}
    named = {}
    for day, fault in faults.items():
        own = found[f"{day:%F}"]
        blamed = [c.name for c in own.by_column if c.kind != "none"] + [
            b.column for b in own.breakages
        ]
        named[own.name] = COLUMNS.get(fault) in blamed
    return *rates({name: own.alarm for name, own in found.items()}, faults), rates(named, faults)[1]


def nannyml(arguments, reference, current):
    """Its seconds, and its alarms by day."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder) / "a.csv", Path(folder) / "b.csv"
        for path, frame in zip(files, (reference, current), strict=True):
            frame.to_csv(path, index=False)
        quiet = os.environ | {"NML_DISABLE_USAGE_LOGGING": "1"}
        return json.loads(
            subprocess.check_output([arguments.nannyml, "-c", NANNYML, *files], env=quiet)
        )


def flights_table(arguments):
    heading("Days of flights that alarm", "tool", "reference", "ordinary", "broken", "column named")
    for past, uneven in (120, False), (120, True), (30, False), (12, False), (12, True), (6, False):
        found = repeat(arguments, flights_trial, arguments.data, past, uneven).mean(axis=0)
        row(
            "monitor",
            f"{past} days{', of 10% to 100% of their rows' * uneven}",
            f"{found[0]:.3f}",
            *found[1:],
        )
    if arguments.nannyml:
        draws = (
            batches.draw(np.random.default_rng(s), table(arguments.data, "flights"))
            for s in range(5)
        )
        found = [rates(nannyml(arguments, *frames)[1], faults) for *frames, faults in draws]
        row("NannyML, 5 draws", "120 days", *np.mean(found, axis=0), "")


def other_trial(data, name, past, seed):
    rows = table(data, name)
    earlier = rows.date.isin(np.random.default_rng(seed).permutation(rows.date.unique())[:past])
    found = monitor(rows[earlier], rows[~earlier], every="day", seed=seed).batches
    return np.mean([own.alarm for own in found])


def other_table(arguments):
    heading("Ordinary days that alarm", "table", "120 reference days", "12")
    for name in "air quality", "taxi rides":
        found = (repeat(arguments, other_trial, arguments.data, name, past) for past in (120, 12))
        row(name, *(f"{own.mean():.3f}" for own in found))


def season_table(arguments):
    flights = table(arguments.data, "flights")
    frames = flights[flights.date.dt.month <= 6], flights[flights.date.dt.month > 6]
    found = monitor(*frames, every="day").batches
    alarms = {"monitor": {own.name: own.alarm for own in found}}
    alarms |= {"NannyML": nannyml(arguments, *frames)[1]} if arguments.nannyml else {}
    heading(
        "Days that alarm, after January to June",
        "tool",
        "Jul",
        "Aug",
        "Sep",
        "Oct",
        "Nov",
        "Dec",
        "all",
    )
    for tool, own in alarms.items():
        row(tool, *pd.Series(own).groupby(lambda day: day[:7]).mean(), np.mean([*own.values()]))
    causes = (own.by_column[0].name if not own.volume else "rows" for own in found if own.alarm)
    print("\nFirst named:", pd.Series(causes).value_counts().to_dict())


def speed_table(arguments):
    heading("Seconds for 160 batches, in process", "monitor", "NannyML")
    *frames, _ = batches.draw(np.random.default_rng(0), table(arguments.data, "flights"))
    theirs = min(nannyml(arguments, *frames)[0] for _ in range(3)) if arguments.nannyml else ""
    row(timing.call(monitor, *frames, every="day"), theirs)
    heading("The command, on CSV files", "batches", "floor", "monitor")
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder) / "a.csv", Path(folder) / "b.csv"
        frames[0].to_csv(files[0], index=False)
        for years in 1, 10, 30:
            later = (
                frames[1].assign(date=frames[1].date + pd.Timedelta(days=371 * i))
                for i in range(years)
            )
            pd.concat(later).to_csv(files[1], index=False)
            ours = timing.process(timing.TWOSAMPLE, "monitor", *files, "--every", "day")
            row(f"{160 * years:,}", timing.script(timing.FLOOR, *files), ours)


def main():
    parser = parser_for(__doc__, 40)
    parser.add_argument("--nannyml", help="a Python that has it")
    arguments = parser.parse_args()
    for own in flights_table, other_table, season_table, speed_table:
        if wanted(arguments, own.__name__):
            own(arguments)


if __name__ == "__main__":
    main()
