"""False alarms and accuracy of changepoint.

python -m benchmarks.changes [--data FOLDER] [--only TABLES] [--trials N]

The tables are hasc, turing, logged, tuning, found, faint, alarms, harder and rare; and rbeast,
peers and ablation, which run only when they are named.
"""

import json
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks import logged, tuning
from benchmarks.trials import heading, parser_for, repeat, row, wanted
from twosample_cli import changepoint
from twosample_cli.core.changepoint.background.noise import noises

RUN_IN = 200


def autoregression(innovations, *coefficients):
    return lfilter([1], [1, *np.negative(coefficients)], innovations, axis=0)


def steps(rng, shape, rho):
    return autoregression(rng.normal(size=shape), rho)


NOISES = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "Cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "binary, 20% ones": lambda rng, shape: 1.0 * (rng.random(shape) < 0.2),
    "AR(1) at 0.5": lambda rng, shape: steps(rng, shape, 0.5),
    "AR(1) at 0.9": lambda rng, shape: steps(rng, shape, 0.9),
}
HARDER_NOISES = {
    "random walk": lambda rng, shape: steps(rng, shape, 1.0),
    "AR(2) waves": lambda rng, shape: autoregression(rng.normal(size=shape), 1.6, -0.8),
    "AR(1) at 0.9, t3 shocks": lambda rng, shape: autoregression(rng.standard_t(3, shape), 0.9),
    "AR(1) at 0.9 under noise": lambda rng, shape: (
        steps(rng, shape, 0.9) + 2 * rng.normal(size=shape)
    ),
    "wandering variance": lambda rng, shape: (
        np.exp(0.15 * steps(rng, shape, 0.95)) * rng.normal(size=shape)
    ),
}
SHAPES = (20, 1), (100, 1), (500, 1), (500, 3), (5000, 2)


def false_alarm(noise, shape, seed):
    rows = (NOISES | HARDER_NOISES)[noise](
        np.random.default_rng(seed), (shape[0] + RUN_IN, shape[1])
    )[RUN_IN:]
    return changepoint(rows).reject


def _alarms(arguments, noises, shapes, trials):
    title = f"Chance of any false change at alpha 0.05, {trials} trials (a third at 5,000 rows)"
    heading(title, "noise", *(f"{rows:,} x {columns}" for rows, columns in shapes))
    for noise in noises:
        counts = (trials // (3 if rows > 1000 else 1) for rows, _ in shapes)
        found = (
            repeat(arguments, false_alarm, noise, shape, trials=count).mean()
            for shape, count in zip(shapes, counts, strict=True)
        )
        row(noise, *(f"{rate:.3f}" for rate in found))


def alarms_table(arguments):
    _alarms(arguments, NOISES, SHAPES, arguments.trials)


def harder_table(arguments):
    _alarms(arguments, HARDER_NOISES, SHAPES[:3], arguments.trials)


RARE = {
    **{f"flag, {100 * p:g}%": lambda rng, n, p=p: rng.random(n) < p for p in (0.001, 0.01, 0.05)},
    "50 levels": lambda rng, n: np.char.add("k", rng.integers(50, size=n).astype(str)),
}


def rare_alarm(kind, rows, seed):
    return changepoint({"v": RARE[kind](np.random.default_rng(seed), rows)}).reject


def rare_table(arguments):
    lengths, trials = (100, 1000, 10_000, 100_000), arguments.trials // 3
    heading(f"Chance of any false change, {trials} trials", "rows", *(f"{n:,}" for n in lengths))
    for kind in RARE:
        row(kind, *(repeat(arguments, rare_alarm, kind, n, trials=trials).mean() for n in lengths))


def ours(table, _):
    return [point.index for point in changepoint(table.dropna(axis=1)).change_points]


def rbeast(table, background):
    """Told the longest period. Its changes of trend with a probability above 0.5."""
    import Rbeast

    period = logged.PERIODS.get(background)
    season = {"season": "harmonic", "period": period} if period else {"season": "none"}
    quiet = {"quiet": True, "print_progress": False, "print_param": False, "print_warning": False}
    trend = Rbeast.beast(table.value.to_numpy(), start=0, mcmc_seed=1, **season, **quiet).trend
    return np.atleast_1d(trend.cp)[np.atleast_1d(trend.cpPr) > 0.5].tolist()


def logged_trial(method, background, change, seed):
    """Without a change, whether any is reported; with one, whether it alone is, near its row."""
    generator = (logged.BACKGROUNDS | tuning.BACKGROUNDS)[background]
    table, at, margin = logged.draw(np.random.default_rng(seed), generator, change)
    return _is_right(method(table, background), change, at, margin)


def _is_right(found, change, at, margin):
    truth = [at, at + 8] if change == "dip" else [at]
    return len(found) == len(truth) == matches(truth, found, margin) if change else bool(found)


def _backgrounds(arguments, method, backgrounds, trials, ratio=2):
    title = f"{method.__name__}: {ratio * trials} series without a change, and {trials} with each"
    heading(title, "background", "any false change", *logged.CHANGES)
    rates = []
    for name in backgrounds:
        counts = {None: ratio * trials} | dict.fromkeys(logged.CHANGES, trials)
        runs = (
            repeat(arguments, logged_trial, method, name, c, trials=n) for c, n in counts.items()
        )
        rates.append([outcomes.mean() for outcomes in runs])
        row(name, *rates[-1])
    row("mean", *(f"{rate:.3f}" for rate in np.mean(rates, axis=0)))


def logged_table(arguments):
    _backgrounds(arguments, ours, logged.BACKGROUNDS, arguments.trials // 3)


def tuning_table(arguments):
    _backgrounds(arguments, ours, tuning.BACKGROUNDS, arguments.trials // 10, ratio=5)


def rbeast_table(arguments):
    _backgrounds(arguments, rbeast, logged.BACKGROUNDS, arguments.trials // 30)


def faint_found(rows, step, factor, seed):
    later = np.arange(rows) >= rows // 2
    values = np.random.default_rng(seed).normal(size=rows) * factor**later + step * later
    return any(abs(p.index - rows // 2) <= rows / 10 for p in changepoint(values).change_points)


def faint_table(arguments):
    heading("One change halfway through white noise", "rows", "step, sd", "sd times", "found")
    steps = (20, 4, 1), (50, 2, 1), (300, 1, 1), (1000, 0.5, 1)
    for own in (*steps, (100, 0, 3), (200, 0, 3), (400, 0, 2), (2000, 0, 1.5)):
        row(
            *map(str, own),
            repeat(arguments, faint_found, *own, trials=arguments.trials // 3).mean(),
        )


def _correlated(rows):
    return rows @ np.linalg.cholesky([[1, 0.7, 0], [0.7, 1, 0], [0, 0, 1]]).T


# The noise's autocorrelation, and what becomes of every second segment.
CHANGES = {
    "mean, 1 sd": (0, lambda rows: np.add(rows, [1, 0, 0])),
    "sd doubles": (0, lambda rows: rows * [2, 1, 1]),
    "correlation 0 to 0.7": (0, _correlated),
    "mean, 3 sd, in AR(1) at 0.8": (0.8, lambda rows: np.add(rows, [5, 0, 0])),
}


def detections(change, seed):
    """The share of three changes that is found within 25 rows, and whether any other is."""
    rho, changed = CHANGES[change]
    rows = steps(np.random.default_rng(seed), (1000 + RUN_IN, 3), rho)[RUN_IN:]
    truth = [230, 480, 790]
    for segment in np.split(rows, truth)[1::2]:
        segment[:] = changed(segment)
    found = [point.index for point in changepoint(rows).change_points]
    return matches(truth, found, 25) / 3, len(found) > matches(truth, found, 100)


def found_table(arguments):
    heading("Three changes in 1,000 x 3", "change", "found", "any extra change")
    for change in CHANGES:
        row(
            change,
            *repeat(arguments, detections, change, trials=arguments.trials // 3).mean(axis=0),
        )


def matches(truth, found, margin):
    """Each detection matches one true change at most."""
    unused = set(found)
    for change in sorted(truth):
        nearest = min(unused, key=lambda index: (abs(index - change), index), default=None)
        if nearest is not None and abs(nearest - change) <= margin:
            unused.remove(nearest)
    return len(found) - len(unused)


def f1_scores(truth, found):
    """F1, precision and recall at HASC's margin."""
    hits = matches(truth, found, 250)
    return 2 * hits / (len(truth) + len(found)), hits / max(len(found), 1), hits / len(truth)


PENALTIES = 1, 2, 3, 5, 10, 30


def peers_trial(path):
    """ruptures at each penalty, on every fifth row, since it is quadratic; then changeforest."""
    from changeforest import Control, changeforest
    from ruptures import KernelCPD

    table = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    rows = np.ascontiguousarray(table.filter(like="acc").to_numpy(float))
    kernel = KernelCPD("rbf", min_size=250 // 5).fit(rows[::5])
    found = [[5 * place for place in kernel.predict(pen=own)[:-1]] for own in PENALTIES]
    return [*found, changeforest(rows, "random_forest", "bs", Control()).split_points()]


def peers_table(arguments):
    folder = arguments.data / "hasc"
    truths = json.loads((folder / "truth.json").read_text())
    heading(f"The {len(truths)} HASC series, margin 250", "peer", "F1", "precision", "recall")
    scores = [
        [f1_scores(truth, found) for found in peers_trial(next(folder.glob(f"{name}.*")))]
        for name, truth in truths.items()
    ]
    names = *(f"ruptures KernelCPD, penalty {own}" for own in PENALTIES), "changeforest"
    for name, own in zip(names, np.mean(scores, axis=0), strict=True):
        row(name, *(f"{score:.3f}" for score in own))


def hasc_table(arguments):
    folder = arguments.data / "hasc"
    truths = json.loads((folder / "truth.json").read_text())
    heading(f"The {len(truths)} HASC series, margin 250", "options", "F1", "precision", "recall")
    for label, options in ("--window 250", {"window": 250}), ("none", {}):
        scores = []
        for name, truth in truths.items():
            result = changepoint(next(folder.glob(f"{name}.*")), **options)
            scores.append(f1_scores(truth, [point.index for point in result.change_points]))
        row(label, *(f"{score:.3f}" for score in np.mean(scores, axis=0)))


def turing_table(arguments):
    folder, scores = arguments.data / "tcpd", []
    heading("The univariate Turing series, margin 5", "series", "F1", "changes")
    for name, annotators in json.loads((folder / "annotations.json").read_text()).items():
        table = pd.read_csv(folder / f"{name}.csv").iloc[:, 1:]
        if table.shape[1] == 1:
            found = [0, *(point.index for point in changepoint(table).change_points)]
            marked = [{0, *indices} for indices in annotators.values()]
            precision = matches(set().union(*marked), found, 5) / len(found)
            recall = np.mean([matches(own, found, 5) / len(own) for own in marked])
            scores.append(2 * precision * recall / (precision + recall))
            row(name, scores[-1], found[1:])
    row("mean", f"{np.mean(scores):.3f}", "")


def _no_limit(fit, *_):
    return np.full(len(fit.terms), np.inf)


# What to put in place of some names of core.changepoint, to switch each correction off.
CORRECTIONS = {
    "none": {},
    "wild rows tamed": {"background.wild.WILD": 1e99},
    "root or log": {"background.variance.NARROWEST": 1e99},
    "held readings, counters": {
        "background.readings.FEWEST_READINGS": 1e9,
        "background.readings.FEWEST_RESETS": 1e9,
    },
    "cycles that swell": {"background.cycles.WINDOW_COST": 1e99},
    "cycles of few turns": {"background.cycles._is_slow_cycle": lambda *_: False},
    "slow harmonics refitted": {"background.cycles.MOST_SLOW": 0},
    "floor for misfit": {"background.column.INEXACT": 0},
    "floor for rounding": {"background.column.STICKY": 0},
    "settling curves": {"search.judging.SETTLING_COST": 1e9},
    "long-memory noises": {"background.noise.FRACTION_COST": 1e9},
    "cost of slow swings": {"background.noise.SLOWEST_COST": 0},
    "noise chosen again": {"calibration.losses": lambda fit, smaller: np.full(len(smaller), 1e9)},
    "Student's t": {
        "calibration.robust_losses": lambda fit, smaller, *_: np.full((2, len(smaller)), 1e9)
    },
    "G-test": {"calibration.count_evidence": lambda *_: np.inf},
    "recurring events": {"search.events.BRIEF": 0},
    "a step in a walk as one shock": {"calibration.shock_evidence": _no_limit},
    "preference for light tails": {"calibration.TAIL_COST": 0, "calibration.SLACK": 0},
    "bias of a curve's ends": {"calibration.END_BIAS": 0},
    "bonus for a bend": {"search.greedy.BEND_BONUS": 0.0},
    "two steps at once": {"search.greedy.OUTAGES": np.zeros(0, int)},
    "view from afar": {"search.zoom.CALM": np.inf},
}
SHORT = 800  # rows at most, where a background allows it, so that the table takes minutes


def ablated_trial(correction, change, seed):
    """`logged_trial` on each background in turn, with one correction off."""
    backgrounds = list((logged.BACKGROUNDS | tuning.BACKGROUNDS).values())
    generator, rng = backgrounds[seed % len(backgrounds)], np.random.default_rng(seed)
    for _ in range(10):
        table, at, margin = logged.draw(rng, generator, change)
        if len(table) <= SHORT:
            break
    with ExitStack() as stack:
        for name, value in CORRECTIONS[correction].items():
            stack.enter_context(patch(f"twosample_cli.core.changepoint.{name}", value))
        if any(".noise." in name for name in CORRECTIONS[correction]):
            noises.cache_clear()
            stack.callback(noises.cache_clear)
        return _is_right(ours(table, None), change, at, margin)


def ablation_table(arguments):
    """Every row has the same series, so they are compared one by one."""
    changes, names = (*logged.CHANGES, "dip"), list(logged.BACKGROUNDS | tuning.BACKGROUNDS)
    counts = {None: 4 * arguments.trials} | dict.fromkeys(changes, arguments.trials)
    title = f"{counts[None]} series without a change, and {arguments.trials} with each"
    heading(title, "switched off", "any false change", *changes, "worse", "better", "most hurt")
    seeds = arguments.first_seed + np.concatenate([np.arange(n) for n in counts.values()])
    for name in CORRECTIONS:
        runs = [repeat(arguments, ablated_trial, name, c, trials=n) for c, n in counts.items()]
        right = np.concatenate([~runs[0], *runs[1:]]).astype(int)
        if name == "none":
            whole = right
        lost = np.bincount(seeds % len(names), whole - right)
        hurt = f"{names[lost.argmax()]} ({lost.max():.0f})" if lost.max() else ""
        rates = (f"{outcomes.mean():.3f}" for outcomes in runs)
        row(name, *rates, (right < whole).sum(), (right > whole).sum(), hurt)


def main():
    arguments = parser_for(__doc__, 300).parse_args()
    real = (hasc_table, turing_table) if arguments.data else ()
    peers = (rbeast_table, peers_table, ablation_table) if arguments.only else ()
    generated = logged_table, tuning_table, found_table, faint_table
    for table in (*real, *generated, alarms_table, harder_table, rare_table, *peers):
        if wanted(arguments, table.__name__):
            table(arguments)


if __name__ == "__main__":
    main()
