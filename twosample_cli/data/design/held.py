"""The held rows, as the search for their design sees them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.encode.encoding import Encoding

# Speed: evenly spaced columns stand for a wide table, as many as make this many cells.
SCORED_CELLS, SCORED_COLUMNS = 1_000_000, (12, 64)
# Power: the chance that independent rows pass for dependent ones, by one rule.
FALSE_FINDS = 0.005
FEW_SHARED = 0.05  # of a sample's rows; with no more in units that span samples, no labels swap


class Inflation(NamedTuple):
    """What a key does to the variance of the difference between the samples."""

    ratio: float  # in the column where it is clearest
    clear: bool


@dataclass(frozen=True)
class Held:
    labels: NDArray[Any]  # each row's sample, in ascending order
    rows: NDArray[Any]  # its row in the file, ascending within a sample
    raw: NDArray[Any]
    values: NDArray[Any]
    encoding: Encoding
    one_table: bool  # whether the samples' row numbers are those of one file

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, index: NDArray[Any]) -> "Held":
        parts = {name: getattr(self, name)[index] for name in ("labels", "rows", "raw", "values")}
        return replace(self, **parts)

    @cached_property
    def sizes(self) -> NDArray[Any]:
        return np.bincount(self.labels)

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.cumsum(self.sizes).tolist()
        return [slice(*span) for span in zip([0, *ends], ends, strict=False)]

    @cached_property
    @np.errstate(all="ignore")
    def scores(self) -> NDArray[Any]:
        """Scores x rows, of mean 0 in each sample and variance 1: levels, and then spreads."""
        most = int(np.clip(SCORED_CELLS // len(self), *SCORED_COLUMNS))
        columns = self.encoding.columns
        step = -(-len(columns) // most)
        some = self.values[:: len(self) // 500 + 1]
        features = [
            # Of a category, the level that splits the rows most evenly.
            own.features.start + (some[:, own.features].var(axis=0).argmax() if own.levels else 0)
            for own in columns[::step]
        ]
        # Any scale will do, and no wild cell may speak for a column.
        low, high = np.quantile(some[:, features], [0.01, 0.99], axis=0, method="nearest")
        levels = self.values[:, features].T.clip(low[:, None], high[:, None]) - low[:, None]
        levels = self._standard(
            (levels / np.where(high > low, high - low, 1)[:, None]).astype(np.float32, order="C")
        )
        # An outage in one stretch of a file is a difference to report, and no sign of memory.
        spreads, missing = np.abs(levels), np.isnan(self.raw[:, ::step].T)
        for own, gaps in zip(spreads, missing, strict=True):
            own[gaps] = own[~gaps].mean() if gaps.any() and not gaps.all() else 0
        return np.vstack([levels, self._standard(spreads)])

    def _standard(self, scores: NDArray[Any]) -> NDArray[Any]:
        for span in self.spans:
            scores[:, span] -= scores[:, span].mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.vecdot(scores, scores) / len(self))
        scores /= np.where(spreads > 1e-4, spreads, np.inf)[:, None]
        return scores

    @cached_property
    def influence(self) -> NDArray[Any]:
        """What each row adds to the difference between the first sample and the others."""
        first = self.labels == 0
        weights = (first - first.mean()) / first.std()
        return self.scores * weights.astype(np.float32)

    def inflation(self, units: NDArray[Any]) -> Inflation:
        """Above 1 if a unit's rows push the same way; below 1 if they cancel, as a pair's do."""
        ratios, scores = [], []
        for moves in self.influence:
            squares = np.square(moves, dtype=float)
            own, together = np.bincount(units, squares), np.square(np.bincount(units, moves))
            noise = np.sqrt(2 * max(own @ own - squares @ squares, 0)) + 1e-9
            ratios.append((together.sum() + 1e-9) / (own.sum() + 1e-9))
            scores.append((together.sum() - own.sum()) / noise)
        bar = clear_score(len(scores))
        best = int(np.argmax(scores) if max(scores) > bar else np.argmax(np.abs(scores)))
        return Inflation(ratios[best], abs(scores[best]) > bar)

    def _table(self, units: NDArray[Any]) -> NDArray[Any]:
        """The rows of each unit in each sample."""
        return np.array([np.bincount(units[s], minlength=units.max() + 1) for s in self.spans])

    def shared(self, units: NDArray[Any]) -> float:
        """The largest share of a sample's rows whose units are in another sample too."""
        table = self._table(units)
        return float((table @ (np.count_nonzero(table, axis=0) > 1) / self.sizes).max())

    def matched(self, units: NDArray[Any]) -> float:
        """The share of the largest sample's rows that have a counterpart in every other."""
        return float(self._table(units).min(axis=0).sum() / self.sizes.max())

    def counts(self, units: NDArray[Any]) -> tuple[int, ...]:
        return tuple(int(np.count_nonzero(np.bincount(units[span]))) for span in self.spans)


def clear_score(tries: int) -> float:
    """About the z-score that the best of so many tries passes with the chance `FALSE_FINDS`."""
    squared = 2 * math.log(max(tries, 1) / FALSE_FINDS)
    return math.sqrt(squared - math.log(2 * math.pi * squared))
