"""One column's cells in two samples: summaries, and the numbers to script against."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare import sizes
from twosample_cli.core.compare.digits import roundness
from twosample_cli.data.encode.encoding import Column

SUMMARISED_LEVELS = 10
QUANTILES = {"min": 0, "q25": 0.25, "median": 0.5, "q75": 0.75, "max": 1}
FEWEST_IN_BIN = 10  # rarer levels share a bin of the PSI, which they would inflate by chance


@dataclass(frozen=True)
class Cells:
    column: Column
    raw: tuple[Array, Array]
    steps: Array  # the powers of ten that divide some of its numbers

    @cached_property
    def rows(self) -> tuple[int, int]:
        return len(self.raw[0]), len(self.raw[1])

    @cached_property
    def ordered(self) -> tuple[Array, Array]:
        """Sorted, without the missing ones."""
        first, second = (own[: own.searchsorted(np.nan)] for own in map(np.sort, self.raw))
        return first, second

    @cached_property
    def finite(self) -> tuple[Array, Array]:
        first, second = (
            own[own.searchsorted(-np.inf, "right") : own.searchsorted(np.inf)]
            for own in self.ordered
        )
        return first, second

    @cached_property
    def missing(self) -> Array:
        return np.subtract(self.rows, [len(own) for own in self.ordered])

    @cached_property
    def level_counts(self) -> Array:
        """Samples x levels; then any level that has no name, and last the missing cells."""
        size = len(self.column.levels) + 1
        codes = (np.where(np.isnan(own), size, own).astype(np.intp) for own in self.raw)
        return np.array([np.bincount(own, minlength=size + 1) for own in codes])

    @cached_property
    def flag(self) -> float | None:
        """If it has two values, the one whose rate is told: 1, true, or the later by name."""
        if self.column.levels:
            return 1.0 if len(self.column.levels) == 2 else None
        binary = all(len(own) and own[0] >= 0 and own[-1] <= 1 for own in self.ordered)
        between = (own.searchsorted(1) - own.searchsorted(0, "right") for own in self.ordered)
        return 1.0 if binary and not any(between) else None

    def share(self) -> float:
        if self.column.levels:
            return max(sizes.variation(*self.level_counts), sizes.unshared(*self.level_counts))
        share = sizes.ordered_variation(*self.ordered, self.rows)
        if len(self.steps):
            some = (roundness(own[:: len(own) // 20_000 + 1], self.steps) for own in self.raw)
            tables = (np.bincount(own, minlength=len(self.steps) + 2) for own in some)
            share = max(share, sizes.variation(*tables))
        return share

    def measures(self) -> dict[str, Any]:
        """Fields of a `ColumnChange`."""
        distance = None
        if self.column.levels:
            rare = self.level_counts.sum(axis=0) < FEWEST_IN_BIN
            bins = tuple(np.append(own[~rare], own[rare].sum()) for own in self.level_counts)
        else:
            bins = sizes.decile_counts(*self.ordered, self.rows)
            if all(map(len, self.finite)):
                distance = _number(sizes.wasserstein(*self.finite))
        return {
            "share": self.share(),
            "psi": sizes.stability_index(*bins),
            "wasserstein": distance,
            "before": self._summary(0),
            "after": self._summary(1),
        }

    @np.errstate(over="ignore", invalid="ignore")
    def _summary(self, sample: int) -> dict[str, Any]:
        rows, levels = self.rows[sample], self.column.levels
        if levels:
            counts = self.level_counts[sample]
            common = np.argsort(-self.level_counts[:, : len(levels)].sum(axis=0), kind="stable")
            return {
                "missing": float(counts[-1] / rows),
                "distinct": int(np.count_nonzero(counts[:-1])),
                "levels": {levels[i]: float(counts[i] / rows) for i in common[:SUMMARISED_LEVELS]},
            }
        summary: dict[str, Any] = {"missing": float(self.missing[sample] / rows)}
        if count := len(own := self.finite[sample]):
            mean = own.sum() / count
            summary["mean"] = self.column.show(mean) if np.isfinite(mean) else None
            summary["sd"] = _number(np.sqrt(np.square(own - mean).sum() / max(count - 1, 1)))
            for name, quantile in QUANTILES.items():
                place, part = divmod(quantile * (count - 1), 1)
                low, high = own[int(place)], own[int(place) + (part > 0)]
                summary[name] = self.column.show(
                    low if low == high else (1 - part) * low + part * high
                )
        return summary


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
