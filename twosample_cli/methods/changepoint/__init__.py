"""changepoint: when a series changed, with a stated chance of any false change."""

from typing import Any

import numpy as np

from twosample_cli.core.scan.calibration import Calibrated, calibrate
from twosample_cli.core.scan.changes import Change, along_rows, pick_changes
from twosample_cli.core.scan.features import Watched
from twosample_cli.core.scan.windows import ladder, ladder_from
from twosample_cli.data.samples import Series
from twosample_cli.errors import InputError
from twosample_cli.methods.base import Finding, Method, column_owners
from twosample_cli.methods.changepoint.paper import Outcome, paper_window, slide_ranks
from twosample_cli.methods.changepoint.settings import SeriesSettings
from twosample_cli.result import ChangePoint, Note
from twosample_cli.result.series import Scan

FEWEST_ROWS = 15
DRIFT = 0.8  # the correlation of a column with time that earns a note


def run(series: Series, settings: SeriesSettings, rng: np.random.Generator) -> Finding:
    """Find the rows at which a series changed, and the columns that did."""
    length = len(series.values)
    _require_length(series.names[0], length, settings.window)
    watched = Watched.of(series.values)
    window = settings.window or (paper_window(length) if settings.slides_ranks else None)
    rungs = ladder_from(window, length) if window else ladder(length, watched.memory)
    scan = calibrate(watched, rungs, settings.permutation_count(), settings.alpha, rng)
    if window and settings.slides_ranks:
        outcome = slide_ranks(series.values, watched, scan, window, settings, rng)
    else:
        outcome = _steps(watched, scan, [rung.rows for rung in rungs])
    points = tuple(
        _point(change, scan.p_value(score, settings.alpha), watched, series)
        for change, score in outcome.changes
    )
    picture = Scan(
        tuple(column.name for column in series.encoding.columns),
        series.raw,
        series.file_rows,
        series.times,
        tuple(change.position for change, _ in outcome.changes),
        *outcome.curves,
    )
    return Finding(
        outcome.decision,
        {"window": window, **outcome.parameters},
        {"change_points": points, "pictures": (picture,)},
        notes=outcome.notes + (() if points else _drift_notes(series)),
        calibration="bootstrap",
        reject=bool(points),
    )


def _require_length(name: str, length: int, window: int | None) -> None:
    if length < FEWEST_ROWS:
        raise InputError(f"{name}: a series needs {FEWEST_ROWS} rows or more, and has {length}.")
    if window and length < 2 * window:
        raise InputError(
            f"{name}: --window {window} needs {2 * window} rows, and there are {length}. "
            f"Use a window of at most {length // 2}, or leave it out."
        )


def _steps(watched: Watched, scan: Calibrated, windows: list[int]) -> Outcome:
    threshold, length = scan.decision.threshold, watched.features.shape[1]
    changes = pick_changes(watched.features, scan.curves, threshold)
    positions = np.arange(min(windows), length - min(windows) + 1)
    plain, scores = (curve[positions] for curve in along_rows(scan.curves, length))
    return Outcome(
        scan.decision,
        [(change, change.score) for change in changes],
        (positions, plain, scores, threshold),
        {"statistic": "steps", "windows": windows},
    )


def _point(change: Change, p_value: float, watched: Watched, series: Series) -> ChangePoint:
    columns, owners = series.encoding.columns, column_owners(series)
    names = dict.fromkeys(columns[owners[i]].name for i in watched.behind(change.moved))
    index = int(series.file_rows[change.position])
    return ChangePoint(
        index, _time(series.times, change.position), change.score, p_value, (*names,)
    )


def _time(times: Any, position: int) -> str | float | None:
    if times is None:
        return None
    if times.dtype.kind == "M":
        return str(times[position])
    value = float(times[position])
    return int(value) if value.is_integer() else value


def _drift_notes(series: Series) -> tuple[Note, ...]:
    values = series.values - series.values.mean(axis=0)
    time = np.linspace(-1, 1, len(values))
    fit = np.abs(time @ values) / (np.linalg.norm(time) * np.linalg.norm(values, axis=0) + 1e-300)
    if fit.max() < DRIFT:
        return ()
    name = series.encoding.feature_names[int(fit.argmax())]
    return (Note("drift", f"{name} drifts over the series. Steady drift is not a change point."),)


CHANGEPOINT = Method(
    "changepoint", SeriesSettings, run, takes_series=True, undecided={"change_points": ()}
)
