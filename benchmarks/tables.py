"""compare on faults planted in real tables, beside LightGBM and tests by column.

python -m benchmarks.tables --data FOLDER [--only 'power|level|auc|share|speed']
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks import faults, timing
from benchmarks.trials import heading, parser_for, repeat, row, wanted
from twosample_cli import compare

TABLES = "adult", "diamonds", "flights", "wine"
BOOSTING = """
import numpy, pandas, lightgbm, scipy.stats

def boosted(a, b, **options):
    rows = pandas.concat([a, b], ignore_index=True)
    rows = rows.astype({name: "category" for name in rows.select_dtypes(exclude="number")})
    second, half = rows.index >= len(a), numpy.random.default_rng(0).random(len(rows)) < 0.5
    model = lightgbm.LGBMClassifier(verbose=-1, **options).fit(rows[half], second[half])
    scores, second = model.predict_proba(rows[~half])[:, 1], second[~half]
    test = scipy.stats.mannwhitneyu(scores[second], scores[~second], alternative="greater")
    return test.pvalue, test.statistic / second.sum() / (~second).sum()
"""
LIGHTGBM = BOOSTING + "import sys; boosted(*map(pandas.read_csv, sys.argv[1:]))"
EVIDENTLY = """
import sys, pandas
from evidently import Report
from evidently.presets import DataDriftPreset
a, b = map(pandas.read_csv, sys.argv[1:])
Report([DataDriftPreset()]).run(b, a).dict()
"""


def boosted(x, y):
    """LightGBM's p-value and AUC, fitted to half of the rows and tested on the rest."""
    exec(BOOSTING, names := {})
    return names["boosted"](x, y, n_jobs=1)


def by_column(x, y):
    """KS or chi-squared, with Bonferroni's correction."""

    def p_value(name):
        if x[name].dtype.kind in "if":
            return stats.ks_2samp(x[name].dropna(), y[name].dropna(), method="asymp").pvalue
        counts = pd.concat([x[name].value_counts(), y[name].value_counts()], axis=1)
        return stats.chi2_contingency(counts.fillna(0)).pvalue

    return min(map(p_value, x)) * x.shape[1]


def draw(data, fault, share, seed, rows=1000):
    table = faults.tables(data)[TABLES[seed % len(TABLES)]]
    spoil = faults.FAULTS[fault][0] if fault else lambda *_: []
    return faults.draw(np.random.default_rng(seed), table, spoil, share, min(rows, len(table) // 3))


def power_trial(data, fault, seed):
    x, y, columns = draw(data, fault, faults.FAULTS[fault][1], seed)
    result = compare(x, y, seed=seed)
    named = {result.by_column[0].name}
    named |= {own.column for segment in result.segments[:1] for own in segment.conditions}
    return (
        by_column(x, y) <= 0.05,
        boosted(x, y)[0] <= 0.05,
        result.reject,
        bool(named & {*columns}),
    )


def power_table(arguments):
    heading("Power on 1,000 rows", "fault", "share", "by column", "LightGBM", "compare", "named")
    rates = []
    for fault, (_, share) in faults.FAULTS.items():
        found = repeat(arguments, power_trial, arguments.data, fault)
        rates.append([*found[:, :3].mean(axis=0), found[found[:, 2], 3].mean()])
        row(fault, f"{share:g}", *rates[-1])
    row("mean", "", *np.mean(rates, axis=0))


def level_trial(data, seed):
    result = compare(*draw(data, None, 0, seed)[:2], seed=seed)
    blamed = result.by_column[0].p_adjusted <= 0.05
    return result.reject, blamed, bool(result.segments), bool(result.breakages)


def level_table(arguments):
    heading("Sound halves of the tables", "rejects", "any column", "any segment", "any breakage")
    found = repeat(arguments, level_trial, arguments.data, trials=4 * arguments.trials)
    row(*(f"{rate:.3f}" for rate in found.mean(axis=0)))


def auc_trial(data, fault, rows, seed):
    x, y, _ = draw(data, fault, 0.5 if fault == "segment_lost" else 1.0, seed, rows)
    return boosted(x, y)[1], compare(x, y, seed=seed, permutations=19).effect.auc


def auc_table(arguments):
    columns = [f"{who}, {rows}" for rows in ("1,000", "5,000") for who in ("LightGBM", "compare")]
    heading("AUC with every row spoiled, or half of them lost", "fault", *columns)
    for fault in faults.FAULTS:
        found = (
            repeat(arguments, auc_trial, arguments.data, fault, rows, trials=arguments.trials // 8)
            for rows in (1000, 5000)
        )
        row(fault, *np.hstack([own.mean(axis=0) for own in found]))


def share_trial(data, fault, share, seed):
    x, y, _ = draw(data, fault, share, seed, 4000)
    effect = compare(x, y, seed=seed, permutations=19).effect
    return effect.share, effect.share_low <= share <= effect.share_high, effect.share_low > share


def share_table(arguments):
    heading("share on 4,000 rows", "fault", "true share", "mean", "interval holds it", "above it")
    for fault, share in (
        (None, 0.0),
        ("mean_filled", 0.02),
        ("mean_filled", 0.1),
        ("segment_lost", 0.1),
    ):
        found = repeat(
            arguments, share_trial, arguments.data, fault, share, trials=arguments.trials // 2
        )
        row(fault or "none", share, f"{found[:, 0].mean():.3f}", *found[:, 1:].mean(axis=0))


def speed_table(arguments):
    flights = faults.tables(arguments.data)["flights"].sample(frac=1, random_state=0)
    cases = {f"flights, {n:,} rows": (flights[:n], flights[n : 2 * n]) for n in (5000, 168_000)}
    for rows, width in (150_000, 25), (2000, 768):
        pair = timing.gaussian_pair(rows, rows, width, 0.2)
        cases[f"{rows:,} x {width}"] = [pd.DataFrame(own.round(4)).add_prefix("c") for own in pair]
    heading(
        "Seconds for the whole process",
        "CSV",
        "floor",
        "Evidently",
        "LightGBM",
        "compare",
        "function",
    )
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder) / "a.csv", Path(folder) / "b.csv"
        for name, frames in cases.items():
            for path, frame in zip(files, frames, strict=True):
                frame.to_csv(path, index=False)
            theirs = [timing.script(code, *files).seconds for code in (timing.FLOOR, LIGHTGBM)]
            peer = arguments.evidently, "-c", EVIDENTLY, *files
            theirs.insert(1, timing.process(*peer).seconds if arguments.evidently else "")
            ours = timing.process(timing.TWOSAMPLE, "compare", *files)
            row(name, *theirs, ours, timing.call(compare, *frames))


def main():
    parser = parser_for(__doc__, 192)
    parser.add_argument("--evidently", help="a Python that has it, beside pandas 2")
    arguments = parser.parse_args()
    for table in power_table, level_table, auc_table, share_table, speed_table:
        if wanted(arguments, table.__name__):
            table(arguments)


if __name__ == "__main__":
    main()
