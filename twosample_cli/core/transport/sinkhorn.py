"""The entropic plan, by scaling iterations on a kernel that has absorbed the potential.

    plan_ij = mass_i * softmax_j((x_i.h_j - potential_j) / temperature),  temperature = epsilon / 2

Rows always have their mass; the potential is moved until each reference point has 1/N.
"""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array, blocks
from twosample_cli.errors import ConvergenceError
from twosample_cli.progress import track

MOST_ITERATIONS = 20_000  # a guard against an endless loop, at one temperature
WARM_ITERATIONS = 300  # speed: after which a warm start is given up
COOLING, STAGE_TOLERANCE = 4.0, 0.02  # speed: the ratio between stages, and the error that ends one
MEMORY = 8  # speed: steps that Anderson acceleration combines
# Numerical guards: kernel entries are at least exp(FLOOR), since subnormal numbers are slow, and
# scalings stay within exp(+-REACH) of 1, so that the floor never carries mass.
FLOOR, REACH = -55.0, 15.0
SMALL_EXPONENT = 3_000.0  # speed: single precision then gets an entry right to about 3e-4


@dataclass(frozen=True)
class Plan:
    """Row i sends the share kernel_ij * scaling_j / totals_i of its mass to point j."""

    kernel: Array
    scaling: Array
    totals: Array
    potential: Array
    marginal_error: float  # sum_j |mass at j - 1/N|


def entropic_plan(
    points: Array,
    mass: Array,
    reference: Array,
    temperature: float,
    potential: Array | None,
    tolerance: float,
) -> Plan:
    """The plan to within `tolerance`, from the warm start `potential` if that is of any use."""
    if potential is not None:
        plan = _balance(points, mass, reference, temperature, potential, tolerance, WARM_ITERATIONS)
        if plan.marginal_error <= tolerance:
            return plan
        del plan
    plan = anneal(points, mass, reference, temperature, tolerance)
    if not plan.marginal_error <= tolerance:
        raise ConvergenceError(
            f"The soft ranks did not converge (marginal error {plan.marginal_error:.1e}): epsilon "
            "is too small for the spread of the data. Raise --epsilon, or use rank-energy."
        )
    return plan


def anneal(
    points: Array, mass: Array, reference: Array, temperature: float, tolerance: float
) -> Plan:
    """Cool in stages from a temperature at which the plan is nearly flat."""
    hottest = np.sqrt(np.einsum("ij,ij->i", points, points).max()) / 8
    stages = int(np.log(max(hottest / temperature, 1)) / np.log(COOLING))
    potential = np.zeros(len(reference))
    for stage in track(range(stages, 0, -1), "Ranking", stages):
        hotter = temperature * COOLING**stage
        # Less than one row's mass may be misplaced: once colder, it could no longer move.
        enough = min(STAGE_TOLERANCE, 0.5 / len(reference))
        potential = _balance(
            points, mass, reference, hotter, potential, enough, MOST_ITERATIONS
        ).potential
    return _balance(points, mass, reference, temperature, potential, tolerance, MOST_ITERATIONS)


def gibbs_kernel(
    points: Array,
    reference: Array,
    potential: Array,
    temperature: float,
    dtype: type,
    rough: bool = False,
) -> Array:
    """exp((x.h - potential) / temperature), each row divided by its largest entry.

    With `rough`, exponents are summed in the kernel's own precision if they are small.
    """
    left = np.column_stack([points, np.ones(len(points), points.dtype)])
    right = np.vstack([reference.T, -potential]) / temperature
    if rough and np.abs(left).max() * np.abs(right).max() < SMALL_EXPONENT:
        left, right = left.astype(dtype, copy=False), right.astype(dtype)
    kernel: Array = np.empty((len(points), len(reference)), dtype)
    for rows in blocks(len(points), len(reference), 2**16 * (1 + points.shape[1] // 32)):
        scores, block = left[rows] @ right, kernel[rows]
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(scores.clip(FLOOR, 0, out=block, casting="same_kind"), out=block)
    return kernel


def _balance(
    points: Array,
    mass: Array,
    reference: Array,
    temperature: float,
    potential: Array,
    tolerance: float,
    iterations: int,
) -> Plan:
    """Scale at one temperature, absorbing the scaling into the kernel whenever it grows large."""
    # Single precision would round a nearly flat kernel to a constant.
    dtype = np.float32 if np.abs(points).max() > 0.01 * temperature else np.float64
    while True:
        kernel = gibbs_kernel(points, reference, potential, temperature, dtype)
        logs, totals, error, used = scale(
            kernel, kernel.T, mass.astype(dtype), tolerance, iterations
        )
        potential = potential - temperature * logs.astype(float)
        iterations -= used + 10  # a kernel costs about ten iterations
        if error <= tolerance or iterations <= 0:
            return Plan(kernel, np.exp(logs), totals, potential, error)
        del kernel


def scale(
    kernel: Array, transposed: Array, mass: Array, tolerance: float, iterations: int
) -> tuple[Array, Array, float, int]:
    """Sinkhorn's iteration on the log scalings, with Anderson's extrapolation where it helps.

    The kernel may be sparse. Returns the log scalings, row totals, marginal error and iterations.
    """
    count = kernel.shape[1]
    logs = plain = np.zeros(count, kernel.dtype)
    history = _Anderson(count)
    best = np.inf
    for used in range(1, iterations + 1):  # noqa: B007
        scaling = np.exp(logs)
        totals = kernel @ scaling
        dual = float(mass @ np.log(totals)) - float(logs.sum()) / count
        if dual > best + 1e-6 and logs is not plain:
            logs, history = plain, _Anderson(count)
            continue
        best = dual
        load = (transposed @ (mass / totals)) * scaling * count
        error = float(np.abs(load - 1).sum()) / count
        accepted = logs, totals, error
        if error <= tolerance or np.abs(logs).max() >= REACH:
            break
        step = -np.log(load)
        plain = (logs + step).clip(-REACH, REACH)
        logs = history.extrapolate(plain, step).clip(-REACH, REACH).astype(kernel.dtype)
    return *accepted, used


class _Anderson:
    """The mix of recent iterates whose steps come closest to cancelling."""

    def __init__(self, size: int) -> None:
        self.iterates, self.steps = np.zeros((2, MEMORY, size))
        self.products = np.zeros((MEMORY, MEMORY))
        self.seen = 0

    def extrapolate(self, iterate: Array, step: Array) -> Array:
        slot, self.seen = self.seen % MEMORY, self.seen + 1
        held = min(self.seen, MEMORY)
        self.iterates[slot], self.steps[slot] = iterate, step
        self.products[slot] = self.products[:, slot] = self.steps @ self.steps[slot]
        self.products[slot, slot] *= 1 + 1e-7
        self.products[slot, slot] += 1e-30
        weights = np.linalg.solve(self.products[:held, :held], np.ones(held))
        return (weights / weights.sum()) @ self.iterates[:held]
