"""The rows that are not held, read again and encoded a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.design.keyers import Keyer
from twosample_cli.data.encode.coders import Coder, raw_rows
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.sample.groups import Splitter
from twosample_cli.data.sample.reservoir import row_keys
from twosample_cli.data.table import Piece, Wanted


@dataclass(frozen=True)
class Unheld:
    """Which rows of a table belong to one sample, and are not held."""

    sample: int
    name: str
    salt: np.uint64
    last_key: np.uint64


@dataclass(frozen=True)
class Rest:
    """A `Part`: one piece of a table."""

    piece: Piece
    columns: Sequence[Wanted]
    samples: Sequence[Unheld]
    splitter: Splitter | None
    coders: Sequence[Coder]
    complete: bool  # whether a row with a missing cell is dropped
    encoding: Encoding
    keyer: Keyer | None

    def __call__(self) -> Iterator[tuple[int, NDArray[Any], NDArray[Any] | None]]:
        for batch in self.piece(self.columns):
            for unheld, own in self._split(batch):
                wanted = row_keys(own.rows, unheld.salt) > unheld.last_key
                raw, step = raw_rows(self.coders, own), self.encoding.block_rows
                if self.complete:
                    wanted &= ~np.isnan(raw).any(axis=1)
                units = self.keyer(unheld.sample, own, raw) if self.keyer else None
                places = np.flatnonzero(wanted)
                for start in range(0, len(places), step):
                    index = places[start : start + step]
                    rows = self.encoding.encode_block(raw.T.take(index, axis=1, mode="clip").T)
                    yield unheld.sample, rows, None if units is None else units[index]

    def _split(self, batch: Batch) -> Iterator[tuple[Unheld, Batch]]:
        if self.splitter is None:
            yield self.samples[0], batch
            return
        by_name = {unheld.name: unheld for unheld in self.samples}
        for name, own in self.splitter.split(batch).select(by_name):
            yield by_name[name], own
