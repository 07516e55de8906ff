"""Two-sample tests and change points for arrays, DataFrames and files."""

from typing import Any

from twosample_cli.errors import ConvergenceError, InputError, TwosampleError
from twosample_cli.registry import REGISTRY

__all__ = ["ConvergenceError", "InputError", "TwosampleError"]
__all__ += REGISTRY


def __getattr__(name: str) -> Any:
    """Build each test's function on first use, so that importing the package costs nothing."""
    if name not in REGISTRY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from twosample_cli.api import as_function
    from twosample_cli.methods import load

    return globals().setdefault(name, as_function(load(name)))


def __dir__() -> list[str]:
    return __all__
