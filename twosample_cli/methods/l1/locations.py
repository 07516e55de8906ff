"""Learned features in the user's terms: real rows and the file's units, strongest first."""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.l1.features import FeatureMap, Fourier
from twosample_cli.core.l1.regions import Regions, typical_row
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import Rows, column_starts
from twosample_cli.methods.l1.calibration import Outcome
from twosample_cli.methods.l1.waves import wave_account
from twosample_cli.methods.pictures import column_scatter
from twosample_cli.result import Location, Note
from twosample_cli.result.locations import Region

KEY_COLUMNS = 4  # a definition: the most that describe a location
LOOKED_AT = 4_000  # speed: rows of each sample, among which examples and outlines are found
NEIGHBOUR_COLUMNS = 32  # a definition: in more, neighbours go by the columns in use alone


def kernel_parameters(features: FeatureMap, encoding: Encoding) -> dict[str, Any]:
    """The narrowest bandwidth in scaled units, and each used feature's in the file's units."""
    widths = zip(encoding.feature_names, encoding.scales, features.weights, strict=True)
    parameters = {
        "locations": len(features.locations),
        "bandwidth": 1 / features.weights.max(),
        "bandwidths": {name: scale / weight for name, scale, weight in widths if weight},
    }
    if isinstance(features, Fourier):
        parameters["window_centre"] = encoding.cells(encoding.decode(features.centre[None])[0])
    return parameters


def describe(
    features: FeatureMap,
    training: Rows | None,
    test: Rows,
    values: Array,
    outcome: Outcome,
    samples: Samples,
    alpha: float,
) -> tuple[dict[str, Any], tuple[Note, ...]]:
    """The result's `locations` and `pictures`, and for waves a note that says what they found.

    `values` are the features of `test`.
    Regions are drawn on the training rows, so their shares and scores in the tested rows are fair.
    """
    encoding, drawn_on = samples.encoding, training or test
    regions = Regions.fit(features, drawn_on.values, drawn_on.design)
    inside = regions.hold(values)
    shares = np.column_stack([own.mean(axis=1) for own in np.split(inside, [test.design.n], 1)])
    sides = (shares[:, 1] > shares[:, 0]).astype(int)
    scores, evidence = regions.scores(*outcome.difference, 1 - 2 * sides)
    if training:
        own = np.abs(test.design.z_scores(inside.T.astype(float)))
        scores, evidence = np.maximum(scores, own), np.maximum(evidence, own)
        bar = -NormalDist().inv_cdf(alpha / 4 / len(scores))  # two scores each, in both tails
    else:  # a wave's phase was chosen on these rows, so it has two degrees of freedom
        bar = math.sqrt(-2 * math.log(alpha / len(scores)))
    proven = (
        (evidence >= bar) & (shares[:, 0] != shares[:, 1]) & (outcome.decision.p_value <= alpha)
    )
    order = np.argsort(-scores, kind="stable")

    rows, raw, labels = _some_rows(samples)
    members = regions.hold(features(rows), at_least_one=True)
    seen = rows[:, features.weights > 0] if rows.shape[1] > NEIGHBOUR_COLUMNS else rows
    examples = np.array(
        [
            raw[own][typical_row(seen[own], labels[own] == side)]
            for own, side in zip(members, sides, strict=True)
        ]
    )
    places, salience = _places(features, samples)
    by_column = np.maximum.reduceat(salience, column_starts(samples), axis=1)
    names, weights = (
        (encoding.feature_names, salience)
        if isinstance(features, Fourier)
        else ([column.name for column in encoding.columns], by_column)
    )
    locations = tuple(
        Location(
            places[j],
            samples.names[sides[j]] if proven[j] else None,
            float(scores[j]),
            tuple(names[i] for i in _leading(weights[j])),
            {name: _finite(cell) for name, cell in encoding.cells(examples[j]).items()},
            tuple(shares[j].tolist()),
        )
        for j in order
    )
    shown = np.sort(_leading(scores**2 @ by_column + 1e-9)[:2])
    if isinstance(features, Fourier):
        picture = column_scatter("The samples, in the columns of the waves", samples, shown)
        along, note = wave_account(features, order[0], locations[0], test, samples, alpha)
        found = (note,) if outcome.decision.p_value <= alpha else ()
        return {"locations": locations, "pictures": (picture, along)}, found
    picture = column_scatter(
        "A row at each location, and the leading regions", samples, shown, examples[order]
    )
    # The first region, and the first in which the other sample is denser: more would hide the rows.
    shaded = [order[0], *[j for j in order if proven[j] and sides[j] != sides[order[0]]][:1]]
    outlines = (
        Region(raw[members[j]][:, shown], int(sides[j]) if proven[j] else None) for j in shaded
    )
    picture = replace(picture, regions=tuple(outlines))
    return {"locations": locations, "pictures": (picture,)}, ()


def _finite(cell: float | str | None) -> float | str | None:
    """JSON has no infinite number, so one is spelled out."""
    return str(cell) if isinstance(cell, float) and math.isinf(cell) else cell


def _some_rows(samples: Samples) -> tuple[Array, Array, Array]:
    """Evenly spaced rows: encoded, raw, and their samples."""
    steps = [slice(None, None, -(-len(own) // LOOKED_AT)) for own in samples.raw]
    rows = [own[step] for own, step in zip((samples.x, samples.y), steps, strict=True)]
    raw = [own[step] for own, step in zip(samples.raw, steps, strict=True)]
    return np.vstack(rows), np.vstack(raw), np.repeat([0, 1], [len(own) for own in raw])


def _places(features: FeatureMap, samples: Samples) -> tuple[list[dict[str, Any]], Array]:
    """Each centre or frequency in the file's units, and how much each feature matters to it."""
    encoding = samples.encoding
    if isinstance(features, Fourier):
        per_unit = (features.locations / encoding.scales).tolist()
        values = [dict(zip(encoding.feature_names, row, strict=True)) for row in per_unit]
        return values, np.abs(features.locations)
    middle = samples.x[:: len(samples.x) // 1000 + 1].mean(axis=0)
    salience = features.weights * (0.1 + np.abs(features.locations - middle))
    return [encoding.cells(row) for row in encoding.decode(features.locations)], salience


def _leading(salience: Array) -> Array:
    order = np.argsort(-salience, kind="stable")[:KEY_COLUMNS]
    return order[salience[order] > 0]
