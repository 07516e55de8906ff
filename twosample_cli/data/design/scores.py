"""A few numbers for each row, in which to see what rows have in common."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.encode.encoding import Column
from twosample_cli.data.sample.reservoir import row_keys
from twosample_cli.parallel import each

# Speed: evenly spaced columns stand for a wide table, as many as make this many cells. They are
# joined by a few whose first rows show memory.
SCORED_CELLS, SCORED_COLUMNS = 1_000_000, (12, 64)
GLANCED_ROWS, SLOWEST_COLUMNS = 1_000, 4
# Power: the chance that independent rows pass for dependent ones, by one rule.
FALSE_FINDS = 0.005
FEWEST_OUTAGES = 4  # power: runs of gaps in every sample; fewer are events, and not a habit
RAREST = 0.01  # a rarer level weighs no more than one of this share


def score_rows(raw: NDArray[Any], columns: Sequence[Column], spans: list[slice]) -> NDArray[Any]:
    """Scores x rows, of mean 0 in each sample and variance 1: two a column, and its gaps."""
    places = _places(raw, spans[0])
    gappy = [place for place in places if columns[place].has_missing]
    scores = np.zeros((2 * len(places) + len(gappy), len(raw)), np.float32)

    def fill(turn: int) -> None:
        score = _of_levels if columns[places[turn]].levels else _of_numbers
        cells = raw[:, places[turn]]
        some = cells[:: len(raw) // 500 + 1]
        if len(some := np.sort(some[np.isfinite(some)])):
            score(cells, some, scores[turn], scores[len(places) + turn])

    each(fill, range(len(places)), len(raw))
    for place, own in zip(gappy, scores[2 * len(places) :], strict=True):
        gaps = np.isnan(raw[:, place])
        outages = min(np.count_nonzero(gaps[span][1:] > gaps[span][:-1]) for span in spans)
        own[:] = gaps * (outages >= FEWEST_OUTAGES)
    return _standard(scores, spans)


def clear_score(tries: int) -> float:
    """The z-score that the best of so many tries passes with the chance `FALSE_FINDS` at most."""
    return -NormalDist().inv_cdf(FALSE_FINDS / max(tries, 1))


def _places(raw: NDArray[Any], first: slice) -> list[int]:
    width, most = raw.shape[1], int(np.clip(SCORED_CELLS // len(raw), *SCORED_COLUMNS))
    places = range(0, width, -(-width // most))
    if len(places) == width:
        return [*places]
    head = raw[first][:GLANCED_ROWS]
    some = np.sort(head[:: len(head) // 15 + 1], axis=0)
    high = head > some[len(some) // 2]
    share, both = high.mean(axis=0), (high[1:] & high[:-1]).sum(axis=0) / len(head)
    z = (both - share**2) / (share * (1 - share) + 0.02) * np.sqrt(len(head))
    slowest = np.argsort(-z, kind="stable")[:SLOWEST_COLUMNS]
    return sorted({*places, *slowest[z[slowest] > clear_score(width)].tolist()})


@np.errstate(all="ignore")
def _of_numbers(
    cells: NDArray[Any], some: NDArray[Any], level: NDArray[Any], spread: NDArray[Any]
) -> None:
    # No wild cell may speak for a column.
    low, middle, high = some[[len(some) // 100, len(some) // 2, -1 - len(some) // 100]]
    level[:] = (cells.clip(low, high) - middle) / (high - low or 1)
    np.abs(level, out=spread)
    if (gaps := np.isnan(level)).any():
        level[gaps], spread[gaps] = 0, spread[~gaps].mean()


def _of_levels(
    cells: NDArray[Any], some: NDArray[Any], commonest: NDArray[Any], mix: NDArray[Any]
) -> None:
    """The second score has all levels with random signs, so that the bursts of any one show."""
    codes = np.nan_to_num(cells + 1).astype(int)
    shares = np.bincount(some.astype(int) + 1, minlength=codes.max() + 1) / len(some)
    commonest[:] = codes == shares.argmax()
    if len(shares) > 3:
        signs = 1 - 2.0 * (row_keys(np.arange(len(shares)), np.uint64(0)) % np.uint64(2))
        signs[0] = 0
        mix[:] = (signs / np.sqrt(np.maximum(shares, RAREST)))[codes]


def _standard(scores: NDArray[Any], spans: list[slice]) -> NDArray[Any]:
    for span in spans:
        scores[:, span] -= scores[:, span].mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.einsum("ij,ij->i", scores, scores) / scores.shape[1])
    varying = spreads > 1e-4
    varying[0] = True
    scores = scores if varying.all() else scores[varying]
    scores *= np.where(spreads > 1e-4, 1 / np.maximum(spreads, 1e-4), 0)[varying, None]
    return scores
