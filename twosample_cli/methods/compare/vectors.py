"""A vector is one column: its items' evidence is pooled, and rows stand in for the words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import look_up
from twosample_cli.core.compare.joint import p_among
from twosample_cli.core.compare.views.margins import Margins
from twosample_cli.core.screening import principal_axes
from twosample_cli.data.encode.encoding import Column
from twosample_cli.data.table import whole_name
from twosample_cli.methods.compare.columns import Account
from twosample_cli.methods.compare.pair import Pair
from twosample_cli.methods.compare.words import percent, percents
from twosample_cli.methods.pictures import scatter
from twosample_cli.result.changes import NO_CHANGE, ColumnChange, Example, Kind
from twosample_cli.result.locations import Scatter

EXAMPLES = 3  # of each sample
PICTURED_ROWS = 2_000


def find_vectors(columns: Sequence[Column]) -> dict[str, Array]:
    """The items of each."""
    items: dict[str, list[int]] = {}
    for place, column in enumerate(columns):
        if (name := whole_name(column.name)) != column.name and not column.levels:
            items.setdefault(name, []).append(place)
    return {name: np.array(own) for name, own in items.items() if own[1:]}


@dataclass(frozen=True)
class VectorAccount(Account):
    picture: Scatter | None = None


def vector_p(pair: Pair, items: Array, columns: int) -> float:
    """Its best item's, or Fisher's sum over the items, adjusted for so many `columns`."""
    if columns == 1:
        return pair.test.decision.p_value
    (seen,) = pair.test.of(Margins)
    sums = seen.evidence[np.isin(seen.view.owners[:, 0], items)].sum(axis=0)
    # A lead over every permutation is as much as any column can show.
    lead = sums[0] - sums[1:].max() > 2 * sums[1:].std()
    together = float(p_among(sums, sums[0])) * (1 if lead else 2 * columns)
    return min(float(pair.blame.p_adjusted[items].min()), max(together, pair.test.decision.p_value))


def vector_account(pair: Pair, name: str, items: Array, columns: int) -> VectorAccount:
    p_value, cells = vector_p(pair, items, columns), pair.sides.cells(int(items[0]))
    vectors = [raw[:: -(-len(raw) // PICTURED_ROWS), items] for raw in pair.samples.raw]
    with np.errstate(over="ignore"):
        lengths = [np.linalg.norm(own, axis=1) for own in vectors]
    before, after = (
        {
            "missing": float(missing / rows),
            "items": len(items),
            "length": float(np.median(own[np.isfinite(own)])) if np.isfinite(own).any() else None,
        }
        for missing, rows, own in zip(cells.missing, cells.rows, lengths, strict=True)
    )
    if p_value > pair.alpha:
        return VectorAccount(
            ColumnChange(name, p_value, NO_CHANGE, share=0.0, before=before, after=after), cells
        )
    clearest = pair.sides.cells(int(items[pair.blame.strength[items].argmax()]))
    others = np.delete(pair.blame.p_adjusted, items)
    share = max(clearest.share(), pair.effect.share * bool((others > pair.alpha).all()))
    changed = np.count_nonzero(pair.blame.margin_p[items] <= pair.alpha)
    kind: Kind = "location"
    words = f"the vectors differ in about {percent(share)} of rows"
    words += f", and {changed:,} of {len(items):,} items on their own" * bool(changed)
    if abs(np.diff(gaps := cells.missing / cells.rows)) > share / 2:
        kind, words = "missing", f"missing {percents(*gaps)}"
    elif not changed and pair.test.leading_view not in ("locations", "axes", "common"):
        kind = "shape"
    change = ColumnChange(
        name, p_value, words, kind, share, before=before, after=after, examples=_examples(pair)
    )
    return VectorAccount(change, cells, picture=_picture(pair, name, items))


def _examples(pair: Pair) -> tuple[Example, ...]:
    samples, found = pair.samples, []
    for sample, sign in (1, -1), (0, 1):
        own = np.flatnonzero((samples.labels == sample) & ~np.isnan(pair.scores))
        own = own[np.argsort(sign * pair.scores[own], kind="stable")[:EXAMPLES]]
        ids = samples.ids(own)
        found += [
            Example(samples.names[sample], int(row), {name: ids[name][i] for name in ids})
            for i, row in enumerate(samples.file_rows[own])
        ]
    return tuple(found)


def _picture(pair: Pair, name: str, items: Array) -> Scatter:
    """Held-out rows, so that no gap between the samples comes from choosing the axes."""
    rows = np.flatnonzero(~np.isnan(pair.scores))
    rows = rows[:: -(-len(rows) // PICTURED_ROWS)]
    normal = look_up(pair.fitted.coding.normal, pair.codes[:, rows], items)
    along = normal @ principal_axes(normal, 1, np.random.default_rng(0))
    points, first = np.column_stack([pair.scores[rows], along]), pair.samples.labels[rows] == 0
    return scatter(name, ("held-out score", "first principal axis"), points[first], points[~first])
