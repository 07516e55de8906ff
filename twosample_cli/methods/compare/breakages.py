"""Values in many of one sample's rows that the other hardly has. They need no p-value."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.data.columns.breakages import CLEARLY, HARDLY, SURPRISE
from twosample_cli.data.phrases import listing, quote
from twosample_cli.methods.compare.cells import Cells
from twosample_cli.methods.compare.words import percent, shown
from twosample_cli.result import Breakage

RARER = 10  # times, for a sample hardly to have what the other has
SURE_Z = 2.0  # standard errors by which a share must pass the bar


def stray_values(
    cells: Cells, names: tuple[str, ...], units: tuple[Array, Array] | None
) -> Iterator[Breakage]:
    """Each sample is judged by the other. `units` are those of each sample's rows, if any."""
    name = quote(cells.column.name)
    for own, other in (1, 0), (0, 1):
        rows, others = cells.rows[own], cells.rows[other]
        for kind, count, theirs, by_chance, words in _candidates(cells, own, other, units):
            share, usual = count / rows, theirs / others
            error = np.sqrt(max(CLEARLY, by_chance / rows) / rows)
            # The log of the chance that so few of these rows would fall to the other sample.
            split = np.array([count, theirs]) / (count + theirs or 1)
            surprise = np.dot(
                [count, theirs], np.log(split * (rows + others) / [rows, others] + 1e-300)
            )
            if (
                share - by_chance / rows - SURE_Z * error > CLEARLY
                and usual <= max(share / RARER, HARDLY)
                and surprise >= SURPRISE
            ):
                seldom = percent(usual) if usual else "none"
                where = f"{percent(share)} of {names[own]}, but in {seldom} of {names[other]}"
                yield Breakage(cells.column.name, kind, f"{name} {words} in {where}.")


def _candidates(
    cells: Cells, own: int, other: int, units: tuple[Array, Array] | None
) -> Iterator[tuple[str, Any, Any, float, str]]:
    """A kind, its rows in each sample, how many of the former chance explains, and the words."""
    column = cells.column
    if column.levels:
        ours, theirs = cells.level_counts[[own, other]]
        yield "missing-values", ours[-1], theirs[-1], 0, "is missing"
        ours, theirs = ours[:-1], theirs[:-1]
        # A sample in which the column is empty has not lost any level in particular.
        if theirs.sum() < cells.rows[other] / 2:
            return
        hardly = theirs * cells.rows[own] * 3 * RARER < ours * cells.rows[other]
        if ours[hardly].sum() > CLEARLY * cells.rows[own]:
            draws, share = _draws(cells, units, own)
            by_chance = (ours + theirs) @ share ** draws[: len(ours)]
            levels = (*column.levels, "(other)")
            named = [levels[i] for i in np.argsort(-ours * hardly, kind="stable")[: hardly.sum()]]
            kind = "new-levels" if own else "lost-levels"
            yield (
                kind,
                ours[hardly].sum(),
                theirs[hardly].sum(),
                1.5 * by_chance,
                f"is {listing(named, 3)}",
            )
        return
    yield "missing-values", cells.missing[own], cells.missing[other], 0, "is missing"
    ours, theirs = cells.ordered[own], cells.ordered[other]
    if len(theirs):
        low, high = far_outside(theirs, ours)
        counts = [
            s.searchsorted(low) + len(s) - s.searchsorted(high, "right") for s in (ours, theirs)
        ]
        if counts[0] > CLEARLY * cells.rows[own]:
            ends = " to ".join(shown(column, end) for end in _usual_ends(theirs))
            yield "out-of-range", counts[0], counts[1], 0, f"is far outside {ends}"


def _draws(cells: Cells, units: tuple[Array, Array] | None, own: int) -> tuple[Array, float]:
    """How many independent draws each level has, and the share of all draws that a sample has."""
    if units is None:
        return cells.level_counts.sum(axis=0), cells.rows[own] / sum(cells.rows)
    size = cells.level_counts.shape[1]
    levels = np.nan_to_num(np.concatenate(cells.raw), nan=size - 1).astype(int)
    numbered = np.unique(np.concatenate(units), return_inverse=True)[1]
    counts = [len(np.unique(part)) for part in units]
    draws = np.bincount(np.unique(numbered * size + levels) % size, minlength=size)
    return draws, counts[own] / sum(counts)


def _usual_ends(ordered: Array) -> tuple[float, float]:
    cut = int(len(ordered) * HARDLY / 2)
    return ordered[cut], ordered[-1 - cut]


@np.errstate(over="ignore", invalid="ignore")
def far_outside(usual: Array, judged: Array) -> tuple[float, float]:
    """The fences of sorted numbers: their range again on each side. For sizes, also a tenth of the
    least, unless the `judged` numbers merely trail down to it."""
    low, high = _usual_ends(usual)
    if not np.isfinite(span := high - low):
        return -np.inf, np.inf
    beyond, below = judged.searchsorted([low / RARER, usual[0]])
    apart = usual[0] >= 0 and (below - beyond) * RARER < beyond and len(usual) >= 1 / HARDLY
    return max(low - span, min(low / RARER, usual[0]) if apart else -np.inf), high + span
