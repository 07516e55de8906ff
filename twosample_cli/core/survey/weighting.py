"""A test of the held-out rows that also counts the evidence of the training rows.

Under the null the survey's rank r is uniform, and the held-out p-value p is uniform whatever r is.
So for fixed weights w(r) of mean 1, rejecting when p <= alpha w(r) has level alpha, as in
Proschan and Hunsberger's conditional error function.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.pvalue import Decision
from twosample_cli.core.survey.labellings import LABELLINGS

# Power: the weights fall as 1/r, from a plateau that leaves the last word to the held-out rows, to
# a floor that keeps some power for what the survey cannot see.
PLATEAU, FLOOR = 3, 0.015
_SHAPE = np.minimum(PLATEAU / np.arange(1, LABELLINGS + 1), 1) + FLOOR
WEIGHTS = _SHAPE / _SHAPE.mean()


# Power: on fewer rows ranks tie, and beside far more tested rows the survey is nearly blind.
FEWEST_SURVEYED, MOST_TESTED = 20, 4


def counts(surveyed: Design, tested: int) -> bool:
    """Whether to weight a test of `tested` rows a sample. Groups of units have no exact rank."""
    rows = int(surveyed.sizes.min())
    return surveyed.units is None and rows >= FEWEST_SURVEYED and tested <= MOST_TESTED * rows


@dataclass(frozen=True)
class Weighting:
    """w(r) for one rank, and the p-value that it leads to."""

    rank: int | None  # None leaves the test as it is
    alpha: float
    permutations: int | None = None  # of the held-out test; the p-value stays on their grid

    @property
    def weight(self) -> float:
        return 1.0 if self.rank is None else float(WEIGHTS[self.rank - 1])

    @property
    def level(self) -> float:
        """The alpha at which to test the held-out rows."""
        if self.rank is None:
            return self.alpha
        alpha = self.alpha
        if self.permutations:
            alpha = math.floor(alpha * (self.permutations + 1) + 1e-9) / (self.permutations + 1)
        knots = np.append(0, 1 / WEIGHTS)
        ratio = np.interp(alpha, np.minimum(knots[:, None] * WEIGHTS, 1).mean(axis=1), knots)
        return min(float(ratio) * self.weight * (1 + 1e-12), 0.999)

    def parameters(self, plain: Decision) -> dict[str, float]:
        return {"held_out_p_value": plain.p_value, "weight": self.weight}

    def applied(self, decision: Decision) -> Decision:
        """`decision` was made at `level`. Its p-value becomes the chance of so small a p / w."""
        if self.rank is None:
            return decision
        p_value = _tail(decision.p_value / self.weight)
        if self.permutations:
            p_value = math.ceil(p_value * (self.permutations + 1) - 1e-9) / (self.permutations + 1)
        # Rounding must not part the p-value from the threshold.
        if decision.statistic > decision.threshold:
            return replace(decision, p_value=min(p_value, self.alpha))
        return replace(decision, p_value=max(p_value, math.nextafter(self.alpha, 1)))


def _tail(ratio: float) -> float:
    return float(np.minimum(ratio * WEIGHTS, 1).mean())
