"""From the survey's leads to the orthonormal directions at which the ascent starts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.survey.labellings import Labellings
from twosample_cli.core.survey.leads import Lead, narrowed
from twosample_cli.core.survey.moments import FINE, Detail, moment_leads

MOST_DIMENSIONS = 3  # power: unless the user asks for more; each one dilutes the others
# Power: a fitted direction carries the noise of every column, and a single column none. So that
# lead counts for more here than in the L1 tests. Chosen on `benchmarks/problems.py`.
COLUMN_FAVOUR = 1.5
CLEAR = 4.0  # power: the appeal from which a further lead is followed too
FAINT = 0.25  # power: a direction with less of the first one's strength only dilutes it
NEW = 0.7  # power: a direction adds to the others if this much of its length is outside them


def surveyed(rows: Array) -> Array:
    """The rows as the survey takes them: centred, of at most unit size, in single precision."""
    return ((rows - rows.mean(axis=0)) / (np.abs(rows).max() or 1)).astype(np.float32)


@dataclass(frozen=True)
class Starts:
    """Directions from each lead of one survey."""

    rows: Array  # `surveyed`, and in the labellings' order
    labellings: Labellings
    rng: np.random.Generator
    detail: Detail = FINE

    @cached_property
    def leads(self) -> list[Lead]:
        return self._survey(self.rows)

    def likeliest(self, design: Design, dimensions: int | None) -> Array:
        """Columns x directions, strongest first; unless given, as many as stand out.

        Prominence cannot order leads that are all clear, so the best of each kind compete by fit.
        """
        first, *others = sorted(self.leads, key=_favoured, reverse=True)
        clear = {first.kind: first}
        for lead in others:
            if lead.appeal > CLEAR:
                clear.setdefault(lead.kind, lead)
        found = [self._directions(lead) for lead in clear.values()]
        found.sort(key=lambda own: -self._fit(own[0], design))
        if dimensions:
            return self._filled([*found, *map(self._directions, others)], dimensions)
        basis = _distinct(np.vstack(found), MOST_DIMENSIONS)
        strengths = np.array([strength(self.rows @ own[:, None], design) for own in basis.T])
        return basis[:, strengths >= FAINT * strengths[0]]

    def each(self, dimensions: int) -> Iterator[Array]:
        """A start from every lead."""
        return (self._filled([self._directions(lead)], dimensions) for lead in self.leads)

    def _fit(self, direction: Array, design: Design) -> float:
        """Its strength, less what chance adds by fitting k loadings and by choosing k columns."""
        used = int(np.count_nonzero(direction))
        chance = used + 2 * math.log(math.comb(len(direction), used))
        return strength(self.rows @ direction[:, None], design) - chance

    def _filled(self, directions: list[Array], dimensions: int) -> Array:
        """Filled up with the columns whose means differ most."""
        gaps = self.labellings.z_scores(self.labellings.sums(self.rows.T))[0]
        columns = np.argsort(-np.abs(gaps))[:dimensions, None] == np.arange(len(gaps))
        found = _distinct(np.vstack([*directions, columns]), dimensions)
        return np.linalg.qr(np.hstack([found, columns.T])[:, :dimensions]).Q

    def _survey(self, rows: Array) -> list[Lead]:
        return list(moment_leads(rows, self.labellings, self.rng, self.detail))

    def _directions(self, lead: Lead) -> Array:
        lead, columns, _ = narrowed(lead, self.rows, self._survey)
        directions = np.zeros((len(lead.vectors), self.rows.shape[1]))
        directions[:, columns] = lead.vectors
        return directions


def strength(projections: Array, design: Design) -> float:
    """N log var(all) - n log var(x) - m log var(y), summed over the directions.

    It is the deviance of one Gaussian against two, which grows with a change of mean or of spread.
    """
    pooled = projections.var(axis=0, dtype=float) + 1e-300
    shares = [projections[design.labels == side].var(axis=0) / pooled for side in (0, 1)]
    # A sample that is constant along a direction must not make it infinitely strong.
    logs = np.log(np.maximum(shares, 0.01)) * (pooled > 1e-200)
    return max(-float(design.sizes @ logs.sum(axis=1)), 0)


def _favoured(lead: Lead) -> float:
    return lead.appeal * (COLUMN_FAVOUR if lead.kind == "one column" else 1)


def _distinct(directions: Array, most: int) -> Array:
    """Gram and Schmidt's basis, of those directions that are new; at least one."""
    basis = np.empty((directions.shape[1], 0))
    for direction in directions:
        outside = direction - basis @ (direction @ basis)
        if (length := np.linalg.norm(outside)) > NEW * np.linalg.norm(direction):
            basis = np.column_stack([basis, outside / length])
    return basis[:, :most] if basis.size else np.eye(len(basis), 1)
