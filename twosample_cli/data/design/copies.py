"""Rows that are identical, where chance would hardly make them so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.sample.reservoir import row_keys
from twosample_cli.result import Note

COPIES = "(copies of the row)"
FEWEST_COPIES = 5
FEWEST_DISTINCT = 20  # rows in each sample; fewer are the levels of a discrete table
BEYOND_CHANCE = 5


def row_hashes(rows: NDArray[Any]) -> NDArray[Any]:
    factors = row_keys(np.arange(rows.shape[1]), np.uint64(1)) | np.uint64(1)
    hashes = np.zeros(len(rows), np.uint64)
    step = max(1, (1 << 18) // max(1, len(factors)))
    for start in range(0, len(rows), step):
        bits = (rows[start : start + step] + 0.0).view(np.uint64)
        hashes[start : start + step] = ((bits ^ (bits >> np.uint64(32))) * factors).sum(axis=1)
    return hashes


@dataclass(frozen=True)
class Copies:
    raw: NDArray[Any]
    spans: list[slice]
    share: float  # of all rows that these are

    @cached_property
    def _hashes(self) -> NDArray[Any]:
        return row_hashes(self.raw)

    @cached_property
    def _any(self) -> bool:
        ordered = np.sort(self._hashes)
        fewest = 0.01 * self.share * min(span.stop - span.start for span in self.spans)
        return int(np.count_nonzero(ordered[1:] == ordered[:-1])) >= max(FEWEST_COPIES, fewest)

    @cached_property
    def _counts(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each row's index into the distinct rows, and samples x distinct rows."""
        distinct, index = np.unique(self._hashes, return_inverse=True)
        return index, np.array([np.bincount(index[s], minlength=len(distinct)) for s in self.spans])

    @property
    def same_rows(self) -> bool:
        """Whether every sample holds just the rows of the first."""
        equal = len({span.stop - span.start for span in self.spans}) == 1
        return equal and len({int(self._hashes[span].sum()) for span in self.spans}) == 1

    def units(self) -> NDArray[Any] | None:
        """Each row's original, if rows were copied."""
        if not self._any:
            return None
        index, counts = self._counts
        # A row that turns up in several samples is a common one, such as all zeros, and no copy.
        own = np.count_nonzero(counts, axis=0) == 1
        sizes, (first, second) = counts.sum(axis=1), counts[:2]
        rare = first + second <= 10
        across = first[rare] @ second[rare] / (sizes[0] * sizes[1])
        found = False
        for span, size, alone in zip(self.spans, sizes, counts[:, own], strict=True):
            pairs, repeats = alone @ (alone - 1) / 2, np.maximum(alone - 1, 0).sum()
            if np.count_nonzero(alone) >= FEWEST_DISTINCT and repeats >= max(
                FEWEST_COPIES, 0.01 * self.share * size
            ):
                expected = max(across, _coincidence(self.raw[span][own[index[span]]])) * size**2 / 2
                found |= min(pairs, 10 * np.count_nonzero(alone > 1)) > BEYOND_CHANCE * (
                    expected + 1
                )
        return np.where(own[index], index, len(own) + np.arange(len(index))) if found else None

    def shared_notes(self, names: Sequence[str]) -> Iterator[Note]:
        """Rows in two samples, where the one with fewer repeats shows that chance is no cause."""
        counts = self._counts[1] if self._any else np.empty(0)
        for name, other in zip(names[1:], counts[1:], strict=False):
            sizes = counts[0].sum(), other.sum()
            plain = max(counts[0], other, key=lambda own: np.count_nonzero(own) / own.sum())
            repeated = 2 * (1 - np.count_nonzero(plain) / plain.sum())
            shared = plain[(counts[0] > 0) & (other > 0)].sum()
            if shared >= max(FEWEST_COPIES, 0.01 * min(sizes)) + 3 * repeated * max(sizes):
                yield Note(
                    "copied-rows",
                    f"{other[counts[0] > 0].sum():,} rows of {name} are identical to rows of "
                    f"{names[0]}. The test assumes independent samples, and copies make them look "
                    "more alike than they are.",
                )


@np.errstate(all="ignore")
def _coincidence(rows: NDArray[Any]) -> float:
    """The chance that two rows agree, were their columns unrelated."""
    chance: Any = 1.0
    for column in rows[:: len(rows) // 5_000 + 1].T:
        values, counts = np.unique(column, return_counts=True)
        finite = values[np.isfinite(values)]
        # The copies are among these ties too, so the grid of the values is a second opinion.
        grid = 5 * np.diff(finite).min() / np.ptp(finite) if len(finite) > FEWEST_DISTINCT else 1
        cells = int(counts.sum())
        chance *= min(counts @ (counts - 1) / max(1, cells * (cells - 1)), grid)
        if chance < 1e-12:
            break
    return chance


def copied_unevenly(units: NDArray[Any], spans: list[slice]) -> bool:
    """Whether far more of one sample's originals were copied than of another's."""
    counts = [np.unique(units[span], return_counts=True)[1] for span in spans]
    shares, sizes = np.array([[np.mean(own > 1), len(own)] for own in counts]).T
    low, high = shares.argmin(), shares.argmax()
    both = shares[[low, high]] @ sizes[[low, high]] / sizes[[low, high]].sum()
    noise = np.sqrt(both * (1 - both) * (1 / sizes[low] + 1 / sizes[high]))
    return bool(shares[high] > 2 * shares[low] and shares[high] - shares[low] > 4 * noise)
