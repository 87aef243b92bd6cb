"""Choosing a controller's few settings by running it on its model, and on wrong versions of it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..simulation.closed_loop import simulate

if TYPE_CHECKING:
    from ..controllers.base import Controller
    from ..plants import RunningPlant
    from .narx import Array, NarxNetwork

# How far the observer expects the output, and the disturbance, to stray in a sample, in deviations
# of the measurement noise.
OBSERVER_CHOICES = {
    "drift": (0.03, 0.1, 0.3, 1.0, 3.0),
    "upset": tuple(2.0**power for power in range(-12, 3)),
}
OBSERVER_START = {"drift": 0.3, "upset": 2.0**-5}
# The plant's gain, its share of extra dead time, and the weight of that case in the score.
CASES = ((1.0, 0.0, 0.8), (1.6, 0.0, 0.1), (0.7, 0.15, 0.1))
# What moving u across its range costs, against an error of y's range for one sample.
EFFORT = 0.015
# A mean error that is left at rest, as a share of half the range of y, and is a failure.
UNSETTLED = 0.2
LEAST_NOISE = 0.002
TRIAL_SAMPLES = 3000


def observer_gains(model: NarxNetwork, drift: float, upset: float) -> Array:
    """The Kalman gains on the past outputs and the disturbance, for the model's mean slopes."""
    lags = model.output_lags
    transition = np.eye(lags + 1, k=-1)
    transition[0], transition[-1] = np.r_[model.outside[:lags], 1], np.eye(lags + 1)[-1]
    straying = np.diag(np.r_[drift**2, np.zeros(lags - 1), upset**2])

    from scipy.linalg import solve_discrete_are

    covariance = solve_discrete_are(transition.T, np.eye(lags + 1, 1), straying, np.eye(1))
    return np.asarray(covariance[0] / (covariance[0, 0] + 1))


@dataclass(frozen=True)
class _Late:
    model: NarxNetwork
    delay: int

    def start(self, dt: float) -> RunningPlant:
        return self.model.start(dt, self.delay)


class Trial:
    """Setpoint steps, sines and load steps at the plant's own pace, on standardised signals."""

    def __init__(
        self, model: NarxNetwork, limits: tuple[float, float], seed: int, rate: float = 0.0
    ) -> None:
        self.model, random = model, np.random.default_rng(seed)
        pace = max(_response_time(model), 0.3 / rate if rate else 0)
        self.stretch = stretch = max(30, 3 * (int(min(pace, 200)) + model.delay))
        half = int(np.clip(TRIAL_SAMPLES // (2 * stretch), 2, 8))

        # Setpoints that the limits can hold with something in hand, where there are any.
        levels = np.linspace(-1, 1, 401)
        inputs, (low, high) = model.resting_inputs(levels), np.clip(limits, -1, 1)
        held = np.abs(inputs - (high + low) / 2) <= 0.6 * (high - low) / 2
        inner = np.abs(levels) <= 0.7
        levels = next(levels[each] for each in (held & inner, held, inner) if each.any())
        middle, reach = (levels[-1] + levels[0]) / 2, (levels[-1] - levels[0]) / 2

        phase = np.linspace(0, 2 * np.pi, stretch, endpoint=False)
        steps = np.clip(np.cumsum(random.normal(0, 0.4, half)), -1, 1)
        sines = [size * np.sin(phase) for size in random.uniform(0.2, 0.8, half)]
        self.r = middle + reach * np.concatenate([*sines, np.repeat(steps, stretch)])
        loads = random.choice([-0.03, 0.03], 2 * half) * (high - low) / 2
        self.load = np.roll(np.repeat(loads, stretch), stretch // 2)
        self.rest = float(model.resting_inputs(np.array([middle]))[0])
        self.middle, self.reach, self.power = middle, reach, _input_power(model, self.rest)
        self.noise = random.normal(0, max(model.noise, LEAST_NOISE), len(self.r))

    def score(self, controller: Controller) -> float:
        """The mean absolute error, with a little for moving u."""
        total = 0.0
        for effect, later, weight in CASES:
            controller.reset()
            gain = effect ** (1 / self.power)
            plant = _Late(self.model, min(round(self.model.delay * (1 + later)), 10_000))
            load = self.load + self.rest * (1 / gain - 1)
            run = simulate(controller, plant, self.r, load=load, noise=self.noise, gain=gain)
            total += weight * (run.iae + EFFORT * np.abs(np.diff(run.u)).sum())
        return total / len(self.r)

    def require_settling(self, controller: Controller, advice: str) -> None:
        """Refuses a controller that cannot even hold its own model at a setpoint."""
        controller.reset()
        r = np.full(10 * self.stretch, self.middle + self.reach / 2)
        late = simulate(controller, self.model, r, load=self.load[0]).y[-self.stretch :]
        if not np.abs(late - r[0]).mean() < UNSETTLED:
            raise ValueError(f"no setting holds the plant's model at a setpoint; {advice}")


def _input_power(model: NarxNetwork, rest: float) -> float:
    """How fast the effect of u grows with its size: 3 for a cube, and never below 1."""

    def effect(size: float) -> float:
        up, down = (model.held(np.full(len(model.past_y), rest + u), 3) for u in (size, -size))
        return float(np.abs(up - down).mean()) + 1e-300

    return max(float(np.log2(effect(0.6) / effect(0.3))), 1.0)


def _response_time(model: NarxNetwork) -> int:
    """Samples for a step of half the range of u to move y by a third of its own, or to settle."""
    from scipy.signal import lfilter

    a, b = np.split(model.outside, [model.output_lags])
    with np.errstate(all="ignore"):
        response = np.nan_to_num(np.abs(lfilter(b, np.r_[1, -a], np.ones(2000))))
    return int(np.argmax(response >= min(0.67, 0.63 * response.max()))) + 1


def best_settings(
    score: Callable[..., float], choices: Mapping[str, Sequence[Any]], start: Mapping[str, Any]
) -> dict[str, Any]:
    """Improves one setting at a time, outwards from its present value, until none helps."""
    scored, best = functools.cache(score), dict(start)
    for patience in (4, 1, 1):
        for name, values in choices.items():
            at = values.index(best[name])
            for side in (values[:at][::-1], values[at + 1 :]):
                misses = 0
                for value in side:
                    if scored(**best | {name: value}) < 0.995 * scored(**best):
                        best[name], misses = value, 0
                    elif (misses := misses + 1) == patience:
                        break
    return best
