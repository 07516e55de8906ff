"""Shorthands for the tests of the data layer."""

import numpy as np

from twosample_cli.api import pick
from twosample_cli.data.sample.gathering import Request
from twosample_cli.data.sample.loading import load_samples
from twosample_cli.data.samples import Holding
from twosample_cli.data.series.loading import load_series
from twosample_cli.options import Dependence, Grouping, Reading, Selection


def load(*sources, holding=None, seed=0, **options):
    request = Request(*(pick(own, options) for own in (Reading, Selection, Grouping, Dependence)))
    return load_samples(sources, request, holding or Holding(), np.random.default_rng(seed))


def series(source, time=None, **options):
    return load_series(source, pick(Reading, options), pick(Selection, options), time)


def write(folder, text, name="a.csv"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def kept(data):
    return [column.name for column in data.encoding.columns]


def left_out(data):
    return {column.name: column.reason for column in data.ignored}


def note(data, code):
    return " ".join(entry.message for entry in data.notes if entry.code == code)


def cells(data, sample=0):
    return [list(data.encoding.cells(row).values()) for row in data.raw[sample]]
