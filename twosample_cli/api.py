"""The one path from inputs and options to a result, for the command and the functions alike."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.methods.base import Finding, Method, TooFewUnits, assemble
from twosample_cli.options import Dependence, Grouping, Options, Reading, Selection
from twosample_cli.result import Result


def option_groups(method: Method) -> tuple[type[Options], ...]:
    grouping = (Grouping, Dependence) if method.takes_samples else ()
    return (*grouping, method.settings, Selection, Reading)


def pick[Group: Options](group: type[Group], values: Mapping[str, Any]) -> Group:
    return group(**{f.name: values[f.name] for f in fields(group) if f.name in values})


def run(method: Method, sources: Sequence[Any], values: Mapping[str, Any]) -> Result:
    settings = pick(method.settings, values)
    reading, selection = pick(Reading, values), pick(Selection, values)
    # Separate streams, so that how the rows were stored does not reach the test's choices.
    reading_rng, rng = np.random.default_rng(settings.seed).spawn(2)
    undecided = Finding(Decision(0.0, 0.0, 1.0), {}, method.undecided, calibration="none")
    if method.takes_series:
        from twosample_cli.data.series.loading import load_series

        keys = {name: values[name] for name in ("time", "by", "label") if name in values}
        series = load_series(sources[0], reading, selection, **keys)
        finding = method.run(series, settings, rng) if series.encoding.columns else undecided
        return assemble(method.name, series, (len(series.raw),), settings, finding)
    if method.takes_batches:
        from twosample_cli.data.batches.loading import load_batches

        cut = values.get("every"), values.get("time")
        watch = load_batches(sources, reading, selection, *cut, reading_rng)
        finding, held = method.run(watch, settings, rng), (len(watch.reference.raw),)
        return assemble(method.name, watch.reference, held, settings, finding)
    from twosample_cli.data.sample.gathering import Request
    from twosample_cli.data.sample.loading import load_samples

    groups = pick(Grouping, values), pick(Dependence, values)
    request = Request(reading, selection, *groups, values.get("scheduler"))
    samples = load_samples(sources, request, method.holding, reading_rng)
    if samples.encoding.columns and values.get("at") is not None:
        from twosample_cli.data.points import load_points

        points = load_points(values["at"], reading, samples.encoding)
        settings = pick(method.settings, {**values, "at": points})
    try:
        finding = method.run(samples, settings, rng) if samples.encoding.columns else undecided
    except TooFewUnits:
        finding = replace(undecided, decision=replace(undecided.decision, least_p=1.0))
    return assemble(method.name, samples, tuple(map(len, samples.raw)), settings, finding)
