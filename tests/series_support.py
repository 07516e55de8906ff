"""Shorthands for the tests of changepoint."""

import numpy as np
import pandas as pd
from conftest import checked
from scipy.signal import lfilter

import twosample_cli


def changepoint(series, **options):
    result = twosample_cli.changepoint(series, **options)
    checked(result.to_dict())
    assert all(point.p_value >= result.p_value for point in result.change_points)
    return result


def rows_of(result):
    return [point.index for point in result.change_points]


def autoregression(rng, rows, rho):
    return lfilter([1], [1, -rho], rng.normal(size=rows + 200))[200:]


def stepped(rng, rows, at, size, width=1):
    return rng.normal(size=(rows, width)) + size * (np.arange(rows) >= at)[:, None]


def dated(values, every="D", **others):
    times = pd.date_range("2022-01-03", periods=len(values), freq=every)
    return pd.DataFrame({"time": times, "v": values, **others})
