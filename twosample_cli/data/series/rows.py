"""Which rows of a table make its series, and in what order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.phrases import counted
from twosample_cli.data.series.keys import Keys
from twosample_cli.data.series.timeline import Timeline
from twosample_cli.errors import InputError
from twosample_cli.result import Note

MOST_GAPS = 5  # that a note lists


def usable_rows(
    raw: NDArray[Any], timeline: Timeline | None, keys: Keys | None, complete: bool, source: str
) -> NDArray[Any]:
    """By series, then by time. A row without any value is a gap, unless its series has times and
    never has a value again: then its sensor has died."""
    missing = np.isnan(raw)
    index = np.arange(len(raw))
    if timeline:
        index = timeline.order(np.flatnonzero(~np.isnan(timeline.values)))
    if keys:
        index = index[np.argsort(keys.codes[index], kind="stable")]
    if len(index) and not missing.any():
        return index
    kept = ~missing.all(axis=1)[index]
    if not kept.any():
        raise InputError(f"{source} has no row with both a time and a value.")
    if complete:
        kept = ~missing.any(axis=1)[index]
        if not kept.any():
            raise InputError("Every row has a missing cell, so --missing drop leaves none.")
    elif timeline:
        for _, part in keys.parts(index) if keys else [(None, slice(None))]:
            own = kept[part]
            own[len(own) - own[::-1].argmax() :] = True
    return index[kept]


def row_notes(rows: NDArray[Any], index: NDArray[Any], keys: Keys | None) -> Iterator[Note]:
    total = int(rows[-1]) + 1
    if len(index) < total:
        edges = np.concatenate([[-1], rows[np.sort(index)], [total]])
        gaps = np.flatnonzero(np.diff(edges) > 1)
        spans = [(edges[gap] + 1, edges[gap + 1] - 1) for gap in gaps[:MOST_GAPS]]
        shown = ", ".join(f"{a} to {b}" if b > a else f"{a}" for a, b in spans)
        more = f" and {counted(len(gaps) - MOST_GAPS, 'more gap')}" if len(gaps) > MOST_GAPS else ""
        skipped = counted(total - len(index), "row")
        yield Note("gaps", f"Skipped {skipped} with missing values, at index {shown}{more}.")
    if ((np.diff(index) < 0) & (np.diff(keys.codes[index]) == 0 if keys else True)).any():
        message = "The file is not in time order, so its rows were sorted; an index is still"
        yield Note("reordered", f"{message} the row in the file.")
