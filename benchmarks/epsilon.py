"""The power of soft-rank against epsilon, which is how its default was chosen.

python -m benchmarks.epsilon [--trials N]
"""

import argparse

import numpy as np

from benchmarks.problems import FURTHER, PROBLEMS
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


def rejections(x, y):
    """Whether rank-energy rejects, and soft-rank at each multiple."""
    options = {"permutations": 199}
    radius = soft_rank(x, y, permutations=19).parameters["epsilon"] / SOFT_EPSILON
    soft = [soft_rank(x, y, epsilon=multiple * radius, **options) for multiple in MULTIPLES]
    return [result.reject for result in (rank_energy(x, y, **options), *soft)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=150)
    trials = parser.parse_args().trials
    print(f"Power at alpha 0.05, {trials} trials. Epsilon is in typical radii of the data;")
    print(f"the default is {SOFT_EPSILON:g}, and 0 is rank-energy.\n")
    print("| problem | rows | 0 |", " | ".join(map(str, MULTIPLES)), "|")
    print("| --- " * (len(MULTIPLES) + 3) + "|")
    powers = []
    for name, rows in ROWS.items():
        draw = (PROBLEMS | FURTHER)[name]
        outcomes = [rejections(*draw(np.random.default_rng(seed), rows)) for seed in range(trials)]
        powers.append(np.mean(outcomes, axis=0))
        print(f"| {name} | {rows} |", " | ".join(f"{p:.2f}" for p in powers[-1]), "|", flush=True)
    print("| mean | |", " | ".join(f"{p:.2f}" for p in np.mean(powers, axis=0)), "|")


if __name__ == "__main__":
    main()
