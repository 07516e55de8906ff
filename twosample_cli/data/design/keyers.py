"""The unit of any row, held or not, for a test that streams them all."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.moments import DateStyle, read_moments
from twosample_cli.data.columns.stamps import calendar_seconds
from twosample_cli.data.design.blocks import Blocks
from twosample_cli.data.design.copies import row_hashes
from twosample_cli.data.sample.reservoir import row_keys

# Memory: units are hashed into this many, which hang together as safely as the units do.
BUCKETS = 2_000


@dataclass(frozen=True)
class Keyer:
    """By `blocks`; or else by the key at `place`; or else by the whole row, for copies."""

    place: int | None = None
    shared: bool = False  # whether a key means the same unit in every sample
    blocks: Blocks | None = None
    style: DateStyle | None = None  # of the times at `place`
    numeric_dates: bool = False  # whether they are written as 20240131, or as Unix times

    def __call__(self, sample: int, batch: Batch, raw: NDArray[Any]) -> NDArray[Any]:
        if self.blocks and self.place is None:
            return self.blocks.of(sample, batch.rows)
        if self.blocks and self.style and self.place is not None:
            seconds = read_moments(batch, self.place, "The time", self.style)[0]
            calendar = calendar_seconds(seconds) if self.numeric_dates else None
            return self.blocks.of(sample, seconds if calendar is None else calendar)
        hashes = row_hashes(raw) if self.place is None else _key_hashes(batch, self.place)
        buckets = (row_keys(hashes, np.uint64(0)) % np.uint64(BUCKETS)).astype(int)
        return buckets + BUCKETS * sample * (not self.shared)


def _key_hashes(batch: Batch, place: int) -> NDArray[Any]:
    codes, labels = batch.levels(place)
    hashes = np.array([*(zlib.crc32(text.removesuffix(".0").encode()) for text in labels), 0])
    return np.where(codes < 0, batch.rows, hashes[codes])
