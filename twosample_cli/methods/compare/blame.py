"""Which columns the evidence is against. A broken column also upsets those that it predicts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.joint import JointTest, Seen, p_among
from twosample_cli.core.compare.views.base import CellView, Clue
from twosample_cli.core.compare.views.surprise import Surprise

# Of the strongest evidence against a partner, for a broken relation to count against a column too.
# A partner's own margin is the likelier cause, and so needs less.
OF_RELATION, OF_MARGIN = 0.6, 4.0


class Relation(NamedTuple):
    """A column's strongest finding in one view that reads whole rows."""

    seen: Seen
    finding: int
    clue: Clue


@dataclass(frozen=True)
class Blame:
    """Each array has an entry for each column. Evidence is only ever withheld, so p stays valid."""

    p_adjusted: Array
    margin_p: Array  # from the column's own cells alone
    strength: Array
    margin_strength: Array
    relations: dict[int, list[Relation]]  # those that are clear, the strongest first

    @classmethod
    def of(cls, test: JointTest, columns: int, alpha: float) -> "Blame":
        margin, margin_strength, surprise = np.zeros((3, columns))
        candidates: dict[int, list[Relation]] = {}
        related = np.zeros(columns)
        for seen in test.seen:
            for column, finding in _strongest(seen):
                evidence, strength = seen.evidence[finding, 0], seen.strength[finding]
                if isinstance(seen.view, CellView):
                    margin[column] = max(margin[column], evidence)
                    margin_strength[column] = max(margin_strength[column], strength)
                elif p_among(test.column_maxima, evidence) > alpha:
                    related[column] = max(related[column], evidence)
                else:
                    clue = seen.view.clue(finding, seen.z)
                    candidates.setdefault(column, []).append(Relation(seen, finding, clue))
                    if isinstance(seen.view, Surprise):
                        surprise[column] = strength
        margin_p, strengths = p_among(test.column_maxima, margin), margin_strength.copy()
        clear_margins = np.where(margin_p <= alpha, margin_strength, 0)
        relations = {}
        for column, own in candidates.items():
            own.sort(key=lambda relation: -relation.seen.strength[relation.finding])
            best = own[0].seen.strength[own[0].finding]
            partners = {j for relation in own for j in relation.clue.partners}
            partners |= {
                j
                for j, theirs in candidates.items()
                if any(column in r.clue.partners for r in theirs)
            }
            others = sorted(partners - {column})
            if surprise[column] >= OF_RELATION * surprise[others].max(initial=0) and (
                best >= OF_MARGIN * clear_margins[others].max(initial=0)
                or margin_strength[column] >= clear_margins[others].max()
            ):
                relations[column] = own
                related[column] = max(r.seen.evidence[r.finding, 0] for r in own)
                # A product of two columns cannot tell which of them broke, and a prediction can.
                strengths[column] = max(
                    strengths[column],
                    surprise[column] or min(best, surprise[others].max(initial=0) or best),
                )
        p_adjusted = p_among(test.column_maxima, np.maximum(margin, related))
        return cls(p_adjusted, margin_p, strengths, margin_strength, relations)

    @property
    def order(self) -> Array:
        return np.lexsort((-self.strength, self.p_adjusted))


def _strongest(seen: Seen) -> list[tuple[int, int]]:
    """Each column that a view has findings on, and the strongest of those."""
    order = np.argsort(-seen.evidence[:, 0], kind="stable")
    owners = seen.view.owners[order]
    columns, places = np.unique(owners.ravel(), return_index=True)
    findings = order[places // max(owners.shape[1], 1)]
    return [pair for pair in zip(columns.tolist(), findings.tolist(), strict=True) if pair[0] >= 0]
