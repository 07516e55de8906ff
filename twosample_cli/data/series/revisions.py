"""Rows that follow commits or builds instead of times, often several rows and series to each."""

import re
from collections.abc import Sequence

import numpy as np

from twosample_cli.data.columns.names import spelled
from twosample_cli.data.columns.roles import Judged
from twosample_cli.data.series.keys import MOST_CANDIDATES, Keys

NAME = re.compile(
    r"(git )?(commit|sha|sha1|hash|rev|revision|changeset|build|version|release)( \w+)?"
)
HASH = re.compile(r"[0-9a-f]{7,40}")
FEWEST = 10  # revisions; fewer are the levels of a category, whose switches are changes
PLANNED = 0.9  # of the revisions x series: those that have the usual number of rows


@np.errstate(invalid="ignore")
def find_revisions(columns: Sequence[Judged]) -> str | None:
    """A column that is called or shaped so, and whose values never come back within a series."""
    for own in columns:
        name, words = own.chosen.name, own.role.kind == "category" and own.values.has_words
        if own.chosen.aside or own.chosen.treated or not (words or NAME.fullmatch(spelled(name))):
            continue
        shaped = words and all(HASH.fullmatch(word) for word in own.values.words[:20].to_pylist())
        # A measurement such as "build seconds" has the name too, but is no whole number in order.
        steps = np.diff(own.values.numbers)
        counts = not words and bool((steps % 1 == 0).all() and np.mean(steps < 0) < 1 / FEWEST)
        if not (shaped or (NAME.fullmatch(spelled(name)) and (words or counts))):
            continue
        revisions = Keys.of([own])
        series = series_across(revisions, columns)
        codes = (
            revisions.codes[np.argsort(series.codes, kind="stable")] if series else revisions.codes
        )
        runs = 1 + np.count_nonzero(np.diff(codes))
        if (
            FEWEST
            <= len(revisions.values)
            >= PLANNED * runs / (len(series.values) if series else 1)
        ):
            return name
    return None


def series_across(revisions: Keys, columns: Sequence[Judged]) -> Keys | None:
    """The categories whose every level has the same number of rows in nearly every revision."""
    chosen: list[Judged] = []
    found = None
    candidates = [
        own
        for own in columns
        if own.role.kind == "category" and own.chosen.name not in revisions.names
    ]
    for own in candidates[:MOST_CANDIDATES] if len(revisions.values) >= FEWEST else ():
        keys = Keys.of([*chosen, own])
        cells = len(keys.values) * len(revisions.values)
        if len(keys.values) > (len(found.values) if found else 1) and PLANNED * cells <= len(
            keys.codes
        ):
            counts = np.bincount(keys.codes * len(revisions.values) + revisions.codes)
            if np.bincount(counts)[1:].max() >= PLANNED * cells:
                chosen, found = [*chosen, own], keys
    return found
