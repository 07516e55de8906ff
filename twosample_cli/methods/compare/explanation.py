"""Differences that no single column shows: in dependence, in one place, or spread thinly."""

from dataclasses import dataclass, field

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.features import Features
from twosample_cli.core.compare.joint import JointTest, pair_evidence
from twosample_cli.core.kernels import gaussian, squared_distances
from twosample_cli.data.samples import Samples
from twosample_cli.methods.pictures import column_scatter
from twosample_cli.result import Location, Note
from twosample_cli.result.locations import Scatter

NAMED_PAIRS = 3
LOCATIONS = 3
DEPENDENCE_VIEWS = ("pairs", "covariance", "whitened covariance")
THIN_CHANGES = {
    "locations": "small shifts in many columns add up",
    "axes": "columns that move together have shifted against one another",
    "spreads": "small changes of spread in many columns add up",
}


@dataclass(frozen=True)
class Explanation:
    dependence: dict[int, str] = field(default_factory=dict)  # words, by the column's index
    locations: tuple[Location, ...] = ()
    pictures: tuple[Scatter, ...] = ()
    notes: tuple[Note, ...] = ()


def explain(
    test: JointTest, features: Features, owners: Array, samples: Samples, alpha: float
) -> Explanation:
    """`owners` gives the file's column for each encoded one."""
    if test.decision.p_value > alpha:
        return Explanation()
    changed = test.column_p <= alpha
    order = np.argsort(-pair_evidence(test.observed)[:, 0], kind="stable")
    # A change in a column's own distribution also moves its products with other columns.
    pairs = order[
        (test.pair_p[order] <= alpha) & ~changed[owners[features.pairs[:, order]]].any(axis=0)
    ]
    if not changed.any() and test.leading_view in THIN_CHANGES:
        message = f"No column differs clearly on its own; {THIN_CHANGES[test.leading_view]}."
        return Explanation(notes=(Note("spread-out", message),))
    if not changed.any() and not len(pairs) and test.leading_view in DEPENDENCE_VIEWS:
        pairs = order[:NAMED_PAIRS]
    if test.leading_view in ("local", "kernel") and not len(pairs):
        return _local(test, features, samples, alone=not changed.any())
    if len(pairs):
        return _dependence(test, features, owners, samples, pairs, alone=not changed.any())
    return Explanation()


def _dependence(
    test: JointTest, features: Features, owners: Array, samples: Samples, pairs: Array, alone: bool
) -> Explanation:
    names, evidence = samples.encoding.feature_names, pair_evidence(test.observed)[:, 0]
    words: dict[int, str] = {}
    named = []
    for pair in pairs[:100]:
        a, b = features.pairs[:, pair]
        if np.square(test.observed.z["pairs"][pair, 0, 0]) < evidence[pair]:
            kind, detail = "dependence", "changed shape"
        else:
            first, second = (
                _correlation(s[:100_000, a], s[:100_000, b]) for s in (samples.x, samples.y)
            )
            kind, detail = "correlation", f"{first:.2f} to {second:.2f}"
        named.append(f"{names[a]} and {names[b]} ({kind} {detail})")
        for own, other in ((a, b), (b, a)):
            words.setdefault(owners[own], f"{kind} with {names[other]} {detail}")
    lead = "No column differs on its own, but the dependence" if alone else "The dependence also"
    message = f"{lead} changed, most clearly between {'; '.join(named[:NAMED_PAIRS])}."
    picture = column_scatter(
        "The dependence that changed most", samples, owners[features.pairs[:, pairs[0]]]
    )
    return Explanation(words, pictures=(picture,), notes=(Note("dependence", message),))


def _correlation(a: Array, b: Array) -> float:
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-300))


def _local(test: JointTest, features: Features, samples: Samples, alone: bool) -> Explanation:
    """The landmarks that stand out, each away from those before it."""
    z = test.observed.z["bumps"][..., 0]
    scale = np.abs(z).argmax(axis=1)
    scores, widths = z[np.arange(len(z)), scale], features.bandwidths[scale]
    remaining = np.abs(scores)
    chosen: list[int] = []
    while len(chosen) < LOCATIONS and remaining.max() > 0.75 * np.abs(scores).max():
        chosen.append(best := int(remaining.argmax()))
        squared = squared_distances(features.landmarks[[best]], features.landmarks)[0]
        remaining = remaining * (gaussian(squared, widths[best]) < 0.05)
    marks = samples.encoding.decode(features.landmarks[chosen])
    leading = np.argsort(-test.observed.by_column[:, 0], kind="stable")[:4]
    key_columns = tuple(samples.encoding.columns[i].name for i in leading)
    locations = tuple(
        Location(
            samples.encoding.cells(mark),
            samples.names[int(scores[j] < 0)],
            abs(float(scores[j])),
            key_columns,
        )
        for j, mark in zip(chosen, marks, strict=True)
    )
    message = "No column differs on its own; the samples differ in where their rows lie together."
    return Explanation(
        locations=locations,
        pictures=(column_scatter("Where the samples differ", samples, leading[:2], marks),),
        notes=(Note("joint", message),) * alone,
    )
