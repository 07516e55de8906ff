"""For each column that changed, the picture that shows how."""

from collections.abc import Sequence

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.digits import is_multiple
from twosample_cli.methods.compare.cells import Cells
from twosample_cli.methods.compare.columns import Account
from twosample_cli.methods.compare.pair import Pair
from twosample_cli.methods.compare.vectors import VectorAccount
from twosample_cli.methods.compare.words import percents, shown
from twosample_cli.methods.pictures import column_scatter
from twosample_cli.result.locations import Scatter
from twosample_cli.result.pictures import Histogram, drawable

PICTURED_COLUMNS, UNCHANGED_COLUMNS, PICTURED_LEVELS = 6, 3, 10
PICTURED_ROWS = 20_000
CROWDED = 30  # times the middle half's width: a wider range would leave that half a single bar


def column_pictures(pair: Pair, accounts: Sequence[Account]) -> list[Histogram | Scatter]:
    changed = [own for own in accounts if own.change.kind != "none"]
    places = {column.name: j for j, column in enumerate(pair.samples.encoding.columns)}
    pictures: dict[object, Histogram | Scatter] = {}
    for own in changed[:PICTURED_COLUMNS] or accounts[:UNCHANGED_COLUMNS]:
        if isinstance(own, VectorAccount) and own.picture:
            pictures[own.change.name] = own.picture
        elif own.partner is not None:
            both = np.array([places[own.change.name], own.partner])
            title = " and ".join(pair.samples.encoding.columns[j].name for j in both)
            pictures.setdefault(frozenset(both), column_scatter(title, pair.samples, both))
        else:
            pictures[own.change.name] = _bars(own) or _histogram(own.cells)
    return list(pictures.values())


def _bars(account: Account) -> Histogram | None:
    cells, cause, column = account.cells, account.cause, account.cells.column
    counts: dict[str, Array]
    if column.levels:
        counts = _level_bars(cells)
    elif (cause and cause.kind == "missing") or not any(map(len, cells.finite)):
        counts = {"missing": cells.missing, "present": cells.rows - cells.missing}
    elif cells.flag is not None:
        counts = {"rate of 1": np.array([own.sum() for own in cells.ordered])}
    elif cause and cause.detail is not None and cause.kind == "value":
        same = np.array([np.sum(own == cause.detail) for own in cells.ordered])
        counts = {f"exactly {shown(column, cause.detail)}": same}
    elif cause and cause.detail is not None and cause.kind == "precision":
        coarse = np.array([np.sum(is_multiple(own, cause.detail)) for own in cells.ordered])
        counts = {
            f"multiples of {cause.detail:g}": coarse,
            "finer": cells.rows - cells.missing - coarse,
        }
    else:
        return None
    first, second = (np.array([*counts.values()]) / cells.rows).T
    return Histogram(column.name, (first, second), levels=tuple(counts))


def _level_bars(cells: Cells) -> dict[str, Array]:
    """The levels that moved most, and together those that only one sample has."""
    names, counts = (*cells.column.levels, "(other)", "(missing)"), cells.level_counts
    gaps = np.abs(counts[1] / cells.rows[1] - counts[0] / cells.rows[0])
    order = np.argsort(-gaps, kind="stable")
    order = order[counts.sum(axis=0)[order] > 0]
    bars = {}
    for side, word in (1, "new"), (0, "lost"):
        only = order[counts[1 - side, order] == 0]
        if len(order) > PICTURED_LEVELS and gaps[only[1:]].sum() > gaps[order[0]]:
            bars[f"{len(only):,} {word} levels"] = counts[:, only].sum(axis=1)
            order = order[~np.isin(order, only)]
    return bars | {names[i]: counts[:, i] for i in order[: PICTURED_LEVELS - len(bars)]}


@np.errstate(over="ignore")
def _histogram(cells: Cells) -> Histogram:
    finite, asides = _without_spike(cells)
    parts = [drawable(own[:: len(own) // PICTURED_ROWS + 1]) for own in finite]
    filled = [own for own in parts if len(own)]
    low, high = (
        pick(own[place(own)] for own in filled)
        for pick, place in ((min, _cut), (max, lambda own: ~_cut(own)))
    )
    if low == high:
        low, high = min(own[0] for own in filled), max(own[-1] for own in filled)
    bins = int(np.clip(np.sqrt(min(cells.rows)), 6, 40))
    middle = min(own[3 * len(own) // 4] - own[len(own) // 4] for own in filled)
    if logarithmic := bool(low > 0 and high > CROWDED * max(middle, low)):
        edges = np.geomspace(low, high, bins + 1)
    else:
        step = np.diff(np.unique(np.concatenate(parts))).min(
            initial=max(high - low, abs(high) * 1e-6) or 1.0
        )
        step = max(step, 1e-6 * (high - low))
        # Whole steps in each bin keep rounded values from drawing a comb.
        width = step * np.ceil((high - low) / bins / step) or step
        edges = low - step / 2 + width * np.arange((high - low + step / 2) // width + 2)
    first, second = (
        np.histogram(own, edges)[0] / max(len(own), 1) * len(whole) / rows
        for own, whole, rows in zip(parts, finite, cells.rows, strict=True)
    )
    asides += [f"missing {percents(*(cells.missing / cells.rows))}"] * bool(cells.missing.any())
    title = cells.column.name + f" ({'; '.join(asides)})" * bool(asides)
    return Histogram(
        title, (first, second), edges, logarithmic=logarithmic, dated=cells.column.dated
    )


def _without_spike(cells: Cells) -> tuple[Sequence[Array], list[str]]:
    """A value that most rows have would flatten all other bars, so it is told in words."""
    if all(map(len, cells.finite)):
        value = cells.finite[0][len(cells.finite[0]) // 2]
        rest = [own[own != value] for own in cells.finite]
        first, second = np.divide([np.sum(own == value) for own in cells.finite], cells.rows)
        if min(first, second) > 0.5 and len(np.unique(rest[0])) > PICTURED_LEVELS:
            return rest, [f"exactly {shown(cells.column, value)} in {percents(first, second)}"]
    return cells.finite, []


def _cut(ordered: Array) -> int:
    return len(ordered) // 200
