"""The two ways to use the ascent: learn directions for other rows, or maximise on all rows."""

from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.kernels import KernelName, median_distance
from twosample_cli.core.projection.ascent import Ambient, Projected, ascend, orthonormal
from twosample_cli.core.projection.objective import Evaluation, SoftRankEnergy
from twosample_cli.core.projection.starts import Starts, strength, surveyed
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.survey.labellings import Labellings
from twosample_cli.core.survey.moments import USUAL
from twosample_cli.core.transport.ranks import soft_ranks
from twosample_cli.core.transport.reference import reference_points
from twosample_cli.core.transport.rows import typical_radius

ASCENT_ROWS = 300  # speed: of each sample; the gradient costs their cube
LIMIT_ROWS = 20_000  # speed: that the medians are taken from
LIMIT = 5.0  # power: in median deviations, which is 3.4 standard deviations of a normal column
NOISE = 0.01  # a definition: the size of equation 9's noise, as a share of the rows' radius


@dataclass(frozen=True)
class Limits:
    """Centres the columns and pulls in far values, one of which would swamp any projection."""

    centre: Array
    reach: Array

    @classmethod
    def of(cls, rows: Array) -> Limits:
        rows = rows[:: -(-len(rows) // LIMIT_ROWS)]
        centre = np.median(rows, axis=0)
        deviations = np.sort(np.abs(rows - centre), axis=0)
        # Only values off the median count, so that a rare level or a mostly zero column survives.
        middle = len(rows) - 1 - np.count_nonzero(deviations, axis=0) // 2
        return cls(centre, LIMIT * deviations[middle, np.arange(rows.shape[1])])

    def apply(self, rows: Array) -> Array:
        centred = rows - self.centre
        return np.clip(centred, -self.reach, self.reach, out=centred)


def refine(
    rows: Array,
    design: Design,
    start: Array,
    epsilon: float,
    kernel: KernelName,
    rng: np.random.Generator,
) -> Array:
    """Ascend from the orthonormal `start` for as long as the rows agree on the way."""
    some = np.concatenate([np.flatnonzero(design.labels == side)[:ASCENT_ROWS] for side in (0, 1)])
    view = Projected(rows[some])
    energy = _energy(view.points(start), design.take(some).contrast(), epsilon, kernel, rng)
    basis = ascend(energy, view, start)[0]
    if len(some) == len(rows):
        return basis
    # The start saw more rows than the ascent did, so the ascent must do better on all of them.
    return max(start, basis, key=lambda each: strength(rows @ each, design))


class AmbientSearch:
    """Equation 9 for any labelling of the pooled rows. All that is stored is blind to them."""

    def __init__(
        self,
        rows: Array,
        dimensions: int,
        epsilon: float,
        kernel: KernelName,
        rng: np.random.Generator,
    ) -> None:
        self.dimensions = dimensions
        self.rows, self.seed = surveyed(rows), rng.integers(2**32)
        self.labellings = Labellings.of_single_rows(len(rows), rng)
        size = NOISE * typical_radius(rows) / np.sqrt(rows.shape[1])
        self.view = Ambient(rows, rng.normal(scale=size, size=rows.shape))
        points = self.view.points(orthonormal(rng.normal(size=(rows.shape[1], dimensions))))
        self.energy = _energy(points, np.zeros(len(rows)), epsilon, kernel, rng)

    def maximise(self, contrast: Array) -> tuple[Array, Evaluation]:
        energy = replace(self.energy, weights=contrast)
        labellings, rng = self.labellings.under(contrast), np.random.default_rng(self.seed)
        starts = Starts(self.rows, labellings, rng, USUAL).each(self.dimensions)
        start = max(starts, key=lambda basis: energy.evaluate(self.view.points(basis)).value)
        return ascend(energy, self.view, start)


def _energy(
    points: Array, weights: Array, epsilon: float, kernel: KernelName, rng: np.random.Generator
) -> SoftRankEnergy:
    """The objective, with the kernel's width fixed by the ranks of `points`."""
    reference = reference_points(len(points), points.shape[1], rng)
    bandwidth = 1.0
    if kernel != "energy":
        bandwidth = median_distance(soft_ranks(points, reference, epsilon).ranks, rng)
    return SoftRankEnergy(weights, reference - reference.mean(axis=0), epsilon, kernel, bandwidth)
