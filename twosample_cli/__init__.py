"""Two-sample tests, monitoring and change points for arrays, DataFrames and files."""

from typing import Any

from twosample_cli.errors import ConvergenceError, InputError, TwosampleError
from twosample_cli.registry import REGISTRY

__all__ = ["ConvergenceError", "InputError", "Result", "TwosampleError"]
__all__ += REGISTRY


def __getattr__(name: str) -> Any:
    """Build each name on first use, so that importing the package costs nothing."""
    if name == "Result":
        from twosample_cli.library.result import Result

        return Result
    if name not in REGISTRY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from twosample_cli.library.functions import as_function
    from twosample_cli.methods import load

    return globals().setdefault(name, as_function(load(name)))


def __dir__() -> list[str]:
    return __all__
