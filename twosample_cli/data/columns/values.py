"""One column of the held rows, as the rules that judge it see it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import number_label
from twosample_cli.data.sample.reservoir import Pool
from twosample_cli.data.table import Stored

if TYPE_CHECKING:
    from twosample_cli.data.cells.words import Words


@dataclass(frozen=True)
class Values:
    name: str
    pool: Pool
    place: int
    stored: tuple[Stored, ...]  # in each sample
    parsed: NDArray[Any] | None = None  # its numbers, once they have been taken out of its words

    def with_numbers(self, numbers: NDArray[Any]) -> Values:
        return replace(self, parsed=numbers)

    @property
    def numbers(self) -> NDArray[Any]:
        return self.pool.batch.numbers[:, self.place] if self.parsed is None else self.parsed

    @property
    def has_words(self) -> bool:
        return self.parsed is None and bool(self.pool.words[self.place])

    @property
    def is_dated(self) -> bool:
        """Whether some sample stores it as times."""
        return "time" in self.stored or "zoned time" in self.stored

    @cached_property
    def filled(self) -> list[int]:
        """The samples in which it is not empty."""
        tallies = (sample.tally for sample in self.pool.samples)
        return [i for i, tally in enumerate(tallies) if tally.missing[self.place] < tally.rows]

    @cached_property
    def _words(self) -> tuple[NDArray[Any], Words]:
        from twosample_cli.data.cells.words import concatenate, distinct

        batch = self.pool.batch
        return distinct(batch.words.get(self.place) or concatenate([(None, len(batch))]))

    @property
    def words(self) -> Words:
        """The distinct ones."""
        return self._words[1]

    @cached_property
    def _distinct(self) -> tuple[NDArray[Any], int, NDArray[Any]]:
        numeric = ~np.isnan(self.numbers)
        numbers, index = np.unique(self.numbers[numeric], return_inverse=True)
        codes = self._words[0].copy() if self.has_words else np.full(len(numeric), -1)
        words = len(self.words) if self.has_words else 0
        codes[numeric] = words + index
        return codes, words, numbers

    @property
    def codes(self) -> NDArray[Any]:
        """Each row's index into the distinct words, and then the sorted numbers; -1 if missing."""
        return self._distinct[0]

    @cached_property
    def counts(self) -> NDArray[Any]:
        """Samples x distinct values."""
        codes, words, numbers = self._distinct
        size = 1 + words + len(numbers)
        return np.array([np.bincount(codes[s] + 1, minlength=size)[1:] for s in self.pool.spans])

    def label(self, code: int) -> str:
        _, words, numbers = self._distinct
        return (
            self.words[code].as_py() if code < words else number_label(numbers[code - words].item())
        )

    def sample_name(self, sample: int) -> str:
        return self.pool.samples[sample].name

    def first_of(self, chosen: NDArray[Any]) -> tuple[str, str]:
        """The file and row of the first cell that holds a `chosen` value, and that value."""
        row = int(np.append(chosen, False)[self.codes].argmax())
        sample = next(i for i, span in enumerate(self.pool.spans) if row < span.stop)
        where = f"{self.pool.samples[sample].table.name}, row {self.pool.batch.rows[row] + 1:,}"
        return where, self.label(int(self.codes[row]))
