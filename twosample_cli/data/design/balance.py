"""Labels can swap within a unit only between samples of about one size.

Otherwise the small sample lacks rare values by chance, and no swap shows how likely that was.
Thinning the large one costs little, since the small one makes most of the noise.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.design.held import Held
from twosample_cli.data.sample.reservoir import row_keys
from twosample_cli.options import FEW_SHARED
from twosample_cli.result import Note

MOST_LOPSIDED = 1.5  # level against power; measured on skewed columns and rare flags
BALANCED = Note(
    "balanced",
    "Labels swap within units, which needs samples of about one size: "
    f"a random {MOST_LOPSIDED:g} times the smallest sample's rows were kept of each.",
)


def balanced(held: Held, units: NDArray[Any]) -> NDArray[Any]:
    """The rows to keep."""
    most = int(MOST_LOPSIDED * held.sizes.min())
    if held.sizes.max() <= most or held.shared(units) <= FEW_SHARED:
        return np.arange(len(held))
    kept = []
    for span in held.spans:
        order = np.argsort(row_keys(held.rows[span], np.uint64(1)))
        kept.append(span.start + np.sort(order[:most]))
    return np.concatenate(kept)
