"""The multilayer perceptron."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..binding import checks
from ..binding.block import setting
from .base import MOST_UNITS, Network

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

ACTIVATIONS = ("linear", "tanh", "logistic", "bipolar", "saturation", "gaussian")
MOST_LAYERS = 1024


def mlp_sizes(widths: Sequence[int], has_momentum: bool = True) -> tuple[int, ...]:
    """The SIZEs of an `nn_mlp` with layers of these widths, inputs first."""
    checks.count("the number of sizes", len(widths), 2, MOST_LAYERS + 1)
    widths = [checks.count("each size", width, 1, MOST_UNITS) for width in widths]
    layers = [size for pair in itertools.pairwise(widths) for size in (*pair, int(has_momentum))]
    return (len(widths) - 1, *layers, widths[0])


class MLP(Network):
    """A multilayer perceptron of any depth, trained by backpropagation with momentum.

    Parameters
    ----------
    sizes : sequence of int
        The widths from inputs to outputs, such as ``[4, 16, 2]``.
    activation : str, or one for each hidden layer
        "tanh", "logistic", "bipolar", "saturation", "gaussian" or "linear".
    output : str
        The activation of the last layer.
    rate, momentum : float
        A weight steps by `rate` times minus its gradient, plus `momentum` times its last step.
    steepness : float
        Multiplies the net input of every unit that is not linear.
    bias : bool
        Whether the units have biases.
    seed : int or None
        For the starting weights.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "mlp"

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str | Sequence[str] = "tanh",
        output: str = "linear",
        *,
        rate: float = 0.01,
        momentum: float = 0.0,
        steepness: float = 1.0,
        bias: bool = True,
        seed: int | None = 0,
        dtype: DTypeLike = float,
    ) -> None:
        self._create(mlp_sizes(sizes), dtype, rate=rate, momentum=momentum)
        hidden = [activation] * (len(sizes) - 2) if isinstance(activation, str) else activation
        if len(hidden) != len(sizes) - 2:
            raise ValueError(
                f"activation must name {len(sizes) - 2} hidden layers, not {len(hidden)}"
            )
        random = np.random.default_rng(seed)
        for i, kind in enumerate([*hidden, output]):
            reach = np.sqrt(6 / (sizes[i] + sizes[i + 1]))  # Glorot's, so signals keep their size
            layer = {
                "activation": checks.choice("activation", kind, ACTIVATIONS),
                "steepness": steepness,
                "has_bias": bias,
                "weights": random.uniform(-reach, reach, (sizes[i + 1], sizes[i])),
            }
            self._set(**{f"layers.{i}.{name}": value for name, value in layer.items()})

    rate = setting("rate", "The learning rate.")
    momentum = setting("momentum", "The share of its last step that each weight takes again.")

    def _of_layers(self, name: str) -> list[Any]:
        return [self._get(f"layers.{i}.{name}") for i in range(self._get("depth"))]

    def _set_layers(self, name: str, values: Sequence[ArrayLike]) -> None:
        if len(values) != self._get("depth"):
            raise ValueError(f"there are {self._get('depth')} layers, not {len(values)}")
        self._set(**{f"layers.{i}.{name}": value for i, value in enumerate(values)})

    @property
    def sizes(self) -> list[int]:
        """The widths from inputs to outputs."""
        return [self.inputs, *self._of_layers("outputs")]

    @property
    def weights(self) -> list[NDArray[Any]]:
        """A copy of each layer's matrix, a row for each unit. Assign a list to set them."""
        return self._of_layers("weights")

    @weights.setter
    def weights(self, matrices: Sequence[ArrayLike]) -> None:
        self._set_layers("weights", matrices)

    @property
    def biases(self) -> list[NDArray[Any]]:
        """A copy of each layer's biases. Assign a list to set them."""
        return self._of_layers("bias")

    @biases.setter
    def biases(self, vectors: Sequence[ArrayLike]) -> None:
        self._set_layers("bias", vectors)

    def _worker(self) -> Self:
        return self  # its batch kernel changes nothing

    def jacobian(self, x: ArrayLike) -> NDArray[Any]:
        """The slope of each output (rows) with respect to each input (columns) at `x`."""
        slopes = np.empty((self.outputs, self.inputs), self.dtype)
        self._call("jacobian", x, slopes)
        return slopes

    def fit(self, X: ArrayLike, Y: ArrayLike, epochs: int = 100, goal: float = 0.0) -> NDArray[Any]:
        """Sweep the table in order, one step a row, until an epoch's summed cost is below `goal`.

        Returns the cost of each epoch.
        """
        return self._sweeps(*self._training_tables(X, Y), epochs, goal)

    def __repr__(self) -> str:
        return f"MLP({self.sizes}, dtype={self.dtype.name})"
