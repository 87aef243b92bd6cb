"""Recursive least squares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import setting
from .base import Network

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray


class RLS(Network):
    """Recursive least squares with exponential forgetting, for ``y = weights @ x``.

    Forgetting stops in directions that the data no longer excites, so the covariance stays bounded
    at rest. On rich data it is plain exponential forgetting.

    Parameters
    ----------
    n : int
        The number of weights. For an offset, give one input the constant value 1.
    forgetting : float
        The weight of a sample shrinks by this factor at each later one; 1 forgets nothing.
    covariance : float, optional
        Start from this multiple of the identity. By default the start is vague relative to the
        first value of each input, so that the units of the inputs do not matter.
    weights : array, optional
        The starting estimate; zeros by default.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "rls"

    def __init__(
        self,
        n: int,
        forgetting: float = 0.99,
        *,
        covariance: float | None = None,
        weights: ArrayLike | None = None,
        dtype: DTypeLike = float,
    ) -> None:
        start = 0.0 if covariance is None else checks.positive("covariance", covariance)
        sizes = (checks.count("n", n, 1, 4096),)
        self._create(sizes, dtype, forgetting=forgetting, start_covariance=start)
        if weights is not None:
            self.weights = weights

    forgetting = setting("forgetting", "The factor by which each sample's weight shrinks.")

    @property
    def weights(self) -> NDArray[Any]:
        """A copy of the estimate. Assign to set it."""
        return np.asarray(self._get("weights"))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        self._set(weights=weights, given_weights=weights)

    @property
    def covariance(self) -> NDArray[Any]:
        """The matrix C; zero for an input that has not yet been seen."""
        factor: NDArray[Any] = self._get("factor") * np.sqrt(self._get("diagonal"))
        return np.asarray(factor @ factor.T)

    def reset(self) -> None:
        """Forget every sample, and go back to the weights that were last given, or to zeros."""
        self._call("reset")

    def jacobian(self, x: ArrayLike) -> NDArray[Any]:
        """The slopes of the output, as one row: the weights, whatever `x` is."""
        self._vector(x)
        return np.atleast_2d(self.weights)

    def fit(self, X: ArrayLike, Y: ArrayLike) -> NDArray[Any]:
        """Learn from each row in turn, in one call. Returns the summed cost, in an array."""
        return self._sweeps(self._training_tables(X, Y), epochs=1)

    def __repr__(self) -> str:
        return f"RLS({self.inputs}, forgetting={self.forgetting:g}, dtype={self.dtype.name})"
