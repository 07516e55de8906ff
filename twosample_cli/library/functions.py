"""Each command as a function, whose errors speak of keywords."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from typing import Any, get_args

import numpy as np

from twosample_cli.api import option_groups, run
from twosample_cli.errors import TwosampleError
from twosample_cli.library.result import Result
from twosample_cli.methods.base import Method

# Users' own text comes first, so that it is passed over. A value may follow a flag.
FLAG = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|(?<![\w/-])--(no-)?([a-z]+(?:-[a-z]+)*)(?: ([\w=-]+))?"""
)


def as_function(method: Method) -> Callable[..., Result]:
    """The method as a function whose keywords are the command's options."""
    positional = inspect.Parameter.POSITIONAL_OR_KEYWORD
    inputs = (
        [inspect.Parameter("series", positional)]
        if method.takes_series
        else [inspect.Parameter("x", positional), inspect.Parameter("y", positional, default=None)]
    )
    if method.takes_batches:
        inputs = [inspect.Parameter(name, positional) for name in ("reference", "current")]
    if method.holding.samples > 2 or method.takes_batches:
        inputs.append(inspect.Parameter("more", inspect.Parameter.VAR_POSITIONAL))
    options = [entry for group in option_groups(method) for entry in fields(group)]
    keywords = [
        inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default)
        for f in options
    ]
    signature = inspect.Signature(inputs + keywords)

    def function(*args: Any, **kwargs: Any) -> Result:
        values = signature.bind(*args, **kwargs).arguments
        sources = [values[p.name] for p in inputs[:2] if values.get(p.name) is not None]
        if isinstance(seed := values.get("seed"), np.random.Generator):
            values["seed"] = int(seed.integers(2**53))  # which the result then names
        try:
            found = run(method, [*sources, *values.get("more", ())], values)
        except TwosampleError as error:
            error.args = (in_keywords(str(error), options),)
            raise
        return Result(**vars(found))

    function.__name__ = function.__qualname__ = method.name.replace("-", "_")
    function.__module__ = "twosample_cli"
    function.__doc__ = "\n".join(
        [
            inspect.getdoc(method.run) or "",
            "",
            *(f"{f.name}: {f.metadata['help']}" for f in options),
        ]
    )
    function.__dict__["__signature__"] = signature
    return function


def in_keywords(message: str, options: Sequence[Field[Any]]) -> str:
    """Such as missing="drop" for --missing drop."""
    known = {entry.name: entry for entry in options}

    def keyword(found: re.Match[str]) -> str:
        name, value = (found[2] or "").replace("-", "_"), found[3] or ""
        if name not in known:
            return found[0]
        kinds, rest = (known[name].type, *get_args(known[name].type)), f" {value}" * bool(value)
        if bool in kinds:
            return f"{name}={not found[1]}{rest}"
        if value.isdigit():
            return f"{name}={value}"
        named = value.isupper() or value in kinds or (name == "encoding" and not value.isalpha())
        return f'{name}="{value}"' if value and named else f"`{name}`{rest}"

    return FLAG.sub(keyword, message)
