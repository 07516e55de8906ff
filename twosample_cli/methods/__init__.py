"""The tests. Each file here defines its settings, its `run`, and a `Method` that joins them."""

from importlib import import_module

from twosample_cli.methods.base import Method

# The function's name in the Python API, and the file that defines it in capitals.
REGISTRY = {
    "compare": "compare",
    "changepoint": "changepoint",
    "l1_me": "l1",
    "l1_scf": "l1",
    "rank_energy": "rank_energy",
    "soft_rank": "soft_rank",
    "projected": "projected",
    "mmd": "mmd",
}


def load(name: str) -> Method:
    return getattr(import_module(f"{__name__}.{REGISTRY[name]}"), name.upper())
