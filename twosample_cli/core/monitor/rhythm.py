"""How the number of rows follows the week, so that half a Tuesday does not pass for a Sunday."""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array

# Level: a pattern must leave less than this share of the error that a simpler one leaves. By
# judgement: picking the least of a few like errors would understate that of a new batch.
CLEARLY_BETTER = 0.8


@dataclass(frozen=True)
class Rhythm:
    pattern: int  # which of those offered; -1 for none
    shifts: dict[int, float]  # of the log of the rows, by slot

    @classmethod
    def fit(cls, logs: Array, patterns: Array) -> tuple[Rhythm, Array]:
        """`patterns` gives each batch's slot under each, the simplest first. Also returns the
        batches' own shifts, each as if it had been left out."""
        logs = logs - np.median(logs)
        best, own = cls(-1, {}), np.zeros(len(logs))
        for pattern, slots in enumerate(patterns):
            shifts, left_out = {}, np.zeros(len(logs))
            for slot in np.unique(slots).tolist():
                alike = slots == slot
                shifts[slot] = float(np.median(logs[alike]))
                left_out[alike] = _medians_of_others(logs[alike])
            if np.abs(logs - left_out).sum() < CLEARLY_BETTER * np.abs(logs - own).sum():
                best, own = cls(pattern, shifts), left_out
        return best, own

    def shift(self, patterns: Array) -> float:
        """Of one batch, from its slots."""
        return self.shifts.get(int(patterns[self.pattern]), 0.0) if self.shifts else 0.0


def _medians_of_others(values: Array) -> Array:
    if len(values) < 2:
        return np.zeros(1)
    ordered, ranks = np.sort(values), values.argsort().argsort()
    middle = np.array([len(values) - 2, len(values) - 1])[:, None] // 2
    return ordered[middle + (middle >= ranks)].mean(axis=0)
