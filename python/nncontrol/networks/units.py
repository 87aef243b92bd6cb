"""One layer of units under an elementary rule: the perceptron, Hebb, Delta and supervised Hebb."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import setting
from .base import MOST_UNITS, Differentiable, not_negative
from .mlp import ACTIVATIONS
from .scaling import Scaling

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

RULES = ("hebb", "delta", "supervised_hebb")
UNIT_ACTIVATIONS = (*ACTIVATIONS, "step", "sign")


class Unit(Differentiable):
    """Units ``o = F(weights @ x - thresholds)`` that learn by ``w = (1 - leak) w + rate r x``.

    Parameters
    ----------
    inputs, outputs : int
    rule : str
        With target t, r is ``o`` for "hebb", which needs no target; ``(t - o) F'`` for "delta";
        and ``(t - o) o`` for "supervised_hebb".
    activation : str
        F: one of `MLP`'s, or "step" (0 or 1) or "sign" (-1 or 1), for which F' is taken as 1.
    rate, leak : float
    steepness : float
        Multiplies the net input, unless F is linear.
    bias : bool
        Whether the thresholds learn too, as the weights of an input of -1.
    weights : array of shape (outputs, inputs), optional
        Small and random by default: under a Hebbian rule, weights of zero may never move.
    seed : int or None
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "unit"

    def __init__(
        self,
        inputs: int,
        outputs: int = 1,
        *,
        rule: str = "delta",
        activation: str = "linear",
        rate: float = 0.01,
        leak: float = 0.0,
        steepness: float = 1.0,
        bias: bool = False,
        weights: ArrayLike | None = None,
        seed: int | None = 0,
        dtype: DTypeLike = float,
    ) -> None:
        inputs = checks.count("inputs", inputs, 1, MOST_UNITS)
        outputs = checks.count("outputs", outputs, 1, MOST_UNITS)
        self._create(
            (inputs, outputs, 0),
            dtype,
            rule=checks.choice("rule", rule, RULES),
            activation=checks.choice("activation", activation, UNIT_ACTIVATIONS),
            rate=rate,
            leak=leak,
            steepness=steepness,
            has_bias=bias,
        )
        if weights is None:
            weights = np.random.default_rng(checks.seed(seed)).uniform(-0.1, 0.1, (outputs, inputs))
        self.weights = weights

    rate = setting("rate", "The learning rate.")
    leak = setting("leak", "The share of each weight that is lost at each step.")

    @property
    def rule(self) -> str:
        return RULES[int(self._get("rule"))]

    @property
    def _needs_target(self) -> bool:
        return self.rule != "hebb"

    @property
    def weights(self) -> NDArray[Any]:
        """A copy of the weights, a row for each unit. Assign to set them."""
        return np.asarray(self._get("weights"))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        self._set(weights=np.atleast_2d(checks.numbers("weights", weights)))

    @property
    def thresholds(self) -> NDArray[Any]:
        """A copy of the thresholds. Assign to set them."""
        return np.asarray(0.0 - self._get("bias"))

    @thresholds.setter
    def thresholds(self, thresholds: ArrayLike) -> None:
        self._set(bias=-np.atleast_1d(checks.finite("thresholds", thresholds)))

    def fit(
        self, X: ArrayLike, Y: ArrayLike | None = None, epochs: int = 100, goal: float = 0.0
    ) -> NDArray[Any]:
        """Learn from each row in turn, until an epoch's summed cost is down to `goal`.

        Returns the cost of each epoch. Hebb's rule needs no `Y`, and its cost is ``|o|**2 / 2``.
        """
        if Y is None:
            if self._needs_target:
                raise TypeError(f"the {self.rule} rule needs targets Y")
            Y = np.zeros((len(self._checked_table("X", X, self.inputs)), self.outputs))
        x, y = self._training_tables(X, Y)
        activation = UNIT_ACTIVATIONS[self._get("activation")]
        if self._needs_target and activation in ("step", "sign"):
            off = 0 if activation == "step" else -1
            checks.require((y == off) | (y == 1), f"Y must be {off} or 1 for a {activation}", Y=y)
        return self._sweeps((x, y), epochs, not_negative("goal", goal))

    def __repr__(self) -> str:
        sizes = f"{self.inputs}, {self.outputs}"
        return f"Unit({sizes}, rule={self.rule!r}, dtype={self.dtype.name})"


class Perceptron(Unit):
    """Threshold units that learn by ``w += rate (t - o) x``, from weights of zero.

    Parameters
    ----------
    inputs, outputs : int
    activation : str
        "step" for classes 0 and 1, or "sign" for -1 and 1.
    rate : float
    dtype : float64 or float32
    """

    __slots__ = ()

    def __init__(
        self,
        inputs: int,
        outputs: int = 1,
        *,
        activation: str = "step",
        rate: float = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        checks.choice("activation", activation, ("step", "sign"))
        super().__init__(inputs, outputs, activation=activation, rate=rate, bias=True, dtype=dtype)
        self._put("weights", 0.0)

    def fit(
        self, X: ArrayLike, Y: ArrayLike | None = None, epochs: int = 1000, goal: float = 0.0
    ) -> NDArray[Any]:
        """Learn from each row in turn, in any units, and return the cost of each epoch.

        The inputs are standardised, and the scales folded into the weights. It stops after a pass
        without a mistake, with a last cost of 0. That needs classes that a plane separates.
        """
        x = self._checked_table("X", X, self.inputs)
        scaling = Scaling.of(x)
        with self._draft() as draft:
            draft.thresholds = self.thresholds - self.weights @ scaling.centre
            draft.weights = self.weights * scaling.spread
            costs = Unit.fit(draft, scaling.standard(x), Y, epochs, goal)
            draft.weights = draft.weights / scaling.spread
            draft.thresholds = draft.thresholds + draft.weights @ scaling.centre
            if costs[-1] == 0:
                draft._centre_thresholds(x, np.reshape(np.asarray(Y), (len(x), -1)) > 0)
        return costs

    def _centre_thresholds(self, x: NDArray[Any], on: NDArray[Any]) -> None:
        """Put each plane midway between its classes: rounding could move a row that lies on it."""
        net = x @ self.weights.T.astype(float)
        lowest_on, highest_off = np.where(on, net, np.inf).min(0), np.where(on, -np.inf, net).max(0)
        both = on.any(0) & ~on.all(0)
        middle = (np.where(both, lowest_on, 0) + np.where(both, highest_off, 0)) / 2
        self.thresholds = np.where(both, middle, self.thresholds)

    def __repr__(self) -> str:
        return f"Perceptron({self.inputs}, {self.outputs}, dtype={self.dtype.name})"
