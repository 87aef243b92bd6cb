"""Linear models rewritten in the forms that networks start from."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...models.dynamics import Array, Dynamics, Shape
from .data import Data
from .fitting import Candidate


def state_space(linear: Candidate, data: Data, readout: bool = False) -> Dynamics:
    """A difference equation with one lag: its outputs, then uncorrelated hidden states.

    With `readout` the outputs feed nothing back, as when a sensor bends or clips them.
    """
    shape, weights = linear.dynamics.shape, linear.dynamics.output_layer
    outputs, inputs = shape.outputs, shape.inputs
    size = outputs * max(shape.lags, shape.input_lags)

    def stacked(part: Array, width: int) -> Array:
        blocks = np.vstack(np.split(part, part.shape[1] // width, axis=1))
        return np.pad(blocks, ((0, size - len(blocks)), (0, 0)))

    layer: Array = np.hstack([np.eye(size, k=outputs), np.zeros((size, inputs + 1))])
    layer[:, :outputs] = stacked(weights[:, : shape.states], outputs)
    layer[:, size:-1] = stacked(weights[:, shape.states : -1], inputs)
    layer[:outputs, -1] = weights[:, -1]
    observer = Dynamics(Shape(outputs, size, 1, shape.delays, 1), layer.ravel())

    states = trajectory(observer, data)
    mean, covariance = states.mean(axis=0), np.atleast_2d(np.cov(states.T))
    axes = np.linalg.cholesky(covariance + 1e-10 * (np.trace(covariance) + 1e-10) * np.eye(size))
    axes[:, :outputs] = axes[:, :outputs] @ np.linalg.inv(axes[:outputs, :outputs])
    mean[:outputs] = 0
    layer[:, -1] += layer[:, :size] @ mean - mean
    layer[:, :size] = layer[:, :size] @ axes
    layer = np.linalg.solve(axes, layer)
    if readout:
        layer = np.pad(np.vstack([layer[:outputs], layer]), ((0, 0), (outputs, 0)))
    new = replace(observer.shape, channels=len(layer))
    return Dynamics(new, layer.ravel(), linear.dynamics.limits)


def chain(second_order: Dynamics, data: Data) -> Dynamics:
    """Two equal lags in series for each output, as slow as a second-order model's poles.

    Its hidden state is what a real plant often has: a tank or a heater ahead of the measured one.
    """
    outputs, old = second_order.shape.outputs, second_order.output_layer
    poles = np.sqrt(np.clip(-np.diag(old[:, outputs:]), 0.01, 0.999))
    dynamics = Dynamics.zeros(replace(second_order.shape, channels=2 * outputs, lags=1))
    layer = dynamics.output_layer
    drive = layer[outputs:, 2 * outputs : -1]
    layer[:, : 2 * outputs] = np.diag(np.tile(poles, 2))
    drive[:] = old[:, 2 * outputs : -1]
    drive /= trajectory(dynamics, data)[:, outputs:].std(axis=0)[:, None] + 1e-12
    layer[:outputs, outputs : 2 * outputs] = np.diag(1 - poles)
    return dynamics


def trajectory(dynamics: Dynamics, data: Data) -> Array:
    """The states that a model passes through on the data."""
    starts = Candidate.of("", dynamics, np.empty((dynamics.shape.size, 0)), data).on(data).starts
    runs = [
        dynamics.trajectory(record.u, start, record.first(dynamics.shape))
        for record, start in zip(data.records, starts, strict=True)
    ]
    return np.vstack([run[min(dynamics.shape.states, len(run) // 2) :] for run in runs])


def widened(dynamics: Dynamics, earlier: int, later: int, lags: int = 0) -> Dynamics:
    """The same model, with zero weights for newer and older inputs, and for more `lags`."""
    old = dynamics.shape
    shape = replace(
        old,
        lags=old.lags + lags,
        delays=tuple(delay - earlier for delay in old.delays),
        input_lags=old.input_lags + earlier + later,
    )
    new = replace(dynamics, shape=shape, weights=np.zeros(shape.size))
    drive = shape.states + earlier * old.inputs + np.arange(old.inputs * old.input_lags)
    columns = np.r_[: old.states, drive, shape.regressors - 1 : shape.regressors + old.hidden]
    new.hidden_layer[:, columns[: old.regressors]] = dynamics.hidden_layer
    new.output_layer[:, columns] = dynamics.output_layer
    return new
