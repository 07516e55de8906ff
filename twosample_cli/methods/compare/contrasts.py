"""Each column's account, and with three or more samples, which pairs differ."""

from collections.abc import Sequence
from dataclasses import replace

from twosample_cli.methods.compare.columns import Account, account
from twosample_cli.methods.compare.pair import Pair
from twosample_cli.methods.compare.vectors import find_vectors, vector_account, vector_p
from twosample_cli.parallel import each
from twosample_cli.result import ColumnChange, Contrast


class Ledger:
    """The columns as the user knows them, in which a vector is one."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        columns = pairs[0].samples.encoding.columns
        self.pairs, self.vectors = pairs, find_vectors(columns)
        items = {j for own in self.vectors.values() for j in own.tolist()}
        self.places = {own.name: j for j, own in enumerate(columns) if j not in items}
        self.names = [*self.places, *self.vectors]

    def ranked(self, pair: Pair) -> list[tuple[float, float, str]]:
        """Adjusted p, strength and name, the clearest first."""
        blame = pair.blame
        found = [(blame.p_adjusted[j], -blame.strength[j], name) for name, j in self.places.items()]
        for name, items in self.vectors.items():
            found.append(
                (vector_p(pair, items, len(self.names)), -blame.strength[items].max(), name)
            )
        return sorted(found, key=lambda own: own[:2])

    def account(self, pair: Pair, name: str) -> Account:
        if name in self.vectors:
            return vector_account(pair, name, self.vectors[name], len(self.names))
        return account(pair.sides, self.places[name], pair.alpha)

    def accounts(self, pair: Pair) -> list[Account]:
        return each(lambda own: self.account(pair, own[2]), self.ranked(pair), len(pair.design))

    def contrasts(self) -> tuple[Contrast, ...]:
        return tuple(
            Contrast(
                pair.samples.names[0],
                pair.samples.names[1],
                pair.test.decision.p_value,
                pair.effect.auc,
                tuple(name for p_value, _, name in self.ranked(pair) if p_value <= pair.alpha),
                pair.effect.share,
            )
            for pair in self.pairs
        )

    def across_pairs(self) -> tuple[ColumnChange, ...]:
        """Each column is described by the pair in which it differs most, with the first sample
        if it differs from that at all."""
        ranked: dict[str, list[tuple[float, float, Pair]]] = {}
        entries = [(*own, pair) for pair in self.pairs for own in self.ranked(pair)]
        for p_value, strength, name, pair in sorted(entries, key=lambda own: own[:2]):
            ranked.setdefault(name, []).append((p_value, strength, pair))
        changes = []
        for name, own in ranked.items():
            firsts = [
                pair for p_value, _, pair in own if p_value <= pair.alpha and not pair.places[0]
            ]
            change = self.account(pair := (*firsts, own[0][2])[0], name).change
            words = "{} to {}: ".format(*pair.samples.names) * (change.kind != "none")
            changes.append(
                replace(change, p_adjusted=float(own[0][0]), change=words + change.change)
            )
        return tuple(changes)
