"""Networks that start as a linear model, with silent tanh units beside it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from ...models.dynamics import Array, Dynamics, Shape
from .fitting import Candidate, fit
from .guesses import lagged
from .records import Data

#: The deviation of a new unit's activation: curved over the data, but not saturated.
UNIT_SPREAD = 0.7
#: Precisions of the priors: on a unit's weights, and on a channel's in units of its usual step.
UNIT_PRECISION, CHANNEL_PRECISION = 1.0, 1.0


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

    states = _trajectory(observer, data)
    mean, covariance = states.mean(axis=0), np.atleast_2d(np.cov(states.T))
    axes = np.linalg.cholesky(
        covariance + 1e-10 * np.trace(covariance) * np.eye(size) + 1e-20 * np.eye(size)
    )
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
    """Two equal lags in series for each output, as slow as a second-order model's poles."""
    outputs, layer = second_order.shape.outputs, second_order.output_layer
    poles = np.sqrt(np.clip(-np.diag(layer[:, outputs:]), 0.01, 0.999))
    drive = layer[:, 2 * outputs : -1] / (
        np.linalg.norm(layer[:, 2 * outputs : -1], axis=1, keepdims=True) + 1e-300
    )
    dynamics = Dynamics.zeros(
        replace(
            second_order.shape,
            channels=2 * outputs,
            lags=1,
            delays=tuple(max(d - 1, 1) for d in second_order.shape.delays),
        )
    )
    new = dynamics.output_layer
    new[:, : 2 * outputs] = np.diag(np.r_[poles, poles])
    new[outputs:, 2 * outputs : -1] = drive * (1 - poles[:, None])
    new[outputs:, 2 * outputs : -1] /= (
        _trajectory(dynamics, data)[:, outputs:].std(axis=0)[:, None] + 1e-6
    )
    new[:outputs, outputs : 2 * outputs] = np.diag(1 - poles)
    return dynamics


def _trajectory(dynamics: Dynamics, data: Data) -> Array:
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


def network(start: Dynamics, hidden: int, data: Data, rng: np.random.Generator) -> Candidate:
    """A network around a state-space model."""
    steps = np.diff(_trajectory(start, data), axis=0).std(axis=0) + 1e-6
    return _with_units("network", start, hidden, np.eye(start.shape.regressors), steps, data, rng)


def narx(start: Dynamics, hidden: int, data: Data, rng: np.random.Generator) -> Candidate:
    """A network of past outputs and inputs, around a difference equation."""
    shape = start.shape
    input_lags = [np.add(shape.delays, lag).tolist() for lag in range(shape.input_lags)]
    regressors = np.vstack(
        [
            np.hstack([lagged(record.y, range(1, shape.lags + 1)), lagged(record.u, input_lags)])
            for record in data.records
        ]
    )
    variances, directions = np.linalg.eigh(np.cov(regressors.T))
    axes = block_diag(directions / np.sqrt(variances + 1e-2), 1.0)
    steps = np.diff(regressors[:, : shape.outputs], axis=0).std(axis=0) + 1e-6
    candidate = _with_units("narx", start, hidden, axes, steps, data, rng)
    # Short predictions have few local minima, and lead to a good start for long ones.
    for horizon in (1, 16):
        if horizon < (data.horizon or np.inf):
            candidate = fit(candidate, replace(data, horizon=horizon), data.folds[-1], 10, 1e-3)
    return candidate


def _with_units(
    structure: str,
    start: Dynamics,
    hidden: int,
    axes: Array,
    steps: Array,
    data: Data,
    rng: np.random.Generator,
) -> Candidate:
    """Adds random units along `axes`. The prior lets each channel bend by about its usual step."""
    shape = replace(start.shape, hidden=hidden)
    dynamics = replace(start, shape=shape, weights=np.zeros(shape.size))
    dynamics.output_layer[:, : shape.regressors] = start.output_layer
    basis = block_diag(*[axes] * hidden, *[axes, np.eye(hidden)] * shape.channels)
    precision, position = np.full(shape.size, UNIT_PRECISION), np.zeros(shape.size)
    shape.split(precision)[1][:] = CHANNEL_PRECISION * steps[:, None] ** -2
    shape.split(position)[0][:] = _random_units(hidden, shape.regressors, rng)
    candidate = Candidate.of(structure, dynamics, basis, data, precision)
    return candidate.moved(position, candidate.starts).on(data)


def _random_units(count: int, regressors: int, rng: np.random.Generator) -> Array:
    spreads = np.r_[np.full(regressors - 1, (regressors - 1) ** -0.5), 0.7]
    return rng.normal(0, UNIT_SPREAD * spreads, (count, regressors))


def grown(candidate: Candidate, more: int, rng: np.random.Generator) -> Candidate:
    """The same network with more units, which start silent."""
    old = candidate.dynamics.shape
    shape = replace(old, hidden=old.hidden + more)

    def extended(flat: Array, units: Array | float, links: Array | float) -> Array:
        result = np.empty(shape.size)
        hidden, output = shape.split(result)
        hidden[: old.hidden], output[:, :-more] = old.split(flat)
        hidden[old.hidden :], output[:, -more:] = units, links
        return result

    axes = candidate.basis[: old.regressors, : old.regressors]
    units = _random_units(more, old.regressors, rng)
    weights = extended(candidate.dynamics.weights, units @ axes.T, 0.0)
    return replace(
        candidate,
        dynamics=replace(candidate.dynamics, shape=shape, weights=weights),
        basis=block_diag(*[axes] * shape.hidden, *[axes, np.eye(shape.hidden)] * shape.channels),
        position=extended(candidate.position, units, 0.0),
        precision=extended(
            candidate.precision, UNIT_PRECISION, old.split(candidate.precision)[1][:, :1]
        ),
    )
