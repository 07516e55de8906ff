"""Lets long loops report how far they are without knowing who, if anyone, is watching."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar

# Called with (step name, items done, items in all or None).
watcher: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar(
    "watcher", default=None
)


def track[Item](items: Iterable[Item], step: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, telling the watcher after each. Loops inside a tracked loop stay silent."""
    report = watcher.get()
    if report is None:
        yield from items
        return
    watcher.set(None)
    try:
        report(step, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            report(step, done, total)
    finally:
        watcher.set(report)
