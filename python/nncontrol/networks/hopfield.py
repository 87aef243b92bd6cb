"""Hopfield networks: an associative memory, and an identifier of linear plants."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import reading
from .base import Network, not_negative
from .scaling import Scaling
from .symmetric import MOST_SYMMETRIC_UNITS, Symmetric

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

# The core's NN_MOST_PASSES, and NN_HOPFIELD_MOST_SHARE.
_MOST_PASSES = 1000
_MOST_SHARE = np.tanh(5.0)


class Hopfield(Symmetric):
    """An associative memory for patterns of -1 and 1.

    ``forward(x)`` recalls the pattern that the cue `x` leads to; 0 or NaN marks a value that is not
    known. ``learn(x)`` adds one pattern by Hebb's rule, and returns how many of its units were not
    stable before.

    Parameters
    ----------
    units : int
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "hopfield"

    def __init__(self, units: int, *, dtype: DTypeLike = float) -> None:
        self._create((checks.count("units", units, 1, MOST_SYMMETRIC_UNITS),), dtype)

    def fit(self, X: ArrayLike, *, method: str = "projection") -> None:
        """Store the rows of `X`, in place of what was stored.

        "hebb" is `learn` on each row, and holds about 0.14 unrelated patterns a unit. "projection"
        makes every pattern stable, also ones that are alike, if there are fewer than units.
        """
        checks.choice("method", method, ("projection", "hebb"))
        x = self._patterns(X, off=-1).astype(float)
        # The factor gives both rules the same weights for orthogonal patterns.
        weights = x.T @ x if method == "hebb" else self.inputs * np.linalg.pinv(x, 1e-10) @ x
        np.fill_diagonal(weights, 0)
        weights = np.round((weights + weights.T) / 2, 9)  # rounding errors must not break ties
        if method == "projection" and self.inputs > 1 and not weights.any():
            raise ValueError(
                f"X spans all {self.inputs} units, so the projection would store nothing: "
                "use more units or fewer patterns"
            )
        self._set(weights=weights, thresholds=np.zeros(self.inputs))

    def recall(self, x: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        """What `forward` gives, and the energy at the cue and after each pass over the units."""
        energies, count = np.empty(_MOST_PASSES + 1, self.dtype), np.empty(1, self.dtype)
        self._call("recall", self._vector(x), energies, count)
        return self.state, energies[: int(count[0])].copy()

    def __repr__(self) -> str:
        return f"Hopfield({self.inputs}, dtype={self.dtype.name})"


class HopfieldIdentifier(Network):
    """Estimates A and B of a linear plant whose whole state s is measured.

    ``learn([*s, *u], target)`` takes one sample. The target is the next state for a discrete plant,
    ``s(k+1) = A s + B u``, and the derivative for a continuous one, ``ds/dt = A s + B u``.

    Parameters
    ----------
    states, controls : int
        The lengths of s and u.
    bound : float
        No estimate leaves ``(-bound, bound)``, so it must exceed every true entry.
    rate : float, optional
        The textbook's fixed rate. By default each step is the largest that cannot overshoot.
    dt : float, optional
        The time between samples of a continuous plant; leave it out for a discrete one.
    steepness : float
        Of the continuous form's activation, ``bound * tanh(steepness * n)``.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "hopfield_identifier"

    def __init__(
        self,
        states: int,
        controls: int = 1,
        *,
        bound: float = 1000.0,
        rate: float | None = None,
        dt: float | None = None,
        steepness: float = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        states = checks.count("states", states, 1, 1024)
        self._create(
            (states, states + checks.count("controls", controls, 0, 1024)),
            dtype,
            bound=bound,
            dt=0.0 if dt is None else checks.positive("dt", dt),
            steepness=steepness,
        )
        self.rate = rate

    bound = reading("bound", "What no estimate exceeds.")

    @property
    def rate(self) -> float | None:
        """The fixed learning rate, or None for normalised steps."""
        return None if self._get("normalised") else float(self._get("rate"))

    @rate.setter
    def rate(self, rate: float | None) -> None:
        self._set(rate=1.0 if rate is None else rate, normalised=rate is None)

    @property
    def weights(self) -> NDArray[Any]:
        """A copy of the estimate ``[A B]``. Assign to set it."""
        return np.asarray(self._get("weights"))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        matrix = checks.setting("weights", self._field("weights"), weights, 0)
        message = f"weights must be within the bound of {self.bound:g}"
        checks.require(np.abs(matrix) < self.bound, message, weights=matrix)
        shares = np.clip(matrix / self.bound, -_MOST_SHARE, _MOST_SHARE)
        self._set(weights=matrix, drive=np.arctanh(shares))

    @property
    def A(self) -> NDArray[Any]:
        return self.weights[:, : self.outputs]

    @property
    def B(self) -> NDArray[Any]:
        return self.weights[:, self.outputs :]

    def jacobian(self, x: ArrayLike) -> NDArray[Any]:
        """The slopes of the outputs: ``[A B]``, whatever `x` is."""
        self._vector(x)
        return self.weights

    def fit(self, X: ArrayLike, Y: ArrayLike, epochs: int = 100, goal: float = 0.0) -> NDArray[Any]:
        """Learn from each row in turn, until an epoch's summed energy is down to `goal`.

        Returns the energy of each epoch. With no fixed `rate` the columns of `X` are first brought
        to one size, so that their units do not matter.
        """
        (x, y), goal = self._training_tables(X, Y), not_negative("goal", goal)
        if self.rate is not None:
            return self._sweeps((x, y), epochs, goal)
        sizes = Scaling.of(x, centred=False).spread
        shares = np.where(x.any(0), sizes / sizes.max(), 1.0)
        with self._draft() as draft:
            draft.weights = self.weights * shares
            draft._put("power", 0.0)
            costs = draft._sweeps(((x / shares).astype(self.dtype), y), epochs, goal)
            weights = draft.weights / shares
            if np.abs(weights).max() > 0.999 * self.bound:
                raise ValueError(f"an entry of [A B] reaches the bound of {self.bound:g}: raise it")
            draft.weights = weights
        return costs

    def __repr__(self) -> str:
        sizes = f"{self.outputs}, {self.inputs - self.outputs}"
        return f"HopfieldIdentifier({sizes}, dtype={self.dtype.name})"
