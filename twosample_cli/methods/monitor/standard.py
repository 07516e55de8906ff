"""What is ordinary: compare's views fitted to the reference, and its own batches in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.summing import sums_by_group
from twosample_cli.core.compare.views.base import CellView
from twosample_cli.core.compare.views.cells import Levels, Precision, Ranges, Values
from twosample_cli.core.compare.views.correlations import Pairs
from twosample_cli.core.compare.views.margins import Margins
from twosample_cli.core.compare.views.surprise import Surprise
from twosample_cli.core.monitor.spread import Noise
from twosample_cli.core.monitor.yardstick import Yardstick
from twosample_cli.core.resampling.groups import Groups
from twosample_cli.data.batches.arrivals import Arrival
from twosample_cli.data.batches.cutting import Cut
from twosample_cli.data.batches.reference import Reference
from twosample_cli.data.encode.precision import FINE, SINGLE_STEP
from twosample_cli.data.sample.reservoir import spans_of
from twosample_cli.errors import InputError
from twosample_cli.methods.compare.pair import Fitted
from twosample_cli.methods.monitor.volume import Volume

VIEWS = Surprise, Margins, Levels, Values, Precision, Ranges, Pairs
# Level: the views are fitted to rows of their own, since they suit those better than any new ones.
# From so many batches on, whole ones are spared, or the views would learn each batch's own ways.
FITTED_ROWS, BATCHES_TO_SPARE = 8_000, 24
RANDOM_PARTS = 200  # speed: of a reference that has no batches of its own
MOST_MEANS = 20_000_000  # memory: of the reference's batches x features
SHOWN_ROWS = 4_000  # speed: of the reference, beside which a batch is described


@dataclass(frozen=True)
class Standard:
    reference: Reference
    fitted: Fitted
    narrowed: Array  # the columns whose numbers are read as float32, which any file can hold
    yardstick: Yardstick  # whose last feature is the log of the number of rows
    volume: Volume
    ordinary_z: Array  # the reference's batches x features
    batches: Array  # which of the reference's they are
    shown: Array  # some of its rows

    @classmethod
    def of(cls, reference: Reference, rng: np.random.Generator) -> Standard:
        raw, cut, order = reference.raw, reference.cut, rng.permutation(len(reference.raw))
        of_row, real = cut.of_row.copy(), cut.kind != "none"
        if not real:
            of_row[order] = np.arange(len(raw)) % RANDOM_PARTS
        spared = _spared(cut, order, rng)
        of_row[spared], fitted_to = -1, raw[spared[:FITTED_ROWS]]
        narrowed = _may_be_narrowed(fitted_to)
        fitted = Fitted.of(_narrow(fitted_to, narrowed), reference.encoding, VIEWS, later=True)
        batches = np.flatnonzero(np.bincount(of_row + 1)[1:])
        if len(batches) < 3:
            raise InputError(f"{reference.names[0]} has too few usable rows in its batches.")
        most = max(MOST_MEANS // sum(view.width for view in fitted.views), 100)
        batches = np.sort(rng.permutation(batches)[:most])
        rows = np.flatnonzero(np.isin(of_row, batches))
        groups = batches.searchsorted(of_row[rows])
        codes = fitted.coding([_narrow(raw, narrowed)])
        some = codes[:, order[of_row[order] >= 0][:2_000]]
        features = np.hstack([view.features(some, np.arange(view.width)) for view in fitted.views])
        volume = Volume.of(cut)
        logs = volume.logs[batches] if real else np.zeros(len(batches))
        means = np.column_stack([_means(fitted, codes[:, rows], groups, rng), logs])
        noise = Noise.of(features).with_count(volume.least_variance)
        yardstick, z = Yardstick.fit(means, np.bincount(groups), noise, _blocks(fitted), real)
        shown = _shown(reference, order)
        return cls(reference, fitted, narrowed, yardstick, volume, z, batches, shown)

    def codes(self, raw: Sequence[Array]) -> Array:
        return self.fitted.coding([_narrow(own, self.narrowed) for own in raw])

    def scores(
        self, codes: Array, sizes: Array, arrivals: Sequence[Arrival], rng: np.random.Generator
    ) -> Array:
        """Batches x features, from the codes of one batch after another."""
        means = _means(self.fitted, codes, np.repeat(np.arange(len(sizes)), sizes), rng)
        logs = [self.volume.log(own, self.yardstick.spread.centres[-1]) for own in arrivals]
        return self.yardstick.scores(np.column_stack([means, logs]), sizes)

    @cached_property
    def shown_rows(self) -> tuple[Array, Array]:
        """Raw, and as codes."""
        raw = np.asfortranarray(self.reference.raw[self.shown])
        return raw, self.codes([raw])

    @cached_property
    def spans(self) -> list[slice]:
        """Each view's features."""
        return spans_of([view.width for view in self.fitted.views])

    @cached_property
    def owners(self) -> Array:
        """2 x features: the columns that each is of, or -1."""
        return np.vstack([*(v.feature_owners[:, [0, -1]] for v in self.fitted.views), [-1, -1]]).T

    @cached_property
    def cell_owners(self) -> Array:
        """The column of each feature that reads one cell; -1 for the others."""
        owners = (
            v.feature_owners[:, 0] if isinstance(v, CellView) else [-1] * v.width
            for v in self.fitted.views
        )
        return np.hstack([*owners, -1])


def _spared(cut: Cut, order: Array, rng: np.random.Generator) -> Array:
    """The rows that calibrate nothing: a quarter of the batches, or else a third of the rows."""
    whole = order[np.isin(cut.of_row[order], rng.permutation(len(cut.keys))[::4])]
    enough = len(cut.keys) >= BATCHES_TO_SPARE and len(order) / 8 < len(whole) < len(order) / 2
    return whole if enough else order[: min(len(order) // 3, FITTED_ROWS)]


def _shown(reference: Reference, order: Array) -> Array:
    """Random rows, and a few more so that no level or extreme of the reference seems new."""
    some, rare = order[:SHOWN_ROWS], []
    for column, cells in zip(reference.encoding.columns, reference.raw.T, strict=True):
        if column.levels:
            unseen = np.flatnonzero(~np.isin(cells, cells[some]) & ~np.isnan(cells))
            rare.append(unseen[np.unique(cells[unseen], return_index=True)[1]])
        elif not np.isnan(cells).all():
            rare.append(np.array([np.nanargmin(cells), np.nanargmax(cells)]))
    return np.union1d(some, np.hstack([some[:0], *rare])[: SHOWN_ROWS // 10])


def _means(fitted: Fitted, codes: Array, of_row: Array, rng: np.random.Generator) -> Array:
    sizes = np.bincount(of_row)
    groups = Groups(of_row, sizes, sizes > 0, len(sizes))
    sums = sums_by_group(fitted.views, codes, groups, rng, np.inf)
    return np.hstack([own.sums / sizes[:, None] + own.mean for own in sums])


def _blocks(fitted: Fitted) -> Array:
    """One for each view of each column, and one for the number of rows."""
    width = len(fitted.coding.scales) + 1
    keys = [
        place * width + view.feature_owners[:, 0] + 1 for place, view in enumerate(fitted.views)
    ]
    return np.unique(np.hstack([*keys, len(keys) * width]), return_inverse=True)[1]


@np.errstate(all="ignore")
def _may_be_narrowed(rows: Array) -> Array:
    known = np.where(np.isfinite(rows), rows, np.nan)
    low, high = np.fmin.reduce(known), np.fmax.reduce(known)
    size = np.maximum(-low, high)
    fine = (SINGLE_STEP * size <= FINE**1.5 * (high - low)) & (size < 1e30) & (size > 1e-30)
    return np.flatnonzero(fine & (known % 1 > 0).any(axis=0))


@np.errstate(over="ignore")
def _narrow(rows: Array, columns: Array) -> Array:
    if len(columns):
        rows = rows.copy(order="F")
        rows[:, columns] = rows[:, columns].astype(np.float32)
    return rows
