"""Which columns the evidence is against. A broken column also upsets those that it predicts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.joint import Seen
from twosample_cli.core.compare.views.base import CellView, Clue
from twosample_cli.core.compare.views.surprise import Surprise

# For a changed relation to count against a column, its evidence must be this share of that against
# a partner's relation, and this multiple of that against a partner's own cells.
OF_RELATION, OF_MARGIN = 0.6, 4.0
CLOSEST = 2  # partners whose own change could explain it


class Relation(NamedTuple):
    """A column's strongest finding in one view that reads whole rows."""

    seen: Seen
    finding: int
    clue: Clue

    @property
    def strength(self) -> float:
        return self.seen.strength[self.finding]


@dataclass(frozen=True)
class Blame:
    """Each array has an entry for each column. Evidence is only ever withheld, so p stays valid."""

    p_adjusted: Array
    margin_p: Array  # from the column's own cells alone
    strength: Array
    margin_strength: Array
    relations: dict[int, list[Relation]]  # those that are clear, the strongest first

    @classmethod
    def of(
        cls,
        views: Sequence[Seen],
        p_of: Callable[[Array], Array],
        overall: float,
        columns: int,
        alpha: float,
    ) -> Blame:
        """`p_of` gives the family-wise p of some evidence, and `overall` is that of the samples."""
        margin, margin_strength, related = np.zeros((3, columns))
        clear: dict[int, list[Relation]] = {}
        for seen in views:
            owners, findings = _strongest(seen)
            evidence = seen.evidence[findings, 0]
            if isinstance(seen.view, CellView):
                np.maximum.at(margin, owners, evidence)
                np.maximum.at(margin_strength, owners, seen.strength[findings])
                continue
            passes = p_of(evidence) <= alpha
            np.maximum.at(related, owners[~passes], evidence[~passes])
            for column, finding in zip(owners[passes].tolist(), findings[passes], strict=True):
                relation = Relation(seen, finding, seen.view.clue(finding, seen.z))
                clear.setdefault(column, []).append(relation)
        margin_p, strength = p_of(margin), margin_strength.copy()
        relations = {}
        for column, own, size in _upheld(clear, np.where(margin_p <= alpha, margin_strength, 0)):
            relations[column], strength[column] = own, max(strength[column], size)
            related[column] = max(one.seen.evidence[one.finding, 0] for one in own)
        p_adjusted = p_of(np.maximum(margin, related))
        # No column differs unless the samples do.
        p_adjusted = np.maximum(p_adjusted, overall)
        return cls(p_adjusted, margin_p, strength, margin_strength, relations)

    @property
    def order(self) -> Array:
        return np.lexsort((-self.strength, self.p_adjusted))


def _upheld(
    relations: dict[int, list[Relation]], margins: Array
) -> Iterator[tuple[int, list[Relation], float]]:
    """The columns whose changed relations no partner explains, with those and their strength."""
    surprises, linked = np.zeros(len(margins)), defaultdict(set)
    for column, own in relations.items():
        for relation in own:
            if isinstance(relation.seen.view, Surprise):
                surprises[column] = relation.strength
            for partner in {*relation.clue.partners} - {column}:
                linked[column].add(partner)
                linked[partner].add(column)

    def stands(column: int, relation: Relation) -> bool:
        theirs = margins[[*relation.clue.partners[:CLOSEST]]].max(initial=0)
        return margins[column] >= theirs or relation.strength >= OF_MARGIN * theirs

    standing = {j: [one for one in own if stands(j, one)] for j, own in relations.items()}
    for column, own in standing.items():
        # A product of two columns cannot tell which of them broke, and a prediction can.
        rival = max(
            (surprises[j] for j in linked[column] if standing.get(j) and not margins[j]), default=0
        )
        if own and surprises[column] >= OF_RELATION * rival:
            own.sort(key=lambda relation: -relation.strength)
            yield column, own, surprises[column] or own[0].strength


def _strongest(seen: Seen) -> tuple[Array, Array]:
    """The columns that a view has findings on, and the strongest of each."""
    order = np.argsort(-seen.evidence[:, 0], kind="stable")
    owners = seen.owners[order]
    columns, places = np.unique(owners.ravel(), return_index=True)
    return columns[columns >= 0], order[places[columns >= 0] // max(owners.shape[1], 1)]
