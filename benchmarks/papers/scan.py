"""The rank paper's scan under its own calibration: false changes, changes found, and HASC.

python -m benchmarks.papers.scan [--data FOLDER] [--only 'alarms|found|hasc'] [--trials N]
"""

import json

import numpy as np

from benchmarks.changes import HARDER_NOISES, NOISES, RUN_IN, f1_scores, matches, steps
from benchmarks.trials import heading, parser_for, repeat, row, wanted
from twosample_cli import changepoint

SHAPES = (1000, 1, 250), (2000, 3, 250), (300, 1, None), (600, 10, None)  # rows, columns, window
KINDS = NOISES | {name: HARDER_NOISES[name] for name in ("wandering variance", "random walk")}


def rows_found(series, window):
    result = changepoint(series, statistic="soft-rank", window=window)
    return [point.index for point in result.change_points]


def false_alarm(noise, length, width, window, seed):
    series = KINDS[noise](np.random.default_rng(seed), (length + RUN_IN, width))[RUN_IN:]
    return bool(rows_found(series, window))


def alarms_table(arguments):
    names = (f"{n:,} x {width}, window {window or n // 8}" for n, width, window in SHAPES)
    heading("Chance of any false change", "noise", *names)
    for noise in KINDS:
        row(noise, *(repeat(arguments, false_alarm, noise, *shape).mean() for shape in SHAPES))


# The noise's autocorrelation, and what becomes of the first column halfway.
CHANGES = {
    "mean, 0.7 sd": (0, lambda column: column + 0.7),
    "sd triples": (0, lambda column: column * 3),
    "mean, 2 sd, in AR(1) at 0.8": (0.8, lambda column: column + 2 / 0.6),
}


def detection(change, seed):
    rho, changed = CHANGES[change]
    series = steps(np.random.default_rng(seed), (1500 + RUN_IN, 3), rho)[RUN_IN:]
    series[740:, 0] = changed(series[740:, 0])
    found = rows_found(series, 250)
    return matches([740], found, 25), len(found) > matches([740], found, 250)


def found_table(arguments):
    heading("One change in 1,500 x 3, window 250", "change", "within 25 rows", "any extra change")
    for change in CHANGES:
        row(change, *repeat(arguments, detection, change).mean(axis=0))


def hasc_scores(folder, seed):
    """Consecutive seeds take the series in turn."""
    truths = list(json.loads((folder / "truth.json").read_text()).items())
    name, truth = truths[seed % len(truths)]
    return f1_scores(truth, rows_found(next(folder.glob(f"{name}.*")), 250))


def hasc_table(arguments):
    folder = arguments.data / "hasc"
    count = len(json.loads((folder / "truth.json").read_text()))
    heading(f"The {count} HASC series, window and margin 250", "F1", "precision", "recall")
    scores = repeat(arguments, hasc_scores, folder, trials=count)
    row(*(f"{score:.3f}" for score in scores.mean(axis=0)))


def main():
    arguments = parser_for(__doc__, 100).parse_args()
    for table in (*[hasc_table] * bool(arguments.data), alarms_table, found_table):
        if wanted(arguments, table.__name__):
            table(arguments)


if __name__ == "__main__":
    main()
