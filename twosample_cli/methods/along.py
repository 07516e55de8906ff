"""What two samples do along one direction, in words."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.resampling.design import Design
from twosample_cli.data.phrases import quote

MOST_TERMS = 3
NEARLY_ALL = 0.9  # of a direction's squared length


def leading_terms(loadings: Array) -> Array:
    """The fewest features that make up nearly all of a direction, largest first."""
    order = np.argsort(-np.abs(loadings), kind="stable")
    shares = np.cumsum(np.square(loadings[order]))
    return order[: shares.searchsorted(NEARLY_ALL * shares[-1]) + 1]


def combination(loadings: Array, names: Sequence[str]) -> str:
    """Such as "age", or "+0.71 age -0.70 income, scaled"."""
    terms, unit = leading_terms(loadings), loadings / (np.linalg.norm(loadings) or 1)
    if len(terms) == 1 and unit[terms[0]] > 0:
        return "mostly " * bool(unit[terms[0]] < 0.995) + names[terms[0]]
    shown = " ".join(f"{unit[i]:+.2f} {names[i]}" for i in terms[:MOST_TERMS])
    more = len(terms) - MOST_TERMS
    return shown + f" and {more:,} more" * (more > 0) + ", scaled"


def change_along(values: Array, design: Design, names: Sequence[str], alpha: float) -> str | None:
    """Such as "y is 0.4 standard deviations higher than x"; None if neither the mean nor the
    spread differs at level `alpha`."""
    if design.sizes.min() < 2:
        return None
    names = [quote(name) for name in names]
    x, y = np.split(values, [design.n])
    deviations = np.abs(np.concatenate([x - x.mean(), y - y.mean()]))
    bar = -NormalDist().inv_cdf(alpha / 4)
    shifted, stretched = np.abs(design.z_scores(np.column_stack([values, deviations]))) >= bar
    parts = []
    if shifted:
        gap, spread = y.mean() - x.mean(), np.sqrt((x.var() + y.var()) / 2)
        size = f"{abs(gap) / spread:.2g} standard deviations " if abs(gap) < 99 * spread else "far "
        parts.append(f"{size}{'higher' if gap > 0 else 'lower'} than {names[0]}")
    if stretched and x.std() > 1e-9 * y.std():
        parts.append(
            f"{y.std() / x.std():.3g} times as spread out" + f" as {names[0]}" * (not parts)
        )
    elif stretched:
        parts.append(f"spread out where {names[0]} is constant")
    return f"{names[1]} is {' and '.join(parts)}" if parts else None
