"""Rank energy (Deb and Sen 2019)."""

import numpy as np

from twosample_cli.data.samples import Samples
from twosample_cli.methods.base import Finding, Method
from twosample_cli.methods.ranking import RankSettings, rank_finding


def run(samples: Samples, settings: RankSettings, rng: np.random.Generator) -> Finding:
    """Compare exact multivariate ranks: robust to outliers, with nothing to tune.

    Optimal transport gives each row its own point of the unit cube. Best with few columns.
    """
    return rank_finding(samples, settings, rng)


RANK_ENERGY = Method("rank-energy", RankSettings, run)
