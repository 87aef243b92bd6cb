"""A model's small-signal behaviour about one operating point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dynamics import Array, Dynamics
from .units import Units


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Deviations from the operating point (`u`, `y`), as a sampled state-space model.

    ``x(k+1) = A x(k) + B v(k)`` and ``y(k) = C x(k) + D v(k)``, where v is each input's deviation
    `dead_samples` earlier. D is zero: a model's direct term acts one sample later here.
    """

    A: Array
    B: Array
    C: Array
    D: Array
    dead_samples: NDArray[np.int64]
    dt: float
    u: Any
    y: Any

    @property
    def poles(self) -> NDArray[Any]:
        """The poles in z, without those at zero, slowest first."""
        poles = np.linalg.eigvals(self.A)
        poles = poles[np.argsort(-np.abs(poles))]
        return np.asarray(poles[np.abs(poles) > 1e-12])

    @property
    def gain(self) -> Any:
        """The steady change of y for a unit change of u: a float, or (outputs, inputs).

        It is infinite for a plant that integrates.
        """
        eye = np.eye(len(self.A))
        integrates = np.any(np.abs(self.poles - 1) < 1e-9)
        gain = self.C @ np.linalg.solve(eye * (1 + 1e-8 * integrates) - self.A, self.B)
        if integrates:
            gain = np.copysign(np.inf, gain)
        return gain.item() if gain.size == 1 else gain

    def difference(self, output: int = 0, input: int = 0) -> tuple[Array, Array]:
        """One path's (b, a) with its dead time, as `scipy.signal.lfilter` takes them."""
        a = np.real(np.poly(self.A))
        response, state = np.zeros(len(a)), self.B[:, input]
        for k in range(1, len(a)):
            response[k], state = self.C[output] @ state, self.A @ state
        b = np.r_[np.zeros(self.dead_samples[input]), np.convolve(a, response)[: len(a)]]
        return _trimmed(b), _trimmed(a)

    def to_control(self) -> Any:
        """The same system in python-control."""
        from ..workflows.neighbours import to_control

        return to_control(self)


def _trimmed(coefficients: Array) -> Array:
    """Without the rounding that stands for zeros at the end."""
    kept = np.flatnonzero(np.abs(coefficients) > 1e-14 * np.abs(coefficients).max())
    return coefficients[: kept[-1] + 1] if len(kept) else coefficients


def linearized(dynamics: Dynamics, units: Units, state: Array, u: Array, dt: float) -> LinearModel:
    """The model about this standardised state and input. Older inputs become states."""
    shape = dynamics.shape
    _, by_state, by_input = dynamics.expand(state, u)
    older = shape.inputs * (shape.input_lags - 1)
    shift = np.eye(older, older, -shape.inputs)
    a = np.block([[by_state, by_input[:, shape.inputs :]], [np.zeros((older, len(state))), shift]])
    b = np.vstack([by_input[:, : shape.inputs], np.eye(older, shape.inputs)]) / units.u.spread
    c = np.eye(shape.outputs, len(a)) * units.y.spread[:, None]
    point = units.u.outward(u), units.y.outward(state[: shape.outputs])
    d = np.zeros((shape.outputs, shape.inputs))
    return LinearModel(a, b, c, d, np.array(shape.ages), dt, *map(plain, point))


def plain(values: Array) -> Any:
    """A float for one signal, and the array for several."""
    return values.item() if values.size == 1 else values
