"""The ids by which a person finds a row again."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.identifiers import COUNTER, IDENTIFIER, INDEX
from twosample_cli.data.columns.roles import Judged
from twosample_cli.data.columns.tested import Tested
from twosample_cli.data.columns.values import Values


def naming_columns(columns: Sequence[Judged], tested: Tested, key: str | None) -> list[Values]:
    """`key` is the column that ties rows together, if one does."""
    places = {coder.place for coder in tested.coders}
    return [
        own.values
        for own in columns
        if own.values.place not in places
        and not own.chosen.name.startswith("__index_level_")
        and (
            own.role.unfit in (COUNTER, IDENTIFIER, INDEX)
            or (own.chosen.name == key and own.role.kind != "time")
        )
    ]


def row_names(
    columns: Sequence[Values], held: NDArray[Any], rows: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """The text of each of these columns, in `rows` of the pool's rows that are `held`."""
    names = {}
    for values in columns:
        codes, labels = values.pool.batch.take(held[rows]).levels(values.place)
        names[values.name] = np.array([*labels, None], object)[codes]
    return names
