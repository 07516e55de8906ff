"""Differences that no single column shows: in dependence, in one place, or spread thinly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.views.places import Places
from twosample_cli.core.kernels import gaussian, squared_distances
from twosample_cli.core.resampling.design import Design
from twosample_cli.methods.compare.columns import Account
from twosample_cli.methods.compare.pair import Pair
from twosample_cli.methods.compare.words import joined
from twosample_cli.methods.pictures import column_scatter
from twosample_cli.result import Location, Note
from twosample_cli.result.locations import Scatter

LOCATIONS, KEY_COLUMNS = 3, 4
COUNTED_ROWS = 5_000  # speed: of each sample, for placing the locations
THIN_CHANGES = {
    "locations": "small shifts in many columns add up",
    "common": "many columns changed a little, in the same way",
    "axes": "columns that move together have shifted against one another",
}
VAGUE = ("shape", "dependence", "spread", "location")  # what a cluster of rows may look like
DEPENDENCE_VIEWS = ("surprise", "pairs", "covariance", "oblique")


@dataclass(frozen=True)
class Explanation:
    locations: tuple[Location, ...] = ()
    pictures: tuple[Scatter, ...] = ()
    notes: tuple[Note, ...] = ()


def explain(pair: Pair, accounts: Sequence[Account]) -> Explanation:
    """`accounts` are in the order of their evidence."""
    leading = pair.test.leading_view
    if pair.test.decision.p_value > pair.alpha:
        return Explanation()
    changed = [own for own in accounts if own.change.kind != "none"]
    related = [own for own in changed if own.change.kind == "dependence"]
    if leading in ("local", "kernel") and all(own.change.kind in VAGUE for own in changed):
        return _local(pair, alone=not changed)
    if related and len(related) == len(changed) and leading != "strata":
        columns, partner = pair.samples.encoding.columns, related[0].partner
        names = [related[0].change.name, *([] if partner is None else [columns[partner].name])]
        names.sort(key=[column.name for column in columns].index)
        where = f"between {joined(names)}" if names[1:] else f"for {names[0]}"
        message = f"No column differs on its own, but the dependence changed, most clearly {where}."
        return Explanation(notes=(Note("dependence", message),))
    if changed:
        return Explanation()
    if leading in THIN_CHANGES:
        message = f"No column differs clearly on its own; {THIN_CHANGES[leading]}."
        return Explanation(notes=(Note("spread-out", message),))
    message = "No column differs clearly on its own, but the dependence between them changed."
    return Explanation(notes=(Note("dependence", message),) * (leading in DEPENDENCE_VIEWS))


def _local(pair: Pair, alone: bool) -> Explanation:
    """The landmarks that stand out, each away from those before it. They are real rows."""
    (seen,), samples = pair.test.of(Places), pair.samples
    view = seen.view
    assert isinstance(view, Places)
    points = [view.points(codes) for codes in pair.sides.some_codes(COUNTED_ROWS)]
    design = Design.of_rows([*map(len, points)])
    z = np.array([design.z_scores(own) for own in view.bumps(np.vstack(points))])
    scale = np.abs(z).argmax(axis=0)
    scores, widths = z[scale, np.arange(len(scale))], view.bandwidths[scale]
    remaining = np.abs(scores)
    chosen: list[int] = []
    while len(chosen) < LOCATIONS and remaining.max() > 0.75 * np.abs(scores).max():
        chosen.append(best := int(remaining.argmax()))
        squared = squared_distances(view.landmarks[[best]], view.landmarks)[0]
        remaining = remaining * (gaussian(squared, widths[best]) < 0.05)
    marks, leading = pair.fitted.rows[chosen], pair.blame.order[:KEY_COLUMNS]
    distances = [squared_distances(view.landmarks[chosen], own) for own in points]
    locations = tuple(
        Location(
            cells := samples.encoding.cells(mark),
            samples.names[int(scores[j] < 0)],
            abs(float(scores[j])),
            tuple(samples.encoding.columns[i].name for i in leading),
            example=cells,
            shares=_shares(distances[0][place], distances[1][place], np.sign(scores[j])),
        )
        for place, (j, mark) in enumerate(zip(chosen, marks, strict=True))
    )
    message = "No column differs on its own; the samples differ in where their rows lie together."
    picture = column_scatter("Where the samples differ", samples, leading[:2], marks)
    return Explanation(locations, (picture,), (Note("joint", message),) * alone)


def _shares(first: Array, second: Array, sign: float) -> tuple[float, float]:
    """Of each sample, in the ball round a location in which the denser one leads most clearly."""
    radii = np.sort(np.concatenate([first, second]))[: (len(first) + len(second)) // 2]
    a, b = (np.sort(own).searchsorted(radii, "right") / len(own) for own in (first, second))
    best = np.argmax(sign * (a - b) / np.sqrt(a * len(first) + b * len(second)))
    return float(a[best]), float(b[best])
