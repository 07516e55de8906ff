"""The breaks of one signal: the whole of it in blocks, then its sharpest jumps close up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.changepoint.background.wild import block_means
from twosample_cli.core.changepoint.search.events import unusual
from twosample_cli.core.changepoint.search.judging import View
from twosample_cli.core.changepoint.search.signals import Break, Demand, Signal

# Speed and level: the most blocks in a view. Means of blocks are nearer to Gaussian than rows,
# and have a simpler memory.
MOST_BLOCKS, CLOSE_UP_BLOCKS = 512, 256
# Power: from afar a slow transition is a step and a holiday is one wild block. That is tried if
# the noise has more persistence than a calm one.
FAR_BLOCKS, FAR_SHARE, CALM = 96, 0.15, 2.0
ZOOM = 4  # speed: the ratio of one resolution to the next
CLOSE_UP_SHARE = 0.25  # power: of a signal's alpha, if it is long enough to have close-ups
# Speed: a jump earns a close-up if it clears this many times the usual move over four rows. White
# noise does so once in 25,000 rows, and a step of 5 standard deviations four times in five.
SHARP = 1.6
NEARBY = 48  # speed: rows on each side whose moves may raise the usual one
PLAIN = 9.0  # speed: a squared z-score below which noise is not searched; a change needs twice that
SUSPECT = 6.0  # power: a signal within this deviance of white noise cannot feign a change
# Speed: close-ups in a row that find nothing, before the rest are passed over. Among a crowd of
# signals a flag gets one fewer, since any three of its events together look sharp.
MOST_MISSES, CROWD = 2, 30
TRANSITION = 5  # a definition: blocks within which steps in one direction are one change


@dataclass(frozen=True)
class Breaks:
    passed: list[Break]  # in order
    failed: list[Break]
    degree: int  # of the trend: none, a line or a curve
    waves: Array  # how much of each slow cycle was still in the signal
    persistence: float  # the noise's power at the lowest frequency, over that at the highest


def find_breaks(signal: Signal, demand: Demand) -> Breaks:
    """Search the whole signal in blocks, then close up and from afar; the views share alpha."""
    rows = len(signal.values)
    block = -(-rows // MOST_BLOCKS)
    finer = [ZOOM**i for i in range(16) if demand.shortest / 8 <= ZOOM**i <= block / 2]
    far = signal.rows == 1 and rows >= CLOSE_UP_BLOCKS
    own = demand.part(1 - CLOSE_UP_SHARE * bool(finer) - FAR_SHARE * far)
    whole = View(signal, rows % block, rows, block, own)
    fit, passed, failed, settles = whole.judge()
    if wanders := whole.empty.plain_deviance - whole.empty.deviance > SUSPECT:
        demand.suspects.append(demand.share)
    found: list[Break] = []
    coarse = _lasting(passed, whole)
    for size in finer:
        close = _close_ups(signal, size, demand.part(CLOSE_UP_SHARE / len(finer)), coarse)
        found = _joined(found, list(close))
    found = _joined(found, coarse)
    if far and fit.persistence > CALM:
        size = -(-rows // FAR_BLOCKS)
        view = View(signal, rows % size, rows, size, demand.part(FAR_SHARE), far=True)
        found = _joined(found, [own for own in _lasting(view.judge().passed, view) if not own.bend])
    found = _placed(found, signal.values)
    if found and signal.rows == 1:
        found = unusual(found, signal, demand)
    if found and not wanders:
        demand.suspects.append(demand.share)
    failed = [own for one in failed for own in _lasting([one], whole)]
    noise, degree = fit.background
    faint = degree == 1 and fit.solution.trend_score < PLAIN
    degree = 2 if fit.noises.curved[noise] or settles else degree * (not faint)
    waves = fit.solution.coefficients[fit.background[1] :][: len(signal.cycles)]
    return Breaks(found, failed, degree, waves, fit.persistence)


def is_plain_noise(values: Array) -> bool:
    """Whether no step, no three values and no memory comes near to standing out."""
    scores = (values - values.mean()) / (values.std() + 1e-300)
    sums, before = np.cumsum(scores), np.arange(1, len(values))
    steps = sums[:-1] ** 2 * len(values) / (before * before[::-1])
    runs = (sums[3:] - sums[:-3]) ** 2 / 3
    return bool(max(steps.max(), runs.max(), (scores[1:] @ scores[:-1]) ** 2 / len(sums)) < PLAIN)


def sharp_breaks(signal: Signal, demand: Demand) -> list[Break]:
    """Only those that show from one row to the next."""
    return list(_close_ups(signal, 1, demand, [])) if demand.shortest <= 8 else []


def _close_ups(signal: Signal, block: int, demand: Demand, known: list[Break]) -> Iterator[Break]:
    means = block_means(signal.values, block)
    offset, seen, misses = len(signal.values) % block, np.zeros(len(means), bool), 0
    # The latest jumps come first if they are the ones that count.
    since = len(means) - (demand.recent or 0) // block - 2
    for place in sorted(_jumps(means), key=lambda place: place < since):
        if seen[place]:
            continue
        first = max(0, min(place - CLOSE_UP_BLOCKS // 2, len(means) - CLOSE_UP_BLOCKS))
        last = min(first + CLOSE_UP_BLOCKS, len(means))
        view = View(signal, offset + first * block, offset + last * block, block, demand)
        # Near its edges a close-up lacks context, unless the signal ends there too.
        margin = CLOSE_UP_BLOCKS // 8
        first, last = first + margin * (first > 0), last - margin * (last < len(means))
        steps = [
            own
            for own in _lasting(view.judge().passed, view)
            if not own.bend and first <= (at := (own.place - offset) // block) < last
            if not seen[at]
        ]
        seen[first:last] = True
        yield from steps
        if steps and signal.rows == 1:
            together = sorted(_joined(steps, known), key=lambda own: own.place)
            news = {own.place for own in unusual(together, signal, Demand(demand.bar))}
            steps = [own for own in steps if own.place in news]
        misses = 0 if steps else misses + 1
        if misses == MOST_MISSES - (signal.lumps is not None and demand.crowd >= CROWD):
            return


def _jumps(values: Array) -> list[int]:
    """Where three rows all lie far from the three that end two rows earlier; sharpest first."""
    low = np.minimum(np.minimum(values[:-2], values[1:-1]), values[2:])
    high = np.maximum(np.maximum(values[:-2], values[1:-1]), values[2:])
    gaps = np.maximum(low[4:] - high[:-4], low[:-4] - high[4:])
    for end, (a, b) in (0, (0, 3)), (-1, (-4, -1)):  # there is no row to spare
        gaps[end] = max(gaps[end], low[b] - high[a], low[a] - high[b])
    moves = np.abs(values[4:] - values[:-4])
    # Where moves add up, as in a walk, rows drift apart by themselves, and a step must be larger.
    sharp = SHARP * np.sqrt(np.clip(moves.mean() / (np.abs(np.diff(values)).mean() + 1e-300), 1, 2))
    places = np.flatnonzero(gaps > sharp * np.sqrt(np.pi / 2) * moves.mean())
    if not len(places):
        return []
    sums = np.concatenate([[0], np.cumsum(moves)])
    starts, stops = np.maximum(places - NEARBY, 0), np.minimum(places + NEARBY, len(moves))
    usual = np.maximum((sums[stops] - sums[starts]) / (stops - starts), moves.mean())
    sharpness = gaps[places] / (usual * np.sqrt(np.pi / 2))
    order = np.argsort(-sharpness, kind="stable")[: np.count_nonzero(sharpness > sharp)]
    return (places[order] + 3).tolist()


def _lasting(breaks: list[Break], view: View) -> list[Break]:
    """Steps too close together are one change, or none if they cancel, as around a wild row."""
    least = max(view.demand.shortest, 2 * view.block)
    kept, left = [], sorted(breaks, key=lambda own: -abs(own.size))
    while left:
        best = left[0]

        def joins(own: Break, best: Break = best) -> bool:
            alike = own.size * best.size > 0
            reach = max(least, TRANSITION * view.block * alike)
            return own.bend == best.bend and abs(own.place - best.place) < reach

        group, left = [own for own in left if joins(own)], [o for o in left if not joins(o)]
        size = sum(own.size for own in group)
        inside = view.start + least <= best.place <= view.stop - least
        if inside and abs(size) > abs(best.size) / 2:
            span = min(own.span[0] for own in group), max(own.span[1] for own in group)
            reach = max(own.reach for own in group)
            kept.append(replace(best, size=size, span=span, reach=reach))
    return kept


def _joined(finer: list[Break], coarser: list[Break]) -> list[Break]:
    """A change seen at two resolutions has the finer one's place and the higher surprise."""
    joined = list(finer)
    places = np.array([own.place for own in finer])
    for own in coarser:
        slack = 2 * own.block
        same = np.flatnonzero((places >= own.span[0] - slack) & (places <= own.span[1] + slack))
        if own.bend or not len(same):
            joined.append(own)
        elif own.surprise > joined[i := same[np.abs(places[same] - own.place).argmin()]].surprise:
            joined[i] = replace(
                own, place=joined[i].place, span=joined[i].span, block=joined[i].block
            )
    return joined


def _placed(breaks: list[Break], values: Array) -> list[Break]:
    """In order, with each step that was found among blocks moved to its row."""
    breaks = sorted(breaks, key=lambda own: own.place)
    edges = [0, *(own.place for own in breaks), len(values)]
    for i, own in enumerate(breaks):
        if own.block > 1 and not own.bend:
            reach = int(min(max(own.reach, 3 * own.block), 16 * own.block))
            start, stop = max(edges[i], own.place - reach), min(edges[i + 2], own.place + reach)
            if start < own.place < stop:
                place = start + best_split(values[start:stop], own.place - start, own.block)
                breaks[i], edges[i + 1] = replace(own, place=place), place
    return sorted(breaks, key=lambda own: own.place)


def best_split(values: Array, near: int, slack: int, squares: bool = False) -> int:
    """The likeliest place of one step within `slack` rows of `near`: in the mean of Gaussian
    values, or in the variance of those whose squares they are."""
    before = np.arange(max(1, near - slack), min(len(values) - 1, near + slack) + 1)
    after, sums = len(values) - before, np.cumsum(values - (0 if squares else values.mean()))
    left, right = sums[before - 1], sums[-1] - sums[before - 1]
    if squares:  # its likelihood is flat and ragged, so its mean is nearer than the top
        deviances = before * np.log(left / before) + after * np.log(right / after + 1e-300)
        return round(np.average(before, weights=np.exp((deviances.min() - deviances) / 2)))
    return int(before[(left**2 / (before * after)).argmax()])
