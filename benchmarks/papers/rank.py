"""Masud, Lyu and Aeron (2021): 200 rows a sample, unscaled, so that epsilon is the paper's."""

import json

import numpy as np
from scipy.stats import gaussian_kde

from benchmarks.papers.drawing import curves, panels, with_legend
from benchmarks.papers.settings import SETTINGS
from benchmarks.trials import heading, repeat, row
from twosample_cli import changepoint, projected, rank_energy, soft_rank

# Only the statistic is wanted, so one permutation does.
BARE = {"scale": "none", "permutations": 1, "alpha": 0.5}


def _pair(setting, width, null, seed, rows=200):
    rng = np.random.default_rng(seed)
    x, y = SETTINGS[setting](rng, rows, width)
    return x, SETTINGS[setting](rng, rows, width)[0] if null else y


def _statistic(setting, width, epsilon, null, seed):
    pair = _pair(setting, width, null, seed)
    result = soft_rank(*pair, epsilon=epsilon, **BARE) if epsilon else rank_energy(*pair, **BARE)
    return result.statistic


def figure_1(arguments):
    epsilons, names = (0, 0.001, 0.01, 0.1, 1), [*list(SETTINGS)[:7], "v11"]
    figure, all_axes = panels("Figure 1: the null", [f"epsilon {e:g}" for e in epsilons], 5)
    heading("Figure 1: the null's 95% point", "epsilon", *names)
    grid, trials = np.linspace(0, 2, 200), 2 * arguments.trials
    for axes, epsilon in zip(all_axes, epsilons, strict=True):
        draws = [
            repeat(arguments, _statistic, name, 3, epsilon, True, trials=trials) for name in names
        ]
        for name, own in zip(names, draws, strict=True):
            axes.plot(grid, gaussian_kde(own)(grid), label=name)
        row(f"{epsilon:g}", *np.quantile(draws, 0.95, axis=1))
    return with_legend(figure)


def _means(arguments, title, names, xs, x_label, case):
    figure, all_axes = panels(title, names)
    for axes, name in zip(all_axes, names, strict=True):
        means = [repeat(arguments, _statistic, name, *case(x), False).mean() for x in xs]
        curves(axes, xs, {name: means}, x_label, "mean statistic")
    return figure


def figure_2(arguments):
    epsilons = 0, 0.0001, 0.001, 0.01, 0.1, 1, 5, 10
    return _means(
        arguments, "Figure 2: against epsilon", SETTINGS, epsilons, "epsilon", lambda e: (3, e)
    )


def figure_3(arguments):
    names, widths = ("v1", "v2", "v3", "v5", "v6", "v9", "v11", "v12"), (3, 8, 20, 50, 100, 200)
    return _means(
        arguments, "Figure 3: against the dimension", names, widths, "columns", lambda d: (d, 0.01)
    )


def _three_statistics(setting, null, seed):
    pair, options = _pair(setting, 100, null, seed, 80), BARE | {"epsilon": 0.001, "seed": seed}
    return (
        soft_rank(*pair, **options).statistic,
        projected(*pair, dimensions=3, ambient=True, **options).statistic,
        projected(*pair, **BARE, seed=seed).statistic,
    )


def figure_4(arguments):
    kinds = "soft-rank", "projected --ambient", "projected"
    names = [f"{setting}: {kind}" for setting in ("v11", "v12") for kind in kinds]
    figure, all_axes = panels("Figure 4: 100 columns, 80 rows", names, 3)
    heading("Figure 4: the median statistic", "setting", "null", "alternative", "power at 0.05")
    draws = [
        np.stack(
            [repeat(arguments, _three_statistics, setting, null).T for null in (True, False)], 1
        )
        for setting in ("v11", "v12")
    ]
    for axes, (null, other) in zip(all_axes, np.vstack(draws), strict=True):
        axes.boxplot([null, other], tick_labels=["null", "alternative"])
        row(
            axes.get_title(),
            np.median(null),
            np.median(other),
            np.mean(other > np.quantile(null, 0.95)),
        )
    return figure


def figure_5(arguments):
    folder = arguments.data / "hasc"
    options = {"window": 250, "stride": 10, "epsilon": 0.01, "scale": "none"}
    (scan,) = changepoint(folder / "person020051.csv", **options).pictures
    figure, (axes,) = panels(
        "Figure 5: person020051", ["labelled changes in black, found ones as dots"]
    )
    figure.set_size_inches(14, 4)
    axes.plot(3 * scan.values - 6, color="0.7", linewidth=0.3)
    axes.plot(scan.positions, scan.raw, "r--", linewidth=0.7, label="soft rank energy")
    axes.plot(scan.positions, scan.filtered, "g", label="filtered")
    axes.vlines(
        json.loads((folder / "truth.json").read_text())["person020051"], 0, scan.raw.max(), "k"
    )
    axes.plot(scan.changes, [0] * len(scan.changes), "bo")
    return with_legend(figure)
