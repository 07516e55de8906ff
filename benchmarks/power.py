"""How often compare finds a real difference, beside the published or measured peers.

python -m benchmarks.power [--only 'compare|further|coverage']
"""

import numpy as np

from benchmarks.problems import FURTHER, PROBLEMS
from benchmarks.trials import heading, parser_for, repeat, row, run_test, wanted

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


def draw(problem, rows, seed):
    return (PROBLEMS | FURTHER)[problem](np.random.default_rng(seed), rows)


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
    for table in compare_table, further_table, coverage_table:
        if wanted(arguments, table.__name__):
            table(arguments)


if __name__ == "__main__":
    main()
