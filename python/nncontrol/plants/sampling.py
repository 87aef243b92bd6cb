"""Linear plants in sampled form, and how they become instances of the core's laws."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .base import RunningPlant

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

MOST_DELAY = 10_000_000
MOST_STATES = 64


class StateSpace(NamedTuple):
    """With ``v(k) = u(k - delay) - u0``::

    x(k+1) = A x(k) + B v(k) + B_late v(k-1)
    y(k+1) = y0 + x[0](k+1) + D v(k)
    """

    A: NDArray[np.float64]
    B: NDArray[np.float64]
    B_late: NDArray[np.float64]
    D: float
    delay: int
    u0: float
    y0: float

    def response(self, z: ArrayLike) -> NDArray[np.complex128]:
        """The transfer function from u to y at these points of the z plane."""
        z = np.asarray(z, complex)[..., None]
        pencil = z[..., None] * np.eye(len(self.B)) - self.A
        states = np.linalg.solve(pencil, (self.B + self.B_late / z)[..., None])[..., 0]
        return np.asarray(((states[..., :1] + self.D / z) * z**-self.delay)[..., 0])


class Recursion(NamedTuple):
    """With v as above, ``y(k+1) - y0 = Σ b[i] v(k-i) - Σ a[i] (y(k-i) - y0)``."""

    b: NDArray[np.float64]
    a: NDArray[np.float64]
    delay: int
    u0: float
    y0: float

    def state_space(self) -> StateSpace:
        """In observer form."""
        A = np.eye(len(self.a), k=1)
        A[:, 0] = -self.a
        return StateSpace(A, self.b, np.zeros_like(self.b), 0.0, self.delay, self.u0, self.y0)


def _exponential(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Balanced first, as the entries of a companion matrix span too many orders of magnitude."""
    from scipy.linalg import expm
    from scipy.linalg.lapack import dgebal

    balanced, _, _, scales, _ = dgebal(matrix, scale=1, permute=0)
    return np.asarray(scales[:, None] * expm(balanced) / scales)


def zero_order_hold(
    num: NDArray[np.float64],
    den: NDArray[np.float64],
    delay: float,
    dt: float,
    u0: float,
    y0: float,
) -> StateSpace:
    """The exact sampled form of num/den behind a dead time of any length.

    The states are y and its derivatives, less what the input feeds into them, in time units of one
    sample. So they keep their meaning when a run changes from one plant to another.
    """
    if delay / dt > MOST_DELAY:
        raise ValueError(f"delay must be at most {MOST_DELAY} samples, not {delay / dt:g}")
    whole = math.floor(delay / dt + 1e-9)
    fraction = delay / dt - whole
    order = len(den) - 1
    powers = dt ** np.arange(order + 1.0) / den[0]
    a = den * powers
    markov = np.concatenate([np.zeros(len(den) - len(num)), num]) * powers
    for i in range(1, order + 1):
        markov[i] -= a[1 : i + 1] @ markov[i - 1 :: -1]
    if order == 0:
        return StateSpace(np.zeros((1, 1)), np.zeros(1), np.zeros(1), markov[0], whole, u0, y0)

    augmented = np.eye(order + 1, k=1)
    augmented[order - 1, :order] = -a[:0:-1]
    augmented[:order, order] = markov[1:]
    full = _exponential(augmented)
    if not np.isfinite(full).all():
        raise ValueError(f"the plant grows too fast to be sampled at dt = {dt}")
    B = (_exponential(augmented * (1 - fraction)) if fraction > 1e-9 else full)[:order, order]
    return StateSpace(full[:order, :order], B, full[:order, order] - B, markov[0], whole, u0, y0)


def _padded(value: Any, order: int) -> Any:
    if np.ndim(value) == 0 or len(value) == order:
        return value
    return np.pad(value, (0, order - len(value)))


def sizes_for(forms: Sequence[StateSpace | Recursion]) -> tuple[int, int]:
    """The history and order that hold any of these plants."""
    history, order = max(form.delay for form in forms) + 1, max(len(form[0]) for form in forms)
    if order > MOST_STATES and any(isinstance(form, StateSpace) for form in forms):
        raise ValueError(f"the order must be at most {MOST_STATES}, not {order}")
    return history, order


def settings_for(form: StateSpace | Recursion, order: int) -> dict[str, Any]:
    return {name: _padded(value, order) for name, value in form._asdict().items()}


def running(
    forms: Sequence[StateSpace | Recursion], sizes: tuple[int, int], loops: int = 0
) -> RunningPlant:
    """One plant, `loops` copies of it, or a plant for each loop; all the forms are of one kind."""
    law = "state_space" if isinstance(forms[0], StateSpace) else "difference"
    settings = settings_for(forms[0], sizes[1])
    if len(forms) > 1:
        for name, column in zip(forms[0]._fields, zip(*forms, strict=True), strict=True):
            settings[name] = np.moveaxis(np.array([_padded(v, sizes[1]) for v in column]), 0, -1)
        delays = settings["delay"]
        settings |= {"delay": delays[0], "delays": delays, "delays_differ": np.ptp(delays) > 0}
    return RunningPlant._of(law, sizes, loops, **settings)
