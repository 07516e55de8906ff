"""The rank paper's scan: a rank energy between two sliding windows, filtered, and its peaks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.core.kernels import gram
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.transport.ranks import hard_ranks, soft_ranks
from twosample_cli.parallel import ordered_map
from twosample_cli.progress import track

RUN = 32  # windows that start from their neighbour's potential, whatever the number of workers


@dataclass(frozen=True)
class RankScan:
    series: Array
    reference: Array  # two windows' worth of points
    epsilon: float | None  # None for hard ranks

    def statistics(self, positions: Array) -> Array:
        """Between the window before each position and the window from it on."""
        runs = [positions[part] for part in blocks(len(positions), 1, RUN)]
        found = ordered_map(lambda run: list(self._along(run)), runs)
        return np.concatenate(list(track(found, "Sliding the window", len(runs))))

    def _along(self, positions: Array) -> Iterator[float]:
        window, potential = len(self.reference) // 2, None
        contrast = Design.of_rows([window, window]).contrast()
        for position in positions:
            rows = self.series[position - window : position + window]
            ranked = (
                hard_ranks(rows, self.reference, potential)
                if self.epsilon is None
                else soft_ranks(rows, self.reference, self.epsilon, potential)
            )
            potential = ranked.potential
            yield float(contrast @ gram(ranked.ranks, ranked.ranks, "energy") @ contrast)


def matched_filter(statistics: Array, reach: float) -> Array:
    """One change leaves the peak (1 - |t| / reach)^2, which this keeps at its height."""
    offsets = np.arange(-int(reach), int(reach) + 1)
    shape = np.square(1 - np.abs(offsets) / reach)
    smoothed = np.convolve(statistics, shape / (shape @ shape))
    return smoothed[int(reach) : int(reach) + len(statistics)]


def peaks(curve: Array, apart: float) -> list[int]:
    """Local maxima, each more than `apart` from every higher one that is kept."""
    padded = np.pad(curve, 1, constant_values=-np.inf)
    tops = np.flatnonzero((curve > padded[:-2]) & (curve >= padded[2:]))
    taken, kept = np.zeros(len(curve), bool), []
    for top in tops[np.argsort(-curve[tops], kind="stable")].tolist():
        if not taken[top]:
            kept.append(top)
            taken[max(0, top - int(apart)) : top + int(apart) + 1] = True
    return sorted(kept)
