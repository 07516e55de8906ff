"""The numbers that a picture draws. Tests fill these in, so that rendering computes nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.result.batches import Drift
from twosample_cli.result.locations import Scatter
from twosample_cli.result.series import Scan


@dataclass(frozen=True)
class Histogram:
    """One column's shares in each sample: over `edges` for numbers, by `levels` for categories."""

    title: str
    shares: tuple[NDArray[Any], NDArray[Any]]
    edges: NDArray[Any] | None = None
    levels: tuple[str, ...] = ()
    logarithmic: bool = False
    dated: bool = False  # the edges are seconds since 1970


Picture = Scatter | Histogram | Scan | Drift


def drawable(values: NDArray[Any]) -> NDArray[Any]:
    """Bins and axes need room beyond their last value, which the largest floats do not leave."""
    return np.where(np.isinf(values), values, values.astype(float).clip(-1e150, 1e150))
