"""A table's rows poured into a reservoir or a census: here, or a stretch at a time on workers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol, Self

from twosample_cli.data.batch import Batch
from twosample_cli.data.sample.reservoir import Scan
from twosample_cli.data.table import Piece, Wanted
from twosample_cli.progress import track

# Speed: each task sends back a whole subsample, so a large table is cut into no more than this.
MOST_TASKS = 64


class Collector(Protocol):
    def add(self, batch: Batch) -> None: ...

    def merge(self, later: Self) -> None: ...

    def trim(self) -> None: ...


# Fills a collector from a scan, a step at a time. The last argument makes an empty one like it.
Filler = Callable[[Collector, Scan, Callable[[], Collector]], Iterator[None]]


def fill(collector: Collector, scan: Scan, _: Callable[[], Collector]) -> Iterator[None]:
    return map(collector.add, scan)


def fill_on_workers(
    map_tasks: Callable[[Any, Any], Iterable[Any]],
    collector: Collector,
    scan: Scan,
    new: Callable[[], Collector],
) -> Iterator[None]:
    pieces, rows = scan.table.pieces, 0
    step = len(pieces) // MOST_TASKS + 1
    stretches = [pieces[start : start + step] for start in range(0, len(pieces), step)]
    results = map_tasks(partial(_collect, new, scan.columns), stretches)
    for own, count, skipped in track(results, f"Reading {scan.table.name}", len(stretches)):
        collector.merge(own)
        scan.skipped.update(skipped)
        rows += count
        yield None
    scan.require_rows(rows)


def _collect(
    new: Callable[[], Collector], columns: Sequence[Wanted], pieces: Sequence[Piece]
) -> tuple[Collector, int, Counter[str]]:
    collector, rows, skipped = new(), 0, Counter[str]()
    for batch in (batch for piece in pieces for batch in piece(columns)):
        skipped.update(batch.skipped)
        rows += len(batch)
        if len(batch):
            collector.add(batch)
    collector.trim()
    return collector, rows, skipped
