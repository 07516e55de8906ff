"""What changed in each column, in words and in the file's units."""

from collections.abc import Iterator, Mapping

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.data.encode.encoding import Column
from twosample_cli.data.samples import Samples
from twosample_cli.result import ColumnChange
from twosample_cli.result.records import NO_CHANGE

NAMED_LEVELS = 3
CLEAR_Z = 2.5

# A way in which a column may have changed: a rough z-score, and the words for it.
Aspect = tuple[float, str]


def column_changes(
    samples: Samples, order: Array, p_values: Array, dependence: Mapping[int, str], alpha: float
) -> tuple[ColumnChange, ...]:
    changes = []
    for i in order:
        column = samples.encoding.columns[i]
        if p_values[i] <= alpha:
            change = _describe(column, samples.raw[0][:, i], samples.raw[1][:, i])
        else:
            change = dependence.get(i, NO_CHANGE)
        changes.append(ColumnChange(column.name, float(p_values[i]), change))
    return tuple(changes)


def _describe(column: Column, a: Array, b: Array) -> str:
    """Only called for a column that differs; the z-scores here merely choose the words."""
    aspects = [_share_aspect("missing", np.isnan(a).sum(), len(a), np.isnan(b).sum(), len(b))]
    a, b = a[~np.isnan(a)], b[~np.isnan(b)]
    if min(len(a), len(b)):
        aspects += _level_aspects(column, a, b) if column.levels else _number_aspects(column, a, b)
    aspects.sort(key=lambda aspect: -aspect[0])
    bar = max(CLEAR_Z, aspects[0][0] / 6)
    clear = [words for z, words in aspects if z >= bar]
    if not clear and column.levels:
        return aspects[0][1]
    return "; ".join(clear[:3]) or "different shape"


def _share_aspect(name: str, a: float, n: int, b: float, m: int) -> Aspect:
    pooled = (a + b) / (n + m)
    z = abs(a / n - b / m) / np.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m) + 1e-300)
    return z, f"{name} {from_to(100 * a / n, 100 * b / m, suffix='%')}"


def _level_aspects(column: Column, a: Array, b: Array) -> Iterator[Aspect]:
    first, second = (np.bincount(s.astype(int), minlength=len(column.levels)) for s in (a, b))
    shares = [
        _share_aspect(level, first[i], len(a), second[i], len(b))
        for i, level in enumerate(column.levels)
    ]
    for word, only in (("new", (first == 0) & (second > 0)), ("lost", (second == 0) & (first > 0))):
        found = sorted(np.flatnonzero(only), key=lambda i: -shares[i][0])
        if found:
            names = ", ".join(column.levels[i] for i in found[:NAMED_LEVELS])
            more = f" and {len(found) - NAMED_LEVELS} more" * (len(found) > NAMED_LEVELS)
            z = float(np.linalg.norm([shares[i][0] for i in found]))
            # A new level is what a reader most wants to hear of.
            yield (
                z * (3 if word == "new" else 1),
                f"{word} level{'s' * (len(found) > 1)}: {names}{more}",
            )
    common = [shares[i] for i in np.flatnonzero((first > 0) & (second > 0))]
    yield from common[: 1 if len(common) == len(column.levels) == 2 else None]


def _number_aspects(column: Column, a: Array, b: Array) -> Iterator[Aspect]:
    finite = np.concatenate([a, b])
    finite = finite[np.isfinite(finite)]
    low, high = np.quantile(finite, [0.005, 0.995], method="nearest") if len(finite) else (0, 0)
    if low == high and len(finite):
        low, high = finite.min(), finite.max()
    medians = [float(np.median(np.clip(s, low, high))) for s in (a, b)]
    unit = high - low or 1.0
    tamed = [(np.clip(s, low, high) - low) / unit for s in (a, b)]

    pooled = np.sort(np.concatenate([a, b])[:: len(finite) // 20_000 + 1])
    ranks = [pooled.searchsorted(s) + pooled.searchsorted(s, "right") for s in (a, b)]
    shift = _z_of_means(*ranks)
    if column.dated:
        yield abs(shift), f"median {column.show(medians[0])} to {column.show(medians[1])}"
    elif (medians[1] - medians[0]) * shift > 0:
        yield abs(shift), f"median {from_to(*medians)}"
    else:
        means = [float(s[np.isfinite(s)].mean()) if np.isfinite(s).any() else s[0] for s in (a, b)]
        yield abs(_z_of_means(*tamed)), f"mean {from_to(*means)}"
    if pooled[0] < pooled[-1] and ((pooled > pooled[0]) & (pooled < pooled[-1])).any():
        deviations = [np.abs(s - np.median(s)) for s in tamed]
        widening = _z_of_means(*deviations)
        ratio = deviations[1].mean() / deviations[0].mean() if deviations[0].any() else 0
        factor = f" ({ratio:.{2 + (abs(ratio - 1) < 0.1)}g} times the spread)" * bool(ratio)
        yield abs(widening), ("wider" if widening > 0 else "narrower") + factor


def _z_of_means(a: Array, b: Array) -> float:
    error = np.sqrt(np.concatenate([a, b]).var() * (1 / len(a) + 1 / len(b)))
    return float((b.mean() - a.mean()) / (error + 1e-300))


def from_to(a: float, b: float, *, suffix: str = "") -> str:
    """Both numbers with just enough digits to show how they differ."""
    gap = abs(a - b)
    if not 1e-6 < gap < 1e12 or max(abs(a), abs(b)) >= 1e15:
        return f"{a:.6g}{suffix} to {b:.6g}{suffix}"
    decimals = max(0, -int(np.floor(np.log10(gap / 3))))
    first, second = (f"{round(value, decimals) + 0.0:,.{decimals}f}" for value in (a, b))
    if suffix and "0" in (first, second) and a and b:
        first, second = f"{a:.2g}", f"{b:.2g}"
    return f"{first}{suffix} to {second}{suffix}"
