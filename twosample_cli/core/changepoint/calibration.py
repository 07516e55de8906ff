"""From a term's gain in likelihood to the chance that noise alone gains as much, anywhere.

Nothing here is random. Evidence is -2 log of a likelihood ratio, taken as chi-squared with one
degree of freedom, and Bonferroni's bound counts the places where a term could have been lucky.
Costs and evidence are in deviance.
"""

import math

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.noise import innovations, roughness
from twosample_cli.core.changepoint.background.wild import memory, middle
from twosample_cli.core.changepoint.regression import Fit

# Level: independent tries for each width of a term's peak, and the fewest of any term.
TRIES, FEWEST_TRIES = 1.5, 10.0
# Level: what a term costs beyond its places, when several are weighed against wandering noise.
SURCHARGE = 3.0
END_BIAS = 7.0  # level: a fitted curve straightens at its ends, which a term there gains by
BESIDE = 2  # a definition: the places over which one step may be spread
FREEDOMS = np.array([1, 1.5, 2, 3, 4, 6, 10, 20, 1000.0])  # level: Student's t, Cauchy to Gauss
TAIL_COST = 10.0  # power, over the degrees of freedom: what heavier tails must gain in deviance
# Level: daily returns have about 4 degrees of freedom. A long memory is a power at the lowest
# frequency of so many times that at the highest; AR(1) has it from 0.8.
FEWEST_FREEDOM, ROWS_A_FREEDOM, LONG_MEMORY = 4.0, 2000, 100.0
SLACK = 1.5  # power: under light tails the robust ratio falls about this far short by chance
LONG_RUN = 30  # level: a segment of fewer rows may be one burst of a flag
NEIGHBOURS = 16  # level: the rows on either side that give a row its local scale


def widths(fit: Fit) -> Array:
    """Each term's precision over that of its shift by one row. In white noise, a step has about
    the rows of its shorter side; in a random walk, half a row."""
    weights, length = fit.solution.weights, fit.length
    shifts = weights.mean(), (weights / roughness(length)).mean()
    return fit.solution.precisions / [shifts[term.bend] for term in fit.terms]


def tries(fit: Fit) -> Array:
    """Each term's independent places: TRIES length / sqrt(width), and at least FEWEST_TRIES."""
    return np.maximum(TRIES * fit.length / np.sqrt(np.maximum(widths(fit), TRIES**2)), FEWEST_TRIES)


def price(fit: Fit) -> float:
    """What each of so many terms can gain from noise at its best place (Birge and Massart 2001)."""
    return 2 * math.log(fit.length / max(len(fit.terms), 1)) + SURCHARGE


def surprise(evidence: float, tries: float) -> float:
    """-2 log p, where p = 1 - exp(-tries P(chi^2 > evidence)). It does not underflow."""
    half = max(evidence, 0) / 2
    tail = math.erfc(math.sqrt(half))
    if tail < 1e-30:
        return 2 * half + math.log(math.pi * half) - 2 * math.log(tries)
    return -2 * math.log(-math.expm1(-tries * tail))


def fitted_evidence(fit: Fit) -> Array:
    """Each term's likelihood ratio under the fit's own noise."""
    evidence = fit.freedom * np.log1p(fit.solution.scores / (fit.length - 1))
    if fit.noises.curved[fit.background[0]]:
        places = np.array([term.place for term in fit.terms])
        evidence -= END_BIAS * (np.minimum(places, fit.length - places) < fit.length / 8)
    return evidence


def losses(fit: Fit, smaller: list[Fit]) -> Array:
    """What each smaller fit loses in restricted likelihood, with its background chosen anew.

    The plain likelihood would not do: fitted terms make a noise seem to have less memory.
    """
    fixed = fit.costs + fit.volumes[:, None]
    best = [(fit.freedom * own.log_squares + fixed).min() for own in smaller]
    return best - (fit.freedom * fit.log_squares + fixed).min()


def shock_evidence(fit: Fit, rows: int) -> Array:
    """In noise with a long memory, a step is one shock. A short series cannot show that its shocks
    have light tails, so this is the most that a step can score: its tail under Student's t."""
    freedom = FEWEST_FREEDOM + rows / ROWS_A_FREEDOM
    squares = 2 * widths(fit) * fit.solution.scores
    steps = [not term.bend and fit.persistence > LONG_MEMORY for term in fit.terms]
    several = 4 * np.log(max(sum(steps), 1))  # such shocks are far rarer together than alone
    return np.where(steps, (freedom - 0.5) * np.log1p(squares / (freedom - 2)) + several, np.inf)


def robust_losses(fit: Fit, smaller: list[Fit], wild: Array, floor: float, rows: bool) -> Array:
    """What each smaller fit loses if shocks may have heavy tails, and a scale that wanders.

    It is the likelihood ratio under Student's t, with the scale and the degrees of freedom v
    chosen under each hypothesis. Times (v - 1/2) / (v + 1), one shock scores as its tail
    probability (Wallace 1959).
    The first row keeps the larger fit's noise, and the second does not. `wild` is the cosines of
    what taming took out. A fit to single `rows`, whose tails can be the heaviest, also pays for
    the degrees of freedom that it used.
    """
    backgrounds = [(own, fit.background) for own in (fit, *smaller)]
    backgrounds += [(own, own.background) for own in smaller]
    squares = np.array([_squared_shocks(*own, wild, floor) for own in backgrounds])
    squares += 1e-6 * fit.solution.variance
    local = _local_variance(squares[0])
    local /= np.exp(np.log(local).mean())
    even, uneven = _student_deviances(np.array([squares[0], squares[0] / local])).min(axis=1)
    deviances = _student_deviances(squares / local if uneven < even else squares)
    # Tails beyond the usual must show in the shocks that no term explains.
    deviances[:, np.less(FREEDOMS, min(FREEDOMS[deviances[0].argmin()], FEWEST_FREEDOM))] = np.inf
    fixed = fit.costs + fit.volumes[:, None]
    best = deviances.min(axis=1) * (fit.freedom / fit.length if rows else 1)
    best += [fixed[background] for _, background in backgrounds]
    freedoms = np.maximum(FREEDOMS[deviances[1:].argmin(axis=1)], 3)
    slack = SLACK * (freedoms > 2 * FEWEST_FREEDOM)
    return ((best[1:] - best[0]) * (freedoms - 0.5) / (freedoms + 1) + slack).reshape(2, -1)


def _squared_shocks(fit: Fit, background: tuple[int, int], wild: Array, floor: float) -> Array:
    solution = fit.solution if background == fit.background else fit.under(*background)
    shocks = innovations(solution.residual + wild, solution.weights)
    return (shocks - middle(shocks)) ** 2 + floor * solution.weights.mean()


def _local_variance(squares: Array) -> Array:
    """The larger of those just before and just after each row, which is itself left out."""
    sizes = np.sqrt(squares)
    sums = np.cumsum(np.pad(sizes, (NEIGHBOURS + 1, NEIGHBOURS), "reflect"))
    means = (sums[NEIGHBOURS:] - sums[:-NEIGHBOURS]) / NEIGHBOURS
    larger = np.maximum(means[: len(sizes)], means[NEIGHBOURS + 1 :]) + 1e-6 * sizes.mean()
    return larger**2


def _student_deviances(squares: Array) -> Array:
    """Series x FREEDOMS, each at the scale that a few steps of EM reach."""
    freedoms, squares = FREEDOMS[:, None], squares[:, None]
    variance = 2 * middle(squares)[..., None]
    for _ in range(4):
        weights = 1 / (freedoms + squares / variance)
        variance = (np.vecdot(weights, squares) / weights.sum(axis=2))[..., None]
    constants = [math.lgamma(v / 2) - math.lgamma((v + 1) / 2) + math.log(v) / 2 for v in FREEDOMS]
    fixed = squares.shape[2] * (np.log(variance[..., 0]) + 2 * np.array(constants))
    spread = (FREEDOMS + 1) * np.log1p(squares / (variance * freedoms)).sum(axis=2)
    return fixed + spread + TAIL_COST / FREEDOMS


def count_evidence(values: Array, places: list[int], place: int, near: int) -> float:
    """For lumpy values, whose tails no Gaussian has: the G-test of how many rows are high in the
    segments on either side of `place`, past any steps `near` it. Bursts count for less."""
    edges = np.unique([0, *places, len(values)])
    beside = [own for own in places if abs(own - place) <= near]
    first, last = np.searchsorted(edges, [min(beside), max(beside)])
    sides = values[edges[first - 1] : edges[first]], values[edges[last] : edges[last + 1]]
    lengths, own = np.diff(edges), [first - 1, last]
    # Long segments show their own bursts. A short one may be a burst like the other short ones.
    long, adjacent = lengths >= LONG_RUN, np.isin(np.arange(len(lengths)), own)
    told, fitted = np.repeat(adjacent | (not long[own].all()), lengths), long | adjacent
    cuts = {(sides[0].mean() + sides[1].mean()) / 2}
    if ((values > values.min()) & (values < values.max())).any():
        cuts.add(min(side.max() for side in sides))
    best = 0.0
    for cut in cuts:
        high = values > cut
        counts = np.add.reduceat(high, edges[:-1], dtype=float)
        table = np.array([counts[own], lengths[own] - counts[own]])
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        g = 2 * np.sum(table * np.log((table + 1e-300) / (expected + 1e-300)))
        shares = np.where(fitted, counts / lengths, high.mean())
        rho = max(memory((high - np.repeat(shares, lengths))[told]), 0)
        best = max(best, g * (1 - rho) / (1 + rho))
    return best
