"""The held rows, as the search for their design sees them."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.sample.reservoir import spans_of
from twosample_cli.parallel import each

# Speed: evenly spaced columns stand for a wide table, as many as make this many cells.
SCORED_CELLS, SCORED_COLUMNS = 1_000_000, (12, 64)
# Power: the chance that independent rows pass for dependent ones, by one rule.
FALSE_FINDS = 0.005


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

    def take(self, index: NDArray[Any]) -> "Held":
        return replace(self, labels=self.labels[index], rows=self.rows[index], raw=self.raw[index])

    @cached_property
    def sizes(self) -> NDArray[Any]:
        return np.bincount(self.labels)

    @cached_property
    def spans(self) -> list[slice]:
        return spans_of(self.sizes.tolist())

    @cached_property
    @np.errstate(all="ignore")
    def scores(self) -> NDArray[Any]:
        """Scores x rows, of mean 0 in each sample and variance 1: levels, and then spreads."""
        most = int(np.clip(SCORED_CELLS // len(self), *SCORED_COLUMNS))
        places = range(0, self.raw.shape[1], -(-self.raw.shape[1] // most))
        scores = np.zeros((2, len(places), len(self)), np.float32)

        @np.errstate(all="ignore")
        def fill(turn: int) -> None:
            (level, spread), place = scores[:, turn], places[turn]
            cells = self.raw[:, place]
            some = cells[:: len(self) // 500 + 1]
            some = np.sort(some[np.isfinite(some)])
            if not len(some):
                return
            if self.encoding.columns[place].levels:
                level[:] = cells == np.bincount(some.astype(int)).argmax()
                return
            # No wild cell may speak for a column. Nor may an outage, which is a difference.
            low, middle, high = some[[len(some) // 100, len(some) // 2, -1 - len(some) // 100]]
            level[:] = (cells.clip(low, high) - middle) / (high - low or 1)
            np.abs(level, out=spread)
            if (gaps := np.isnan(level)).any():
                level[gaps], spread[gaps] = 0, spread[~gaps].mean()

        each(fill, range(len(places)), len(self))
        return self._standard(scores.reshape(-1, len(self)))

    def _standard(self, scores: NDArray[Any]) -> NDArray[Any]:
        for span in self.spans:
            scores[:, span] -= scores[:, span].mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.einsum("ij,ij->i", scores, scores) / len(self))
        varying = spreads > 1e-4
        varying[0] = True
        scores = scores if varying.all() else scores[varying]
        scores *= np.where(spreads > 1e-4, 1 / spreads, 0)[varying, None]
        return scores

    @cached_property
    def influence(self) -> NDArray[Any]:
        """What each row adds to the difference between the first sample and the others."""
        first = self.labels == 0
        weights = (first - first.mean()) / first.std()
        return self.scores * weights.astype(np.float32)

    def inflation(self, units: NDArray[Any]) -> Inflation:
        """Above 1 if a unit's rows push the same way; below 1 if they cancel, as a pair's do."""
        shared = np.flatnonzero(np.bincount(units)[units] > 1)
        units, ratios, scores = units[shared], [], []
        for influence in self.influence:
            moves = influence[shared].astype(float)
            squares = np.square(moves)
            own, together = np.bincount(units, squares), np.bincount(units, moves)
            excess = together @ together - squares.sum()
            ratios.append(1 + excess / (influence @ influence + 1e-9))
            scores.append(excess / (np.sqrt(2 * max(own @ own - squares @ squares, 0)) + 1e-9))
        bar = clear_score(len(scores))
        best = int(np.argmax(scores) if max(scores) > bar else np.argmax(np.abs(scores)))
        return Inflation(ratios[best], abs(scores[best]) > bar)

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


def clear_score(tries: int) -> float:
    """The z-score that the best of so many tries passes with the chance `FALSE_FINDS` at most."""
    return -NormalDist().inv_cdf(FALSE_FINDS / max(tries, 1))
