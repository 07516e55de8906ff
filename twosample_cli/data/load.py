"""The data layer's entry points."""

from twosample_cli.data.points import load_points
from twosample_cli.data.sample.loading import load_samples
from twosample_cli.data.samples import Holding
from twosample_cli.data.series.loading import load_series

__all__ = ["Holding", "load_points", "load_samples", "load_series"]
