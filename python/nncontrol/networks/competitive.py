"""Competitive learning, and Kohonen's map."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import setting
from .base import MOST_EPOCHS, MOST_UNITS, Unsupervised, runs, table
from .scaling import spread_rows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

# In `fit`: the rows between changes of the rate and radius, and the least rate at the start.
_STAGE = 256
_ORDERING_RATE = 0.3


class Competitive(Unsupervised):
    """Units that compete for each input: the nearest wins, outputs 1, and moves towards it.

    Distance is Euclidean, so the inputs should be in comparable units. The cost that `learn(x)`
    returns is half the squared distance to the winner.

    Parameters
    ----------
    inputs : int
    units : int, or (rows, columns)
        The units lie on a line, or row by row on a grid.
    rate : float
        The share of the way that the winner moves.
    radius : float
        A unit d places from the winner moves too, by ``exp(-d**2 / (2 * radius**2))`` as much.
    weights : array of shape (units, inputs), optional
        By default the units start at the first distinct samples.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "competitive"

    def __init__(
        self,
        inputs: int,
        units: int | Sequence[int],
        *,
        rate: float = 0.1,
        radius: float = 0.0,
        weights: ArrayLike | None = None,
        dtype: DTypeLike = float,
    ) -> None:
        sides = (1, units) if np.ndim(units) == 0 else tuple(np.asarray(units))
        if len(sides) != 2:
            raise ValueError(f"units must be a number or (rows, columns), not {units!r}")
        grid = [checks.count("units", side, 1, MOST_UNITS) for side in sides]
        count = checks.count("the number of units", math.prod(grid), 1, MOST_UNITS)
        sizes = checks.count("inputs", inputs, 1, MOST_UNITS), count
        places = np.indices(grid).reshape(2, count).T
        self._create(sizes, dtype, rate=rate, radius=radius, places=places)
        if weights is not None:
            self.weights = weights

    rate = setting("rate", "The share of the way that the winner moves.")
    radius = setting("radius", "The width of the neighbourhood, in places on the grid.")

    @property
    def weights(self) -> NDArray[Any]:
        """A copy of the weights, a row for each unit. Assign to set them."""
        return np.asarray(self._get("weights"))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        self._set(weights=table("weights", weights, self.inputs), placed=self.outputs)

    def classify(self, X: ArrayLike) -> NDArray[np.intp]:
        """The number of the winning unit for each row of `X`."""
        x, worker = self._checked_table("X", X, self.inputs), self._worker()
        winners = np.empty(len(x), self.dtype)
        for piece in self._pieces(len(x)):
            worker._call("classify", len(x[piece]), x[piece], winners[piece])
        return winners.astype(np.intp)

    def fit(self, X: ArrayLike, epochs: int | None = None, *, seed: int | None = 0) -> NDArray[Any]:
        """Learn from the rows in random order, with a falling rate. Returns each epoch's cost.

        Units that have no weights start at rows far apart. If there is a neighbourhood, it then
        starts as wide as half the grid and shrinks to `radius`, which puts the map in order.
        By default there are epochs enough for 500 samples a unit.
        """
        x = self._checked_table("X", X, self.inputs)
        random = np.random.default_rng(checks.seed(seed))
        if epochs is None:
            epochs = math.ceil(500 * self.outputs / len(x))
        costs = np.zeros(checks.count("epochs", epochs, 1, MOST_EPOCHS // 100))
        rate, radius, widest = self.rate, self.radius, self.radius
        with self._draft() as draft:
            if self._get("placed") < self.outputs:
                draft.weights = spread_rows(x, self.outputs, random)
                if radius:
                    widest = max(radius, self._get("places").max() / 2)
                    rate = max(rate, _ORDERING_RATE)
            stages = list(runs(len(x), _STAGE))
            for epoch in range(epochs):
                shuffled = random.permutation(x)
                for i, stage in enumerate(stages):
                    progress = (epoch + i / len(stages)) / epochs
                    draft.rate = rate * 0.02**progress
                    draft.radius = radius + (widest - radius) * max(0.0, 1 - 2 * progress)
                    costs[epoch] += draft._sweep(shuffled[stage])
            draft.rate, draft.radius = self.rate, radius
        return costs

    def __repr__(self) -> str:
        return f"Competitive({self.inputs}, {self.outputs}, dtype={self.dtype.name})"
