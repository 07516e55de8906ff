"""Standard output, which may be full, closed, or no longer read."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

from twosample_cli.errors import InputError


class _Held(io.StringIO):
    """Looks to rich and Typer like the stream that it stands for."""

    def __init__(self, stream: object) -> None:
        super().__init__()
        self._stream = stream

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return getattr(self._stream, "encoding", None) or "utf-8"

    def isatty(self) -> bool:
        return bool(getattr(self._stream, "isatty", bool)())


@contextmanager
def held_output() -> Iterator[None]:
    """Whatever is printed, help included, is written at the end, where a failure can be named."""
    held = _Held(sys.stdout)
    try:
        with redirect_stdout(held):
            yield
    finally:
        if text := held.getvalue():
            _write(text.encode(held.encoding, "backslashreplace").decode(held.encoding))


def _write(text: str) -> None:
    if sys.stdout is None:
        raise InputError("Cannot write to standard output: it is closed. Give --output FILE.")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


def tell(message: str) -> None:
    """On standard error. If that is gone too, the exit status must speak alone."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(message, file=sys.stderr, flush=True)
