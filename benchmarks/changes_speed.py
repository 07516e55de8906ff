"""Time and memory of changepoint, as a whole process on CSV.

python -m benchmarks.changes_speed [--data FOLDER]
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import FLOOR, TWOSAMPLE, process, save, script
from benchmarks.trials import heading, parser_for, row


def generated(folder):
    """White noise with one step; and random walks, on which the search works hardest."""
    rng = np.random.default_rng(0)
    for shape in (1000, 400), (1000, 2000), (28_000, 3), (1_000_000, 3):
        rows = rng.normal(size=shape)
        rows[len(rows) // 2 :, 0] += 1
        yield f"{shape[0]:,} x {shape[1]:,}", save(folder / "a.csv", rows)
    yield (
        "1,000 x 400, random walks",
        save(folder / "a.csv", rng.normal(size=(1000, 400)).cumsum(0)),
    )


def measure(name, path):
    ours, floor = process(TWOSAMPLE, "changepoint", path), script(FLOOR, path)
    row(name, ours, floor, f"{ours.seconds / floor.seconds:.1f}")


def main():
    data = parser_for(__doc__, 1).parse_args().data
    heading(
        "The floor imports typer, numpy and pyarrow, and reads", "series", "ours", "floor", "floors"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, path in generated(Path(folder)):
            measure(name, path)
    for name in ("hasc/person020051.csv", "series/nyc_taxi.csv") if data else ():
        measure(name, data / name)


if __name__ == "__main__":
    main()
