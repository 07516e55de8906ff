"""The changes of one signal at one resolution: those of the search's terms that pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint import calibration
from twosample_cli.core.changepoint.background.noise import cosines, noises
from twosample_cli.core.changepoint.background.wild import block_means, lasting, tame
from twosample_cli.core.changepoint.regression import Fit, Term
from twosample_cli.core.changepoint.search.greedy import (
    cost,
    extended,
    merits,
    search,
    settled,
    weakest,
)
from twosample_cli.core.changepoint.search.signals import FEWEST_ROWS, Break, Demand, Signal

# A definition: a place whose squared z-score is within this of the best may be the true one.
PLAUSIBLE = 8.0
FITTED, ANY = 0, 1  # a definition: the rows of `robust_losses`
SHORT_MEMORY = 10.0  # a definition: up to this persistence, a step is sized by whole segments
# Level: a loss that falls, or a machine that warms up, is a mix of curves 1 / (1 + t / T) with T at
# these shares of the rows. Their cost, in deviance, is what noise gains by them once in 100 series.
SETTLING_TIMES, SETTLING_COST = 0.25 ** np.arange(1, 5), 13.0
HOPELESS = 1.0  # speed: below this surprise (p = 0.6) a term's tails are not examined


class Verdict(NamedTuple):
    fit: Fit
    passed: list[Break]
    failed: list[Break]  # the best that fell short, if it matters
    settles: bool


@dataclass(frozen=True)
class View:
    """Rows `start` to `stop` of a signal, as means of blocks."""

    signal: Signal
    start: int
    stop: int
    block: int
    demand: Demand
    far: bool = False  # whether brief events are left to finer views
    settling: bool = False  # whether curves that settle are fitted too

    def means(self, values: Array) -> Array:
        return block_means(values[self.start : self.stop], self.block)

    @cached_property
    def empty(self) -> Fit:
        signal, values = self.signal, self.means(self.signal.values)
        if self.block > 1 and signal.lumps is None:
            values = lasting(values) if self.far else tame(values)
        whole = self.stop - self.start + self.block > len(signal.values)
        cycles = np.reshape(
            [self.means(wave) for wave in signal.cycles if whole], (-1, len(values))
        )
        if self.settling:
            along = np.linspace(0, 1, len(values))
            times = SETTLING_TIMES[SETTLING_TIMES * len(values) > 0.5, None]
            cycles = np.vstack([cycles, 1 / (1 + along / times)])
        return Fit.of(
            values - values.mean(),
            self.means(signal.clock),
            cycles,
            noises(len(values), signal.bends).for_blocks(self.block * signal.rows),
            signal.floor,
        )

    def judge(self) -> Verdict:
        """Changes that only trace a steep start give way to curves that settle."""
        verdict = self._verdict()
        early = any(own.place < SETTLING_TIMES[0] * self.stop for own in verdict.passed)
        if early and self.signal.bends and self.start < self.block:
            other = replace(self, settling=True)
            if other.empty.deviance + SETTLING_COST < self.empty.deviance:
                rival = other._verdict()
                return rival if cost(rival.fit) + SETTLING_COST < cost(verdict.fit) else verdict
        return verdict

    def _verdict(self) -> Verdict:
        first = search(self.empty, self.signal.bends)
        fit, passed, failed = self._pruned(first)
        # A group that failed may have taken a good term with it.
        while passed and len(fit.terms) < len(first.terms):
            larger = settled(extended(fit, self.signal.bends), self.signal.bends)
            surprises = self._surprises(larger)
            if len(larger.terms) == len(fit.terms) or surprises.min() <= self.demand.bar:
                break
            fit, passed = larger, [self._break(larger, *own) for own in enumerate(surprises.T)]
        start, last = self._first_recent, fit.length - -(-FEWEST_ROWS // self.block)
        if 0 < start <= last and all(term.place < start for term in fit.terms):
            larger = fit.plus(
                Term(start + int(fit.solution.scan.added[0, start : last + 1].argmax()))
            )
            latest = self._break(larger, len(fit.terms), self._surprises(larger, -1)[:, -1])
            (passed if latest.surprise > self.demand.bar else failed).append(latest)
        return Verdict(fit, passed, failed, self.settling)

    @property
    def _first_recent(self) -> int:
        rows = len(self.signal.values)
        return max(0, -((self.start + (self.demand.recent or rows) - rows) // self.block))

    def _pruned(self, fit: Fit) -> tuple[Fit, list[Break], list[Break]]:
        while fit.terms:
            alone = len(fit.terms) == 1
            surprises = self._surprises(fit, min(HOPELESS, self.demand.bar) if alone else None)
            failing = np.flatnonzero(surprises.min(axis=0) <= self.demand.bar)
            if not len(failing):
                return fit, [self._break(fit, *own) for own in enumerate(surprises.T)], []
            if alone:
                return self.empty, [], [self._break(fit, 0, surprises[:, 0])]
            fit = fit.minus(int(failing[merits(fit)[failing].argmin()]))
            for _ in range(len(failing) // 4):  # for speed
                fit = fit.minus(weakest(fit))
            fit = settled(fit, self.signal.bends)
        return fit, [], []

    def _surprises(self, fit: Fit, hopeless: float | None = None) -> Array:
        """(Under the fitted noise, against any noise) x terms. Each is by the least of several
        kinds of evidence, and the dearer kinds are spared once a term has failed."""
        tries = self._tries(fit) * [[self.demand.crowd], [1]]
        evidence = np.full(tries.shape, np.inf)
        hopeless = self.demand.bar if hopeless is None else hopeless
        for kind, own in self._evidence(fit):
            evidence[kind] = np.minimum(evidence[kind], own)
            surprises = np.reshape(
                [*map(calibration.surprise, evidence.flat, tries.flat, strict=True)], (2, -1)
            )
            if surprises.min() <= hopeless:
                break
        return surprises

    def _evidence(self, fit: Fit) -> Iterator[tuple[int, Array]]:
        """What the fit loses without each term; or, if that is less, without it and other weak
        ones, beyond their prices."""
        yield FITTED, calibration.fitted_evidence(fit)
        signal = self.signal
        smaller = self._smaller(fit)
        gone = np.array([[term not in own.terms for term in fit.terms] for own in smaller])
        # The term itself is paid for by its tries, and the others by their prices.
        others = np.where(gone, (gone.sum(axis=1)[:, None] - 1) * calibration.price(fit), -np.inf)

        def least(losses: Array) -> Array:
            return (losses[:, None] - others).min(axis=0)

        yield ANY, least(calibration.losses(fit, smaller))
        if signal.lumps is None:
            yield FITTED, calibration.shock_evidence(fit, len(signal.values) * signal.rows)
            untamed = self.means(signal.untamed if self.block == 1 else signal.values)
            wild = (cosines(untamed - untamed.mean()) - fit.columns[0]) * (not self.far)
            robust = calibration.robust_losses(fit, smaller, wild, signal.floor, signal.rows == 1)
            yield from enumerate(map(least, robust))
            return
        places = [term.place * self.block for term in fit.terms]
        lumps, near = signal.lumps[self.start : self.stop], calibration.BESIDE * self.block
        yield FITTED, np.array([calibration.count_evidence(lumps, places, p, near) for p in places])

    def _smaller(self, fit: Fit) -> list[Fit]:
        """Without each term, and without the weakest two, three, and so on."""
        if len(fit.terms) == 1:
            return [self.empty]
        smaller = [fit.minus(index) for index in range(len(fit.terms))]
        last = smaller[weakest(fit)]
        while last.terms:
            smaller.append(last := last.minus(weakest(last)))
        return smaller

    def _tries(self, fit: Fit) -> Array:
        rows = len(self.signal.values)
        tries = calibration.tries(fit) * rows / (self.stop - self.start)
        if self.demand.recent:
            places = np.array([term.place for term in fit.terms])
            fewer = np.minimum(tries, self.demand.recent // self.block + 1)
            tries = np.where(places >= self._first_recent, fewer, tries)
        return tries / self.demand.share

    def _break(self, fit: Fit, index: int, surprises: Array) -> Break:
        place, bend = fit.terms[index]
        others = np.array([term.place for term in fit.terms])
        first = (others[others < place].max(initial=-place) + place) // 2 + 1
        last = (others[others > place].min(initial=2 * fit.length - 1 - place) + place) // 2
        scores = fit.solution.scan.swapped[index, int(bend), first : last + 1]
        rows = self.start + self.block * np.arange(first, last + 1)
        likely = rows[scores >= scores[place - first] - PLAUSIBLE]
        width = float(calibration.widths(fit)[index])
        return Break(
            self.start + self.block * place,
            bend,
            float(fit.solution.sizes[index]),
            float(surprises.min()),
            (int(likely[0]) - self.block + 1, int(likely[-1]) + self.block - 1),
            4 * width * self.block if fit.persistence > SHORT_MEMORY else len(self.signal.values),
            self.block,
            (rows, scores),
            float(surprises[ANY]),
        )
