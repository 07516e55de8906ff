"""Generalised least squares of a series on steps and bends, under every noise at once."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.noise import Noises, cosines, roughness

# Level against power: what no trend, a line and a parabola must gain in deviance. A parabola fits
# 94% of a bend, so it costs nearly as much as one: the better fit wins.
TREND_COSTS = np.array([0.0, 4.0, 13.0])
ROUNDING = 1e-11  # a numerical guard, as a share of a sum of squares


class Term(NamedTuple):
    """A step is 1 from `place` on; a bend is 1, 2, 3, ... from there."""

    place: int
    bend: bool = False


@dataclass(frozen=True)
class Scan:
    """Squared z-scores: (step, bend) x places."""

    added: Array  # of one more term
    swapped: Array  # for each term of the fit, of another in its stead


@dataclass(frozen=True)
class Fit:
    noises: Noises
    columns: Array  # as cosines: the series, a parabola, a line, slow cycles, and the terms
    products: Array  # noises x columns x columns
    terms: tuple[Term, ...] = ()

    @classmethod
    def of(cls, values: Array, clock: Array, cycles: Array, noises: Noises, floor: float) -> Fit:
        """`floor` is the variance of a white noise that is taken to lie on the values."""
        line = (clock - clock[0]) / (clock[-1] - clock[0]) - 0.5
        columns = cosines(np.vstack([values, line**2, line, cycles]))
        pairs = (columns[:, None] * columns).reshape(-1, columns.shape[1])
        products = (noises.weights @ pairs.T).reshape(-1, len(columns), len(columns))
        products += ROUNDING * products * np.eye(len(columns)) + 1e-200 * np.eye(len(columns))
        if floor:
            products[:, 0, 0] += floor * noises.weights.sum(axis=1)
        return cls(noises, columns, products)

    @property
    def length(self) -> int:
        return self.columns.shape[1] + 1

    @property
    def freedom(self) -> int:
        return max(self.length - len(self.columns) - len(self.terms) - 1, 1)

    def plus(self, term: Term) -> Fit:
        columns = np.vstack([self.columns, shape(term, self.length)])
        products = np.empty((len(self.products), len(columns), len(columns)))
        products[:, :-1, :-1] = self.products
        products[:, -1] = products[:, :, -1] = self.noises.weights @ (columns * columns[-1]).T
        products[:, -1, -1] *= 1 + ROUNDING
        return Fit(self.noises, columns, products, (*self.terms, term))

    def minus(self, index: int) -> Fit:
        kept = np.arange(len(self.columns) - 1)
        kept[len(self.columns) - len(self.terms) + index :] += 1
        terms = self.terms[:index] + self.terms[index + 1 :]
        return Fit(self.noises, self.columns[kept], self.products[:, kept[:, None], kept], terms)

    @cached_property
    def costs(self) -> Array:
        """Noises x trends. A bend implies a line, which is then no dearer than none."""
        least = TREND_COSTS[1] * any(term.bend for term in self.terms)
        costs = self.noises.costs[:, None] + np.maximum(TREND_COSTS, least)
        # The cosines hold a curve level at both ends, unless a parabola frees them.
        costs[self.noises.curved] = costs[self.noises.curved, :1]
        return costs

    @cached_property
    def _factors(self) -> Array:
        return np.linalg.cholesky(self.products[:, ::-1, ::-1])

    @cached_property
    def log_squares(self) -> Array:
        """Noises x trends: the log of the weighted sum of squared residuals."""
        return np.log(np.cumsum(self._factors[:, -1, :-4:-1] ** 2, axis=1)[:, ::-1])

    @cached_property
    def volumes(self) -> Array:
        """For each noise, log det X'WX: what a restricted likelihood adds for the fitted sizes."""
        return 2 * np.log(self._factors.diagonal(axis1=1, axis2=2)[:, :-2]).sum(axis=1)

    @cached_property
    def _deviances(self) -> Array:
        """Noises x trends: -2 log likelihood at the best scale, and the background's cost."""
        return (self.length - 1) * self.log_squares + self.costs

    @cached_property
    def background(self) -> tuple[int, int]:
        """The likeliest noise, and the degree of its trend."""
        return divmod(int(self._deviances.argmin()), len(TREND_COSTS))

    @property
    def deviance(self) -> float:
        return float(self._deviances[self.background])

    @property
    def persistence(self) -> float:
        """The likeliest noise's power at the lowest frequency, over that at the highest."""
        weights = self.noises.weights[self.background[0]]
        return float(weights[-1] / weights[0])

    @property
    def plain_deviance(self) -> float:
        """Under white noise and no trend."""
        return float(self._deviances[0, 0])

    @cached_property
    def solution(self) -> Solution:
        return self.under(*self.background)

    def under(self, noise: int, degree: int) -> Solution:
        used = slice(3 - degree, None)
        inverse = np.linalg.inv(self.products[noise, used, used])
        sizes = inverse @ self.products[noise, used, 0]
        residual = self.columns[0] - sizes @ self.columns[used]
        squares = self.products[noise, 0, 0]
        left = max(squares - sizes @ self.products[noise, used, 0], ROUNDING * squares)
        own = slice(len(sizes) - len(self.terms), None)
        weights, variance = self.noises.weights[noise], left / (self.length - 1)
        return Solution(weights, self.columns[used], inverse, sizes, residual, variance, own)


@dataclass(frozen=True)
class Solution:
    """A fit under one noise and one trend."""

    weights: Array
    design: Array
    inverse: Array  # of the design's products
    coefficients: Array
    residual: Array
    variance: float
    own: slice  # the terms' place in the design

    @property
    def sizes(self) -> Array:
        return self.coefficients[self.own]

    @property
    def precisions(self) -> Array:
        """Of each term's size, given all the others, for noise of unit scale."""
        return 1 / self.inverse.diagonal()[self.own]

    @property
    def scores(self) -> Array:
        return self.sizes**2 * self.precisions / self.variance

    @property
    def trend_score(self) -> float:
        """The squared z-score of the trend's highest power, if there is a trend."""
        return float(self.coefficients[0] ** 2 / self.inverse[0, 0] / self.variance)

    @cached_property
    def scan(self) -> Scan:
        """z^2 = (x' W r)^2 / (x' W x - x' W X (X' W X)^-1 X' W x) / variance, for every shape x."""
        products = _with_shapes(np.vstack([self.residual, self.design]) * self.weights)
        overlap, own = products[1:], _own_products(self.weights.tobytes())
        solved = (self.inverse @ overlap.reshape(len(overlap), own.size)).reshape(overlap.shape)
        left = np.maximum(own - (solved * overlap).sum(axis=0), 0) + 1e-8 * own + 1e-12
        freed = solved[self.own] * self.precisions[:, None, None]
        swapped = (products[0] + freed * self.sizes[:, None, None]) ** 2
        swapped /= (left + freed * solved[self.own]) * self.variance
        return Scan(products[0] ** 2 / (left * self.variance), swapped)


def shape(term: Term, length: int) -> Array:
    """The cosine transform of a step or a bend."""
    since = np.maximum(np.arange(1.0 - term.place, length + 1 - term.place), 0)
    return cosines(since if term.bend else np.sign(since))


def _with_shapes(spectra: Array) -> Array:
    """The product of each row with every step and bend: rows x 2 x places."""
    length = spectra.shape[1] + 1
    padded = np.zeros((len(spectra), 2 * length))
    padded[:, 1:length] = spectra * np.sqrt(2 / length / roughness(length))
    products = np.empty((len(spectra), 2, length))
    products[:, 0] = np.fft.rfft(padded).imag[:, :length]
    products[:, 1] = np.cumsum(products[:, 0, ::-1], axis=1)[:, ::-1]
    return products


@lru_cache(256)
def _own_products(packed: bytes) -> Array:
    """x' W x for every step and bend, from their cosines in closed form."""
    weights = np.frombuffer(packed)
    length = len(weights) + 1
    rough, places = roughness(length), np.arange(length)
    end = np.cos(np.pi * places[1:] * (1 - 0.5 / length))
    factors = np.zeros((3, length))
    factors[:, 1:] = weights / rough, weights / rough**2, weights / rough**2 * end
    # At index i: the sum over frequencies of the factor times cos(w i / 2).
    by_step, by_bend, by_end = np.fft.fft(factors, 4 * length).real
    steps = by_step[0] - by_step[4 * places]
    bends = by_bend[0] + by_bend[4 * places - 2] - 4 * by_end[2 * places - 1]
    return np.abs([steps, bends + 2 * factors[2, 1:] @ end]) / length
