"""How round a number is: of which powers of ten it is a multiple."""

import numpy as np

from twosample_cli.core.arrays import Array

# Level: a step finer than these shares of a column's spread or size tells how a file was written
# (as float32, or to six digits), and not what was measured.
OF_SPREAD, OF_SIZE = 5e-4, 3e-5
FEWEST_VALUES = 12  # in fewer, a round value is just one of the values
FEWEST_ROWS = 3  # speed: on each side of a step, for it to be worth a feature
JUDGED_ROWS = 4_000


@np.errstate(all="ignore")
def is_multiple(numbers: Array, step: Array | float) -> Array:
    """Within the rounding of single precision."""
    steps = numbers / step
    return np.abs(steps - np.rint(steps)) <= 2e-7 * np.abs(steps)


def roundness(numbers: Array, steps: Array) -> Array:
    """1 plus how many of the steps divide each number; 0 for zeros and gaps, which tell nothing."""
    codes = (np.isfinite(numbers) & (numbers != 0)).astype(np.uint8)
    return codes * sum((is_multiple(numbers, step) for step in steps), codes)


@np.errstate(all="ignore")
def find_steps(numbers: Array, unseen: bool = False) -> Array:
    """The powers of ten, ascending, that divide some of the numbers and not others. With `unseen`,
    also those that divide none, and the coarsest that divides all."""
    numbers = numbers[:JUDGED_ROWS]
    ordered = np.sort(numbers[np.isfinite(numbers) & (numbers != 0)])
    if np.count_nonzero(np.diff(ordered)) < FEWEST_VALUES:
        return np.empty(0)
    low, high = ordered[[len(ordered) // 10, -1 - len(ordered) // 10]]
    size = max(abs(low), abs(high))
    finest = max(OF_SPREAD * (high - low), OF_SIZE * size)
    if not 1e-290 < finest < high - low < 1e290:
        return np.empty(0)
    # That whole numbers became fractions matters at any size that six digits can hold.
    finest = min(finest, 1) if size < 1e5 else finest
    steps = 10 ** np.arange(np.ceil(np.log10(finest)), np.log10((high - low) / 2))
    counts = is_multiple(ordered, steps[:, None]).sum(axis=1)
    if unseen:
        return steps[max(np.count_nonzero(counts == len(ordered)) - 1, 0) :]
    chance = 4e-7 * size / steps * len(ordered)
    return steps[(counts >= FEWEST_ROWS + 5 * chance) & (counts <= len(ordered) - FEWEST_ROWS)]
