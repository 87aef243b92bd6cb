"""The multilayer perceptron."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..binding import checks
from ..binding.block import setting
from .base import MOST_UNITS, Differentiable, not_negative

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

ACTIVATIONS = ("linear", "tanh", "logistic", "bipolar", "saturation", "gaussian")
MOST_LAYERS = 1024
# How far a target may lie beyond what the last layer can give.
_NOISE_IN_TARGETS = 0.75


def mlp_sizes(widths: Sequence[int], has_momentum: bool = True) -> tuple[int, ...]:
    """The SIZEs of an `nn_mlp` with layers of these widths, inputs first."""
    if not hasattr(widths, "__len__"):
        raise TypeError(f"sizes must list the layers' widths, such as [4, 16, 2], not {widths!r}")
    checks.count("the number of sizes", len(widths), 2, MOST_LAYERS + 1)
    widths = [checks.count("each size", width, 1, MOST_UNITS) for width in widths]
    layers = [size for pair in itertools.pairwise(widths) for size in (*pair, int(has_momentum))]
    return (len(widths) - 1, *layers, widths[0])


class MLP(Differentiable):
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
        checks.choice("output", output, ACTIVATIONS)
        hidden: Sequence[Any] = activation
        if isinstance(activation, str) or not hasattr(activation, "__len__"):
            checks.choice("activation", activation, ACTIVATIONS)
            hidden = [activation] * (len(sizes) - 2)
        if len(hidden) != len(sizes) - 2:
            raise ValueError(
                f"activation must name {len(sizes) - 2} hidden layers, not {len(hidden)}"
            )
        random = np.random.default_rng(checks.seed(seed))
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

    def fit(
        self,
        X: ArrayLike,
        Y: ArrayLike,
        epochs: int | None = None,
        goal: float = 0.0,
        *,
        method: str = "auto",
        restarts: int = 0,
        decay: float | None = None,
        seed: int | None = 0,
    ) -> NDArray[Any]:
        """Train on a table, in any units. After an error or Ctrl-C the network is as it was.

        Every method but "sweep" standardises the table and folds the scales into the weights. It
        goes on from the present weights if they explain half of the variance, else from new ones.
        It then lowers `rate`, if need be, to one at which `learn` is stable on such data.

        Parameters
        ----------
        X, Y : arrays of shape (rows, inputs) and (rows, outputs)
        epochs : int, optional
            The most passes over the table; each method has its own default.
        goal : float
            Stop once the cost is this low.
        method : str
            "lm" (Levenberg-Marquardt), "adam", "adaptive" (gradient descent with an adaptive step),
            "anneal" (simulated annealing), or "sweep" (`learn` on each row in turn, as in the
            textbooks). "auto" is "lm" up to 500 parameters and "adam" above.
        restarts : int
            Also train from this many random starts, and keep the best.
        decay : float, optional
            Adds ``decay * |parameters|**2 / 2`` to the cost, in standard units. By default "lm"
            estimates it from the noise, and "adam" watches held-out rows instead.
        seed : int or None
            For random starts, batches and annealing.

        Returns
        -------
        array
            The cost ``sum |Y - output|**2 / 2`` at each epoch.
        """
        from . import mlp_fit

        checks.choice("method", method, ("auto", *mlp_fit.METHODS, "sweep"))
        restarts, seed = checks.count("restarts", restarts, 0, 10**6), checks.seed(seed)
        decay = None if decay is None else not_negative("decay", decay)
        goal = not_negative("goal", goal)
        x, y = self._training_tables(X, Y)
        output = ACTIVATIONS[self._of_layers("activation")[-1]]
        if output != "linear":
            low = 0 if output in ("logistic", "gaussian") else -1
            within = (y >= low - _NOISE_IN_TARGETS) & (y <= 1 + _NOISE_IN_TARGETS)
            checks.require(within, f"a {output} output only gives values from {low} to 1", Y=y)
        if method == "sweep":
            if restarts or decay:
                raise ValueError('method "sweep" takes neither restarts nor decay')
            return self._sweeps((x, y), 100 if epochs is None else epochs, goal)
        return mlp_fit.fit(
            self,
            x,
            y,
            method=method,
            epochs=epochs,
            goal=goal,
            restarts=restarts,
            decay=decay,
            seed=seed,
        )

    def __repr__(self) -> str:
        return f"MLP({self.sizes}, dtype={self.dtype.name})"
