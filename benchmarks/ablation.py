"""What each view and correction of compare earns: its power with that part switched off.

python -m benchmarks.ablation --data FOLDER [--only PATTERN]
"""

from unittest.mock import patch

import numpy as np

from benchmarks import power, tables
from benchmarks.designs import DESIGNS
from benchmarks.faults import FAULTS, measurements
from benchmarks.trials import heading, parser_for, repeat, row, wanted
from twosample_cli import compare
from twosample_cli.core.compare import joint, views

TEXTBOOK = {name: own[0] for name, own in power.COMPARE.items()} | power.FURTHER_ROWS
CORRECTIONS = {
    "long tails of unequal samples": ("NEARLY_EQUAL", np.inf),
    "short tails of rare features": ("CROWDING", 0),
    "Student's t on few units": ("FEW_UNITS", 0),
    "margins favoured on few units": ("FAVOUR", 1),
}


def switched_off(part):
    if part in CORRECTIONS:
        return patch.object(joint, *CORRECTIONS[part])
    return patch.object(views, "VIEWS", [own for own in views.VIEWS if own.__name__ != part])


def in_turn(cases, seed):
    return [*cases][seed % len(cases)]


def fault(data, seed):
    name = in_turn(FAULTS, seed)
    return tables.draw(data, name, FAULTS[name][1], seed)[:2]


def textbook(data, seed):
    name = in_turn(TEXTBOOK, seed)
    return power.draw(name, TEXTBOOK[name], seed)


def mix_of_levels(data, seed):
    """The levels of one category are drawn a little more or less often."""
    x, y, _ = tables.draw(data, None, 0, 4 * seed + seed % 3, 1500)
    rng = np.random.default_rng(seed)
    levels, names = y[rng.choice(y.select_dtypes(exclude="number").columns)].factorize()
    return x[:1000], y[rng.random(len(y)) < rng.uniform(0.4, 1, len(names))[levels]]


def unequal(data, seed):
    """2,000 rows against 60, in which one measurement is higher."""
    x, y, _ = tables.draw(data, None, 0, seed, 2000)
    column = np.random.default_rng(seed).choice(measurements(x))
    rank = y[column].rank(pct=True).fillna(0.5)
    return x, y.sample(60, weights=0.15 + rank, random_state=seed)


def strays(data, seed):
    """Sixteen cells in 1,500 are far too large, or hold a default."""
    x, y, _ = tables.draw(data, None, 0, seed, 1500)
    column = np.random.default_rng(seed).choice(measurements(x))
    odd = y[column].abs() * 100 + 1 if seed % 8 < 4 else -1
    return x, y.assign(**{column: y[column].mask(y.index % 94 == 0, odd)})


def dependent(data, seed):
    draw, shift = DESIGNS[in_turn(["weeks", "bare_log", "days"], seed)]
    return draw(np.random.default_rng(seed), 0.8 * shift)


SUITES = fault, strays, mix_of_levels, textbook, unequal, dependent


def rejects(part, suite, data, seed):
    samples = suite(data, seed)
    with switched_off(part):
        return compare(*samples, permutations=499, seed=seed).reject


def main():
    arguments = parser_for(__doc__, 252).parse_args()
    names = (suite.__name__.replace("_", " ") for suite in SUITES)
    heading("Power, and its change without each part", "part", *names)

    def powers(part):
        return np.array(
            [repeat(arguments, rejects, part, own, arguments.data).mean() for own in SUITES]
        )

    row("all", *(whole := powers(None)))
    for part in *(own.__name__ for own in views.VIEWS), *CORRECTIONS:
        if wanted(arguments, part):
            row(
                part.lower() if part not in CORRECTIONS else part,
                *(f"{gap:+.2f}" for gap in powers(part) - whole),
            )


if __name__ == "__main__":
    main()
