"""The rank paper's procedure, with the threshold that it lacks."""

import math
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.changes import Change
from twosample_cli.core.changepoint.peak_law import Sweep
from twosample_cli.core.changepoint.peak_test import Noise
from twosample_cli.core.changepoint.sliding import RankScan, filtered, matched_taps, peaks
from twosample_cli.core.transport.reference import reference_points
from twosample_cli.core.transport.rows import typical_radius
from twosample_cli.methods.changepoint.part import Outcome, Part
from twosample_cli.methods.changepoint.settings import SeriesSettings
from twosample_cli.methods.changepoint.window_moves import moves_at
from twosample_cli.result import Note

# Power: in typical radii of the rows. It is above soft-rank's, since sharper ranks blow up the
# faint drift of a quiet spell; 0.3, 1 and 3 were tried on the HASC series.
EPSILON = 1.0
EARLIER_WINDOWS = 8  # level: with --recent, these show the noise, and where an older change peaks
THRESHOLD_NOTE = Note(
    "uncalibrated",
    "--threshold decided which peaks count, so alpha does not bound the false alarms.",
)


@dataclass(frozen=True)
class Peaks:
    """Those that count, in time order."""

    scan: RankScan
    places: Array
    heights: Array
    surprises: Array
    curves: tuple[Array, Array, Array, float]


@dataclass(frozen=True)
class Slide:
    window: int
    settings: SeriesSettings
    series: int  # that share alpha
    rng: np.random.Generator

    def __call__(self, part: Part, bar: float) -> Outcome:
        """`bar` is the surprise that a change needs, unless a threshold is given."""
        settings, found = self.settings, self._peaks(part.series.values[part.rows], bar)
        given = settings.threshold is not None
        scores = found.heights if given else found.surprises
        kept = np.flatnonzero(scores > (settings.threshold if given else bar))
        places = found.places[kept]
        if self._stride > 1 or not given:
            places = self._refined(found.scan, places, found.heights[kept])
        changes = [
            (
                Change(place, float(found.surprises[i]), moves_at(part, place, self.window)),
                float(scores[i]),
            )
            for i, place in zip(kept, places.tolist(), strict=True)
        ]
        parameters = {
            "statistic": settings.statistic or "soft-rank",
            "stride": self._stride,
            "filter": settings.filter or "matched",
            "epsilon": found.scan.epsilon,
            "peak_threshold": found.curves[3],
        }
        curves = *found.curves[:3], settings.threshold if given else found.curves[3]
        highest = float(found.heights.max(initial=0))
        return Outcome(float(found.surprises.max(initial=0)), changes, curves, parameters, highest)

    def highest_when_shuffled(self, part: Part) -> float:
        rows = self.rng.permutation(part.series.values[part.rows])
        return float(self._peaks(rows, -2 * math.log(self.settings.alpha)).surprises.max(initial=0))

    @property
    def _stride(self) -> int:
        return self.settings.stride or max(1, self.window // 10)

    def _first(self, length: int) -> int:
        """The earliest row at which a change counts."""
        recent = length - (self.settings.recent or length)
        return min(max(self.window, recent), length - self.window)

    def _peaks(self, rows: Array, bar: float) -> Peaks:
        settings, window, stride = self.settings, self.window, self._stride
        hard = settings.statistic == "rank-energy"
        epsilon = None if hard else settings.epsilon or EPSILON * typical_radius(rows)
        scan, single = (
            RankScan(rows, reference_points(size, rows.shape[1], self.rng, hard), epsilon)
            for size in (2 * window, window)
        )
        first = self._first(len(rows))
        start = max(window, first - EARLIER_WINDOWS * window // stride * stride)
        positions = np.arange(start + (first - start) % stride, len(rows) - window + 1, stride)
        raw = scan.statistics(positions)
        taps = np.ones(1) if settings.filter == "none" else matched_taps(window / stride)
        curve = filtered(raw, taps)
        tops = np.array(peaks(curve, window / stride))
        sweep = Sweep.of(taps, stride / window, int((positions >= first).sum()))
        alpha = math.exp(-bar / 2) / self.series
        noise = Noise.of(single, int(positions[0]) - window)
        p_values, law = noise.judge(positions[tops], curve[tops], sweep, alpha)
        counted = positions[tops] >= first
        surprises = -2 * np.log((self.series * p_values[counted]).clip(1e-300, 1)) + 0.0
        curves = positions, raw, curve, law.threshold(alpha)
        return Peaks(scan, positions[tops[counted]], curve[tops[counted]], surprises, curves)

    def _refined(self, scan: RankScan, tops: Array, heights: Array) -> Array:
        """Each peak's best row, from the highest on, and still a window from its neighbours."""
        window, length = self.window, len(scan.series)
        reach = min(max(window // 4, self._stride), window - 1)
        places = np.array([self._first(length) - window, *tops, length])
        for i in np.argsort(-heights):
            low = max(tops[i] - reach, places[i] + window)
            high = min(tops[i] + reach, places[i + 2] - window)
            places[i + 1] = scan.best_split(int(tops[i]), np.arange(low, high + 1))
        return places[1:-1]
