"""The rank paper's procedure. Its peaks are kept if the calibrated scan confirms them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.core.scan.calibration import Calibrated
from twosample_cli.core.scan.changes import Change, change_near, pick_changes
from twosample_cli.core.scan.features import Watched
from twosample_cli.core.scan.sliding import RankScan, matched_filter, peaks
from twosample_cli.core.transport.reference import reference_points
from twosample_cli.errors import InputError
from twosample_cli.methods.changepoint.settings import SeriesSettings
from twosample_cli.methods.ranking import default_epsilon
from twosample_cli.result import Note

USUAL_WINDOWS = 10, 250
LONGEST_WINDOW = 2_500
THRESHOLD_NOTE = Note(
    "uncalibrated",
    "--threshold decided which peaks count, so alpha does not bound the false alarms. "
    "The p-values are those of the calibrated scan at the same rows.",
)


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    changes: list[tuple[Change, float]]  # each with its score in the calibrated scan
    curves: tuple[Array, Array, Array, float | None]  # as the last fields of `Scan`
    parameters: dict[str, Any]
    notes: tuple[Note, ...] = ()


def paper_window(length: int) -> int:
    return min(int(np.clip(length // 8, *USUAL_WINDOWS)), length // 2)


def slide_ranks(
    values: Array,
    watched: Watched,
    scan: Calibrated,
    window: int,
    settings: SeriesSettings,
    rng: np.random.Generator,
) -> Outcome:
    if window > LONGEST_WINDOW:
        raise InputError(
            f"A sliding rank statistic takes a --window of {LONGEST_WINDOW:,} at most."
        )
    stride = settings.stride or max(1, window // 10)
    settings.require("stride", stride <= window, f"at most the window, {window}")
    name, filtering = settings.statistic or "soft-rank", settings.filter or "matched"
    epsilon = settings.epsilon or (default_epsilon(values) if name == "soft-rank" else None)
    positions = np.arange(window, len(values) - window + 1, stride)
    reference = reference_points(2 * window, values.shape[1], rng, hard=epsilon is None)
    raw = RankScan(values, reference, epsilon).statistics(positions)
    filtered = matched_filter(raw, window / stride) if filtering == "matched" else raw
    curves = positions, raw, filtered, settings.threshold
    parameters = {"statistic": name, "stride": stride, "filter": filtering, "epsilon": epsilon}

    tops = peaks(filtered, window / stride)
    if settings.threshold is None:
        confirmed = _confirmed(positions[tops], window, watched, scan, settings.alpha)
        return Outcome(*confirmed, curves, parameters)
    changes = []
    for top in (top for top in tops if filtered[top] > settings.threshold):
        change = change_near(watched.features, scan.curves[-1], int(positions[top]))
        position = int(positions[top]) if stride == 1 else change.position
        changes.append((Change(position, float(filtered[top]), change.moved), change.score))
    decision = Decision(float(filtered.max()), settings.threshold, scan.decision.p_value)
    return Outcome(decision, _once(changes), curves, parameters, (THRESHOLD_NOTE,))


def _confirmed(
    tops: Array, window: int, watched: Watched, scan: Calibrated, alpha: float
) -> tuple[Decision, list[tuple[Change, float]]]:
    """The calibrated scan's changes that lie within a window of a peak."""
    found = pick_changes(watched.features, scan.curves, scan.decision.threshold)
    kept = [(c, c.score) for c in found if np.abs(tops - c.position).min() <= window]
    best = max((score for _, score in kept), default=0 if found else scan.decision.statistic)
    return replace(scan.decision, statistic=best, p_value=scan.p_value(best, alpha)), kept


def _once(changes: list[tuple[Change, float]]) -> list[tuple[Change, float]]:
    """Two peaks may have been refined to one row: the higher stands."""
    return list({pair[0].position: pair for pair in sorted(changes)}.values())
