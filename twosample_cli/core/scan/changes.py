"""From scores to changes: each once, at its row, with the features that moved."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.scan.noise import noise_models
from twosample_cli.core.scan.steps import Curve, block_means

CLEAR_SCORE = 6.0


@dataclass(frozen=True, order=True)
class Change:
    position: int  # the first row of the new segment
    score: float
    moved: tuple[int, ...]  # features, strongest first


def pick_changes(features: Array, curves: Sequence[Curve], threshold: float) -> list[Change]:
    """Best first. Windows that hold a change already found prove nothing more."""
    above = [np.flatnonzero(curve.scores > threshold) for curve in curves]
    owners = np.repeat(np.arange(len(curves)), [len(places) for places in above])
    scores = np.concatenate([c.scores[places] for c, places in zip(curves, above, strict=True)])
    order = np.argsort(-scores, kind="stable")
    positions: list[int] = []
    changes = []
    for owner, place in zip(
        owners[order].tolist(), np.concatenate(above)[order].tolist(), strict=True
    ):
        windows = curves[owner].windows
        start, stop = place * windows.block, (place + windows.span) * windows.block
        following = bisect_right(positions, start)
        if following == len(positions) or positions[following] >= stop:
            changes.append(change_at(features, curves[owner], place))
            insort(positions, changes[-1].position)
    return sorted(changes)


def change_at(features: Array, curve: Curve, place: int) -> Change:
    """The row of the change that the windows at `place` hold, and the features that moved."""
    windows = curve.windows
    start = place * windows.block
    rows = features[:, start : start + windows.span * windows.block]
    moved, scores = curve.at(place)
    if not len(moved):  # a peak that the user's own threshold let through
        moved = np.arange(len(rows))
        scores = noise_models(windows.side, windows.gap).evidence(block_means(rows, windows.block))
    moved = moved[np.argsort(-scores, kind="stable")][: max(1, int(np.sum(scores > CLEAR_SCORE)))]
    position = start + _best_split(rows[moved])
    return Change(position, float(curve.scores[place]), tuple(moved.tolist()))


def change_near(features: Array, curve: Curve, position: int) -> Change:
    """At the curve's best place within a quarter of a window of `position`."""
    windows = curve.windows
    place = min(max(position // windows.block - windows.side, 0), len(curve.scores) - 1)
    first = max(0, place - windows.side // 4)
    nearby = curve.scores[first : place + windows.side // 4 + 1]
    return change_at(features, curve, first + int(nearby.argmax()) if nearby.any() else place)


def _best_split(rows: Array) -> int:
    """The split in the middle half that leaves the features' least variance, by likelihood."""
    length = rows.shape[1]
    centred = rows - rows.mean(axis=1, keepdims=True, dtype=float)
    splits = np.arange(max(1, length // 4), length - length // 4 + 1)
    between = np.cumsum(centred, axis=1)[:, splits - 1] ** 2 * length / (splits * (length - splits))
    explained = between / (np.vecdot(centred, centred)[:, None] + 1e-300)
    return int(splits[np.log(1 + 1e-9 - explained).sum(axis=0).argmin()])


def along_rows(curves: Sequence[Curve], length: int) -> tuple[Array, Array]:
    """The highest plain z-score and score of any windows, for a change at each row."""
    best = np.zeros((2, length), np.float32)
    for curve in curves:
        block = curve.windows.block
        spread = np.repeat([curve.plain, curve.scores], block, axis=1)
        own = best[:, curve.windows.rows :][:, : spread.shape[1]]
        np.maximum(own, spread, out=own)
    return best[0], best[1]
