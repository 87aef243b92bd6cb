"""A linear plant with another gain, other time constants and another dead time."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...binding import checks
from ...models import LinearModel
from ...plants import Difference, LinearPlant, TransferFunction
from ...plants.sampled_system import SampledSystem
from .case import Array

MOST_ROOTS = 64


def as_difference(model: LinearModel, rest: float) -> Difference:
    """A linearised model as a plant that starts at rest at this output."""
    if model.B.shape[1] != 1 or len(model.C) != 1:
        raise ValueError("the model must have one input and one output")
    u0 = model.u + (rest - model.y) / model.gain if model.gain else model.u
    return Difference(*model.difference(), u0=u0, y0=rest)


def _stretched(polynomial: Array, lag: float) -> Array:
    """s becomes lag s, except in factors of s, so that the gain at low frequencies stays."""
    lowest = max(len(np.trim_zeros(polynomial, "b")), 1) - 1
    return np.asarray(polynomial * lag ** (lowest - np.arange(len(polynomial), dtype=float)))


def _slowed(coefficients: Array, lag: float) -> Array:
    """The same for a polynomial in 1/z. Roots in the left half come from sampling, and stay."""
    body = np.trim_zeros(coefficients)
    if lag == 1 or len(body) < 2:
        return coefficients
    checks.count("the order of a plant whose lag varies", len(body) - 1, 0, MOST_ROOTS)
    roots = np.roots(body).astype(complex)
    moves = (roots.real > 0) & (np.abs(roots - 1) > 1e-7)
    moved = roots[moves] ** (1 / lag)
    scale = body[0] * np.prod((1 - roots[moves]) / (1 - moved))
    roots[moves] = moved
    return np.append(np.zeros((coefficients != 0).argmax()), (scale * np.poly(roots)).real)


def _slowed_matrices(plant: SampledSystem, lag: float) -> tuple[Array, Array]:
    """The same for (a, b): a sample of the slower plant is 1 / lag samples of this one."""
    from scipy.linalg import fractional_matrix_power

    if lag == 1:
        return plant.a, plant.b
    poles = np.linalg.eigvals(plant.a)
    if poles.real.min() <= 0:
        raise ValueError("lag cannot vary for this sampled system: give the continuous one")
    held = np.block([[plant.a, plant.b[:, None]], [np.zeros(len(plant.a)), 1]])
    held = fractional_matrix_power(held, 1 / lag).real
    return held[:-1, :-1], held[:-1, -1] * lag ** np.sum(np.abs(poles - 1) < 1e-7)


def varied(
    plant: Any, dt: float, gain: float = 1.0, lag: float = 1.0, extra_delay: float = 0.0
) -> LinearPlant:
    """A sampled plant takes its extra delay in whole samples of `dt`, rounded to the nearest."""
    if not isinstance(plant, TransferFunction | Difference | SampledSystem):
        raise TypeError(
            f"lag and extra_delay need a linear plant or a model, not {type(plant).__name__}; "
            "give a function that makes the plant, and ranges for its parameters"
        )
    (u0, y0), shift = plant._point, round(extra_delay / dt)
    if isinstance(plant, TransferFunction):
        own = plant.delay
        if own + extra_delay >= 0:
            num, den = gain * _stretched(plant.num, lag), _stretched(plant.den, lag)
            return TransferFunction(num, den, own + extra_delay, u0=u0, y0=y0)
    elif isinstance(plant, SampledSystem):
        own = plant.delay * dt
        if plant.delay + shift >= 0:
            matrices = *_slowed_matrices(plant, lag), gain * plant.c, gain * plant.d
            return SampledSystem(*matrices, plant.delay + shift, dt=plant.dt)
    else:
        b = gain * _slowed(plant.b, lag)
        own = plant._recursion.delay * dt
        if plant._recursion.delay + shift >= 0:
            b = np.pad(b, (shift, 0)) if shift > 0 else b[-shift:]
            return Difference(b, _slowed(plant.a, lag), dt=plant.dt, u0=u0, y0=y0)
    raise ValueError(f"extra_delay must be at least {-own:g}, which leaves none; not {extra_delay}")
