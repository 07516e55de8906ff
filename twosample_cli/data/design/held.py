"""The held rows, as the search for their design sees them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.design.scores import clear_score, score_rows
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.sample.reservoir import spans_of


class Inflation(NamedTuple):
    """What a key does to the variance of the difference between the samples."""

    ratio: float  # in the column where it is clearest
    clear: bool


@dataclass(frozen=True)
class Held:
    labels: NDArray[Any]  # each row's sample, in ascending order
    rows: NDArray[Any]  # its row in the file, ascending within a sample
    raw: NDArray[Any]
    encoding: Encoding
    one_table: bool  # whether the samples' row numbers are those of one file

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, index: NDArray[Any]) -> Held:
        return replace(self, labels=self.labels[index], rows=self.rows[index], raw=self.raw[index])

    @cached_property
    def sizes(self) -> NDArray[Any]:
        return np.bincount(self.labels)

    @cached_property
    def spans(self) -> list[slice]:
        return spans_of(self.sizes.tolist())

    @cached_property
    def scores(self) -> NDArray[Any]:
        return score_rows(self.raw, self.encoding.columns, self.spans)

    @cached_property
    def influence(self) -> NDArray[Any]:
        """What each row adds to the difference between the first sample and the others."""
        first = self.labels == 0
        weights = (first - first.mean()) / first.std()
        return self.scores * weights.astype(np.float32)

    def inflation(self, units: NDArray[Any]) -> Inflation:
        """Above 1 if a unit's rows push the same way; below 1 if they cancel, as a pair's do."""
        excess, noise = self._products(units)
        scores, bar = excess / (np.sqrt(noise) + 1e-9), clear_score(len(excess))
        best = int(np.argmax(scores) if max(scores) > bar else np.argmax(np.abs(scores)))
        own = self.influence[best]
        return Inflation(1 + excess[best] / (own @ own + 1e-9), abs(scores[best]) > bar)

    def crossing(self, units: NDArray[Any], others: NDArray[Any]) -> float:
        """The factor by which `others` widen the variance that relabelling `units` shows.

        With two keys the variance is V(units) + V(others) - V(both) (Cameron, Gelbach and Miller
        2011). This is the largest ratio of that to V(units), where the difference is beyond doubt.
        """
        both = np.unique(units * (others.max() + 1) + others, return_inverse=True)[1]
        excess, noise = self._products(others) - self._products(both)
        clear = excess > clear_score(len(excess)) * np.sqrt(np.maximum(noise, 0)) + 1e-6
        shown = self._products(units)[0] + np.vecdot(self.influence, self.influence)
        return 1 + float(np.max(excess / np.maximum(shown, 1), where=clear, initial=0))

    def _products(self, units: NDArray[Any]) -> NDArray[Any]:
        """For each score, the sum of products of two rows of one unit; and its chance variance."""
        shared = np.flatnonzero(np.bincount(units)[units] > 1)
        units, found = units[shared], []
        for influence in self.influence:
            moves = influence[shared].astype(float)
            squares = np.square(moves)
            own, together = np.bincount(units, squares), np.bincount(units, moves)
            noise = 2 * max(own @ own - squares @ squares, 0)
            found.append((together @ together - squares.sum(), noise))
        return np.array(found).T

    def _table(self, units: NDArray[Any]) -> NDArray[Any]:
        """The rows of each unit in each sample."""
        return np.array([np.bincount(units[s], minlength=units.max() + 1) for s in self.spans])

    def is_shared(self, units: NDArray[Any]) -> NDArray[Any]:
        """Whether each unit is in several samples."""
        return np.count_nonzero(self._table(units), axis=0) > 1

    def shared(self, units: NDArray[Any]) -> float:
        """The largest share of a sample's rows whose units are in another sample too."""
        return float((np.bincount(self.labels, self.is_shared(units)[units]) / self.sizes).max())

    def matched(self, units: NDArray[Any]) -> float:
        """The share of the largest sample's rows that have a counterpart in every other."""
        return float(self._table(units).min(axis=0).sum() / self.sizes.max())

    def counts(self, units: NDArray[Any]) -> tuple[int, ...]:
        return tuple(int(np.count_nonzero(np.bincount(units[span]))) for span in self.spans)
