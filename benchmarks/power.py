"""How often each test finds a real difference, beside the published or measured peers.

python -m benchmarks.power [--data FOLDER] [--only 'l1|food|projected|compare|further|coverage']
"""

import numpy as np

from benchmarks.problems import FURTHER, PROBLEMS
from benchmarks.trials import grouped, heading, parser_for, repeat, row, run_test, wanted

# Rows that the authors' code had, its ME and SCF power there, and the rows that ours gets.
L1 = {
    "one_mean": (400, 0.79, 0.51, [100]),
    "one_variance": (4000, 0.57, 0.80, [1000]),
    "blobs": (8000, 0.51, 0.84, [4000]),
    "far_mixture": (1000, 0.24, 0.97, [500]),
    "oblique_variance": (800, 0.55, 0.67, [400]),
    "dense_mean": (600, 0.71, 0.60, [600, 300]),
    "correlation": (800, 0.96, 1.00, [800, 400]),
    "higgs": (10_000, 0.54, 0.95, [10_000, 5000]),
}
# The paper's type-II error for L1-opt-ME and MMD-quad.
FAST_FOOD = {
    "Burger King": (0.112, 0.184),
    "Taco Bell": (0.554, 0.666),
    "Wendy's": (0.156, 0.208),
    "Arby's": (0.000, 0.004),
    "KFC": (0.912, 0.980),
}
PROJECTED = {"laplace_shift": 200, "wide_column": 200, "oblique_variance": 400}
# Rows, then the power of MMD-FUSE, MMD at the median width, energy, and KS by column.
COMPARE = {
    "one_mean": (40, 0.40, 0.40, 0.41, 0.57),
    "one_variance": (300, 0.20, 0.05, 0.06, 0.16),
    "blobs": (600, 0.47, 0.07, 0.07, 0.12),
    "dense_mean": (100, 0.60, 0.64, 0.66, 0.15),
    "oblique_variance": (150, 0.63, 0.20, 0.17, 0.05),
    "correlation": (150, 0.37, 0.17, 0.13, 0.05),
    "cauchy": (400, 0.30, 0.19, 0.12, 0.51),
    "far_mixture": (300, 0.66, 0.06, 0.07, 0.15),
    "small_cluster": (500, 0.99, 0.28, 0.38, 0.26),
}
FURTHER_ROWS = dict(zip(FURTHER, (100, 200, 200, 150, 150, 80, 150, 200, 250), strict=True))


def draw(problem, rows, seed, data=None):
    rng = np.random.default_rng(seed)
    if problem == "higgs":
        events = grouped(data / "higgs_jet_phi.csv", "label").values()
        return [rng.permutation(own)[:rows] for own in events]
    return (PROBLEMS | FURTHER)[problem](rng, rows)


def rejects(tests, problem, rows, options, data, seed):
    x, y = draw(problem, rows, seed, data)
    return [run_test(test, x, y, seed=seed, **options).reject for test in tests]


def l1_table(arguments):
    columns = "problem", "its rows", "its ME", "its SCF", "our rows", "l1-me", "l1-scf"
    heading("The L1 tests at alpha 0.01, beside the authors' code", *columns)
    for problem, (*theirs, sizes) in L1.items():
        options = {"alpha": 0.01, "locations": 3 if problem == "higgs" else 5}
        for rows in sizes if problem != "higgs" or arguments.data else ():
            fixed = ("l1_me", "l1_scf"), problem, rows, options, arguments.data
            row(problem, *theirs, rows, *repeat(arguments, rejects, *fixed).mean(axis=0))


def fast_food_rejects(tests, brand, data, seed):
    """McDonald's against a brand, or against itself in random halves."""
    brands = grouped(data / "fast_food.csv", "brand")
    x, y = brands["McDonald's"], brands[brand]
    if brand == "McDonald's":
        x, y = np.array_split(np.random.default_rng(seed).permutation(x), 2)
    return [run_test(test, x, y, alpha=0.01, seed=seed).reject for test in tests]


def food_table(arguments):
    tests = ("l1_me", {"locations": 3}), ("l1_scf", {"locations": 3}), "mmd"
    columns = "against", "paper's L1-opt-ME", "paper's MMD-quad", "l1-me", "l1-scf", "mmd"
    heading("Type-II error on McDonald's sites at alpha 0.01, J = 3", *columns)
    errors = []
    for brand, theirs in FAST_FOOD.items():
        found = repeat(arguments, fast_food_rejects, tests, brand, arguments.data)
        errors.append([*theirs, *(1 - found.mean(axis=0))])
        row(brand, *(f"{error:.3f}" for error in errors[-1]))
    row("mean", *(f"{error:.3f}" for error in np.mean(errors, axis=0)))
    found = repeat(arguments, fast_food_rejects, tests, "McDonald's", arguments.data)
    row("itself (type-I error)", "", "", *(f"{rate:.3f}" for rate in found.mean(axis=0)))


def projected_table(arguments):
    tests = "projected", "soft_rank"
    heading("projected at alpha 0.05", "problem", "rows", "projected", "soft-rank")
    for problem, rows in PROJECTED.items():
        row(problem, rows, *repeat(arguments, rejects, tests, problem, rows, {}, None).mean(axis=0))


def compare_trial(problem, rows, seed):
    """Whether compare rejects, and whether it ranks the first column first."""
    result = run_test("compare", *draw(problem, rows, seed), permutations=499, seed=seed)
    return result.reject, result.by_column[0].name == result.columns[0]


def compare_table(arguments):
    columns = "problem", "rows", "MMD-FUSE", "MMD", "energy", "KS", "compare", "right column"
    heading("compare at alpha 0.05, 499 permutations", *columns)
    powers = []
    for problem, (rows, *peers) in COMPARE.items():
        found, first = repeat(arguments, compare_trial, problem, rows).T
        powers.append([*peers, found.mean()])
        row(problem, rows, *powers[-1], first[found].mean() if problem.startswith("one_") else "")
    row("mean", "", *np.mean(powers, axis=0), "")


def further_trial(problem, rows, seed):
    from scipy.spatial.distance import pdist
    from scipy.stats import ks_2samp

    x, y = draw(problem, rows, seed)
    options = {"permutations": 499, "seed": seed}
    median = float(np.median(pdist(np.vstack([x, y]))))
    return (
        run_test("mmd", x, y, bandwidth=median, scale="none", **options).reject,
        ks_2samp(x, y, method="asymp").pvalue.min() * x.shape[1] <= 0.05,
        run_test("compare", x, y, **options).reject,
    )


def further_table(arguments):
    heading("compare on further problems", "problem", "rows", "MMD", "KS", "compare")
    powers = []
    for problem, rows in FURTHER_ROWS.items():
        powers.append(repeat(arguments, further_trial, problem, rows).mean(axis=0))
        row(problem, rows, *powers[-1])
    row("mean", "", *np.mean(powers, axis=0))


def coverage_trial(shift, width, rows, seed):
    """Whether the interval holds the witness's own AUC, and whether it lies above the best one."""
    from scipy.stats import mannwhitneyu, norm

    from twosample_cli.core.compare.coding import Coding
    from twosample_cli.core.compare.effect import auc_interval
    from twosample_cli.core.compare.views import fit_views
    from twosample_cli.core.compare.witness import Witness
    from twosample_cli.core.resampling.design import Design

    rng = np.random.default_rng(seed)

    def sample(count):
        x, y = rng.normal(size=(2, count, width))
        y[:, 0] += shift
        return x, y

    training, tested, half = sample(rows // 2), sample(rows // 2), Design.of_rows([rows // 2] * 2)
    pooled = rng.permutation(np.vstack([*training, *tested]))
    coding = Coding.fit(pooled, [0] * width, lambda numbers: numbers)
    witness = Witness(coding, fit_views(coding, coding([pooled])), coding(training), half, rng)
    _, low, high = auc_interval(witness(coding(tested)), half)
    fresh = [witness(coding([part])) for part in sample(4000)]
    own, best = mannwhitneyu(*fresh[::-1]).statistic / 4000**2, norm.cdf(shift / np.sqrt(2))
    return low <= own <= high, low > best, high < best


def coverage_table(arguments):
    columns = "shift", "columns", "rows", "holds its AUC", "above the best", "below the best"
    heading("The 95% interval of compare's AUC, for a shift in one column", *columns)
    for case in (0.0, 5, 20), (0.0, 5, 300), (0.5, 5, 40), (0.5, 10, 300), (2.0, 2, 100):
        row(*case, *repeat(arguments, coverage_trial, *case).mean(axis=0))


def main():
    arguments = parser_for(__doc__, 200).parse_args()
    tables = l1_table, food_table, projected_table, compare_table, further_table, coverage_table
    for table in tables:
        if wanted(arguments, table.__name__) and (arguments.data or table is not food_table):
            table(arguments)


if __name__ == "__main__":
    main()
