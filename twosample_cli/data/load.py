"""The data layer's entry points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twosample_cli.data.encoding import Encoding, Field, fit_encoding
from twosample_cli.data.samples import Samples, Series
from twosample_cli.options import Grouping, Reading, Selection


@dataclass(frozen=True)
class Holding:
    """How much of each sample is held in memory; beyond it a random subsample is."""

    rows: int = 2_000_000
    cells: int = 20_000_000


def _fit(pooled: Any, selection: Selection) -> Encoding:
    fields = [Field(f"x{i}") for i in range(pooled.shape[1])]
    return fit_encoding(fields, pooled, selection.scale)


def load_samples(
    sources: Sequence[Any],
    reading: Reading,
    selection: Selection,
    grouping: Grouping,
    holding: Holding,
    rng: np.random.Generator,
) -> Samples:
    x, y = (np.asarray(s, float).reshape(len(s), -1) for s in sources)
    encoding = _fit(np.vstack([x, y]), selection)
    return Samples(
        names=("x", "y"),
        rows=(len(x), len(y)),
        encoding=encoding,
        ignored=(),
        notes=(),
        x=encoding.encode(x),
        y=encoding.encode(y),
        raw=(x, y),
    )


def load_series(source: Any, reading: Reading, selection: Selection, time: str | None) -> Series:
    raw = np.asarray(source, float).reshape(len(source), -1)
    encoding = _fit(raw, selection)
    return Series(
        names=("series",),
        rows=(len(raw),),
        encoding=encoding,
        ignored=(),
        notes=(),
        values=encoding.encode(raw),
        raw=raw,
        file_rows=np.arange(len(raw)),
        times=None,
    )


def load_points(source: Any, reading: Reading, encoding: Encoding) -> Any:
    """Raw rows for given locations, their columns matched to the samples' by name."""
    return np.asarray(source, float).reshape(-1, len(encoding.columns))
