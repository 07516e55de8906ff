"""How often compare finds a real difference, beside its peers.

python -m benchmarks.power [--only 'textbook|further|coverage']
"""

import numpy as np

from benchmarks.problems import FURTHER, PROBLEMS
from benchmarks.trials import heading, parser_for, repeat, row, run_test, wanted

# Rows, and the power that MMD-FUSE had on them. It is not on PyPI, so it is not run here.
TEXTBOOK = {
    "one_mean": (40, 0.40),
    "one_variance": (300, 0.20),
    "blobs": (600, 0.47),
    "dense_mean": (100, 0.60),
    "oblique_variance": (150, 0.63),
    "correlation": (150, 0.37),
    "cauchy": (400, 0.30),
    "far_mixture": (300, 0.66),
    "small_cluster": (500, 0.99),
}
FURTHER_ROWS = dict(zip(FURTHER, (100, 200, 200, 150, 150, 80, 150, 200, 250), strict=True))
TESTS = "hyppo MMD", "hyppo energy", "MMD, permuted", "KS", "compare"


def draw(problem, rows, seed):
    return (PROBLEMS | FURTHER)[problem](np.random.default_rng(seed), rows)


def trial(problem, rows, seed):
    """Whether each of `TESTS` rejects, and whether compare ranks the first column first."""
    from hyppo.ksample import MMD, Energy
    from scipy.spatial.distance import pdist
    from scipy.stats import ks_2samp

    x, y = draw(problem, rows, seed)
    options = {"permutations": 499, "seed": seed}
    median = float(np.median(pdist(np.vstack([x, y]))))
    ours = run_test("compare", x, y, **options)
    return (
        *(peer().test(x, y)[1] <= 0.05 for peer in (MMD, Energy)),
        run_test("mmd", x, y, bandwidth=median, scale="none", **options).reject,
        ks_2samp(x, y, method="asymp").pvalue.min() * x.shape[1] <= 0.05,
        ours.reject,
        ours.by_column[0].name == ours.columns[0],
    )


def textbook_table(arguments):
    heading("Power at alpha 0.05", "problem", "rows", "MMD-FUSE", *TESTS, "right column")
    powers = []
    for problem, (rows, fuse) in TEXTBOOK.items():
        *found, first = repeat(arguments, trial, problem, rows).T
        powers.append([fuse, *np.mean(found, axis=1)])
        named = first[found[-1]].mean() if problem.startswith("one_") else ""
        row(problem, rows, *powers[-1], named)
    row("mean", "", *np.mean(powers, axis=0), "")


def further_table(arguments):
    heading("Further problems", "problem", "rows", *TESTS)
    powers = []
    for problem, rows in FURTHER_ROWS.items():
        powers.append(repeat(arguments, trial, problem, rows).mean(axis=0)[:-1])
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
    for table in textbook_table, further_table, coverage_table:
        if wanted(arguments, table.__name__):
            table(arguments)


if __name__ == "__main__":
    main()
