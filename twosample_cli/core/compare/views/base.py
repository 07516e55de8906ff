"""What a view is: features of a row, and statistics of how their means differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array, soft_maximum

ONE_SIDE = 1.6  # z^2 / 2 plus this is about -log p, for z from 3 to 6


class Scores(NamedTuple):
    """Of a batch of labellings, which run along the last axis."""

    statistics: dict[str, Array]  # one may have several rows, which share its weight
    evidence: Array  # about -log p, for each of the view's findings


@dataclass(frozen=True)
class Range:
    """The codes from `low` to `high` of one column."""

    column: int
    low: int
    high: int


@dataclass(frozen=True)
class Clue:
    """What a finding says, for the layer that has the names and the units."""

    kind: str
    partners: tuple[int, ...] = ()  # the columns that a relation is with, the closest first
    ranges: tuple[Range, ...] = ()  # the conditions of a segment


class View:
    """Fitted to pooled rows, blind to the labels. Unless it scores them in a way of its own, each
    feature is a finding, and the statistic is the log of their mean likelihood ratio."""

    weights: ClassVar[dict[str, float]]  # each statistic's share of alpha
    most_rows: ClassVar[float] = np.inf  # speed: of the smaller sample
    # Level: statistics that undo the features' discount for lingering blocks, by adding them up
    # again or by picking from thousands that a slow swing turns on and off.
    brittle: ClassVar[tuple[str, ...]] = ()
    marginal: ClassVar[bool] = False  # whether its findings are the columns themselves
    width: int  # features; a view with none is left out, and takes no alpha
    owners: Array  # findings x 0, 1 or 2: the columns that each counts against; -1 for none
    costs: Array  # findings: minus the log of each one's share of its column's evidence

    @property
    def feature_owners(self) -> Array:
        return self.owners[: self.width]

    def features(self, codes: Array, chosen: Array) -> Array:
        """Rows x the `chosen` features."""
        raise NotImplementedError

    def score(self, z: Array, squares: Array, spread: Array) -> Scores:
        """From features x labellings. `z * spread` are the differences of the means."""
        evidence = squares / 2 + (ONE_SIDE - self.costs[:, None]).astype(np.float32)
        return Scores({next(iter(self.weights)): soft_maximum(evidence)}, evidence)

    def clue(self, finding: int, z: Array) -> Clue:
        """`z` is of the observed labels."""
        return Clue("margin")

    def measure(self, codes: Array, finding: int) -> Array:
        """For each row, the quantity that a finding is about."""
        return self.features(codes, np.array([finding]))[:, 0]


class CellView(View):
    """Its features are functions of one cell each, so sums need only the counts of the codes."""

    def hold(self, tables: dict[int, Array]) -> None:
        """By row of the codes: a table of codes x features."""
        self.tables = {row: own.astype(np.float32) for row, own in tables.items() if own.shape[1]}
        widths = [table.shape[1] for table in self.tables.values()]
        self.width, self.rows = sum(widths), np.repeat([*self.tables], widths).astype(int)
        self.terms = np.arange(self.width) - np.repeat(np.cumsum(widths) - widths, widths)
        self.terms = self.terms.astype(int)
        self.owners, self.costs = self.rows[:, None], np.log(np.repeat(widths, widths))

    def features(self, codes: Array, chosen: Array) -> Array:
        found = np.empty((len(chosen), codes.shape[1]), np.float32)
        for out, row, term in zip(found, self.rows[chosen], self.terms[chosen], strict=True):
            self.tables[row][:, term].take(codes[row], out=out, mode="clip")
        return found.T


class RowView(View):
    """Its features are products of two factors, so sums need only a Gram matrix."""

    pairs: Array | None = None  # 2 x features; None if the left factors are the features
    offsets: Array | None = None  # taken off each feature's right factor, whose last is then 1

    def factors(self, codes: Array) -> tuple[Array, Array]:
        """Two matrices of rows x factors."""
        raise NotImplementedError

    def features(self, codes: Array, chosen: Array | None) -> Array:
        (left, right), some = self.factors(codes), np.s_[:] if chosen is None else chosen
        if self.pairs is None:
            return left[:, some]
        products = right.T[self.pairs[1, some]]
        if self.offsets is not None:
            products -= self.offsets[some, None]
        products *= left.T[self.pairs[0, some]]
        return products.T

    def sums(self, codes: Array, weights: Array) -> Array:
        """Weighted sums over runs of rows. `weights` is runs x their common length."""
        if self.pairs is None or weights.shape[1] * self.width < self.pairs.max(axis=1).prod() / 8:
            features = self.features(codes, None).reshape(*weights.shape, -1)
            return (weights[:, None] @ features)[:, 0]
        left, right = (own.reshape(*weights.shape, -1) for own in self.factors(codes))
        grams = (left.mT @ (right * weights[..., None])).reshape(len(weights), -1)
        starts = self.pairs[0] * right.shape[2]
        sums = grams.take(starts + self.pairs[1], axis=1)
        if self.offsets is not None:
            sums -= self.offsets * grams.take(starts + right.shape[2] - 1, axis=1)
        return sums


def chi2_evidence(chi2: Array, freedom: Array | int) -> Array:
    """About -log p of a chi-squared value: Chernoff's exponent, signed, as a normal deviate."""
    ratio = chi2 / freedom + 1e-9
    deviate = np.sqrt(np.maximum(freedom * (ratio - 1 - np.log(ratio)), 0)) * np.sign(ratio - 1)
    deviate = np.maximum(deviate + 0.45 / freedom**0.5, 0)
    return deviate * (deviate + 1) / 2


def runs_of(owners: Array) -> Iterator[slice]:
    """The stretches of equal values."""
    ends = [*(np.flatnonzero(np.diff(owners)) + 1), len(owners)]
    return map(slice, [0, *ends[:-1]], ends, strict=True)
