"""The power of soft-rank against epsilon, which is how its default was chosen.

python -m benchmarks.epsilon [--trials N]
"""

import numpy as np

from benchmarks.problems import FURTHER, PROBLEMS
from benchmarks.trials import heading, parser_for, repeat, row
from twosample_cli import rank_energy, soft_rank
from twosample_cli.methods.ranking import SOFT_EPSILON

MULTIPLES = (0.03, 0.1, 0.3, 1, 3, 10)  # of the data's typical radius
ROWS = {
    "one_mean": 50,
    "dense_mean": 100,
    "laplace_shift": 100,
    "cauchy": 250,
    "correlation": 200,
    "oblique_variance": 200,
    "small_cluster": 250,
    "heavier_tails": 250,
    "thin_shift": 200,
    "mixed_signs": 100,
    "ring": 250,
    "all_wider": 150,
}


def rejections(problem, seed):
    """Whether rank-energy rejects, and soft-rank at each multiple."""
    x, y = (PROBLEMS | FURTHER)[problem](np.random.default_rng(seed), ROWS[problem])
    radius = soft_rank(x, y, permutations=19).parameters["epsilon"] / SOFT_EPSILON
    soft = [soft_rank(x, y, epsilon=multiple * radius, permutations=199) for multiple in MULTIPLES]
    return [result.reject for result in (rank_energy(x, y, permutations=199), *soft)]


def main():
    arguments = parser_for(__doc__, 60).parse_args()
    title = f"Power at alpha 0.05 by epsilon, in typical radii; the default is {SOFT_EPSILON:g}"
    heading(title, "problem", "rows", "rank-energy", *map(str, MULTIPLES))
    powers = []
    for problem, rows in ROWS.items():
        powers.append(repeat(arguments, rejections, problem).mean(axis=0))
        row(problem, rows, *powers[-1])
    row("mean", "", *np.mean(powers, axis=0))


if __name__ == "__main__":
    main()
