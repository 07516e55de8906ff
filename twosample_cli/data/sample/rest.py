"""The rows that are not held, read again and encoded a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.encode.coders import Coder, raw_rows
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.sample.groups import Groups
from twosample_cli.data.sample.reservoir import row_keys
from twosample_cli.data.table import Piece


@dataclass(frozen=True)
class Unheld:
    """Which rows of a table belong to one sample, and are not held."""

    sample: int
    group: str | None
    salt: np.uint64
    last_key: np.uint64


@dataclass(frozen=True)
class Rest:
    """A `Part`: one piece of a table."""

    piece: Piece
    columns: Sequence[int]
    samples: Sequence[Unheld]
    dated_groups: bool
    coders: Sequence[Coder]
    complete: Sequence[int]  # a row with a missing cell in one of these columns is dropped
    encoding: Encoding

    def __call__(self) -> Iterator[tuple[int, NDArray[Any]]]:
        for batch in self.piece(self.columns):
            for unheld, own in self._split(batch):
                wanted = row_keys(own.rows, unheld.salt) > unheld.last_key
                for column in self.complete:
                    wanted &= ~own.is_missing(column)
                raw, step = raw_rows(self.coders, own), self.encoding.block_rows
                for start in range(0, len(raw), step):
                    index = np.flatnonzero(wanted[start : start + step])
                    if len(index):
                        block = self.encoding.encode_block(raw[start : start + step])
                        yield unheld.sample, block.T.take(index, axis=1, mode="clip").T

    def _split(self, batch: Batch) -> Iterator[tuple[Unheld, Batch]]:
        by_group = {unheld.group: unheld for unheld in self.samples if unheld.group is not None}
        if not by_group:
            yield self.samples[0], batch
            return
        for label, own in Groups(batch, self.dated_groups).select(by_group):
            yield by_group[label], own
