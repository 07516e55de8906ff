"""A kind of difference with its scores, and the choice among several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, soft_maximum

# Power: how far the runners-up add to the best of many squared z-scores. The mean of
# exp(z^2 / 2 * 0.8) is the Bayes factor of one true z among them, drawn with a variance of 4.
SHARPNESS = 0.8
# Power: a lead that picks some columns, or one place in many, yields less to the test than a broad
# one that stands out as far. Where it stands out only a little more, the broad one is followed.
# These and the other constants of the survey were chosen on `benchmarks/problems.py`.
ONE_COLUMN, NARROW = 0.8, 0.65
FEW_COLUMNS = 4  # power: so few that a learner can use them all


@dataclass(frozen=True)
class Lead:
    kind: str
    scores: Array  # for each labelling, the true one first; about a chi-squared in scale
    vectors: Array  # what the true labels point to: columns, directions, centres or frequencies
    trust: float = 1.0  # the factor on its prominence when leads compete

    @property
    def narrows(self) -> bool:
        """Whether it names columns, which are then surveyed on their own."""
        return self.vectors.ndim == 1

    @property
    def prominence(self) -> float:
        """By how many of their standard deviations the score exceeds its chance values."""
        chance = self.scores[1:]
        return float((self.scores[0] - chance.mean()) / (chance.std() + 1e-3))

    @property
    def appeal(self) -> float:
        return self.prominence * self.trust


def likeliest(leads: Sequence[Lead]) -> Lead:
    """The lead with the largest prominence times trust."""
    return max(leads, key=lambda lead: lead.appeal)


def narrowed(
    lead: Lead, rows: Array, survey: Callable[[Array], list[Lead]]
) -> tuple[Lead, Array, str]:
    """Survey the columns that a lead names, until one points somewhere within them.

    Returns that lead, the columns that its vectors refer to, and what chose those.
    """
    columns, where = np.arange(rows.shape[1]), "all columns"
    while lead.narrows:
        columns, where = columns[lead.vectors], lead.kind
        lead = likeliest(survey(rows[:, columns]))
    return lead, columns, where


def soft_best(squares: Array, sharpness: float = SHARPNESS) -> Array:
    """2/s log sum exp(s z^2 / 2) along each row: the best of them, and a little for the others."""
    return soft_maximum(squares.T * (sharpness / 2)) / (sharpness / 2)


def joint_rank(leads: Sequence[Lead]) -> int:
    """How many labellings, the true one among them, show all the leads at least as clearly.

    Every labelling is treated alike, so under the null this is uniform, or larger with ties.
    """
    scores = np.column_stack([lead.scores for lead in leads]).astype(float)
    standard = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-3)
    joint = soft_best(standard, 3.0)  # a score's tail falls by about e^1.5 in each deviation
    return int(np.count_nonzero(joint >= joint[0] - 1e-4))
