"""The result's account of each column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.effect import difference_interval
from twosample_cli.core.compare.sizes import ordered_variation
from twosample_cli.core.compare.views.surprise import Surprise
from twosample_cli.core.resampling.design import Design
from twosample_cli.methods.compare.blame import Relation
from twosample_cli.methods.compare.causes import Cause, causes
from twosample_cli.methods.compare.cells import Cells
from twosample_cli.methods.compare.sides import Sides
from twosample_cli.methods.compare.words import joined, percent
from twosample_cli.result.changes import NO_CHANGE, ColumnChange, Lift

NAMED_PARTNERS = 2
MEASURED_ROWS = 10_000  # speed: of each sample, for the size of a broken relation
RELATION_LEADS = 5  # times the evidence of a column's own cells, for its relation to be the news


@dataclass(frozen=True)
class Account:
    """A column's change, and what a picture of it needs."""

    change: ColumnChange
    cells: Cells
    cause: Cause | None = None
    partner: int | None = None


def account(sides: Sides, column: int, alpha: float) -> Account:
    cells, blame = sides.cells(column), sides.blame
    if blame.margin_p[column] > alpha:  # its digits are then as they were, and slow to measure
        cells = replace(cells, steps=cells.steps[:0])
    change = ColumnChange(
        cells.column.name, float(blame.p_adjusted[column]), NO_CHANGE, **cells.measures()
    )
    if cells.flag is not None and all(map(len, cells.ordered)):
        change = replace(change, lift=_lift(cells, sides.design))
    if change.p_adjusted > alpha:
        return Account(change, cells)
    found = causes(cells) if blame.margin_p[column] <= alpha else []
    relations, partner = blame.relations.get(column, []), None
    strength = max((own.strength for own in relations), default=0)
    explained = found and found[0].kind in ("value", "precision", "missing")
    if relations and (
        not found or (strength > RELATION_LEADS * blame.margin_strength[column] and not explained)
    ):
        share = max(_share(sides, own) for own in relations)
        words, partner = relation_words(sides, column, relations, share)
        found.insert(0, Cause(np.inf, "dependence", words))
        change = replace(change, share=max(change.share or 0, share))
    found = found or causes(cells)
    change = replace(change, change="; ".join(own.words for own in found), kind=found[0].kind)
    return Account(change, cells, found[0], partner)


def _lift(cells: Cells, design: Design) -> Lift:
    values = np.concatenate(cells.raw)
    known = np.flatnonzero(~np.isnan(values))
    _, low, high = difference_interval(1.0 * (values[known] == cells.flag), design.take(known))
    before, after = (float(np.mean(own == cells.flag)) for own in cells.ordered)
    value: Any = cells.column.show(cells.flag or 0)
    return Lift(value, before, after, low, high)


def _share(sides: Sides, relation: Relation) -> float:
    first, second = (
        np.sort(relation.seen.view.measure(codes, relation.finding))
        for codes in sides.some_codes(MEASURED_ROWS)
    )
    return ordered_variation(first, second, (len(first), len(second)))


def relation_words(
    sides: Sides, column: int, relations: list[Relation], share: float
) -> tuple[str, int | None]:
    """With the closest partner, if there is one."""
    names = [own.name for own in sides.columns]
    clues = {own.clue.kind: own.clue for own in relations}
    predicted = next((own.clue for own in relations if isinstance(own.seen.view, Surprise)), None)
    moved = relations[0].clue.kind in ("shift", "higher", "lower")
    clue = relations[0].clue if moved else predicted or relations[0].clue
    partners = [j for j in clue.partners if j != column]
    sources = joined([names[j] for j in partners[:NAMED_PARTNERS]]) or "the rest of its row"
    if "correlation" in clues and not moved:
        other = next(j for j in clues["correlation"].partners if j != column)
        before, after = (
            correlation(sides, codes, column, other)
            for codes in sides.some_codes(10 * MEASURED_ROWS)
        )
        if clue.kind != "looser" or abs(before - after) > 0.25:
            shuffled = ", as if shuffled" * (abs(before) > max(4 * abs(after), 0.3))
            return f"correlation with {names[other]} {before:.2f} to {after:.2f}{shuffled}", other
    rows = f"about {percent(share)}"
    words = {
        "looser": f"no longer follows from {sources} in {rows} of rows, as if shuffled",
        "tighter": f"follows more closely from {sources}",
        "curve": f"dependence with {sources} changed shape",
        "shift": f"moved in a segment of {sources}",
        "higher": f"higher for the same {sources}",
        "lower": f"lower for the same {sources}",
    }
    return words[clue.kind], next(iter(partners), None)


def correlation(sides: Sides, codes: Array, *columns: int) -> float:
    """Pearson's, of the numbers with their wildest brought in."""
    a, b = (sides.coding.scaled[j][codes[j]] for j in columns)
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-300))
