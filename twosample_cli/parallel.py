"""Threads for work that numpy and pyarrow do outside the interpreter lock."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator
from functools import cache
from typing import Any

MOST_WORKERS = 8
THREADED_ROWS = 20_000  # work on fewer mostly holds the interpreter lock


def worker_count() -> int:
    return min(os.process_cpu_count() or 1, MOST_WORKERS)


@cache
def _blas() -> Any:
    """numpy's BLAS; finding it takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SharedLimit(ContextDecorator):
    """The limit is the whole process's: the first call in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


ONE_BLAS_THREAD = _SharedLimit()


def ordered_map[Item, Value](
    work: Callable[[Item], Value], items: Iterable[Item]
) -> Iterator[Value]:
    """`map` on every core. Few items are in flight, so memory is bounded and Ctrl-C is prompt."""
    workers = worker_count()
    if isinstance(items, Sized) and len(items) <= 1:
        yield from map(work, items)
        return
    if workers == 1:
        with ONE_BLAS_THREAD:  # so that sums are taken in the same order as with several
            yield from map(work, items)
        return
    pending: deque[Future[Value]] = deque()
    with ONE_BLAS_THREAD, ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def each[Item, Value](
    work: Callable[[Item], Value], items: Iterable[Item], rows: int
) -> list[Value]:
    """For work on so many rows an item: on every core, if that pays."""
    return list((ordered_map if rows >= THREADED_ROWS else map)(work, items))


def side_by_side[Item, Value](
    first: Callable[[], Item], second: Callable[[], Value]
) -> tuple[Item, Value]:
    """`second` must be brief, since Ctrl-C stops only the first."""
    if worker_count() == 1:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


def exhaust_both(first: Iterable[Any], second: Iterable[Any]) -> None:
    """Run two iterations for their effects, side by side. A failure of the first stops both."""
    stopped = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(lambda: any(stopped.is_set() for _ in second))
        try:
            deque(first, maxlen=0)
            other.result()
        finally:
            stopped.set()
