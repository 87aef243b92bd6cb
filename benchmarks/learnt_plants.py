"""Nonlinear plants of different kinds, each with its log and the setpoints that it is scored on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import nncontrol as nc

SAMPLES = 4000
# The deviation of the measurement noise, as a share of that of y in the log.
NOISE = 0.01


@dataclass(frozen=True)
class Equations:
    """A plant whose first state is y. `law(x, u)` gives the next state, or its rate of change.

    It works on arrays, so that one call serves a whole bank of loops.
    """

    law: Callable[[Any, Any], Any]
    state: tuple[float, ...]
    continuous: bool = False

    def running(self, dt: float) -> Callable[[Any], Any]:
        x: Any = None

        def advance(u: Any) -> Any:
            nonlocal x
            x = np.multiply.outer(self.state, np.ones_like(u)) if x is None else x
            if not self.continuous:
                x = np.array(self.law(x, u))
            for _ in range(2 * self.continuous):
                a = np.array(self.law(x, u))
                b = np.array(self.law(x + dt / 4 * a, u))
                c = np.array(self.law(x + dt / 4 * b, u))
                x = x + dt / 12 * (a + 2 * b + 2 * c + np.array(self.law(x + dt / 2 * c, u)))
            return x[0]

        return advance


@dataclass(frozen=True)
class Case:
    """A plant at rest under `u0`. Its log is random steps across `limits`, held for `hold` samples.

    The setpoint is three sines across `swing`, the slowest of `period` samples.
    """

    plant: Any
    dt: float
    limits: tuple[float, float]
    u0: float
    swing: tuple[float, float]
    period: float
    hold: tuple[int, int] = (3, 20)

    def log(self, seed: int = 0, noise: float = NOISE) -> tuple[Any, Any, float]:
        """u, the measured y, and the deviation of the noise."""
        u = nc.signals.random_steps(SAMPLES, *self.limits, self.hold, seed)
        if isinstance(self.plant, Equations):
            step, first = self.plant.running(self.dt), self.plant.state[0]
        else:
            running = self.plant.start(self.dt)
            step, first = running.step, running.y
        y = np.array([np.ravel(each)[0] for each in (first, *map(step, u[:-1]))])
        deviation = noise * float(y.std())
        return u, y + np.random.default_rng(seed).normal(0, deviation, SAMPLES), deviation

    def setpoints(self, samples: int = 1000) -> Any:
        phase = 2 * np.pi * np.arange(samples) / self.period
        wave = 0.5 * np.sin(phase) + 0.3 * np.sin(1.7 * phase) + 0.2 * np.sin(2.9 * phase)
        return np.interp(wave, (-1, 1), self.swing)

    def run(self, controller: Any, r: Any, **options: Any) -> Any:
        if not isinstance(self.plant, Equations):
            return nc.simulate(controller, self.plant, r, **options)
        step = self.plant.running(self.dt)
        return nc.simulate(controller, step, r, y0=self.plant.state[0], **options)


def _arm(x: Any, u: Any) -> Any:
    return x[1], u - 10 * np.sin(x[0]) - 2 * x[1]


def _tank(x: Any, u: Any) -> Any:
    return ((u - np.sqrt(np.maximum(x[0], 0))) / (1 + x[0]),)


def _late_valve(x: Any, u: Any) -> Any:
    return 0.8 * x[0] + 0.2 * np.tanh(1.5 * x[1]), *x[2:], u


def _mixer(x: Any, u: Any) -> Any:
    feeds = (24.9 - x[0]) * u + (0.1 - x[0]) * 0.1
    return feeds / x[1] - x[0] / (1 + x[0]) ** 2, u + 0.1 - 0.2 * np.sqrt(x[1])


def _titration(x: Any, u: Any) -> Any:
    excess = 0.85 * x[1] + 0.15 * u
    return 7 + np.arcsinh(6 * excess), excess


def _exchanger(x: Any, u: Any) -> Any:
    return ((u * (20 - x[0]) + (120 - x[0])) / 30,)


def _motor(x: Any, u: Any) -> Any:
    return 400 * x[1] - 0.02 * x[0] * np.abs(x[0]) - 60 * np.tanh(x[0] / 20), 80 * (u - x[1]) - x[0]


def _spring(x: Any, u: Any) -> Any:
    return x[1], u - x[0] - 2 * x[0] ** 3 - 0.4 * x[1]


def _two_tanks(x: Any, u: Any) -> Any:
    lower, upper = np.sqrt(np.maximum(x, 0))
    return 0.1 * (upper - lower), 0.1 * (u - upper)


def _coupled_lags(x: Any, u: Any) -> Any:
    return x[0] * x[1] * (x[0] + 2.5) / (1 + x[0] ** 2 + x[1] ** 2) + u, x[0]


def _two_wells(x: Any, u: Any) -> Any:
    return (x[0] - x[0] ** 3 + u,)


def _late_oven(x: Any, u: Any) -> Any:
    heating = 0.25 * x[1] - 0.02 * (x[0] - 300) - 1e-10 * (x[0] ** 4 - 300**4)
    return x[0] + heating, *x[2:], u


def _ship(x: Any, u: Any) -> Any:
    return x[1], np.sin(u) - x[1] - x[1] ** 3 - 0.02 * x[0]


CASES = {
    "stirred-tank reactor": Case(nc.plants.Reactor(), 0.1, (90, 108), 100, (0.075, 0.105), 80),
    "magnetic levitation": Case(nc.plants.Maglev(), 0.05, (0.5, 3.5), 2, (1.3, 2.8), 120, (5, 40)),
    "robot arm": Case(Equations(_arm, (0, 0), True), 0.05, (-8, 8), 0, (-0.6, 0.6), 120),
    "cubic input": Case(nc.plants.Example("cubic"), 1, (-1.3, 1.3), 0, (-1.5, 1.5), 60),
    "third order": Case(nc.plants.Example("third_order"), 1, (-1, 1), 0, (-0.6, 0.5), 60),
    "conical tank": Case(Equations(_tank, (1,), True), 0.5, (0.2, 2), 1, (0.6, 1.4), 50),
    "valve with dead time": Case(
        Equations(_late_valve, (0,) * 5), 1, (-1.5, 1.5), 0, (-0.6, 0.6), 150
    ),
}

# Written after the method, to try it on plants that it was not developed on.
CASES |= {
    "mixing tank": Case(
        Equations(_mixer, (20.6, 12.25), True), 1, (0.1, 1.2), 0.6, (20, 21.2), 100
    ),
    "titration": Case(Equations(_titration, (7, 0)), 1, (-1, 1), 0, (5.5, 8.5), 60),
    "heat exchanger": Case(Equations(_exchanger, (70,), True), 2, (0.1, 4), 1, (48, 75), 100),
    "motor with drag": Case(Equations(_motor, (0, 0), True), 0.005, (-3, 3), 0, (-40, 40), 80),
    "stiffening spring": Case(Equations(_spring, (0, 0), True), 0.2, (-3, 3), 0, (-0.8, 0.8), 80),
    "two tanks": Case(Equations(_two_tanks, (1, 1), True), 4, (0, 2), 1, (0.8, 1.4), 100),
    "coupled lags": Case(Equations(_coupled_lags, (0, 0)), 1, (-2, 2), 0, (-1, 2), 60, (1, 8)),
    "two steady states": Case(Equations(_two_wells, (0,), True), 0.2, (-2, 2), 0, (-1, 1), 60),
    "oven with dead time": Case(
        Equations(_late_oven, (500,) + (37.76,) * 12), 5, (0, 100), 37.76, (450, 570), 300, (5, 60)
    ),
    "ship heading": Case(Equations(_ship, (0, 0), True), 0.3, (-1.2, 1.2), 0, (-1.5, 1.5), 150),
}
