"""The Boltzmann machine."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..binding import checks
from ..binding.block import setting
from .base import MOST_EPOCHS
from .symmetric import MOST_SYMMETRIC_UNITS, Symmetric

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray


class Boltzmann(Symmetric):
    """Units of 0 or 1 that turn on at random, and learn the distribution of their patterns.

    ``forward(x)`` completes a pattern: it holds the visible units to `x`, except where that is NaN,
    and anneals the others down to a minimum of the energy. ``learn(x)`` takes one pattern.
    The generator is part of the state, so a copy or a saved machine draws the same numbers.

    Parameters
    ----------
    visible, hidden : int
        The numbers of units; the visible ones come first in `weights` and `state`.
    rate : float
    temperature : float
        Where annealing ends, and the machine learns and samples.
    hot : float, optional
        Where annealing starts; ten times `temperature` by default.
    sweeps : int
        The passes over the units in one annealing, and in each mean that learning takes.
    seed : int or None
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "boltzmann"

    def __init__(
        self,
        visible: int,
        hidden: int = 0,
        *,
        rate: float = 0.1,
        temperature: float = 1.0,
        hot: float | None = None,
        sweeps: int = 20,
        seed: int | None = 0,
        dtype: DTypeLike = float,
    ) -> None:
        visible = checks.count("visible", visible, 1, MOST_SYMMETRIC_UNITS)
        units = visible + checks.count("hidden", hidden, 0, MOST_SYMMETRIC_UNITS - visible)
        temperature = checks.positive("temperature", temperature)
        hot = 10 * temperature if hot is None else checks.positive("hot", hot)
        checks.require(
            hot >= temperature, "hot must be at least temperature", hot=hot, temperature=temperature
        )
        self._create(
            (units, visible), dtype, rate=rate, temperature=temperature, hot=hot, sweeps=sweeps
        )
        random = np.random.default_rng(checks.seed(seed))
        first, second = random.integers(2_000_000_000, size=2)
        # Hidden units that start alike would take long to find different jobs.
        weights = np.tril(random.normal(0, 0.3 * temperature, (units, units)), -1)
        weights[:visible] = 0
        self._set(first_seed=first, second_seed=second, weights=weights + weights.T)

    rate = setting("rate", "The learning rate.")
    temperature = setting("temperature", "Where annealing ends.")
    hot = setting("hot", "Where annealing starts.")
    sweeps = setting("sweeps", "The passes over the units in one annealing.")

    def _worker(self) -> Self:
        return self  # the generator must move on

    def _bytes_per_row(self) -> int:
        return 16 * int(self.sweeps) * self._layout.bytes

    def anneal(self) -> NDArray[Any]:
        """Anneal with every unit free, and return their states: a search for the least energy."""
        self.forward(np.full(self.inputs, np.nan))
        return np.asarray(self.state)

    def sample(self, count: int) -> NDArray[Any]:
        """Patterns drawn at `temperature`, each from its own annealing."""
        rows = checks.count("count", count, 0, 2**31 // self.inputs - 1)
        samples = np.empty((rows, self.inputs), self.dtype)
        for piece in self._pieces(rows):
            self._call("sample", len(samples[piece]), samples[piece])
        return samples

    def fit(self, X: ArrayLike, epochs: int | None = None) -> NDArray[Any]:
        """Learn from patterns of 0 and 1 in random order, with a rate that falls towards zero.

        By default there are epochs enough for 20,000 steps. Returns each epoch's summed cost, which
        is noisy: half the squared difference between the held and the free correlations.
        """
        x, rate = self._patterns(X, off=0), self.rate
        if epochs is None:
            epochs = math.ceil(20_000 / len(x))
        costs = np.zeros(checks.count("epochs", epochs, 1, MOST_EPOCHS // 100))
        random = np.random.default_rng(self._get("first_seed"))
        stages = min(len(x), math.ceil(100 / epochs))
        with self._draft() as draft:
            for epoch in range(epochs):
                for i, rows in enumerate(np.array_split(random.permutation(x), stages)):
                    draft.rate = rate * (1 - (epoch + i / stages) / epochs)
                    costs[epoch] += draft._sweep(rows)
            draft.rate = rate
        return costs

    def __repr__(self) -> str:
        hidden = self._get("units") - self.inputs
        return f"Boltzmann({self.inputs}, {hidden}, dtype={self.dtype.name})"
