"""A note where a later sample has near copies of the first one's rows."""

from collections.abc import Iterator

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.copies import nearly_copied
from twosample_cli.data.samples import Samples
from twosample_cli.methods.compare.words import percent
from twosample_cli.result import Note

TRIED_ROWS, ORIGINAL_CELLS = 100, 200_000  # speed; among more rows, copies are counted pro rata
FEWEST_COPIES = 5


def near_copies(samples: Samples, rng: np.random.Generator) -> Iterator[Note]:
    encoding, first = samples.encoding, samples.raw[0]
    numeric = np.array([not column.levels for column in encoding.columns])
    if numeric.sum() < 2 or len(first) < 4 * FEWEST_COPIES:
        return
    # Run 3 of a benchmark is no copy of run 3 in another file.
    measured = np.array([not _is_a_grid(cells) for cells in first.T[numeric]])

    def points(raw: Array, most: int) -> Array:
        rows = raw[rng.choice(len(raw), min(most, len(raw)), replace=False)]
        # Any other level is a long way off, whatever its number.
        angles = np.nan_to_num(rows[:, ~numeric], nan=-1) * np.pi * (3 - np.sqrt(5))
        numbers = encoding.scaling.apply(rows[:, numeric]) * measured
        return np.hstack([numbers, np.cos(angles), np.sin(angles)])

    originals = points(first, max(ORIGINAL_CELLS // len(numeric), 500))
    for name, raw in zip(samples.names[1:], samples.raw[1:], strict=True):
        copied = nearly_copied(points(raw, TRIED_ROWS), originals)
        if copied.sum() >= FEWEST_COPIES:
            own = np.arange(min(TRIED_ROWS, len(originals)))
            usual = nearly_copied(originals[own], originals, own).mean()
            if copied.sum() >= FEWEST_COPIES + 4 * usual * len(copied):
                share = percent(min(1, (copied.mean() - usual) * len(first) / len(originals)))
                yield Note(
                    "near-copies",
                    f"About {share} of the rows of {name} are near copies of rows of "
                    f"{samples.names[0]}. Copies make samples look more alike than they are, and "
                    "synthetic ones give the originals away.",
                )


def _is_a_grid(cells: Array) -> bool:
    """Whether every value occurs equally often, and more than once."""
    count = np.count_nonzero(cells == cells[0])
    if count < 2 or len(cells) % count:
        return False
    return bool((np.unique(cells, return_counts=True)[1] == count).all())
