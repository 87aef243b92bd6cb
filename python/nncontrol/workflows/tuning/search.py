"""The gains with the least load IAE under bounds on peak sensitivity and noise gain.

A grid over crossover frequency and the two corner times finds the stable region, whatever the
plant. SLSQP then moves the best candidates on to the bounds.
"""

import math

import numpy as np

from .loop import (
    Array,
    Gains,
    Response,
    Sampled,
    StepResponses,
    frequencies,
    integrator_phase,
    is_stable,
    noise_gain,
    settling_span,
)

# Ti and Td, times the crossover frequency.
INTEGRAL_TIMES = np.geomspace(0.03, 30, 9)
DERIVATIVE_TIMES = np.array([0, 0.05, 0.15, 0.3, 0.6, 1.2, 3])
# Beyond this Td / Ti the search would use the derivative's filter as a lag, with gains that mean
# nothing to an operator or a learning law.
MOST_DERIVATIVE = 2.0
DERIVATIVE_WORTH = 0.02  # a derivative must take this share off the IAE, or is left out
BANDS = 24  # each band's highest sensitivity is one constraint
SLACK = 1e-4  # aim this far inside the bounds
UNSTABLE = 1e3  # the excess given to an unstable loop


class Problem:
    """A family of plants and the bounds. A point is (log |kp|, log Ti, Td / Ti)."""

    def __init__(
        self, plants: list[Sampled], sensitivity: float, noise: float, per_decade: int
    ) -> None:
        self.plants, self.sensitivity, self.noise = plants, sensitivity, noise
        self.w = w = frequencies(plants, min(p.slowest for p in plants) / 100, per_decade)
        self.responses = [plant.response(w) for plant in plants]
        self.denominators = [plant.pole_phase(w) * integrator_phase(w) for plant in plants]
        # Once the delay has turned the phase this far, take the worst phase: no grid follows it.
        self.blurred = [w * plant.delay > 3 * np.pi for plant in plants]
        self.bands = np.linspace(0, len(w), BANDS, endpoint=False).astype(int)
        self.sign = _common_sign(plants)

    def gains(self, points: Array) -> Gains:
        log_kp, log_ti, ratio = points.T[..., None]
        return Gains.from_times(self.sign * np.exp(log_kp), np.exp(log_ti), ratio * np.exp(log_ti))

    def excess(self, points: Array) -> Array:
        """Return log(value / bound) for each band's sensitivity, then for the noise gain."""
        controller = self.gains(points).response(self.w)
        nearest = np.full(controller.shape, np.inf)
        noise = np.zeros(len(points))
        stable = np.ones(len(points), dtype=bool)
        for plant, denominator, blurred in zip(
            self.responses, self.denominators, self.blurred, strict=True
        ):
            difference: Response = 1 + plant * controller
            noise = np.maximum(noise, noise_gain(controller, difference, self.w))
            difference[:, blurred] = np.maximum(1 - np.abs(difference[:, blurred] - 1), 1e-9)
            nearest = np.minimum(nearest, np.abs(difference))
            stable &= is_stable(difference, denominator)
        peaks = 1 / np.minimum.reduceat(nearest, self.bands, axis=1)
        excess = np.log(np.column_stack([peaks / self.sensitivity, noise / self.noise + 1e-9]))
        return np.asarray(np.where(stable[:, None], excess, UNSTABLE))


def best_gains(plants: list[Sampled], sensitivity: float, noise: float, derivative: bool) -> Gains:
    coarse, medium, fine = (Problem(plants, sensitivity, noise, n) for n in (25, 150, 1000))
    points = _candidates(coarse, derivative)
    excess = np.concatenate(
        [coarse.excess(part).max(axis=1) for part in np.array_split(points, 16)]
    )
    starts = _promising(medium, points, excess)
    if not starts:
        starts = [_rescue(medium, points, excess, derivative)]
    cost = _Cost(medium, starts[0])
    polished = [_polish(medium, cost, start, derivative) for start in starts]
    best = min(polished, key=lambda point: cost(point[None])[0])
    if derivative:
        plain = _polish(medium, cost, best * [1, 1, 0], derivative=False)
        price = cost(plain[None])[0] - cost(best[None])[0]
        if price < DERIVATIVE_WORTH and medium.excess(plain[None]).max() < 0:
            best, derivative = plain, False
    found = [_polish(fine, _Cost(fine, best), best, derivative), best, *starts]
    for point in found:
        if fine.excess(point[None]).max() <= 0:
            return Gains(*(float(np.squeeze(gain)) for gain in fine.gains(point[None])))
    raise _out_of_reach(fine, found[0])


class _Cost:
    """The mean over the family of log IAE, so that no plant counts for more by its units."""

    def __init__(self, problem: Problem, near: Array) -> None:
        self.gains = problem.gains
        gains = problem.gains(near)
        self.steps = [StepResponses(p, settling_span(p, gains), 1024) for p in problem.plants]

    def __call__(self, points: Array) -> Array:
        gains = self.gains(points)
        return np.asarray(np.mean([np.log(step.load_iae(gains)) for step in self.steps], axis=0))


def _common_sign(plants: list[Sampled]) -> int:
    signs = {plant.sign for plant in plants}
    if 0 in signs:
        raise ValueError("the plant has no steady-state gain, so no PID can hold a setpoint")
    if len(signs) > 1:
        raise ValueError("the plants' gains differ in sign, so no one PID can hold them all")
    return signs.pop()


def _candidates(problem: Problem, derivative: bool) -> Array:
    lowest = 100 * problem.w[0]
    crossovers = np.geomspace(lowest, 2.0, math.ceil(8 * math.log10(2.0 / lowest)))
    strongest = np.max([np.abs(plant.response(crossovers)) for plant in problem.plants], axis=0)
    grid = np.meshgrid(
        np.arange(len(crossovers)), INTEGRAL_TIMES, DERIVATIVE_TIMES if derivative else [0.0]
    )
    index, ti, td = (axis.ravel() for axis in grid)
    td = np.minimum(td, MOST_DERIVATIVE * ti)
    w = crossovers[index]
    shape = Gains.from_times(1.0, ti / w, td / w).response(w)
    log_kp = -np.log(np.abs(shape) * strongest[index])
    return np.unique(np.column_stack([log_kp, np.log(ti / w), td / ti]), axis=0)


def _promising(problem: Problem, points: Array, excess: Array) -> list[Array]:
    """Return up to three candidates within the bounds, each with its own amount of derivative."""
    points = points[excess < 0]
    points = points[np.argsort(points[:, 1] - points[:, 0])[:60]]  # IAE is at least 1 / ki
    points = points[problem.excess(points).max(axis=1, initial=-np.inf) < 0]
    if not len(points):
        return []
    points = points[np.argsort(_Cost(problem, points[len(points) // 2])(points))]
    ratios = np.digitize(points[:, 2], [0.05, 0.6])
    return list(points[np.sort(np.unique(ratios, return_index=True)[1])])


def _rescue(problem: Problem, points: Array, excess: Array, derivative: bool) -> Array:
    """Look between the grid's points, where an unstable plant may leave a narrow region."""
    from scipy.optimize import minimize

    if excess.min() >= UNSTABLE:
        raise _out_of_reach(problem, points[0])
    start = points[excess.argmin()]
    scale = _scale(start, derivative)

    def point(x: Array) -> Array:
        moved = start + scale * np.clip(x, -8, 8)
        return np.append(moved[:2], min(abs(moved[2]), MOST_DERIVATIVE))

    found = minimize(
        lambda x: max(float(problem.excess(point(x)[None]).max()), -0.01),
        np.zeros(3),
        method="Nelder-Mead",
        options={"initial_simplex": np.vstack([np.zeros(3), 0.2 * np.eye(3)]), "maxfev": 400},
    )
    if found.fun > 0:
        raise _out_of_reach(problem, point(found.x))
    return point(found.x)


def _out_of_reach(problem: Problem, point: Array) -> ValueError:
    excess = problem.excess(point[None])[0]
    if excess.max() >= UNSTABLE:
        return ValueError("found no PID that makes this loop stable")
    ratios = np.exp(excess)
    text = f"max_sensitivity = {problem.sensitivity:g}"
    reached = f"{problem.sensitivity * ratios[:-1].max():.3g}"
    if ratios[-1] > 1:
        text += f" and max_noise_gain = {problem.noise:.3g}"
        reached += f" and {problem.noise * ratios[-1]:.3g}"
    return ValueError(f"found no PID within {text}; the nearest has {reached}, so allow more")


def _scale(point: Array, derivative: bool) -> Array:
    return np.array([1.0, 1.0, derivative * max(point[2], 0.1)])


def _polish(problem: Problem, cost: _Cost, start: Array, derivative: bool) -> Array:
    """Return the best point within the bounds that SLSQP visits, or else `start`."""
    from scipy.optimize import minimize

    scale = _scale(start, derivative)
    probes = np.vstack([np.zeros(3), 1e-6 * np.eye(3)])
    visited: dict[bytes, tuple[Array, Array, Array]] = {}

    def evaluate(x: Array) -> tuple[Array, Array, Array]:
        """Return the point, its cost and spare margins, and their slopes."""
        if x.tobytes() not in visited:
            points = start + scale * (x + probes)
            points[:, 2] = np.maximum(points[:, 2], 0)
            values = np.column_stack([cost(points), -SLACK - problem.excess(points)])
            visited[x.tobytes()] = points[0], values[0], (values[1:] - values[0]).T / 1e-6
        return visited[x.tobytes()]

    minimize(
        lambda x: (evaluate(x)[1][0], evaluate(x)[2][0].copy()),
        np.zeros(3),
        jac=True,
        method="SLSQP",
        bounds=[(-3, 3), (-3, 3), (np.array([0, MOST_DERIVATIVE]) - start[2]) / (scale[2] or 1)],
        constraints={
            "type": "ineq",
            "fun": lambda x: evaluate(x)[1][1:],
            "jac": lambda x: evaluate(x)[2][1:],
        },
        options={"maxiter": 40, "ftol": 1e-5},
    )
    within = [
        (values[0], point) for point, values, _ in visited.values() if values[1:].min() > -SLACK / 2
    ]
    return min(within, key=lambda pair: pair[0])[1] if within else start
