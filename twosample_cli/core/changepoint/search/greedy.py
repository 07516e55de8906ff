"""The steps and bends that best explain a series: too many are added, then some taken away.

One change at a time would not do. The others look like wandering noise, and hide it.
"""

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.noise import innovations
from twosample_cli.core.changepoint.calibration import LONG_MEMORY, price
from twosample_cli.core.changepoint.regression import Fit, Term

# Speed: a fit costs the cube of its terms, so beyond many they must gain twice as much.
MANY_TERMS, MOST_TERMS = 12, 40
# Speed: adding stops when the terms since the best fit have gained this much less than a usual
# gain each. The highest score in 500 rows of noise is about that gain.
USUAL_GAIN, PATIENCE = 9.0, 12.0
SHOCK = 6.0  # speed: beyond the usual gain, about the largest shock in 500 rows of a walk
BEND_BONUS = 3.0  # power: a bend has fewer places to be lucky in than a step
OUTAGES = np.array([3, 4, 6, 8, 12, 16, 24, 32])  # power: lengths whose two ends are tried at once
MOST_MOVES = 3  # speed: after each term is added or taken away


def search(empty: Fit, bends: bool) -> Fit:
    """The fit of at least one term whose deviance, with the terms' prices, is least."""
    fit, credit = empty, 0.0
    while len(fit.terms) < min(MOST_TERMS, fit.length // 4):
        larger = extended(fit, bends)
        added = len(larger.terms) - len(fit.terms)
        usual = USUAL_GAIN if len(fit.terms) < MANY_TERMS else 2 * USUAL_GAIN
        surplus = fit.deviance - larger.deviance - usual * added
        credit = min(credit + surplus, 0)
        if not added or credit < -PATIENCE or _hides_nothing(fit, surplus):
            fit = fit if fit.terms else larger
            break
        fit = settled(larger, bends)
    path = [fit]
    while len(fit.terms) > 1:
        fit = fit.minus(weakest(fit))
        path.append(fit := settled(fit, bends) if len(fit.terms) < MANY_TERMS else fit)
    return settled(min(path, key=cost), bends) if len(path) > 1 else fit


def _hides_nothing(fit: Fit, surplus: float) -> bool:
    """In white noise, and in a walk with no noise on top, each change would show by itself."""
    noise = fit.background[0]
    bare = not fit.noises.swings[noise] and not fit.noises.curved[noise]
    return surplus < 0 if noise == 0 else bare and fit.persistence > LONG_MEMORY and surplus < SHOCK


def cost(fit: Fit) -> float:
    """The deviance plus the terms' prices."""
    return fit.deviance + len(fit.terms) * price(fit)


def weakest(fit: Fit) -> int:
    """The index of the term with the least merit."""
    return int(merits(fit).argmin())


def merits(fit: Fit) -> Array:
    """Each term's squared z-score, with the bonus for a bend."""
    return fit.solution.scores + [BEND_BONUS * term.bend for term in fit.terms]


def settled(fit: Fit, bends: bool) -> Fit:
    """With terms moved, or turned from step to bend, while that fits better."""
    bonus = np.array([0, BEND_BONUS])[: 1 + bends]
    for _ in range(MOST_MOVES if fit.terms else 0):
        held = merits(fit)
        gains = fit.solution.scan.swapped[:, : 1 + bends] + bonus[:, None] - held[:, None, None]
        index, bend, place = map(int, np.unravel_index(gains.argmax(), gains.shape))
        term = Term(place, bool(bend))
        if gains.max() < 0.05 or term in fit.terms or place <= bend:
            break
        fit = fit.minus(index).plus(term)
    return fit


def extended(fit: Fit, bends: bool) -> Fit:
    """With the best term under the likeliest noise or under white noise, or with an outage."""
    noise, degree = fit.background
    plain = fit.solution if noise == 0 and degree < 2 else fit.under(0, min(degree, 1))
    scores = {}
    for scan in (plain.scan, fit.solution.scan):
        for bend in range(1 + bends):
            place = 1 + bend + int(scan.added[bend, 1 + bend :].argmax())
            scores[Term(place, bool(bend))] = scan.added[bend, place] + BEND_BONUS * bend
    terms = sorted(set(scores) - set(fit.terms), key=lambda term: -scores[term])
    options = [fit.plus(term) for term in terms[: 1 if plain is fit.solution else None]]
    score, start, stop = _outage(innovations(plain.residual, plain.weights))
    if score > 2 * USUAL_GAIN and not {Term(start), Term(stop)} & set(fit.terms):
        options.append(fit.plus(Term(start)).plus(Term(stop)))
    return min(
        options,
        key=lambda own: own.deviance + sum(USUAL_GAIN - BEND_BONUS * t.bend for t in own.terms),
        default=fit,
    )


def _outage(residual: Array) -> tuple[float, int, int]:
    """The squared z-score of the inner stretch that stands out most, its start and its stop."""
    sums = np.cumsum(residual[:-1])
    lengths = OUTAGES[len(sums) > 2 * OUTAGES]
    if not len(lengths):
        return 0.0, 0, 0
    stops = np.minimum(np.arange(len(sums)) + lengths[:, None], len(sums) - 1)
    scores = (sums[stops] - sums) ** 2 / lengths[:, None]
    which, start = divmod(int(scores.argmax()), len(sums))
    variance = residual @ residual / len(residual) + 1e-300
    return scores[which, start] / variance, start + 1, int(stops[which, start]) + 1
