"""The one path from inputs and options to a result, for the command and the functions alike."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.methods.base import Finding, Method, TooFewUnits, assemble
from twosample_cli.options import Dependence, Grouping, Options, Reading, Selection
from twosample_cli.result import Result

Group = TypeVar("Group", bound=Options)


def option_groups(method: Method) -> tuple[type[Options], ...]:
    grouping = () if method.takes_series else (Grouping, Dependence)
    return (*grouping, method.settings, Selection, Reading)


def pick(group: type[Group], values: Mapping[str, Any]) -> Group:
    return group(**{f.name: values[f.name] for f in fields(group) if f.name in values})


def run(method: Method, sources: Sequence[Any], values: Mapping[str, Any]) -> Result:
    from twosample_cli.data.load import load_points, load_samples, load_series

    settings = pick(method.settings, values)
    method.check(settings)
    reading, selection = pick(Reading, values), pick(Selection, values)
    # Separate streams, so that how the rows were stored does not reach the test's choices.
    reading_rng, rng = np.random.default_rng(settings.seed).spawn(2)
    undecided = Finding(Decision(0.0, 0.0, 1.0), {}, method.undecided, calibration="none")
    if method.takes_series:
        keys = {name: values[name] for name in ("time", "by", "label") if name in values}
        series = load_series(sources[0], reading, selection, **keys)
        finding = method.run(series, settings, rng) if series.encoding.columns else undecided
        return assemble(method.name, series, (len(series.raw),), settings, finding)
    groups = pick(Grouping, values), pick(Dependence, values)
    samples = load_samples(
        sources, reading, selection, *groups, method.holding, reading_rng, values.get("scheduler")
    )
    if samples.encoding.columns and values.get("at") is not None:
        points = load_points(values["at"], reading, samples.encoding)
        settings = pick(method.settings, {**values, "at": points})
    try:
        finding = method.run(samples, settings, rng) if samples.encoding.columns else undecided
    except TooFewUnits:
        finding = replace(undecided, decision=replace(undecided.decision, least_p=1.0))
    return assemble(method.name, samples, tuple(map(len, samples.raw)), settings, finding)


def as_function(method: Method) -> Callable[..., Result]:
    """The method as a function whose keywords are the command's options."""
    positional = inspect.Parameter.POSITIONAL_OR_KEYWORD
    inputs = (
        [inspect.Parameter("series", positional)]
        if method.takes_series
        else [inspect.Parameter("x", positional), inspect.Parameter("y", positional, default=None)]
    )
    if method.holding.samples > 2:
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
        return run(method, [*sources, *values.get("more", ())], values)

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
