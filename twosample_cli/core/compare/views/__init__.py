"""The views. Each suits one kind of change, and has a share of alpha if the table allows it.

The shares, and the constants that serve power, were chosen on the planted faults and the problems
of `benchmarks/`, at other seeds than it reports. Those that serve speed bound the work on large
tables.
"""

from collections.abc import Sequence
from typing import Any

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import Coding
from twosample_cli.core.compare.views.base import View
from twosample_cli.core.compare.views.cells import Levels, Precision, Ranges, Values
from twosample_cli.core.compare.views.correlations import Axes, Pairs
from twosample_cli.core.compare.views.margins import Margins
from twosample_cli.core.compare.views.places import Places
from twosample_cli.core.compare.views.segments import Segments, Shifts
from twosample_cli.core.compare.views.strata import Strata
from twosample_cli.core.compare.views.surprise import Surprise
from twosample_cli.parallel import ordered_map

VIEWS = (
    Surprise,
    Margins,
    Levels,
    Values,
    Precision,
    Ranges,
    Segments,
    Shifts,
    Strata,
    Pairs,
    Axes,
    Places,
)


def fit_views(coding: Coding, codes: Array, kinds: Sequence[Any] = ()) -> list[View]:
    """`codes` are those of the rows that the coding was fitted to, in random order."""
    fitted = ordered_map(lambda kind: kind(coding, codes), kinds or VIEWS)
    return [view for view in fitted if view.width]
