"""What each lead and ascent of the learned tests earns: their power with that part switched off.

python -m benchmarks.papers.ablation [--only PATTERN]

The trials take the problems in turn. A row is named as in `l1_me: place`.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from benchmarks.problems import FURTHER, PROBLEMS
from benchmarks.trials import heading, parser_for, repeat, row, run_test, wanted
from twosample_cli.core.l1 import learning
from twosample_cli.core.projection import ascent, starts
from twosample_cli.core.survey import moments, weighting


def oblique_skew(rng, n):
    """One random direction of four becomes exponential, with the same mean and variance."""
    x, y = rng.normal(size=(2, n, 4))
    way = np.linalg.qr(rng.normal(size=(4, 1))).Q
    return x, y + (rng.exponential(size=(n, 1)) - 1 - y @ way) @ way.T


def wide_mean(rng, n):
    """All 150 columns move by 0.08: too many for their covariances to be compared in full."""
    x, y = rng.normal(size=(2, n, 150))
    return x, y + 0.08


DRAWS = PROBLEMS | FURTHER | {"oblique_skew": oblique_skew, "wide_mean": wide_mean}
# Rows at which the power is neither 0 nor 1.
ROWS = {
    "one_mean": 60,
    "one_variance": 250,
    "blobs": 1000,
    "dense_mean": 200,
    "oblique_variance": 120,
    "correlation": 150,
    "cauchy": 400,
    "far_mixture": 250,
    "small_cluster": 400,
    "heavier_tails": 300,
    "skewed_column": 300,
    "one_pair": 300,
    "curved_pair": 400,
    "thin_shift": 200,
    "all_wider": 150,
    "mixed_signs": 150,
    "ring": 300,
    "counts": 300,
    "oblique_skew": 600,
    "wide_mean": 200,
}
MOMENTS = "mean", "contrast", "spread", "one column", "a few columns", "a pair of columns"
SHARED = *MOMENTS, "shapes", "ascent", "weighting"
PARTS = {
    "l1_me": (*SHARED, "place"),
    "l1_scf": (*SHARED, "place", "waves"),
    "projected": (*SHARED, "runners-up"),
}
SETTINGS = {
    "shapes": [(moments, "MOST_HARMONICS", 0)],
    "ascent": [(learning, "MOST_STEPS", 0), (learning, "SURE_STEPS", 0), (ascent, "MOST_STEPS", 0)],
    "weighting": [(weighting, "FEWEST_SURVEYED", np.inf)],
    "runners-up": [(starts, "CLEAR", np.inf)],
}
SOURCES = [
    (starts, "moment_leads"),
    *((learning, name) for name in ("moment_leads", "wide_pair_lead", "bump_leads", "wave_leads")),
]


def without(kind, source):
    return lambda *arguments: [lead for lead in source(*arguments) if lead.kind != kind]


def rejects(test, part, seed):
    problem = [*ROWS][seed % len(ROWS)]
    leads = [(module, name, without(part, getattr(module, name))) for module, name in SOURCES]
    with ExitStack() as stack:
        for change in SETTINGS.get(part, leads):
            stack.enter_context(patch.object(*change))
        samples = DRAWS[problem](np.random.default_rng(seed), ROWS[problem])
        return int(run_test(test, *samples, permutations=199, seed=seed).reject)


def main():
    arguments = parser_for(__doc__, 25 * len(ROWS)).parse_args()
    problems = (arguments.first_seed + np.arange(arguments.trials)) % len(ROWS)
    columns = "test", "without", "power", "standard error", "loses most"
    heading("Power, and its change without each part", *columns)
    for test, parts in PARTS.items():
        if not (parts := [part for part in parts if wanted(arguments, f"{test}: {part}")]):
            continue
        whole = repeat(arguments, rejects, test, None)
        row(test, "nothing", f"{whole.mean():.3f}", "", "")
        for part in parts:
            gaps = repeat(arguments, rejects, test, part) - whole
            own = np.bincount(problems, gaps) / np.maximum(np.bincount(problems), 1)
            worst = f"{[*ROWS][own.argmin()]} {own.min():+.2f}" if own.min() < 0 else ""
            row(test, part, f"{gaps.mean():+.3f}", f"{gaps.std() / len(gaps) ** 0.5:.3f}", worst)


if __name__ == "__main__":
    main()
