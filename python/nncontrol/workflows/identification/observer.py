"""How far a model trusts measurements: in correcting its state, and in finding its start."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...models import Model
from ...models.dynamics import Array
from ...models.states import free_runs
from .data import Data
from .fitting import EXACT, rms

#: Ratios of state noise to measurement noise, from trusting the model to trusting the sensor.
RATIOS = 10.0 ** np.arange(-4, 5)
MOST_SAMPLES = 10_000
#: The measurements that a trial start is fitted to.
OPENING = 15


def fit_observer(model: Model, data: Data) -> None:
    """Gives the model the Kalman gain that predicts these records best, and notes its error."""
    record, units = max(data.records, key=lambda each: len(each.u)), model._units
    u, y = units.u.outward(record.u[:MOST_SAMPLES]), units.y.outward(record.y[:MOST_SAMPLES])
    model.reset(y[0])
    settled = min(model._dynamics.shape.reach + 10, len(y) // 2)

    def error(gain: Array) -> Array:
        model._set(gain=gain.T.ravel())
        model.reset()
        predicted = model._stream(u[1:] if model._direct else u[:-1], y[:-1])
        errors = (y[1:] - predicted)[settled:] / model._units.y.spread
        return np.asarray(np.sqrt(np.mean(errors**2, axis=0)))

    best = min(_kalman_gains(model), key=lambda gain: error(gain).sum())
    one_step = np.maximum(error(best), EXACT)
    model._notes["noise"] = one_step * model._units.y.spread
    model._notes["habits"]["noise"] = _starting_noise(model, u, y, one_step)


def _starting_noise(model: Model, u: Array, y: Array, one_step: Array) -> Array:
    """The noise level whose starting states lead to the best runs, from places along the record.

    The one-step error suits white noise, but takes a slow disturbance for the plant's motion.
    """
    dynamics, habits, units = model._dynamics, model._habits, model._units
    if len(y) < 4 * OPENING:
        return habits.noise
    levels = np.geomspace(one_step, 3 * np.maximum(habits.noise, one_step), 4)
    costs = np.zeros(len(levels))
    for begin in np.linspace(0, 0.7 * len(y), 4).astype(int):
        inputs, outputs = units.u.inward(u[begin:]), units.y.inward(y[begin:])
        runs = free_runs(dynamics, habits, inputs, outputs[:OPENING], levels)
        costs += [rms(run - outputs[OPENING:]) ** 2 for run in runs]
    return np.asarray(levels[np.argmin(costs)])


def _kalman_gains(model: Model) -> Iterator[Array]:
    """Steady gains for noise on the outputs' equations, on the input, and on the whole state."""
    dynamics, habits = model._dynamics, model._habits
    shape = dynamics.shape
    _, a, by_input = dynamics.expand(habits.mean, np.zeros(shape.inputs))
    c = np.eye(shape.outputs, shape.states)
    yield c.T
    for source in (c.T, by_input, habits.axes):
        noise = source @ source.T
        for ratio in RATIOS:
            covariance = _riccati(a, c, ratio * noise / (np.trace(noise) + 1e-300))
            seen = c @ covariance @ c.T + np.eye(shape.outputs)
            if np.isfinite(covariance).all():
                yield np.linalg.solve(seen, c @ covariance).T


def _riccati(a: Array, c: Array, noise: Array) -> Array:
    """The predicted state's covariance after 1,024 samples, by doubling.

    Unlike the limit, it exists even when the outputs do not show every state.
    """
    step, information, covariance = a.T, c.T @ c, noise
    with np.errstate(all="ignore"):
        for _ in range(10):
            try:
                inverse = np.linalg.inv(np.eye(len(a)) + information @ covariance)
            except np.linalg.LinAlgError:
                break
            information = information + step @ inverse @ information @ step.T
            covariance = covariance + step.T @ covariance @ inverse @ step
            step = step @ inverse @ step
    return covariance
