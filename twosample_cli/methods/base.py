"""What a test is made of, and the steps that several tests share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget
from twosample_cli.core.resampling.lingering import BOUNDLESS
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.data.samples import Dataset, Holding, Samples
from twosample_cli.errors import InputError
from twosample_cli.options import Basics, Settings
from twosample_cli.result import Breakage, Calibration, Note, Result, SampleSize

EXACT_BYTES = 4e9
MOST_PAIRED_ROWS = 100_000


class TooFewUnits(Exception):
    """A test that learns on some units has none left to test, so it decides nothing."""


@dataclass(frozen=True)
class Finding:
    """A test's part of the result. `details` are further fields of `Result`."""

    decision: Decision
    parameters: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)
    rows_used: tuple[int, ...] | None = None  # when not every held row
    notes: tuple[Note, ...] = ()
    breakages: tuple[Breakage, ...] = ()
    calibration: str | None = None  # unless told by whether the decision has a permuted null
    reject: bool | None = None  # unless told by the p-value


@dataclass(frozen=True)
class Method:
    """One test. `run(data, settings, rng)` gives a Finding, and its docstring is the help."""

    name: str
    settings: type[Basics]
    run: Callable[[Any, Any, np.random.Generator], Finding]
    holding: Holding = field(default_factory=Holding)
    takes_series: bool = False
    takes_batches: bool = False
    # The details to report when no column varies, and so there is nothing to run.
    undecided: dict[str, Any] = field(default_factory=dict)

    @property
    def takes_samples(self) -> bool:
        return not (self.takes_series or self.takes_batches)


def assemble(
    name: str, data: Dataset, held: tuple[int, ...], settings: Basics, finding: Finding
) -> Result:
    decision = finding.decision
    draws = (
        None if decision.null is None or finding.calibration == "asymptotic" else len(decision.null)
    )
    kind = finding.calibration or ("permutation" if draws else "asymptotic")
    sizes = zip(data.names, data.rows, finding.rows_used or held, strict=True)
    design = None
    if isinstance(data, Samples):
        # A handful of units, or blocks that linger, can show only an overwhelming difference.
        margin = 1 if data.units is None else 5
        blind = margin * decision.least_p > settings.alpha or data.lingering >= BOUNDLESS
        too_few = blind and decision.p_value > settings.alpha
        design = replace(data.design, independent_p_value=decision.independent_p, too_few=too_few)
    return Result(
        method=name,
        statistic=decision.statistic,
        threshold=decision.threshold,
        p_value=decision.p_value,
        alpha=settings.alpha,
        reject=bool(decision.p_value <= settings.alpha)
        if finding.reject is None
        else finding.reject,
        calibration=Calibration(kind, draws),
        samples=tuple(SampleSize(*size) for size in sizes),
        columns=tuple(column.name for column in data.encoding.columns),
        ignored_columns=data.ignored,
        breakages=data.breakages + finding.breakages,
        design=design,
        parameters=finding.parameters,
        seed=settings.seed,
        notes=data.notes + finding.notes,
        null=decision.null,
        **finding.details,
    )


def design_of(samples: Samples) -> Design:
    matched = samples.design.kind in ("pairs", "blocks")
    return Design(samples.labels, samples.units, samples.lingering, matched, samples.crossing)


def budget_of(settings: Settings, rng: np.random.Generator) -> Budget:
    return Budget(settings.permutation_count(), settings.alpha, rng)


def require_rows(samples: Samples, needed: int, why: str = "") -> None:
    for name, rows in zip(samples.names, samples.raw, strict=True):
        if len(rows) < needed:
            raise InputError(
                f"{name}: this test needs {needed} rows in each sample, and has {len(rows)}.{why}"
            )


def require_exact_fits(
    samples: Samples, needed_bytes: float, all_pairs: bool = True, share: float = 1.0
) -> None:
    """Refuse `--exact` before any work starts, when `share` of the rows are tested."""
    rows = share * sum(samples.usable_rows)
    needed_bytes += 16 * sum(samples.usable_rows) * samples.encoding.width
    if all_pairs and rows > MOST_PAIRED_ROWS:
        cost = (
            f"would compare {rows**2 / 2e9:,.0f} billion pairs ({8 * rows**2 / 1e9:,.0f} GB as a "
            f"matrix); the limit is {MOST_PAIRED_ROWS:,} rows"
        )
    elif needed_bytes > EXACT_BYTES:
        cost = f"would need {needed_bytes / 1e9:,.1f} GB; the limit is {EXACT_BYTES / 1e9:g} GB"
    elif samples.rest:
        cost = f"needs every row in memory, where {len(samples.labels):,} fit"
    else:
        return
    raise InputError(f"--exact on {rows:,.0f} rows {cost}. Leave it out for the linear-time form.")


@dataclass(frozen=True)
class Rows:
    """Some of the held rows, each sample's in random order."""

    values: Array
    design: Design


def split(
    samples: Samples, fraction: float, rng: np.random.Generator, most: int
) -> tuple[Rows, Rows]:
    """Rows to learn on, at most `most` of each sample, and rows to test."""
    needed = math.ceil(4 / min(fraction, 1 - fraction) - 1e-9)
    require_rows(samples, needed, " It learns on some and tests the others; compare needs fewer.")
    design = design_of(samples)
    training, test = (
        Rows(samples.values.take(index, axis=0), design.take(index))
        for index in design.split(fraction, most, rng)
    )
    if min(*training.design.sizes, *test.design.sizes) < 2:
        raise TooFewUnits
    return replace(training, values=training.values.astype(float, copy=False)), test


def column_starts(samples: Dataset) -> Array:
    """Where each of the file's columns starts in an encoded row."""
    return np.array([column.features.start for column in samples.encoding.columns])


def column_owners(samples: Dataset) -> Array:
    """The file's column behind each place of an encoded row."""
    return np.searchsorted(column_starts(samples), np.arange(samples.encoding.width), "right") - 1
