"""What a test is made of, and the steps that several tests share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.permutation import Decision
from twosample_cli.data.load import Holding
from twosample_cli.data.samples import Dataset, Samples
from twosample_cli.errors import InputError
from twosample_cli.options import Settings
from twosample_cli.result import Calibration, Note, Result, SampleSize
from twosample_cli.result.pictures import Scatter

PICTURE_ROWS = 1500


@dataclass(frozen=True)
class Finding:
    """A test's part of the result. `details` are further fields of `Result`."""

    decision: Decision
    parameters: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)
    rows_used: tuple[int, ...] | None = None  # when not every held row
    notes: tuple[Note, ...] = ()
    calibration: str | None = None  # when neither "permutation" nor "asymptotic"


@dataclass(frozen=True)
class Method:
    """One test. `run(data, settings, rng)` gives a Finding, and its docstring is the help."""

    name: str
    settings: type[Settings]
    run: Callable[[Any, Any, np.random.Generator], Finding]
    holding: Holding = field(default_factory=Holding)
    takes_series: bool = False


def assemble(
    name: str, data: Dataset, held: tuple[int, ...], settings: Settings, finding: Finding
) -> Result:
    decision = finding.decision
    draws = None if decision.null is None else len(decision.null)
    kind = finding.calibration or ("permutation" if draws else "asymptotic")
    sizes = zip(data.names, data.rows, finding.rows_used or held, strict=True)
    return Result(
        method=name,
        statistic=decision.statistic,
        threshold=decision.threshold,
        p_value=decision.p_value,
        alpha=settings.alpha,
        reject=bool(decision.p_value <= settings.alpha),
        calibration=Calibration(kind, draws),
        samples=tuple(SampleSize(*size) for size in sizes),
        columns=tuple(column.name for column in data.encoding.columns),
        ignored_columns=data.ignored,
        parameters=finding.parameters,
        seed=settings.seed,
        notes=data.notes + finding.notes,
        null=decision.null,
        **finding.details,
    )


def split(
    samples: Samples, fraction: float, rng: np.random.Generator, most: int
) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """Random (training, test) rows of each sample, with at most `most` of each for training."""
    least = 4
    training, test = [], []
    for name, rows in zip(samples.names, (samples.x, samples.y), strict=True):
        cut = min(int(fraction * len(rows)), most)
        if min(cut, len(rows) - cut) < least:
            needed = int(np.ceil(least / min(fraction, 1 - fraction)))
            raise InputError(
                f"{name} has {len(rows)} rows; this test learns on some and tests on the others, "
                f"and needs {needed} in each sample. `twosample compare` needs fewer."
            )
        order = rng.permutation(len(rows))
        training.append(rows[order[:cut]])
        test.append(rows[order[cut:]])
    return (training[0], training[1]), (test[0], test[1])


def scatter(title: str, axes: tuple[str, ...], x: Array, y: Array, **extras: Any) -> Scatter:
    """A picture of evenly spaced rows of each sample."""
    first, second = (rows[:: -(-len(rows) // PICTURE_ROWS)].copy() for rows in (x, y))
    return Scatter(title, axes, (first, second), **extras)
