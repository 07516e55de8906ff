"""Threads for work that numpy and pyarrow do outside the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

MOST_WORKERS = 8


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_WORKERS)


def ordered_map(work: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """`map` on every core. Few items are in flight, so memory is bounded and Ctrl-C is prompt."""
    from threadpoolctl import threadpool_limits

    workers = worker_count()
    pending: deque[Future[Value]] = deque()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
