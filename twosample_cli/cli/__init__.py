"""The `twosample` command: the one place that prints errors and chooses an exit status."""

import atexit
import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated

import typer

from twosample_cli.cli.streams import held_output, tell
from twosample_cli.errors import TwosampleError
from twosample_cli.registry import REGISTRY

INTERRUPTED = 130
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"twosample {version('twosample-cli')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Show the version and exit.", callback=_show_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Learn whether two data files come from the same distribution, where they differ, and when a
    series changed.

    \b
      twosample compare before.csv after.csv
      twosample monitor history.csv today.csv
      twosample changepoint sensor.csv
    """


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """Only a command that `arguments` name is loaded; the others are merely listed."""
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    completing = "_TWOSAMPLE_COMPLETE" in os.environ
    for name, entry in REGISTRY.items():
        command = name.replace("_", "-")
        function = _loaded(name) if completing or command in arguments else lambda: 0
        app.command(command, short_help=entry.summary)(function)
    return app


def _loaded(name: str) -> Callable[[], int]:
    from twosample_cli.cli.commands import as_command
    from twosample_cli.methods import load

    return as_command(load(name))


def run(arguments: Sequence[str]) -> int:
    try:
        app = build_app(arguments)
        with held_output():
            return (
                app([*arguments] or ["--help"], prog_name="twosample", standalone_mode=False) or 0
            )
    except KeyboardInterrupt:
        return INTERRUPTED
    except TwosampleError as error:
        return _fail(str(error), error.exit_status)
    except typer.TyperException as error:
        return _fail(f"{getattr(error, 'format_message', error.__str__)()} See --help.", 2)
    except MemoryError:
        return _fail("Out of memory. Test fewer columns, with --columns.", 1)
    except Exception as error:
        if os.environ.get("TWOSAMPLE_DEBUG"):
            raise
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        return _fail(f"{cause}\nThis is a bug in twosample; TWOSAMPLE_DEBUG=1 shows where.", 1)


def _fail(message: str, status: int) -> int:
    from twosample_cli.render.text import printable

    tell("error: " + "\n".join(map(printable, message.split("\n", 1))))
    return status


def _keep_freed_memory() -> None:
    """glibc hands each array back to the kernel, and faulting it in again takes a fifth of a run.
    With one arena, what a reading thread frees serves the others, so the peak does not rise."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 64 << 20)
        libc.mallopt(M_ARENA_MAX, 1)


def _leave(statuses: list[int]) -> None:
    """Taking the modules apart would cost a tenth of a small run, and nothing needs it."""
    for status in statuses:
        with suppress(OSError, ValueError, AttributeError):  # closed, as has been reported
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def main() -> None:
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # so that it runs last, after temporary files are removed
    _keep_freed_memory()
    if sys.argv[1:2] in (["compare"], ["monitor"]):  # they use no BLAS threads, so none need start
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports would set off collections that free nothing, and take a tenth of a small run.
    gc.set_threshold(100_000)
    # Left to their default, these end the process without removing the copy of piped input.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    statuses.append(run(sys.argv[1:]))
    sys.exit(*statuses)
