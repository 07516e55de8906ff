"""The rank paper's procedure. Its peaks are kept if the calibrated scan confirms them."""

from dataclasses import replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.changes import Change, join
from twosample_cli.core.changepoint.moves import Move
from twosample_cli.core.changepoint.search.signals import Break
from twosample_cli.core.changepoint.sliding import RankScan, matched_filter, peaks
from twosample_cli.core.transport.reference import reference_points
from twosample_cli.errors import InputError
from twosample_cli.methods.base import column_owners
from twosample_cli.methods.changepoint.part import Outcome, Part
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


def paper_window(length: int) -> int:
    return min(int(np.clip(length // 8, *USUAL_WINDOWS)), length // 2)


def slide_ranks(
    part: Part, steps: Outcome, window: int, settings: SeriesSettings, rng: np.random.Generator
) -> Outcome:
    """`steps` is what the calibrated scan found."""
    if window > LONGEST_WINDOW:
        raise InputError(
            f"A sliding rank statistic takes a --window of {LONGEST_WINDOW:,} at most."
        )
    stride = settings.stride or max(1, window // 10)
    settings.require("stride", stride <= window, f"at most the window, {window}")
    values = part.series.values[part.rows]
    name, filtering = settings.statistic or "soft-rank", settings.filter or "matched"
    epsilon = settings.epsilon or (default_epsilon(values) if name == "soft-rank" else None)
    positions = np.arange(window, len(values) - window + 1, stride)
    reference = reference_points(2 * window, values.shape[1], rng, hard=epsilon is None)
    if settings.recent:
        positions = positions[
            min(np.searchsorted(positions, len(values) - settings.recent), len(positions) - 1) :
        ]
    raw = RankScan(values, reference, epsilon).statistics(positions)
    filtered = matched_filter(raw, window / stride) if filtering == "matched" else raw
    curves = positions, raw, filtered, settings.threshold
    parameters = {"statistic": name, "stride": stride, "filter": filtering, "epsilon": epsilon}

    tops = peaks(filtered, window / stride)
    if settings.threshold is None:
        kept = [own for own in steps.changes if abs(positions[tops] - own[0].place).min() <= window]
        best = max((score for _, score in kept), default=0 if steps.changes else steps.surprise)
        return Outcome(best, kept, curves, parameters)
    # Two peaks may be refined to one row: the higher stands.
    changes = {}
    for top in sorted(
        (top for top in tops if filtered[top] > settings.threshold), key=filtered.item
    ):
        change = _change_near(part, int(positions[top]), window)
        change = replace(change, place=int(positions[top])) if stride == 1 else change
        changes[change.place] = change, float(filtered[top])
    return Outcome(steps.surprise, [changes[at] for at in sorted(changes)], curves, parameters)


def _change_near(part: Part, place: int, window: int) -> Change:
    """The strongest that the calibrated scan weighed within half a window; or else one of no
    evidence, in the column whose mean moved most."""
    near = (move for move in part.moves if 2 * abs(move.found.place - place) <= window)
    unproven = Change(place, 0.0, (_largest_move(part, place, window),))
    return max(join(near, window), key=lambda change: change.surprise, default=unproven)


def _largest_move(part: Part, place: int, window: int) -> Move:
    encoding, rows = part.series.encoding, part.raw[place - window : place + window]
    encoded: Array = encoding.encode(rows)
    gaps = np.abs(encoded[:window].mean(axis=0) - encoded[window:].mean(axis=0))
    index = int(column_owners(part.series)[gaps.argmax()])
    column, values = encoding.columns[index], rows[:, index]
    feature = int(gaps.argmax()) - column.features.start
    kind, level = "level", None
    if not np.isfinite(values).all():
        kind, values = "missing", ~np.isfinite(values)
    elif column.levels:
        level, values = feature, values == feature
    found = Break(place, False, 0.0, 0.0, (place, place), window, 1, (gaps[:0], gaps[:0]))
    before, after = float(values[:window].mean()), float(values[window:].mean())
    return Move(kind, found, before, after, (index,), level)
