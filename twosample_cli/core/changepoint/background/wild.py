"""Wild rows, which are no change, and other summaries that they must not move."""

import numpy as np

from twosample_cli.core.arrays import Array

# Power: in median distances between neighbours, each about a standard deviation. Gaussian noise
# loses one row in 10,000.
WILD = 4.0
STRETCH = 32  # power: rows that share one such distance, so that a noisy spell is not flattened
# Level: above this share of ties between neighbours a median says nothing. Poisson counts pass
# it below a mean of 0.6.
LUMPY = 0.4
ABSURD = 16.0  # speed: a range of fewer mean deviations than this holds no absurd value
LARGEST = 1e100  # a numerical guard: beyond it a square is nearly infinite


def middle(values: Array) -> Array:
    """The upper median along the last axis; several times faster than `np.median`."""
    half = values.shape[-1] // 2
    return np.partition(values, half)[..., half]


def block_means(values: Array, block: int) -> Array:
    """Blocks end at the last row, so the first few rows may be in none."""
    if block == 1:
        return values
    return np.einsum("ij->i", values[len(values) % block :].reshape(-1, block)) / block


def moving_mean(values: Array, window: int) -> Array | float:
    """Centred, and continued to both ends by its own slope; 0 if the window holds every row."""
    if window >= len(values):
        return 0.0
    sums, ends = np.concatenate([[0], np.cumsum(values)]), ((window - 1) // 2, window // 2)
    return np.pad((sums[window:] - sums[:-window]) / window, ends, "reflect", reflect_type="odd")


def running_median(values: Array) -> Array:
    """Of five rows: it keeps a step and a run of three, and drops a run of two."""
    a, b, c, d, e = (values[lag : len(values) - 4 + lag] for lag in range(5))
    low = np.maximum(np.minimum(a, b), np.minimum(d, e))
    high = np.minimum(np.maximum(a, b), np.maximum(d, e))
    inner = np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), c))
    return np.concatenate([inner[:1], inner[:1], inner, inner[-1:], inner[-1:]])


def is_lumpy(values: Array) -> bool:
    """Whether one value, or a few, hold most of the rows: flags, rare counts, stuck sensors."""
    ties = np.count_nonzero(values[1:] == values[:-1])
    ends = np.count_nonzero((values == values.min()) | (values == values.max()))
    return bool(ties > LUMPY * len(values) or ends == len(values))


def tame(values: Array) -> Array:
    """Hampel's filter: a row far from the running median is replaced by it."""
    centre, gaps = running_median(values), np.abs(values[1:] - values[:-1])
    usual, distance = middle(gaps), np.abs(values - centre)
    # The median is level over the first rows, and a curve that settles is steepest there.
    distance[:2] -= 2 * abs(centre[2] - centre[min(8, len(values) - 1)]) * (len(values) > STRETCH)
    wild = np.flatnonzero(distance > WILD * usual)
    if not len(wild):
        return values
    if count := len(gaps) // STRETCH:
        local = middle(gaps[: count * STRETCH].reshape(count, STRETCH))
        around = (wild + np.array([[-STRETCH // 2], [STRETCH // 2]])) // STRETCH
        wild = wild[distance[wild] > WILD * local.take(around, mode="clip").max(axis=0)]
    tamed = values.copy()
    tamed[wild] = centre[wild]
    return tamed


def lasting(values: Array) -> Array:
    """As `tame`, but runs of up to four go too."""
    centre = middle(np.lib.stride_tricks.sliding_window_view(values, 9))
    centre = np.concatenate([values[:4], centre, values[-4:]])
    return np.where(
        np.abs(values - centre) > WILD * middle(np.abs(np.diff(values))), centre, values
    )


def within_reason(values: Array) -> Array:
    """With infinities and lone absurd values, such as 1e30 for missing, brought near the rest.

    Taming would remove them too, but it must wait for the cycles, whose peaks look wild.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        if np.ptp(values) < ABSURD * np.abs(values - values.mean()).mean() < LARGEST:
            return values
    finite = values[np.abs(values) < LARGEST]
    far = 10 * np.abs(finite).max(initial=0) or 1
    values = values.clip(-far, far)
    lasting = np.append(running_median(values), np.quantile(values, [0.01, 0.99], method="nearest"))
    if len(values) < 200:
        lasting = lasting[:-2]
    room = 3 * np.ptp(lasting)
    return values.clip(lasting.min() - room, lasting.max() + room) if room else values


def without_extremes(values: Array) -> Array:
    """For lumpy values: nothing beyond the third highest and lowest."""
    ordered = np.partition(values, [2, len(values) - 3])
    return values.clip(ordered[2], ordered[-3])


def memory(centred: Array) -> float:
    """The correlation of neighbours, by Burg's formula, which never leaves [-1, 1]."""
    before, after = centred[:-1], centred[1:]
    return float(2 * (before @ after) / (before @ before + after @ after + 1e-300))


def whiten(values: Array) -> tuple[Array, float]:
    """The innovations of an AR(1) about the mean, and its coefficient."""
    centred = values - values.mean()
    rho = memory(centred)
    innovations = centred * np.sqrt(max(1 - rho**2, 0))
    innovations[1:] = centred[1:] - rho * centred[:-1]
    return innovations, rho
