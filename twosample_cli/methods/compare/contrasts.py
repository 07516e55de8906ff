"""Three or more samples: which pairs differ, and in which columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twosample_cli.core.compare.joint import JointTest
from twosample_cli.data.samples import Samples
from twosample_cli.methods.compare.columns import column_changes
from twosample_cli.result import ColumnChange, Contrast, Effect
from twosample_cli.result.records import NO_CHANGE


@dataclass(frozen=True)
class Compared:
    pair: tuple[int, int]
    test: JointTest
    plain: JointTest | None  # as if the rows were independent, where they are not
    effect: Effect
    exact: bool  # whether each unit was relabelled on its own


def across_pairs(
    samples: Samples, compared: Sequence[Compared], dependence: Mapping[int, str], alpha: float
) -> dict[str, Any]:
    """The result's `contrasts` and `by_column`. `dependence` is that of the first pair."""
    evidence = np.array([own.test.observed.by_column[:, 0] for own in compared])
    p_values = np.array([own.test.column_p for own in compared])
    names = [column.name for column in samples.encoding.columns]
    contrasts = tuple(
        Contrast(
            samples.names[own.pair[0]],
            samples.names[own.pair[1]],
            p_adjusted=own.test.decision.p_value,
            auc=own.effect.auc,
            columns=tuple(names[i] for i in np.argsort(-scores, kind="stable") if p[i] <= alpha),
        )
        for own, scores, p in zip(compared, evidence, p_values, strict=True)
    )
    # Each column is described by the pair in which it differs most.
    strongest = np.where(p_values.min(axis=0) <= alpha, evidence.argmax(axis=0), 0)
    changes: dict[str, ColumnChange] = {}
    for index in np.unique(strongest):
        pair, own = samples.pair(*compared[index].pair), np.flatnonzero(strongest == index)
        for change in column_changes(pair, own, p_values.min(axis=0), dependence, alpha):
            words = f"{pair.names[0]} to {pair.names[1]}: " * (change.change != NO_CHANGE)
            changes[change.name] = replace(change, change=words + change.change)
    order = np.argsort(-evidence.max(axis=0), kind="stable")
    return {"contrasts": contrasts, "by_column": tuple(changes[names[i]] for i in order)}
