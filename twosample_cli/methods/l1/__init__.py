"""l1-me and l1-scf: learn a few features on some rows, then test their means on the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array, subsample
from twosample_cli.core.kernels import median_distance
from twosample_cli.core.l1.features import FeatureMap, Fourier, MeanEmbedding
from twosample_cli.core.l1.learning import learn, search_grid
from twosample_cli.core.l1.statistic import Statistic
from twosample_cli.core.survey.weighting import MOST_TESTED, counts
from twosample_cli.data.samples import Holding, Samples
from twosample_cli.errors import InputError
from twosample_cli.methods.base import (
    Finding,
    Method,
    Rows,
    column_starts,
    design_of,
    require_rows,
    split,
)
from twosample_cli.methods.l1.calibration import calibrate
from twosample_cli.methods.l1.locations import describe, kernel_parameters
from twosample_cli.methods.l1.settings import MOST_LOCATIONS, L1Settings
from twosample_cli.result import Note

# Memory: further rows are streamed.
HOLDING = Holding(rows=50_000, cells=4_000_000, spare_cells=4_000_000)
# Speed against power: the training rows of each sample are a fortieth of it, within these bounds.
TRAINING_ROWS = 5_000, 25_000
WINDOW_REACH = 3.0  # power: in bandwidths, where the window is down to 1%
WINDOW_NOTE = Note(
    "window-centred",
    "The paper's window at the origin would miss most rows, so it is centred on their median.",
)


def run_me(samples: Samples, settings: L1Settings, rng: np.random.Generator) -> Finding:
    """Test at a few learned locations, and show where one sample is denser."""
    return _run(samples, settings, rng, fourier=False)


def run_scf(samples: Samples, settings: L1Settings, rng: np.random.Generator) -> Finding:
    """Test at a few learned frequencies; suits fine or repeating structure."""
    return _run(samples, settings, rng, fourier=True)


def _run(
    samples: Samples, settings: L1Settings, rng: np.random.Generator, fourier: bool
) -> Finding:
    statistic = Statistic(settings.norm, settings.whiten)
    parameters: dict[str, Any] = {"norm": settings.norm, "whiten": settings.whiten}
    rank, training, notes = None, None, tuple[Note, ...]()
    if settings.at is not None:
        require_rows(samples, 2)
        features, notes = _given(samples, settings, fourier, rng)
        test, trained = Rows(samples.values, design_of(samples)), (0, 0)
    else:
        most = int(np.clip(min(samples.rows) // 40, *TRAINING_ROWS))
        # A unit that is learned on loses its unheld rows too, so few are.
        most = most if samples.units is None else TRAINING_ROWS[0]
        training, test = split(samples, settings.train_fraction, rng, most)
        trained = training.design.n, len(training.values) - training.design.n
        tested = min(samples.usable_rows) - min(trained)
        problem = training.values, training.design, settings.locations, fourier, statistic, rng
        if settings.optimize == "grid":
            learned = search_grid(*problem)
        else:
            learned = learn(*problem, hedge=tested > MOST_TESTED * min(trained))
        features = learned.features
        if settings.calibration != "asymptotic":  # the closed-form law is that of no ridge
            statistic = replace(statistic, ridge=learned.ridge(tested))
            rank = learned.rank if counts(training.design, tested) else None
        parameters |= {
            "optimize": settings.optimize,
            "start": learned.start,
            "steps": learned.steps,
        }

    values = features(test.values).astype(float, copy=False)
    outcome = calibrate(statistic, features, values, test.design, samples, settings, rng, rank)
    parameters |= kernel_parameters(features, samples.encoding) | outcome.weighted
    parameters |= {"ridge": outcome.statistic.ridge, "training_rows": trained, "form": outcome.form}
    details, found = describe(features, training, test, values, outcome, samples, settings.alpha)
    return Finding(
        outcome.decision,
        parameters,
        details,
        rows_used=tuple(
            rows + own.count for rows, own in zip(trained, outcome.moments, strict=True)
        ),
        notes=(*found, *notes, *outcome.notes),
        calibration=outcome.calibration,
    )


def _given(
    samples: Samples, settings: L1Settings, fourier: bool, rng: np.random.Generator
) -> tuple[FeatureMap, tuple[Note, ...]]:
    """Features at the user's locations, which are in the file's units."""
    encoding, points = samples.encoding, settings.at
    if not 0 < len(points) <= MOST_LOCATIONS:
        raise InputError(f"--at must hold 1 to {MOST_LOCATIONS} locations, not {len(points)}.")
    pooled = subsample(samples.values, 2 * HOLDING.rows, rng)
    weights = np.full(pooled.shape[1], 1 / (settings.bandwidth or median_distance(pooled, rng)))
    if not fourier:
        return MeanEmbedding(encoding.encode(points), weights), ()
    centred = Fourier(_frequencies(points, samples), weights, np.median(pooled, axis=0))
    if encoding.scaling.kind != "none":
        return centred, ()
    # The paper's window is at the origin, which serves only if the rows are near it.
    if np.median(np.linalg.norm(pooled * weights, axis=1)) > WINDOW_REACH:
        return centred, (WINDOW_NOTE,)
    return replace(centred, centre=0 * weights), ()


def _frequencies(points: Array, samples: Samples) -> Array:
    encoding = samples.encoding
    if any(column.levels for column in encoding.columns) or not np.isfinite(points).all():
        raise InputError(
            "--at gives l1-scf frequencies, which need columns of numbers and no empty cells. "
            "Leave categories out with --exclude."
        )
    frequencies = np.zeros((len(points), len(encoding.scales)))
    frequencies[:, column_starts(samples)] = points
    return frequencies * encoding.scales


L1_ME = Method("l1-me", L1Settings, run_me, HOLDING)
L1_SCF = Method("l1-scf", L1Settings, run_scf, HOLDING)
