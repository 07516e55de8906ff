"""A progress bar on standard error, once the work has taken a second."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from twosample_cli.progress import watcher

DELAY_SECONDS = 1.0


class Display:
    def __init__(self) -> None:
        self.latest: tuple[str, int, int | None] = ("Working", 0, None)
        self.finished = threading.Event()

    def report(self, step: str, done: int, total: int | None) -> None:
        self.latest = ("Working", 0, None) if done == total else (step, done, total)

    def show(self) -> None:
        """Runs on its own thread, so that a long step with no count still shows life."""
        if self.finished.wait(DELAY_SECONDS):
            return
        from rich.console import Console
        from rich.progress import (
            BarColumn,
            Progress,
            TaskProgressColumn,
            TextColumn,
            TimeRemainingColumn,
        )

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
        )
        options: dict[str, Any] = {
            "transient": True,
            "redirect_stdout": False,
            "redirect_stderr": False,
        }
        with Progress(*columns, console=Console(stderr=True), **options) as bar:
            task, shown = bar.add_task("Working", total=None), None
            while not self.finished.is_set():
                step, done, total = self.latest
                if (step, total) != shown:
                    bar.remove_task(task)
                    task, shown = bar.add_task(step, total=total, completed=done), (step, total)
                bar.update(task, completed=done)
                self.finished.wait(0.1)


@contextmanager
def showing_progress(enabled: bool) -> Iterator[None]:
    if not (enabled and sys.stderr and sys.stderr.isatty()):
        yield
        return
    display = Display()
    thread = threading.Thread(target=display.show, daemon=True)
    token = watcher.set(display.report)
    thread.start()
    try:
        yield
    finally:
        display.finished.set()
        thread.join()
        watcher.reset(token)
