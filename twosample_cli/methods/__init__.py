"""The tests. Each module here defines its settings, its `run`, and a `Method` that joins them."""

from importlib import import_module

from twosample_cli.methods.base import Method
from twosample_cli.registry import REGISTRY


def load(name: str) -> Method:
    return getattr(import_module(f"{__name__}.{REGISTRY[name].module}"), name.upper())
