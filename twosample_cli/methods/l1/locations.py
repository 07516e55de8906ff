"""Learned features in the user's terms: the file's units, strongest first."""

from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.l1.features import FeatureMap, Fourier
from twosample_cli.core.l1.moments import Moments
from twosample_cli.data.encode.encoding import Encoding
from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import column_starts
from twosample_cli.methods.pictures import column_scatter
from twosample_cli.result import Location

KEY_COLUMNS = 4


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
    moments: tuple[Moments, Moments],
    difference: tuple[Array, Array],
    samples: Samples,
) -> dict[str, Any]:
    """The result's `locations` and `pictures`. A score is the z-score on the tested rows."""
    encoding, count = samples.encoding, len(features.locations)
    gap, spread = difference
    scores = np.abs(gap) / np.sqrt(spread.diagonal() + 1e-12 * gap**2 + 1e-200)
    scores = np.linalg.norm(scores.reshape(-1, count), axis=0)
    # For a frequency, "denser" is the sample whose wave has the larger amplitude.
    first, second = (np.linalg.norm(own.mean.reshape(-1, count), axis=0) for own in moments)
    order = np.argsort(-scores, kind="stable")

    values: list[dict[str, Any]]
    if isinstance(features, Fourier):
        marks, salience = None, np.abs(features.locations)
        per_unit = (features.locations / encoding.scales).tolist()
        values = [dict(zip(encoding.feature_names, row, strict=True)) for row in per_unit]
    else:
        marks = encoding.decode(features.locations)
        middle = samples.x[:: len(samples.x) // 1000 + 1].mean(axis=0)
        salience = features.weights * (0.1 + np.abs(features.locations - middle))
        values = [encoding.cells(row) for row in marks]

    by_column = np.maximum.reduceat(salience, column_starts(samples), axis=1)
    names = (
        encoding.feature_names if marks is None else [column.name for column in encoding.columns]
    )
    locations = tuple(
        Location(
            values[j],
            samples.names[int(second[j] > first[j])],
            float(scores[j]),
            tuple(names[i] for i in _leading((salience if marks is None else by_column)[j])),
        )
        for j in order
    )
    shown = _leading(scores @ by_column + 1e-9)[:2]
    if marks is None:
        picture = column_scatter("The samples, in the columns of the waves", samples, shown)
    else:
        picture = column_scatter(
            "The samples and the learned locations", samples, shown, marks[order]
        )
    return {"locations": locations, "pictures": (picture,)}


def _leading(salience: Array) -> Array:
    order = np.argsort(-salience, kind="stable")[:KEY_COLUMNS]
    return order[salience[order] > 0]
