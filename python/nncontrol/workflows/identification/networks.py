"""Networks that start as a linear model, with silent tanh units beside it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ...models.dynamics import Array, Dynamics
from .data import Data
from .fitting import Candidate, drawn_back, fit, rms, spectral_radius
from .guesses import lagged
from .realisations import trajectory, widened

#: How many times slower than its linear start a network may be, far from the data.
SLOWER = 4


class Prior(NamedTuple):
    """The deviation of a new unit's activation, and the precisions of the priors on the weights.

    `channel` is in units of the channel's usual step from one sample to the next.
    """

    spread: float
    unit: float
    channel: float


#: Units that curve over the data, and units that barely do. The second kind act as a low-order
#: polynomial: they fit a smooth plant more closely, and hold further beyond the data.
CURVED, GENTLE = Prior(0.7, 1.0, 1.0), Prior(0.3, 100.0, 0.01)


def network(
    start: Dynamics, hidden: int, data: Data, rng: np.random.Generator, prior: Prior = CURVED
) -> Candidate:
    """A network around a state-space model."""
    axes, states = np.eye(start.shape.regressors), trajectory(start, data)
    return _with_units("network", start, hidden, axes, states, data, rng, prior)


def additive(start: Dynamics, each: int, data: Data, rng: np.random.Generator) -> Candidate:
    """A network whose units read one variable, `each` for every state and input.

    It has few weights, and is the form of a valve, a spring, or the outflow of a tank.
    """
    variables = start.shape.regressors - 1
    full = network(start, each * variables, data, rng)
    shape, reads = full.dynamics.shape, np.tile(np.eye(variables), (each, 1))
    free, step = np.ones(shape.size), np.zeros(shape.size)
    shape.split(free)[0][:, :-1] = reads
    shape.split(step)[0][:, :-1] = CURVED.spread * reads - full.dynamics.hidden_layer[:, :-1]
    full, kept = full.moved(step, full.starts), free > 0
    basis, position, precision = full.basis[:, kept], full.position[kept], full.precision[kept]
    return replace(full, basis=basis, position=position, precision=precision)


def narx(
    start: Dynamics, hidden: int, data: Data, rng: np.random.Generator, prior: Prior = CURVED
) -> Candidate:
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
    outputs = regressors[:, : shape.outputs]
    return _with_units("narx", start, hidden, axes, outputs, data, rng, prior)


def warmed_up(candidate: Candidate, data: Data, fold: int) -> Candidate:
    """A narx network after fits to short predictions, which have few local minima.

    Noise can mislead them, so they count only if they lead to a better long one.
    """
    warm = candidate
    for horizon in (1, 16):
        if horizon < (data.horizon or np.inf):
            warm = fit(warm, replace(data, horizon=horizon), fold, 10, 1e-3)
    starts = (fit(each, data, fold, 5) for each in (candidate, warm))
    return min(starts, key=lambda each: rms(each.residuals(data, fold)))


def _with_units(
    structure: str,
    start: Dynamics,
    hidden: int,
    axes: Array,
    channels: Array,
    data: Data,
    rng: np.random.Generator,
    prior: Prior,
) -> Candidate:
    """Adds random units along `axes`. `channels` is a sample of how the channels move."""
    shape = replace(start.shape, hidden=hidden)
    dynamics = replace(start, shape=shape, weights=np.zeros(shape.size))
    dynamics.output_layer[:, : shape.regressors] = start.output_layer
    precision, position = np.full(shape.size, prior.unit), np.zeros(shape.size)
    steps = np.diff(channels, axis=0).std(axis=0) + 1e-6
    shape.split(precision)[1][:] = prior.channel / steps[:, None] ** 2
    shape.split(position)[0][:] = _random_units(hidden, shape.regressors, rng, prior)
    candidate = Candidate.of(structure, dynamics, _basis(axes, dynamics), data, precision)
    # On many samples a bound only hinders the fit; a runaway is `tamed` afterwards.
    radius = _slowest_pole(start) if data.short else np.inf
    return replace(candidate, radius=radius).moved(position, candidate.starts).on(data)


def _slowest_pole(linear: Dynamics) -> float:
    return float(min(max(spectral_radius(linear), 0.7) ** (1 / SLOWER), 1.0))


def tamed(candidate: Candidate, linear: Dynamics, data: Data) -> Candidate:
    """A state-space network with its poles drawn back, and bounded from here on.

    A pole can leave the unit circle in training while the units hold it in check. That fails
    where they flatten, but the rest of such a network is often the best there is.
    """
    radius = _slowest_pole(linear)
    step = drawn_back(candidate.dynamics, radius) @ candidate.basis
    return replace(candidate.moved(step, candidate.starts), radius=radius).on(data)


def _basis(axes: Array, dynamics: Dynamics) -> Array:
    shape = dynamics.shape
    blocks = [axes] * shape.hidden + [axes, np.eye(shape.hidden)] * shape.channels
    return np.asarray(block_diag(*blocks))


def _random_units(count: int, regressors: int, rng: np.random.Generator, prior: Prior) -> Array:
    spreads = np.r_[np.full(regressors - 1, (regressors - 1) ** -0.5), 0.7]
    return rng.normal(0, prior.spread * spreads, (count, regressors))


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
    units = _random_units(more, old.regressors, rng, CURVED)
    weights = extended(candidate.dynamics.weights, units @ axes.T, 0.0)
    dynamics = replace(candidate.dynamics, shape=shape, weights=weights)
    links = old.split(candidate.precision)[1][:, :1]
    return replace(
        candidate,
        dynamics=dynamics,
        basis=_basis(axes, dynamics),
        position=extended(candidate.position, units, 0.0),
        precision=extended(candidate.precision, CURVED.unit, links),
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
