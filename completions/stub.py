"""Prints twosample_cli/__init__.pyi, from which editors and type checkers learn the functions."""

import inspect
import textwrap
from collections.abc import Sequence
from dataclasses import fields

import twosample_cli
from twosample_cli.api import option_groups
from twosample_cli.methods import load
from twosample_cli.registry import REGISTRY

HEAD = """\
# Written by completions/generate, from the options' dataclasses.
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from twosample_cli.errors import ConvergenceError as ConvergenceError
from twosample_cli.errors import InputError as InputError
from twosample_cli.errors import TwosampleError as TwosampleError
from twosample_cli.library.result import Result as Result
"""
# Where Python takes more than the command line can spell.
WIDER = {
    "seed": "int | np.random.Generator",
    "every": 'Literal["hour", "day", "week", "month"] | int | None',
    "treat": "Mapping[str, str] | Sequence[str] | str",
    "period": "Sequence[float] | float",
    "group": "Sequence[object]",
    "na_values": "Sequence[str | float] | str | float",
    "sheet": "Sequence[str | int] | str | int",
}


def annotation(entry):
    if entry.type == Sequence[str]:
        return WIDER.get(entry.name, "Sequence[str] | str")
    text = inspect.formatannotation(entry.type).replace("'", '"')
    return WIDER.get(entry.name, f"{text[9:-1]} | None" if text.startswith("Optional") else text)


def stub(name):
    function = getattr(twosample_cli, name)
    options = {own.name: own for group in option_groups(load(name)) for own in fields(group)}
    lines = []
    for own in inspect.signature(function).parameters.values():
        if own.name in options:
            lines += ["*"] * (not any(line[0] == "*" for line in lines))
            default = repr(own.default).replace("'", '"')
            lines.append(f"{own.name}: {annotation(options[own.name])} = {default}")
        else:
            star = "*" * (own.kind == own.VAR_POSITIONAL)
            lines.append(f"{star}{own.name}: Any" + " = None" * (own.default is None))
    wrapped = (
        textwrap.fill(line, 96, subsequent_indent="  ") for line in function.__doc__.split("\n")
    )
    about = textwrap.indent('"""' + "\n".join(wrapped) + '\n"""', "    ")
    parameters = "".join(f"    {line},\n" for line in lines)
    return f"\ndef {name}(\n{parameters}) -> Result:\n{about}\n"


print(HEAD + "".join(map(stub, REGISTRY)), end="")
