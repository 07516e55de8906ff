"""What changed in a column that differs, by its cause. The z-scores here merely choose the words.

The clearest cause is named first and its rows are set aside, so that a filled-in zero is not also
told as a lower median and a wider spread.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.digits import is_multiple
from twosample_cli.data.encode.encoding import Column
from twosample_cli.data.phrases import counted
from twosample_cli.methods.compare.breakages import far_outside
from twosample_cli.methods.compare.cells import Cells
from twosample_cli.methods.compare.words import from_to, percent, percents, shown
from twosample_cli.result.changes import Kind

NAMED_LEVELS = NAMED_CAUSES = 3
CLEAR_Z = 2.5
SPECIFIC = 1.25  # a cause that names its rows is preferred to a vaguer one of the same strength
DESCRIBED_ROWS = 50_000


class Cause(NamedTuple):
    z: float
    kind: Kind
    words: str
    rest: tuple[Array, Array] | None = None  # the numbers that it does not explain
    detail: float | None = None  # the value, the step of the digits, or a factor of the unit


def causes(cells: Cells) -> list[Cause]:
    """The clearest first; there is always one."""
    (n, m), (a, b) = cells.rows, cells.missing
    found = [Cause(_z_of_shares(a, n, b, m), "missing", f"missing {percents(a / n, b / m)}")]
    if all(map(len, cells.ordered)):
        found += _level_causes(cells) if cells.column.levels else _number_causes(cells)
    found.sort(key=lambda cause: -cause.z)
    clear = [cause for cause in found if cause.z >= max(CLEAR_Z, found[0].z / 6)]
    vague = found[0] if cells.column.levels else Cause(0, "shape", "different shape")
    return clear[:NAMED_CAUSES] or [vague]


def _z_of_shares(a: Array | float, n: int, b: Array | float, m: int) -> Any:
    pooled = np.divide(a + b, n + m)
    return np.abs(a / n - b / m) / np.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m) + 1e-300)


def _level_causes(cells: Cells) -> Iterator[Cause]:
    levels = cells.column.levels
    first, second = cells.level_counts[:, : len(levels)]
    n, m, pooled = first.sum(), second.sum(), first + second
    z, told = _z_of_shares(first, n, second, m), np.zeros(len(levels), bool)
    for word, own, other in ("new", second, first), ("lost", first, second):
        only = np.flatnonzero((own > 0) & (other == 0))
        by_chance = pooled @ (own.sum() / (n + m)) ** pooled
        if own[only].sum() > 2 * by_chance:
            told[only], only = True, only[np.argsort(-own[only], kind="stable")]
            names = ", ".join(levels[i] for i in only[:NAMED_LEVELS])
            names += f" and {len(only) - NAMED_LEVELS:,} more" * (len(only) > NAMED_LEVELS)
            share = percent(own[only].sum() / own.sum())
            # A new level is what a reader most wants to hear of.
            strength = float(np.linalg.norm(z[only])) * (3 if word == "new" else 1)
            yield Cause(
                strength,
                "levels",
                f"{word} level{'s' * (len(only) > 1)}: {names} ({share} of rows)",
            )
    # The other levels share what those leave, and need words only if they share it differently.
    a, b = first * ~told, second * ~told
    z = _z_of_shares(a, max(a.sum(), 1), b, max(b.sum(), 1))
    for i in np.argsort(-z, kind="stable")[:NAMED_CAUSES] if len(levels) != 2 else [1]:
        if not told[i]:
            yield Cause(z[i], "levels", f"{levels[i]} {percents(first[i] / n, second[i] / m)}")


def _number_causes(cells: Cells) -> Iterator[Cause]:
    column, (a, b) = cells.column, cells.ordered
    if cells.flag is not None:
        rates = a.mean(), b.mean()
        yield Cause(
            float(_z_of_shares(a.sum(), len(a), b.sum(), len(b))),
            "location",
            f"rate {percents(*rates)}",
        )
        return
    for _ in range(NAMED_CAUSES):
        smooth = list(_smooth_causes(column, a, b))
        if smooth[0].detail:  # another unit explains its digits and its range too
            break
        sharp = [
            *_strays(column, a, b),
            *_value(column, a, b, cells.steps),
            *_digits(a, b, cells.steps),
        ]
        best = max(sharp, key=lambda cause: cause.z, default=None)
        if not best or best.z < max(CLEAR_Z + 1, *(cause.z for cause in smooth)):
            break
        yield best
        if best.rest is None:  # rounding heaps up values, which are then no news
            break
        if min(map(len, best.rest)) < 5:
            return
        a, b = best.rest
    else:
        return
    yield from smooth


def _strays(column: Column, a: Array, b: Array) -> Iterator[Cause]:
    """Numbers of a sign or a size that the other sample has not."""
    for own, other, new in (b, a, True), (a, b, False):
        low, high = far_outside(other, own)
        kinds = {f"below {shown(column, other[0])}": own < min(low, other[0])}
        kinds[f"above {shown(column, other[-1])}"] = own > max(high, other[-1])
        if other[0] >= 0 and not column.dated:
            kinds = {"negative": own < 0, **kinds}
        for where, odd in kinds.items():
            if not 0 < (count := int(odd.sum())) < len(own) / 2:
                continue
            what = counted(count, "negative value" if where == "negative" else "value")
            what += f" {where}" * (where != "negative")
            words = f"{what} where there were none" if new else f"{what} before, and none now"
            if own[odd][0] == own[odd][-1]:
                times = f"{shown(column, own[odd][0])} in {counted(count, 'row')}"
                words = (
                    f"exactly {times} {'where there were none' if new else 'before, and none now'}"
                )
            elif factor := _power_of_ten(own[odd], other):
                words += f" (about {factor} the usual)"
            z = SPECIFIC**2 * float(_z_of_shares(0, len(other), count, len(own)))
            kind: Kind = "value" if own[odd][0] == own[odd][-1] else "shape"
            rest = (other, own[~odd]) if new else (own[~odd], other)
            yield Cause(z, kind, words, rest, own[odd][0])


@np.errstate(all="ignore")
def _power_of_ten(odd: Array, usual: Array) -> str:
    power = np.log10(odd[len(odd) // 2] / usual[len(usual) // 2])
    if not (0.5 < abs(power) < 12 and abs(power - round(power)) < 0.12):
        return ""
    return f"{10 ** round(power):,} times" if power > 0 else f"1/{10 ** round(-power):,} of"


def _value(column: Column, a: Array, b: Array, steps: Array) -> Iterator[Cause]:
    """The one number whose share changed most."""
    values = np.concatenate(
        [own[2:][own[2:] == own[:-2]][:: len(own) // DESCRIBED_ROWS + 1] for own in (a, b)]
    )
    if len(values := np.unique(values)):
        first, second = (
            own.searchsorted(values, "right") - own.searchsorted(values) for own in (a, b)
        )
        z = _z_of_shares(first, len(a), second, len(b))
        value, before, after = (
            own[z.argmax()] for own in (values, first / len(a), second / len(b))
        )
        rest = a[a != value], b[b != value]
        words = f"exactly {shown(column, value)} in {percents(before, after, ' of rows, then ')}"
        if all(map(len, rest)) and after > 3 * before:
            words, rest = words + _filled_with(value, *rest), _uncapped(value, *rest)
        gaps = np.pad((second / len(b) - first / len(a)) * np.sign(after - before), 1)
        alone = gaps[[z.argmax(), z.argmax() + 2]].max() < abs(after - before) / 3
        if not alone or abs(after - before) < min(0.05, before, after):
            return
        # It is the best of many, and so must stand further out.
        chance = np.sqrt(max(z.max() ** 2 - np.log(len(values)), 0))
        # Rounding heaps up the commonest value too, but not that one alone.
        heaped = max(
            (cause.z for cause in _digits(*rest, steps[is_multiple(value, steps)])), default=0
        )
        if heaped < max(CLEAR_Z + 1, chance / 2):
            yield Cause(SPECIFIC**2 * chance, "value", words, rest, value)


def _uncapped(value: float, a: Array, b: Array) -> tuple[Array, Array]:
    """Without the first sample's numbers beyond a value at which the second's end."""
    return (a[a < value] if b[-1] < value else a[a > value] if b[0] > value else a), b


@np.errstate(all="ignore")
def _filled_with(value: float, a: Array, b: Array) -> str:
    if b[-1] < value < a[-1] or a[0] < value < b[0]:
        return ", as if capped"
    error = 4 * a.std() / np.sqrt(min(len(a), len(b), 10_000))
    return ", as if filled with the mean" * bool(abs(value - a.mean()) < error and value not in a)


def _digits(a: Array, b: Array, steps: Array) -> Iterator[Cause]:
    some = [own[np.isfinite(own) & (own != 0)] for own in (a, b)]
    n, m = map(len, some)
    some = [own[:: len(own) // DESCRIBED_ROWS + 1] for own in some]
    for step in steps.tolist() if all(map(len, some)) else ():
        before, after = (is_multiple(own, step).mean() for own in some)
        places = round(-np.log10(step))
        form = f"multiples of {step:,.0f}" if places < 0 else "whole numbers"
        form = f"at most {counted(places, 'decimal')}" if places > 0 else form
        if before > 0.999 > after:
            words = (
                "whole numbers became fractions"
                if step == 1
                else f"finer than {form.removeprefix('at most ')}"
            )
            words += f" in {percent(1 - after)} of rows"
        elif after > 0.999 > before:
            words = (
                f"rounded to {form.removeprefix('at most ')}, which {percent(before)} of rows had"
            )
        else:
            shares = percents(before, after, " of rows, then ")
            words = f"{'rounder' if after > before else 'less round'}: {form} in {shares}"
        z = SPECIFIC * float(_z_of_shares(before * n, n, after * m, m))
        yield Cause(z, "precision", words, None, step)


def _smooth_causes(column: Column, a: Array, b: Array) -> Iterator[Cause]:
    rows = len(a), len(b)
    a, b = (
        own[len(own) // DESCRIBED_ROWS // 2 :: len(own) // DESCRIBED_ROWS + 1] for own in (a, b)
    )
    pooled = np.sort(np.concatenate([a, b]), kind="stable")
    finite = pooled[np.isfinite(pooled)] if np.isfinite(pooled).any() else np.zeros(1)
    low, high = finite[[len(finite) // 200, -1 - len(finite) // 200]]
    low, high = np.clip((low, high) if high > low else finite[[0, -1]], -1e300, 1e300)
    medians = [float(np.median(own.clip(low, high))) for own in (a, b)]
    tamed = [(own.clip(low, high) - low) / (high - low or 1.0) for own in (a, b)]

    def z_of_means(first: Array, second: Array) -> float:
        error = np.sqrt(np.concatenate([first, second]).var() * (1 / rows[0] + 1 / rows[1]))
        return float((second.mean() - first.mean()) / (error + 1e-300))

    shift = z_of_means(
        *(pooled.searchsorted(own) + pooled.searchsorted(own, "right") for own in (a, b))
    )
    factor = _power_of_ten(b, a) if min(a[0], b[0]) >= 0 and not column.dated else ""
    if column.dated:
        words = f"median {column.show(medians[0])} to {column.show(medians[1])}"
    elif (medians[1] - medians[0]) * shift > 0:
        words = f"median {from_to(*medians)}" + f" (about {factor} the usual)" * bool(factor)
    else:
        means = (float(s[np.isfinite(s)].mean()) if np.isfinite(s).any() else s[0] for s in (a, b))
        shift, words = z_of_means(*tamed), f"mean {from_to(*means)}"
    yield Cause(abs(shift), "location", words, None, 1.0 if factor else None)
    if not factor and ((pooled > pooled[0]) & (pooled < pooled[-1])).any():
        deviations = [np.abs(own - np.median(own)) for own in tamed]
        widening = z_of_means(*deviations)
        ratio = deviations[1].mean() / deviations[0].mean() if deviations[0].any() else 0
        times = f" ({ratio:.{2 + (abs(ratio - 1) < 0.1)}g} times the spread)" * bool(ratio)
        yield Cause(abs(widening), "spread", ("wider" if widening > 0 else "narrower") + times)
