"""Which peaks of the sliding rank energy are changes, judged by the noise between them."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.shocks import block_rows
from twosample_cli.core.changepoint.peak_law import PeakLaw, Sweep, cosines
from twosample_cli.core.changepoint.search.regimes import switches
from twosample_cli.core.changepoint.sliding import RankScan

OVERLAP = 5  # level: windows over each row, so that one fits between any two peaks
SLACK = 0.1  # power: the share of a window at each end in which a change does no harm


@dataclass(frozen=True)
class Noise:
    """Single windows all along a series, each ranked on its own."""

    starts: Array
    window: int
    grams: Array  # windows x cosines x cosines
    switching: bool

    @classmethod
    def of(cls, scan: RankScan, first: int) -> Noise:
        """From the row `first` on."""
        window = len(scan.reference)
        starts = np.arange(first, len(scan.series) - window + 1, max(1, window // OVERLAP))
        grams = scan.energies(starts, cosines(window), "Measuring the noise")
        return cls(starts, window, grams, _switching(scan.series))

    def judge(
        self, places: Array, heights: Array, sweep: Sweep, alpha: float
    ) -> tuple[Array, PeakLaw]:
        """Each peak's p-value, and the law of the last that were weighed.

        A change would pass for noise, so every peak is first taken for one, and the windows across
        it are set aside. Those of the peaks that fail come back, until the rest all pass.
        """
        p_values, kept = np.zeros(len(places)), np.arange(len(places))
        middles = (self.starts[1:] + self.starts[:-1]) / 2
        sides = middles.searchsorted(places[:, None] - [self.window, 0])  # the nearest windows
        while True:
            law = self._law(places[kept], sweep)
            energies = np.einsum("wkk->wk", self.grams)[:, : law.count].mean(axis=1)
            for peak in kept:
                own = law.p_value(heights[peak], energies[sides[peak]].mean())
                p_values[peak] = max(p_values[peak], own)
            passing = kept[p_values[kept] <= alpha]
            if len(passing) in (0, len(kept)):
                return p_values, law
            kept = passing

    def _law(self, changes: Array, sweep: Sweep) -> PeakLaw:
        slack = SLACK * self.window
        before_end = changes.searchsorted(self.starts + self.window - slack)
        clean = before_end == changes.searchsorted(self.starts + slack, "right")
        clean |= ~clean.any()
        windows = 1 + np.minimum(np.diff(self.starts[clean]) / self.window, 1).sum()
        return PeakLaw.fit(self.grams, clean, windows, sweep, self.switching)


def _switching(series: Array) -> bool:
    """Whether some column plainly switches between quiet and loud, by the default scan's rule."""
    if not (size := block_rows(len(series))):
        return False
    for column in series.T:
        moves = np.abs(np.diff(column))
        if np.count_nonzero(moves) > len(moves) / 2:  # the spread of a flag says nothing of regimes
            spreads = moves[: len(moves) // size * size].reshape(-1, size).mean(axis=1)
            if switches(np.log(spreads + 1e-3 * spreads.mean())):
                return True
    return False
