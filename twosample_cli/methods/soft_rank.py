"""Soft rank energy (Masud, Lyu and Aeron 2021)."""

import numpy as np

from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import Finding, Method
from twosample_cli.methods.ranking import SoftSettings, rank_finding


def run(samples: Samples, settings: SoftSettings, rng: np.random.Generator) -> Finding:
    """Compare smoothed multivariate ranks: robust to outliers, and good with many columns.

    Entropic transport gives each row an average of points of the unit cube.
    """
    return rank_finding(samples, settings, rng)


SOFT_RANK = Method("soft-rank", SoftSettings, run)
