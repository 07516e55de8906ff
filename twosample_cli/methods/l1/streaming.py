"""The pass over the rows that are not held: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.l1.features import FeatureMap
from twosample_cli.core.l1.moments import Moments
from twosample_cli.core.l1.totals import Totals
from twosample_cli.core.resampling.design import Design
from twosample_cli.data.samples import Part
from twosample_cli.parallel import ordered_map
from twosample_cli.progress import track

MapParts = Callable[[Callable[[Part], Any], Sequence[Part]], Iterable[Any]]


def part_totals(features: FeatureMap, learned_on: Array | None, part: Part) -> Totals:
    totals = Totals({})
    for sample, rows, units in part():
        values = features(rows)
        if units is not None and learned_on is not None:
            tested = ~np.isin(units, learned_on)
            values, units = values[:, tested], units[tested]
        if units is None:
            totals += Totals({sample: Moments.of(values)})
        elif len(units):
            totals += Totals.of(values, Design(np.full(len(units), sample), units))
    return totals


def stream(
    features: FeatureMap,
    totals: Totals,
    parts: Sequence[Part],
    map_parts: MapParts,
    learned_on: Array | None = None,
) -> Totals:
    """Added in the parts' order, so that the result does not depend on who finished first."""
    if parts:
        results = map_parts(partial(part_totals, features, learned_on), parts)
        for result in track(results, "Testing every row", len(parts)):
            totals += result
    return totals


@contextmanager
def workers(scheduler: str | None) -> Iterator[MapParts]:
    if scheduler is None:
        yield ordered_map
        return
    from twosample_cli.data.read.cluster import connected

    with connected(scheduler) as cluster:
        yield cluster.map
