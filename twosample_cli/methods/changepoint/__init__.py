"""changepoint: when a series changed, with a stated chance of any false change."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from twosample_cli.core.changepoint.changes import Change, along_rows, crowded, join
from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS, Demand
from twosample_cli.core.resampling.pvalue import Decision, decide
from twosample_cli.data.phrases import listing
from twosample_cli.data.samples import Series
from twosample_cli.errors import InputError
from twosample_cli.methods.base import Finding, Method
from twosample_cli.methods.changepoint.paper import THRESHOLD_NOTE, Slide
from twosample_cli.methods.changepoint.part import Outcome, Part, highest_when_shuffled
from twosample_cli.methods.changepoint.settings import SeriesSettings
from twosample_cli.parallel import ONE_BLAS_THREAD
from twosample_cli.progress import track
from twosample_cli.result import Note
from twosample_cli.result.series import Background, ChangePoint

FEWEST_SERIES_ROWS = 15  # level: fewer cannot show their noise
MOST_SCANS = 50_000  # speed: series times columns and levels; each takes a few milliseconds
LEAST_P = 1e-300  # a numerical guard: near the smallest double


def run(series: Series, settings: SeriesSettings, rng: np.random.Generator) -> Finding:
    """Find the rows at which a series changed, and what moved there."""
    spans, notes = _long_enough(series, settings)
    demand = Demand(-2 * math.log(settings.alpha), settings.window or FEWEST_ROWS, settings.recent)
    demand = demand.among(len(spans))
    window = settings.window
    if settings.slides_ranks:
        window = settings.sliding_window(min(rows.stop - rows.start for _, rows in spans))
        parts = [Part.bare(series, *span, demand) for span in spans]
        slide = Slide(window, settings, len(parts), rng)
        null = _shuffled(lambda: max(map(slide.highest_when_shuffled, parts)), settings)
        outcomes = [slide(part, _decision(0, null, settings.alpha).threshold) for part in parts]
    else:
        scanned = (Part.scanned(series, *span, settings.period_lengths, demand) for span in spans)
        with ONE_BLAS_THREAD:  # the products are small, and threads only wait for one another
            parts = list(track(scanned, "Scanning", len(spans)) if len(spans) > 1 else scanned)
        notes += tuple(_code_notes(parts))
        parts = [replace(part, moves=crowded(part.moves, demand.suspects)) for part in parts]
        null = _shuffled(lambda: highest_when_shuffled(parts, rng), settings)
        outcomes = [_steps(part, _decision(0, null, settings.alpha).threshold) for part in parts]
    decision = _decision(max(outcome.surprise for outcome in outcomes), null, settings.alpha)
    if settings.threshold is not None:
        highest = max(outcome.peak for outcome in outcomes)
        decision = replace(decision, statistic=highest, threshold=settings.threshold)
        notes += (THRESHOLD_NOTE,)

    def point(part: Part, change: Change, statistic: float) -> ChangePoint:
        p_value = _decision(change.surprise, null, settings.alpha).p_value
        return part.point(change, statistic, p_value)

    pairs = zip(parts, outcomes, strict=True)
    points = tuple(point(part, *found) for part, own in pairs for found in own.changes)
    details: dict[str, object] = {
        "change_points": points,
        "background": (backgrounds := tuple(own for part in parts for own in part.backgrounds())),
        "pictures": tuple(map(Part.picture, parts, outcomes, strict=True)),
    }
    if not points:
        weighed = [(part, move) for part in parts for move in part.moves]
        if weighed:
            part, best = max(weighed, key=lambda pair: pair[1].found.surprise)
            details["candidate"] = point(part, join([best], FEWEST_ROWS)[0], best.found.surprise)
        notes += tuple(_drift_notes(backgrounds))
    return Finding(
        decision,
        {"window": window, **outcomes[0].parameters},
        details,
        rows_used=(sum(len(part.raw) for part in parts),),
        notes=notes,
        reject=bool(points),
    )


def _shuffled(highest: Callable[[], float], settings: SeriesSettings) -> np.ndarray | None:
    if not (count := settings.permutations):
        return None
    return np.array([highest() for _ in track(range(count), "Permuting", count)])


def _long_enough(
    series: Series, settings: SeriesSettings
) -> tuple[list[tuple[str | None, slice]], tuple[Note, ...]]:
    source, window = series.names[0], settings.window or 0
    if (scans := len(series.parts) * series.encoding.width) > MOST_SCANS:
        raise InputError(
            f"{source}: its {len(series.parts):,} series times their columns and levels make "
            f"{scans:,}, and the limit is {MOST_SCANS:,}. Choose fewer with --columns."
        )
    lengths = [rows.stop - rows.start for _, rows in series.parts]
    longest, fewest = max(lengths), max(FEWEST_SERIES_ROWS, 2 * window)
    has = f"the longest of its {len(lengths):,} has" if len(lengths) > 1 else "has"
    if longest < FEWEST_SERIES_ROWS:
        raise InputError(
            f"{source}: a series needs {FEWEST_SERIES_ROWS} rows or more, and {has} {longest}."
        )
    if longest < fewest:
        raise InputError(
            f"{source}: --window {window} needs {fewest} rows, and there are {longest}. "
            f"Use a window of at most {longest // 2}, or leave it out."
        )
    if 2 * (period := max(settings.period_lengths, default=0)) > longest:
        raise InputError(
            f"{source}: --period {period:g} needs two turns, and there are {longest} rows."
        )
    kept = [part for part, length in zip(series.parts, lengths, strict=True) if length >= fewest]
    short = [
        str(n) for (n, _), length in zip(series.parts, lengths, strict=True) if length < fewest
    ]
    note = Note("short-series", f"Not scanned, with fewer than {fewest} rows: {listing(short)}.")
    return kept, (note,) * bool(short)


def _decision(surprise: float, null: np.ndarray | None, alpha: float) -> Decision:
    """The statistic is -2 log p. With shuffles, it must stand out from theirs as well."""
    bar, p_value = -2 * math.log(alpha), max(math.exp(-surprise / 2), LEAST_P)
    p_value = min(p_value, alpha) if surprise > bar else max(p_value, math.nextafter(alpha, 1))
    if null is None:
        return Decision(surprise, bar, p_value)
    exact = decide(np.append(surprise, null), alpha)
    return Decision(surprise, max(bar, exact.threshold), max(p_value, exact.p_value), null)


def _steps(part: Part, bar: float) -> Outcome:
    shortest, length = part.demand.shortest, len(part.raw)
    changes = join((move for move in part.moves if move.found.surprise > bar), shortest)
    positions = np.arange(shortest, length - shortest + 1)
    plain, scores = (
        curve[shortest : length - shortest + 1] for curve in along_rows(part.moves, length)
    )
    return Outcome(
        max((move.found.surprise for move in part.moves), default=0.0),
        [(change, change.surprise) for change in changes],
        (positions, plain, scores, bar),
        {"statistic": "steps", "windows": [shortest]},
    )


def _code_notes(parts: list[Part]) -> Iterator[Note]:
    coded: dict[float, dict[str, None]] = {}
    for part in parts:
        for column, model in zip(part.series.encoding.columns, part.models, strict=True):
            if model.empty_code is not None:
                coded.setdefault(model.empty_code, {})[column.name] = None
    for code, names in coded.items():
        yield Note("empty-code", f"{code:.15g} is taken as an empty cell in {listing([*names])}.")


def _drift_notes(backgrounds: tuple[Background, ...]) -> Iterator[Note]:
    if name := next((own.column for own in backgrounds if own.trend), None):
        yield Note("drift", f"{name} drifts over the series. Steady drift is not a change point.")


CHANGEPOINT = Method(
    "changepoint",
    SeriesSettings,
    run,
    takes_series=True,
    undecided={"change_points": (), "background": ()},
)
