"""Networks that start as a linear model, with silent tanh units beside it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from ...models.dynamics import Array, Dynamics
from .fitting import Candidate, fit, spectral_radius
from .guesses import lagged
from .realisations import trajectory, widened
from .records import Data

#: The deviation of a new unit's activation: curved over the data, but not saturated.
UNIT_SPREAD = 0.7
#: Precisions of the priors: on a unit's weights, and on a channel's in units of its usual step.
UNIT_PRECISION, CHANNEL_PRECISION = 1.0, 1.0
#: How many times slower than its linear start a network may be, far from the data.
SLOWER = 4


def network(start: Dynamics, hidden: int, data: Data, rng: np.random.Generator) -> Candidate:
    """A network around a state-space model."""
    steps = np.diff(trajectory(start, data), axis=0).std(axis=0) + 1e-6
    return _with_units("network", start, hidden, np.eye(start.shape.regressors), steps, data, rng)


def additive(start: Dynamics, each: int, data: Data, rng: np.random.Generator) -> Candidate:
    """A network whose units read one variable, `each` for every state and input.

    It has few weights, and is the form of a valve, a spring, or the outflow of a tank.
    """
    variables = start.shape.regressors - 1
    full = network(start, each * variables, data, rng)
    shape, reads = full.dynamics.shape, np.tile(np.eye(variables), (each, 1))
    free, step = np.ones(shape.size), np.zeros(shape.size)
    shape.split(free)[0][:, :-1] = reads
    shape.split(step)[0][:, :-1] = UNIT_SPREAD * reads - full.dynamics.hidden_layer[:, :-1]
    full, kept = full.moved(step, full.starts), free > 0
    basis, position, precision = full.basis[:, kept], full.position[kept], full.precision[kept]
    return replace(full, basis=basis, position=position, precision=precision)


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
    # On many samples a bound only hinders the fit; the rare runaway is weeded out afterwards.
    radius = min(max(spectral_radius(start), 0.7) ** (1 / SLOWER), 1.0) if data.short else np.inf
    return replace(candidate, radius=radius).moved(position, candidate.starts).on(data)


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


def wider(candidate: Candidate, earlier: int, data: Data) -> Candidate:
    """The same state-space network, free to use an older input and `earlier` newer ones."""
    dynamics, position, precision = (
        widened(candidate.dynamics.with_weights(flat), earlier, 1)
        for flat in (candidate.dynamics.weights, candidate.position, candidate.precision)
    )
    for layer in (precision.hidden_layer, precision.output_layer):
        layer[:] = layer[:, :1]
    return replace(
        candidate,
        dynamics=dynamics,
        basis=np.eye(dynamics.shape.size),
        position=position.weights,
        precision=precision.weights,
    ).on(data)
