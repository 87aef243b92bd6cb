"""Batch training: each method lowers a network's squared error over a table.

A method takes a problem, a start and a number of epochs, and returns its parameters. It calls
`done` with the parameters after each epoch, and stops when that returns True.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .base import runs

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
Done: TypeAlias = Callable[[Array], bool]

# Levenberg-Marquardt holds a few square matrices of this side, and solves one in each epoch.
MOST_LM_PARAMETERS = 4000
_VALUES_PER_PIECE = 2**20
# A shorter table is a truth table: it cannot tell noise from signal.
LEAST_ROWS_TO_JUDGE_NOISE = 20
_BATCH = 32
_DESCENT = {"maxiter": 200}


class Problem:
    """A network and a table, in units where signals and parameters are all near 1."""

    def __init__(self, x: Array, y: Array, size: int, random: np.random.Generator) -> None:
        self.x, self.y, self.size, self.random = x, y, size, random
        self.free = np.ones(size, bool)  # the parameters that the table can say anything about
        self._last: tuple[Array, Array] | None = None

    def predict(self, parameters: Array) -> Array:
        raise NotImplementedError

    def slopes(self, parameters: Array, x: Array) -> Array:
        """The outputs' Jacobian: a row for each output of each row of `x`."""
        raise NotImplementedError

    def descent(self, parameters: Array, x: Array, y: Array) -> Array:
        """Minus the gradient of the cost of these rows."""
        raise NotImplementedError

    def errors(self, parameters: Array) -> Array:
        if self._last is None or not np.array_equal(self._last[0], parameters):
            self._last = parameters.copy(), self.y - self.predict(parameters)
        return self._last[1]

    def costs(self, parameters: Array) -> Array:
        """Half the summed squared error of each output."""
        errors = self.errors(parameters)
        return np.asarray(np.einsum("ij,ij->j", errors, errors) / 2)

    def cost(self, parameters: Array, decay: float = 0.0) -> float:
        return float(self.costs(parameters).sum() + decay * (parameters @ parameters) / 2)

    def gradient(self, parameters: Array, decay: float) -> Array:
        return decay * parameters - self.descent(parameters, self.x, self.y)

    def pieces(self, rows: int) -> list[slice]:
        """Runs of rows whose Jacobian is of bounded size."""
        return list(runs(rows, _VALUES_PER_PIECE // (self.size * self.y.shape[1])))

    def curvature(self, parameters: Array) -> Array:
        """J^T J. A long table's is estimated from a sample of its rows."""
        x, enough = self.x, max(4000, 20 * self.size) // self.y.shape[1] + 2 * self.size
        if len(x) > enough:
            x = x[self.random.choice(len(x), enough, replace=False)]
        total = np.zeros((self.size, self.size))
        for piece in self.pieces(len(x)):
            slopes = self.slopes(parameters, x[piece])
            total += slopes.T @ slopes
        return total * (len(self.x) / len(x))


def _evident_decay(problem: Problem, parameters: Array, curvature: Array, decay: float) -> float:
    """MacKay's estimate: the variance of the noise over that of the parameters the data fixes."""
    strengths = np.maximum(np.linalg.eigvalsh(curvature), 0)
    fixed = float(np.sum(strengths / (strengths + max(decay, 1e-12 * strengths[-1], 1e-100))))
    noise = 2 * problem.cost(parameters) / max(problem.y.size - fixed, 1)
    return float(noise * fixed / max(float(parameters @ parameters), 1.0))


def levenberg_marquardt(
    problem: Problem, parameters: Array, epochs: int, done: Done, decay: float | None
) -> Array:
    """Damped Gauss-Newton steps. With no `decay` given, it is estimated as the fit goes."""
    estimates = decay is None and len(problem.x) >= LEAST_ROWS_TO_JUDGE_NOISE
    decay, damping, slow = decay or 0.0, 0.1 * problem.y.size, 0
    identity = np.eye(problem.size)
    for epoch in range(epochs):
        curvature = problem.curvature(parameters)
        # Early on the error is not noise, and would call for a decay that flattens the network.
        if estimates and epoch >= 20 and epoch % 4 == 0:
            decay = _evident_decay(problem, parameters, curvature, decay)
        before, gradient = problem.cost(parameters, decay), problem.gradient(parameters, decay)
        for attempt in range(1, 12):
            step = np.linalg.solve(curvature + (decay + damping) * identity, -gradient)
            gained = before - problem.cost(parameters + step, decay)
            if gained > 0:
                agreement = 2 * gained / (step @ (damping * step - gradient))
                damping *= max(1 / 3, 1 - (2 * min(agreement, 1) - 1) ** 3)
                damping = max(damping, 1e-14 * curvature.diagonal().max())
                parameters = parameters + step
                break
            damping *= 2**attempt
        slow = slow + 1 if gained < 1e-5 * before else 0
        exact = problem.cost(parameters) < 1e-20 * problem.y.size
        if done(parameters) or exact or not gained > 0 or (slow >= 8 and epoch > 32):
            break
    return parameters


def adam(
    problem: Problem, parameters: Array, epochs: int, done: Done, decay: float | None
) -> Array:
    """Adam on shuffled batches, with a rate that falls to zero over the epochs.

    With no `decay` given, and few enough rows to learn their noise, a tenth are held out. If an
    earlier epoch was clearly better on those than the last one, its parameters are returned.
    """
    checked = decay is None and len(problem.x) >= 100 and problem.y.size < 10 * problem.size
    held, kept = np.split(
        problem.random.permutation(len(problem.x)), [checked * len(problem.x) // 10]
    )
    rows, least, best, error = len(kept), math.inf, parameters, 0.0
    batches = list(runs(rows, _BATCH))
    mean, power, steps = np.zeros(problem.size), np.zeros(problem.size), 0
    top_rate = min(0.04, 0.5 / math.sqrt(problem.size))
    for _ in range(epochs):
        order = problem.random.permutation(kept)
        x, y = problem.x[order], problem.y[order]
        for batch in batches:
            descent = problem.descent(parameters, x[batch], y[batch])
            if decay:
                descent -= decay * len(x[batch]) / rows * parameters
            rate = top_rate * (1 - steps / (epochs * len(batches)))
            steps += 1
            mean += 0.1 * (descent - mean)
            power += 0.01 * (descent * descent - power)
            rate *= math.sqrt(1 - 0.99**steps) / (1 - 0.9**steps)
            parameters = parameters + rate * mean / (np.sqrt(power) + 1e-8)
        if done(parameters):
            return parameters
        error = float(np.sum(problem.errors(parameters)[held] ** 2))
        if error < least:
            least, best = error, parameters
    if error <= 1.1 * least:
        return parameters
    done(best)
    return best


def adam_epochs(rows: int) -> int:
    """Enough for about 10,000 steps."""
    return min(max(10_000 // math.ceil(rows / _BATCH), 5), 2000)


def adaptive_step(
    problem: Problem, parameters: Array, epochs: int, done: Done, decay: float | None
) -> Array:
    """Gradient descent with momentum, whose rate grows while the cost falls.

    A step that would raise the cost is dropped, with the momentum and half of the rate.
    """
    decay, rate, step = decay or 0.0, 0.01 / len(problem.x), np.zeros(problem.size)
    cost, gradient = problem.cost(parameters, decay), problem.gradient(parameters, decay)
    for _ in range(epochs):
        step = 0.9 * step - rate * gradient
        reached = problem.cost(parameters + step, decay)
        if reached < cost:
            parameters, cost, rate = parameters + step, reached, rate * 1.05
            gradient = problem.gradient(parameters, decay)
        else:
            step, rate = np.zeros(problem.size), rate / 2
        if done(parameters) or rate < 1e-30:
            break
    return parameters


def anneal(
    problem: Problem, parameters: Array, epochs: int, done: Done, decay: float | None
) -> Array:
    """Simulated annealing from one local minimum to another; SciPy's L-BFGS finds each.

    A move replaces a share of the parameters by noise and descends from there. It is kept with
    Metropolis's probability. The share and the temperature fall together, and the best is returned.
    """
    from scipy.optimize import minimize

    def cost_and_gradient(point: Array) -> tuple[float, Array]:
        return problem.cost(point, decay or 0.0), problem.gradient(point, decay or 0.0)

    best, cost, least = parameters, math.inf, math.inf
    for epoch in range(epochs):
        heat = 0.1 ** (epoch / epochs)
        noise = problem.random.normal(size=problem.size) * problem.free
        start = parameters + heat * (noise - parameters) if epoch else parameters
        found = minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B", options=_DESCENT)
        if not epoch or found.fun - cost <= heat * cost * problem.random.exponential():
            parameters, cost = found.x, found.fun
        if cost < least:
            best, least = parameters, cost
        if done(best):
            break
    return best


def history(problem: Problem, units: Array, goal: float) -> tuple[list[float], Done]:
    """A list for each epoch's cost, with the outputs in these units, and a `done` that fills it."""
    costs: list[float] = []

    def done(parameters: Array) -> bool:
        costs.append(float(problem.costs(parameters) @ units**2))
        return costs[-1] <= goal

    return costs, done
