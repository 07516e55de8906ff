"""Vectors written as text, as Python, numpy, JSON and PostgreSQL print them."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from twosample_cli.data.cells.numerals import POINT
from twosample_cli.data.cells.words import TEXT, read_words

# Parentheses need ", " inside, since (1,200) is an accountant's negative number.
BRACKETED = re.compile(r"(?s)(?:array\(|tensor\()?\[.*\]\)?|\{.*\}|\(.*, .*\)")
WRAPPING = r"np\.[a-z]+[0-9]*|array|tensor|[()]"
ELIDED = "..."  # numpy prints long vectors with their middle left out


def vector_items(cells: Sequence[str | None]) -> list[str]:
    """The items of the first cell, if all are vectors of numbers of one length."""
    texts = [cell.strip() for cell in cells if cell and cell.strip() not in POINT.missing]
    if not texts or not all(BRACKETED.fullmatch(text) for text in texts):
        return []
    vectors = [re.sub(rf"{WRAPPING}|[\[\]{{}},]", " ", text).split() for text in texts]
    numeric = all(POINT.is_plain(item) or item in ("nan", "NaN", ELIDED) for item in vectors[0])
    return vectors[0] if numeric and min(map(len, vectors)) == max(map(len, vectors)) > 1 else []


def read_vectors(texts: Any, missing: Sequence[str]) -> Any:
    """An Arrow array of lists of floats. Raises `ArrowInvalid` at an item that is no number."""
    import pyarrow.compute as pc

    texts = read_words(texts, (*missing, "[]"))
    if pc.match_substring(texts, "(").true_count:
        texts = pc.replace_substring_regex(texts, WRAPPING, " ")
    spaced = pc.ascii_trim(pc.replace_substring(texts.cast(TEXT), ",", " "), "[]{} \t\r\n")
    return pc.ascii_split_whitespace(spaced).cast(pa.large_list(pa.float64()))
