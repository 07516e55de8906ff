"""The noises that a series may have, from white to a smooth curve, as spectra.

The cosine transform makes the rows of a random walk under white noise independent, and nearly
so those of any stationary noise (Strang 1999). A noise is then one variance for each frequency w.
With L = 4 sin^2(w / 2), and up to scale:

    1 / (a + L)          AR(1), with a = (1 - rho)^2 / rho; a random walk at a = 0
    (b + L) / (a + L)    the same under white noise: a slow swing
    1 / L^d              fractional noise, which has memory at every scale (Hosking 1981)
    ... (1 + c / L)      a short memory on top of a wandering level
    ... (1 + c^2 / L^2)  a short memory on top of a smooth curve
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from twosample_cli.core.arrays import Array

# What each kind of noise must gain in deviance to be preferred. Higher costs give power, and lower
# ones level. They are Akaike's 2 for each parameter, and more for a curve, which can mimic a bend.
MEMORY_COST, SWING_COST, WANDER_COST, CURVE_COST = 2.0, 4.0, 6.0, 9.0
# Power: a swing slower than this many rows looks just like a faint step, and costs up to this more.
USUAL_SWING, SLOWEST_COST = 4.0, 6.0
CORNER_RATIO = 4.0  # speed: between neighbouring values of a, b and c
WIDEST = 4  # speed: steps of that ratio between a and b
# Level: no rho is negative, as an oscillation that cancels in the mean is not to be relied on.
MEMORIES = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87
SHORT_MEMORIES = 0.3, 0.55, 0.8
# Level: values of d between white noise and a walk, and a cost like that of a swing.
FRACTIONS, FRACTION_COST = (0.2, 0.3, 0.4, 0.5, 0.65), 4.0


@dataclass(frozen=True)
class Noises:
    """One row for each noise, white first."""

    weights: Array  # noises x frequencies: precisions, whose logarithms sum to 0
    costs: Array
    curved: Array  # whether it holds a smooth curve
    swings: Array  # the blocks over which a swing outweighs the noise on top of it; 0 if none

    def for_blocks(self, rows: int) -> Noises:
        """With the cost of slow swings, when each value is the mean of so many rows."""
        slowness = np.log(np.maximum(self.swings * rows / USUAL_SWING, 1))
        return replace(self, costs=self.costs + np.minimum(2 * slowness, SLOWEST_COST))


@lru_cache(16)
def noises(length: int, curves: bool) -> Noises:
    """The spectra above for `length` values, on a grid of a, b and c; smooth ones if `curves`."""
    rough = roughness(length)
    count = int(np.log(16 / rough[0]) / np.log(CORNER_RATIO)) + 1
    corners = (4 / CORNER_RATIO ** np.arange(count))[:, None]

    def autoregressions(*rhos: float) -> Array:
        rho = np.array(rhos)[:, None]
        return 1 / ((1 - rho) ** 2 + rho * rough)

    def products(first: Array, second: Array) -> Array:
        return (first[:, None] * second).reshape(-1, length - 1)

    fast, slow = np.triu_indices(count, 1)
    # A swing far slower than its corner is as good as the slowest, a random walk.
    needed = (slow - fast <= WIDEST) | (slow == count - 1)
    fast, slow = fast[needed], slow[needed]
    spans = corners[:, 0] ** -0.5
    wandering = products(autoregressions(*SHORT_MEMORIES), 1 + corners[3:-1] / rough)
    kinds: list[tuple[Array, float, Array | float]] = [
        (autoregressions(0), 0, 0),
        (autoregressions(*MEMORIES), MEMORY_COST, 0),
        (1 / (np.vstack([corners[4:], [0]]) + rough), MEMORY_COST, 0),
        ((corners[fast] + rough) / (corners[slow] + rough), SWING_COST, spans[fast]),
        (rough ** -np.array(FRACTIONS)[:, None], FRACTION_COST, 0),
        (wandering, WANDER_COST, np.tile(spans[3:-1], len(SHORT_MEMORIES))),
    ]
    if curves:
        beneath = np.vstack([autoregressions(0, 0.5), 1 + 0.5 / rough])
        kinds += [
            (products(beneath, 1 + (corners[:-1] / rough) ** 2), CURVE_COST, 0),
            ((1 + corners[:-1] / rough) / rough, CURVE_COST, 0),
            (1 / rough[None] ** 2, CURVE_COST, 0),
        ]
    logs = np.log(np.vstack([spectra for spectra, _, _ in kinds]))
    costs = np.concatenate([np.full(len(spectra), cost) for spectra, cost, _ in kinds])
    swings = np.concatenate([np.broadcast_to(span, len(spectra)) for spectra, _, span in kinds])
    return Noises(
        np.exp(logs.mean(axis=1, keepdims=True) - logs), costs, costs == CURVE_COST, swings
    )


@lru_cache(16)
def roughness(length: int) -> Array:
    """L at each frequency but the constant."""
    return 4 * np.sin(np.pi / 2 * np.arange(1, length) / length) ** 2


@lru_cache(16)
def _turns(length: int) -> Array:
    return np.exp(-0.5j * np.pi * np.arange(1, length) / length) / np.sqrt(2 * length)


def cosines(rows: Array) -> Array:
    """The orthonormal DCT-II along the last axis, without the constant."""
    length = rows.shape[-1]
    return 2 * (np.fft.rfft(rows, 2 * length)[..., 1:length] * _turns(length)).real


def innovations(spectra: Array, weights: Array) -> Array:
    """Series, given by their `cosines`, through the causal filter that whitens this noise.

    The filter is Kolmogorov's factor of the spectrum, so that one shock is one innovation.
    """
    length = len(weights) + 1
    cepstrum = np.fft.irfft(np.log(np.concatenate([weights[:1], weights, weights[-1:]])))
    cepstrum[[0, length]] /= 2
    response = np.exp(np.fft.rfft(cepstrum[: length + 1], 2 * length))[1:length]
    mirrored = np.zeros((*spectra.shape[:-1], length + 1), complex)
    mirrored[..., 1:length] = spectra * (response / _turns(length))
    return np.fft.irfft(mirrored)[..., :length]
