"""Scetbon and Varoquaux (2019), at alpha 0.01. Rows are test rows: as many are learned on."""

import numpy as np

from benchmarks.papers.drawing import curves, panels, with_legend
from benchmarks.papers.power import FAST_FOOD, draw, fast_food_rejects
from benchmarks.trials import heading, repeat, row, run_test
from twosample_cli import l1_me

TESTS = {
    "L1-opt-ME": ("l1_me", {}),
    "L1-grid-ME": ("l1_me", {"optimize": "grid"}),
    "L1-opt-SCF": ("l1_scf", {}),
    "L1-grid-SCF": ("l1_scf", {"optimize": "grid"}),
    "ME-full": ("l1_me", {"norm": "l2"}),
    "SCF-full": ("l1_scf", {"norm": "l2"}),
    "MMD-lin": ("mmd", {"estimator": "linear"}),
    "MMD-quad": ("mmd", {}),
}
PROBLEMS = {"SG": "same_gaussian", "GMD": "one_mean", "GVD": "one_variance", "Blobs": "blobs"}


def _tests(locations):
    return [
        (name, options if name == "mmd" else options | {"locations": locations})
        for name, options in TESTS.values()
    ]


def _rejections(problem, rows, width, locations, data, seed):
    if width:
        x, y = np.random.default_rng(seed).normal(size=(2, 2 * rows, width))
        y[:, 0] = y[:, 0] * np.sqrt(1 + (problem == "one_variance")) + (problem == "one_mean")
    else:
        x, y = draw(problem, 2 * rows, seed, data)
    return [run_test(test, x, y, alpha=0.01, seed=seed).reject for test in _tests(locations)]


def _errors(arguments, axes, problem, cases, xs, x_label, locations=5):
    """`cases` are pairs of rows and a width, or None for the problem's own."""
    fixed = ((problem, *case, locations, arguments.data) for case in cases)
    rates = np.array([repeat(arguments, _rejections, *own).mean(axis=0) for own in fixed])
    null = problem == "same_gaussian"
    errors = dict(zip(TESTS, (rates if null else 1 - rates).T, strict=True))
    curves(axes, xs, errors, x_label, "type-I error" if null else "type-II error")
    axes.set_ylim(-0.02, 1.02)


def figure_1(arguments):
    figure, all_axes = panels("Figure 1: error against the test rows", PROBLEMS)
    sizes = 50, 150, 400, 1000
    for axes, problem in zip(all_axes, PROBLEMS.values(), strict=True):
        _errors(arguments, axes, problem, [(rows, None) for rows in sizes], sizes, "test rows")
    return with_legend(figure)


def figure_2(arguments):
    figure, all_axes = panels(
        "Figure 2: error against the dimension, 300 test rows", list(PROBLEMS)[:3]
    )
    widths = 5, 50, 300
    for axes, problem in zip(all_axes, PROBLEMS.values(), strict=False):
        cases = [(300, width) for width in widths]
        _errors(arguments, axes, problem, cases, widths, "columns")
    return with_legend(figure)


def figure_3(_):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(500, 2)), rng.normal([1, 0], size=(500, 2))
    figure, all_axes = panels(
        "Figure 3: the statistic against T2, for a fixed T1", ["T1 left", "T1 right"]
    )
    grid = np.linspace(-4, 5, 31), np.linspace(-4, 4, 27)
    options = {"bandwidth": 1, "scale": "none", "calibration": "asymptotic"}
    for axes, fixed in zip(all_axes, ([-1, 0], [2, 0]), strict=True):
        values = [
            [l1_me(x, y, at=[fixed, [a, b]], **options).statistic for a in grid[0]] for b in grid[1]
        ]
        figure.colorbar(axes.contourf(*grid, values, 12, alpha=0.7))
        axes.scatter(*x.T, s=2, color="red")
        axes.scatter(*y.T, s=2, color="black")
        axes.scatter(*fixed, s=200, marker="^", color="black", edgecolor="white")
    return figure


def figure_4(arguments):
    figure, (axes,) = panels("Figure 4: Higgs, J = 3", ["jet phi"])
    sizes = 1000, 2500, 5000
    _errors(arguments, axes, "higgs", [(rows, None) for rows in sizes], sizes, "test rows", 3)
    return with_legend(figure)


def table_2(arguments):
    heading("Table 2: type-II error against McDonald's, J = 3", "brand", *TESTS)
    for brand in FAST_FOOD:
        found = repeat(arguments, fast_food_rejects, _tests(3), brand, arguments.data)
        row(brand, *(1 - found.mean(axis=0)))
