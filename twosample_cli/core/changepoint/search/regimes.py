"""Steps in a column that switches between quiet and loud, and so has no one noise to model.

Two windows slide along its blocks, and a step is judged by the noise within them alone. That
would take a wandering level for changes, so it is kept for columns that plainly switch.
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import running_median
from twosample_cli.core.changepoint.calibration import surprise
from twosample_cli.core.changepoint.search.signals import Break, Demand

SIDES = 5, 8, 12, 18, 27, 40, 60  # power: blocks in a window; with TRIES, checked on HASC
# Level: a column switches if its loud spells are this many times its quiet ones, and its spread
# steps this often with this surprise. None of 1,000 generated wandering variances did both.
LOUDER, FEWEST_SWITCHES, PLAIN = 4.0, 3, 22.0
TRIES = 2.0  # level: for each length of a window, as the windows slide and come in many sizes
SCREEN = 8.0  # speed: less evidence than this never passes


def switches(log_spreads: Array) -> bool:
    """Whether loud spells are LOUDER times the quiet ones, and the spread steps often."""
    if np.ptp(log_spreads) < np.log(LOUDER):
        return False
    quiet, loud = np.quantile(running_median(log_spreads), [0.03, 0.97])
    if loud - quiet < np.log(LOUDER):
        return False
    return len(local_breaks(log_spreads, Demand(PLAIN))) >= FEWEST_SWITCHES


def local_breaks(means: Array, demand: Demand) -> list[Break]:
    """Best first; windows that hold a step already found prove nothing more."""
    curves = {side: window_evidence(means, side) for side in SIDES if 2 * side < len(means)}
    rivals = TRIES * len(means) * demand.crowd / demand.share
    hits = [
        (own, start + side, side)
        for side, curve in curves.items()
        for start in np.flatnonzero(curve > SCREEN).tolist()
        if (own := surprise(curve[start], rivals / side)) > demand.bar
    ]
    # A step stands apart from those of other signals if its shortest passing windows do.
    reach = np.full(len(means), SIDES[-1])
    for _, place, side in reversed(hits):
        reach[place - 1 : place + 2] = side
    taken, found = np.zeros(len(means), bool), []
    for own, place, side in sorted(hits, reverse=True):
        if not taken[place - side + 1 : place + side + 1].any():
            taken[place] = True
            near = np.arange(
                max(place - side // 2, side), min(place + side // 2, len(means) - side)
            )
            span, peak = (place - side // 2, place + side // 2), (near, curves[side][near - side])
            found.append(Break(place, False, 0, own, span, int(reach[place]), 1, peak, local=True))
    return sorted(found, key=lambda own: own.place)


def window_evidence(means: Array, side: int) -> Array:
    """For each two windows of `side` blocks, one block apart: the likelihood ratio of a t-test,
    whose variance is raised by (1 + rho) / (1 - rho) for the memory within the windows."""

    def running(values: Array, count: int) -> Array:
        sums = np.concatenate([[0], np.cumsum(values)])
        return (sums[count:] - sums[:-count]) / count

    means = (means - means.mean()) / (means.std() + 1e-300)
    levels = running(means, side)
    variances = np.maximum(running(means**2, side) - levels**2, 0) * side / (side - 1) + 1e-10
    roughs = np.maximum(running(np.diff(means) ** 2, side - 1), 0) / 2 + 1e-10
    before, after = slice(-side - 1), slice(side + 1, None)
    variance = variances[before] + variances[after]
    inflation = np.clip(2 * variance / (roughs[before] + roughs[after]) - 1, 1, side)
    squares = (levels[after] - levels[before]) ** 2 * side / (variance * inflation)
    return (2 * side - 2.5) * np.log1p(squares / (2 * side - 2))
