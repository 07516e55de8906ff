"""What the strongest wave of l1-scf found: a sentence, and both samples along it."""

import numpy as np

from twosample_cli.core.l1.features import Fourier
from twosample_cli.core.l1.searches import SLOW
from twosample_cli.data.phrases import quote
from twosample_cli.data.samples import Samples
from twosample_cli.methods.along import change_along, combination, leading_terms
from twosample_cli.methods.base import Rows, column_owners
from twosample_cli.methods.pictures import histogram
from twosample_cli.result import Location, Note
from twosample_cli.result.pictures import Histogram

# A definition: squared bandwidths beyond the nearest row, where the window is a fifth as high.
WINDOW_EDGE = 3.0
LOCAL = 0.6  # a definition: a window that holds less of the rows than this is named
MOST_ROWS = 20_000  # speed


def wave_account(
    features: Fourier, wave: int, location: Location, test: Rows, samples: Samples, alpha: float
) -> tuple[Histogram, Note]:
    encoding, frequency = samples.encoding, features.locations[wave]
    index = np.arange(0, len(test.values), len(test.values) // MOST_ROWS + 1)
    used = np.flatnonzero(features.weights)
    offsets = (test.values[np.ix_(index, used)] - features.centre[used]) * features.weights[used]
    distances = np.vecdot(offsets, offsets)
    within = distances <= distances.min() + WINDOW_EDGE
    local = within.mean() < LOCAL and len(used) <= len(location.key_columns)
    index = index[within] if local else index
    rows, design = test.values[index], test.design.take(index)

    terms, speed = leading_terms(frequency), float(np.linalg.norm(frequency))
    direction = frequency * np.sign(frequency[terms[0]]) / (speed or 1)
    positions, name = rows @ direction, combination(direction, encoding.feature_names)
    owner = column_owners(samples)[terms[0]]
    column, drawn, title = encoding.columns[owner], positions, "Along the first wave, scaled"
    period = f"{2 * np.pi / (speed or np.inf):.3g} scaled units"
    if name == column.name and not column.dated:
        drawn, title = encoding.decode(rows)[:, owner], f"Along {name}"
        period = f"{2 * np.pi / speed * encoding.scales[terms[0]]:.3g} {column.unit}".strip()
    picture = histogram(title, *(own[np.isfinite(own)] for own in np.split(drawn, [design.n])))

    first, second = location.shares or (0, 0)
    crests = (
        f"{second:.1%} of {quote(samples.names[1])} and {first:.1%} of {quote(samples.names[0])}"
    )
    slow = speed * positions.std() < SLOW
    what = change_along(positions, design, samples.names, alpha) if slow else None
    if not what and location.denser_in:
        shape = "the shapes differ: one wave's" if slow else f"a ripple repeats every {period}: its"
        what = f"{shape} crests hold {crests}"
    if not what:
        return picture, Note("finding", "The waves differ together, but no one of them clearly.")
    where = f"Along {name}"
    if local:
        centre = encoding.cells(encoding.decode(rows.mean(axis=0)[None])[0])
        names = dict.fromkeys(encoding.columns[i].name for i in column_owners(samples)[used])
        cells = (f"{name} = {_shown(centre[name])}" for name in names)
        where = f"Near {', '.join(cells)}, and along {name}"
    return picture, Note("finding", f"{where}, {what}.")


def _shown(value: float | str | None) -> str:
    return f"{value:.4g}" if isinstance(value, float) else value or "missing"
