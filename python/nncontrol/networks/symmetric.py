"""What Hopfield's network and the Boltzmann machine share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import reading, setting
from .base import Unsupervised, table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

MOST_SYMMETRIC_UNITS = 4096


class Symmetric(Unsupervised):
    """Two-state units that all feed each other through symmetric weights."""

    __slots__ = ()

    thresholds = setting("thresholds", "A copy of the thresholds. Assign to set them.")
    state = reading("state", "Every unit, as the last `forward` or `learn` left it.")

    @property
    def weights(self) -> NDArray[Any]:
        """A copy of the weights: symmetric, with a diagonal of zero. Assign to set them."""
        return np.asarray(self._get("weights"))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        matrix = checks.setting("weights", self._field("weights"), weights, 0)
        rounding = 1e-6 * np.abs(matrix).max()
        checks.require(
            np.abs(matrix - matrix.T) <= rounding,
            "weights must be symmetric",
            w_ij=matrix,
            w_ji=matrix.T,
        )
        checks.require(
            matrix.diagonal() == 0, "weights must have a diagonal of 0", w_ii=matrix.diagonal()
        )
        self._set(weights=(matrix + matrix.T) / 2)

    def energy(self, state: ArrayLike) -> Any:
        """``-s @ weights @ s / 2 + thresholds @ s`` for a state of all units, or each row."""
        given = checks.finite("state", state)
        rows = table("state", given, self._get("units"))
        energies = rows @ self.thresholds - np.sum(rows @ self.weights * rows, 1) / 2
        return float(energies[0]) if given.ndim == 1 and len(rows) == 1 else energies

    def _patterns(self, X: ArrayLike, off: int) -> NDArray[Any]:
        x = self._checked_table("X", X, self.inputs)
        checks.require((x == off) | (x == 1), f"each value of X must be {off} or 1", X=x)
        return x
