"""Levels that programs spell differently, though they mean the same."""

import re

import numpy as np

from twosample_cli.data.columns.values import Values

TRUTHS = [
    ("true", "false"),
    ("yes", "no"),
    ("1", "0"),
    ("y", "n"),
    ("t", "f"),
    ("on", "off"),
    # Spreadsheets write booleans in their own language.
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("verdadero", "falso"),
]
MEANINGS = {word: meaning for pair in TRUTHS for word, meaning in zip(pair, TRUTHS[0], strict=True)}
MOST_SPELLINGS = 12


def boolean_aliases(values: Values) -> dict[str, str] | None:
    """For a column of booleans, the one spelling of each label."""
    if values.counts.shape[1] > MOST_SPELLINGS:
        return None
    labels = [values.label(code) for code in range(values.counts.shape[1])]
    if not all(label.lower() in MEANINGS for label in labels):
        return None
    for counts in values.counts:
        # Within one sample, N and F may well be two levels.
        letters = {labels[code].lower() for code in np.flatnonzero(counts)} & {*"yntf"}
        if not (letters <= {*"yn"} or letters <= {*"tf"}):
            return None
    meanings = {label: MEANINGS[label.lower()] for label in labels}
    respelled = len({*meanings.values()}) < len(labels)
    in_one_way = any({label.lower() for label in labels} <= {*pair} for pair in TRUTHS[1:])
    return {} if in_one_way and not respelled else meanings


def whole_number_aliases(values: Values) -> dict[str, str]:
    """7.0 is 7 where no sample has both, as pandas writes whole numbers beside a missing one."""
    from twosample_cli.data.cells.words import matches

    pointed = np.flatnonzero(matches(values.words, r"^-?\d+\.0+$")).tolist()
    if not pointed:
        return {}
    codes = {values.label(code): code for code in range(values.counts.shape[1])}
    aliases = {}
    for code in pointed:
        plain = re.sub(r"\.0+$", "", values.label(code))
        if plain in codes and not (values.counts[:, code] * values.counts[:, codes[plain]]).any():
            aliases[values.label(code)] = plain
    return aliases
