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

RUN = 32  # speed: windows that start from their neighbour's potential, on any number of workers


@dataclass(frozen=True)
class RankScan:
    series: Array
    reference: Array  # as many points as rows are ranked together
    epsilon: float | None  # None for hard ranks

    def energies(self, starts: Array, contrasts: Array, step: str) -> Array:
        """C K C' for the rows from each start, where K is the energy kernel of their ranks."""
        runs = [starts[part] for part in blocks(len(starts), 1, RUN)]
        found = ordered_map(
            lambda run: [contrasts @ k @ contrasts.T for k in self._along(run)], runs
        )
        return np.concatenate(list(track(found, step, len(runs))))

    def statistics(self, positions: Array) -> Array:
        """Between the window before each position and the window from it on."""
        window = len(self.reference) // 2
        contrast = Design.of_rows([window, window]).contrast()[None]
        return self.energies(positions - window, contrast, "Sliding the window")[:, 0, 0]

    def best_split(self, position: int, places: Array) -> int:
        """The place, of some near `position`, that parts its two windows' ranks best."""
        rows = len(self.reference)
        (kernel,) = self._along(np.array([position - rows // 2]))
        sizes = places - position + rows // 2
        contrasts = (np.arange(rows) < sizes[:, None]) - sizes[:, None] / rows
        scores = np.vecdot(contrasts @ kernel, contrasts) / (sizes * (rows - sizes))
        return int(places[scores.argmax()])

    def _along(self, starts: Array) -> Iterator[Array]:
        potential = None
        for start in starts:
            rows = self.series[start : start + len(self.reference)]
            ranked = (
                hard_ranks(rows, self.reference, potential)
                if self.epsilon is None
                else soft_ranks(rows, self.reference, self.epsilon, potential)
            )
            potential = ranked.potential
            yield gram(ranked.ranks, ranked.ranks, "energy")


def matched_taps(reach: float) -> Array:
    """One change leaves the peak (1 - |t| / reach)^2, which these weights keep at its height."""
    shape = np.square(1 - np.abs(np.arange(-int(reach), int(reach) + 1)) / reach)
    return shape / (shape @ shape)


def filtered(statistics: Array, taps: Array) -> Array:
    """The convolution with the taps, centred, and as long as the statistics."""
    return np.convolve(statistics, taps)[len(taps) // 2 :][: len(statistics)]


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
