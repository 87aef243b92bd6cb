"""The Gaussian radial-basis network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

import numpy as np

from ..binding import checks
from ..binding.block import setting
from .base import MOST_EPOCHS, MOST_UNITS, Differentiable, not_negative

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

MOST_INPUTS = 1024
# The share of the error that a normalised step removes.
_SAFE_SHARE = 0.5


class RBFOptions(TypedDict, total=False):
    rate: float | None
    momentum: float
    second_momentum: float
    moves_units: bool
    dtype: DTypeLike


def _points(name: str, values: ArrayLike) -> NDArray[Any]:
    points = checks.finite(name, values).astype(float)
    points = points[:, None] if points.ndim == 1 else points
    if points.ndim != 2 or not points.size:
        raise ValueError(f"{name} must have a row for each point, not shape {points.shape}")
    checks.count(f"the number of columns of {name}", points.shape[1], 1, MOST_INPUTS)
    return points


def _each(name: str, values: ArrayLike, count: int, positive: bool = False) -> NDArray[Any]:
    array = checks.finite(name, values)
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} must be one number or {count}, not have shape {array.shape}")
    if positive:
        checks.require(array > 0, f"{name} must be greater than 0", **{name: array})
    return np.broadcast_to(array, count)


class RBF(Differentiable):
    """A Gaussian radial-basis network with one output.

    ``y = bias + sum_j weights[j] * exp(-|(x - centres[j]) / scales|**2 / (2 * widths[j]**2))``

    `from_data` and `from_range` choose the centres, widths and scales.

    Parameters
    ----------
    centres : array of shape (units, inputs), or (units,) for one input
    widths : float or one for each unit, optional
        By default, from the distances to the nearest other centres.
    weights : float or one for each unit, optional
        Zero by default.
    scales : float or one for each input
        The size of each input, for inputs whose units differ.
    rate : float, optional
        The textbook's fixed learning rate, which can diverge. By default each step is normalised,
        is stable in any units, and also learns the bias.
    momentum, second_momentum : float
        The shares of its last step, and of the one before, that each parameter takes again.
    moves_units : bool
        Whether `learn` and `fit` change the centres and widths as well as the weights.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "rbf_network"

    def __init__(
        self,
        centres: ArrayLike,
        widths: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        scales: ArrayLike = 1.0,
        rate: float | None = None,
        momentum: float = 0.0,
        second_momentum: float = 0.0,
        moves_units: bool = False,
        dtype: DTypeLike = float,
    ) -> None:
        points = _points("centres", centres)
        units, inputs = points.shape
        checks.count("the number of centres", units, 1, MOST_UNITS)
        per_unit = 1 / _each("scales", scales, inputs, positive=True)
        self._create(
            (inputs, units, 2),
            dtype,
            per_unit=per_unit,
            second_momentum=second_momentum,
            moves_units=moves_units,
            blank=weights is None,
        )
        self.momentum = momentum
        if widths is None:
            from .rbf_placement import overlapping_widths

            widths = overlapping_widths(points * per_unit)
        self.centres, self.widths, self.rate = points, widths, rate
        if weights is not None:
            self.weights = weights

    @classmethod
    def from_data(
        cls, X: ArrayLike, units: int = 20, *, seed: int | None = 0, **options: Unpack[RBFOptions]
    ) -> Self:
        """A network with its units where the rows of `X` are, by k-means. Then `fit` or `learn`."""
        from .rbf_placement import on_data

        units = checks.count("units", units, 1, MOST_UNITS)
        centres, scales = on_data(_points("X", X), units, checks.seed(seed))
        return cls(centres, scales=scales, **options)

    @classmethod
    def from_range(
        cls, low: ArrayLike, high: ArrayLike, units: int = 20, **options: Unpack[RBFOptions]
    ) -> Self:
        """A network with its units spread between `low` and `high`, given for each input."""
        from .rbf_placement import in_box

        inputs = checks.count(
            "the number of inputs", max(np.size(low), np.size(high)), 1, MOST_INPUTS
        )
        low, high = _each("low", low, inputs), _each("high", high, inputs)
        checks.require(low < high, "low must be below high", low=low, high=high)
        centres, scales = in_box(low, high, checks.count("units", units, 1, MOST_UNITS))
        return cls(centres, scales=scales, **options)

    bias = setting("bias", "The output far from every centre.")

    @property
    def momentum(self) -> float:
        """The share of its last step that each parameter takes again."""
        return float(self._get("momentum"))

    @momentum.setter
    def momentum(self, momentum: float) -> None:
        total = checks.number("momentum", momentum) + self._get("second_momentum")
        if total >= 1:
            raise ValueError(f"momentum + second_momentum must be below 1, not {total}")
        self._set(momentum=momentum)

    @property
    def units(self) -> int:
        return int(self._get("units"))

    @property
    def scales(self) -> NDArray[Any]:
        """The size of each input: a width of 1 spans this much of it."""
        return np.asarray(1 / self._get("per_unit"))

    @property
    def centres(self) -> NDArray[Any]:
        """A copy of the centres, a row for each unit, in the units of the inputs."""
        return np.asarray(self._get("centres") / self._get("per_unit"))

    @centres.setter
    def centres(self, centres: ArrayLike) -> None:
        points, shape = _points("centres", centres), (self.units, self.inputs)
        if points.shape != shape:
            raise ValueError(f"centres must have shape {shape}, not {points.shape}")
        self._set(centres=points * self._get("per_unit"))

    @property
    def widths(self) -> NDArray[Any]:
        """A copy of the widths, as multiples of `scales`."""
        return np.asarray(abs(self._get("widths")))

    @widths.setter
    def widths(self, widths: ArrayLike) -> None:
        self._set(widths=_each("widths", widths, self.units, positive=True))
        self._put("steps", 0.0)

    @property
    def weights(self) -> NDArray[Any]:
        """A copy of the weights."""
        return np.asarray(self._get("weights"))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        self._set(weights=_each("weights", weights, self.units), blank=0)

    @property
    def rate(self) -> float | None:
        """The fixed learning rate, or None for normalised steps."""
        return None if self._get("normalised") else float(self._get("rate"))

    @rate.setter
    def rate(self, rate: float | None) -> None:
        self._set(rate=_SAFE_SHARE if rate is None else rate, normalised=rate is None)

    @property
    def moves_units(self) -> bool:
        """Whether the centres and widths learn too."""
        return bool(self._get("moves_units"))

    @moves_units.setter
    def moves_units(self, moves: bool) -> None:
        self._set(moves_units=moves)

    def fit(
        self,
        X: ArrayLike,
        Y: ArrayLike,
        epochs: int = 100,
        goal: float = 0.0,
        *,
        decay: float | None = None,
    ) -> NDArray[Any]:
        """Set the weights and bias by least squares. After an error or Ctrl-C nothing has changed.

        With `moves_units`, up to `epochs` Levenberg-Marquardt steps on all parameters follow,
        until the cost is down to `goal`. `decay` adds ``decay * |weights|**2 / 2`` to the cost; by
        default it is estimated from the noise. Returns ``sum (Y - output)**2 / 2`` at each stage.
        """
        from . import rbf_fit

        epochs, goal = checks.count("epochs", epochs, 1, MOST_EPOCHS), not_negative("goal", goal)
        decay = None if decay is None else not_negative("decay", decay)
        with self._draft() as draft:
            return rbf_fit.fit(draft, *self._training_tables(X, Y), epochs, goal, decay)

    def __repr__(self) -> str:
        return f"RBF(inputs={self.inputs}, units={self.units}, dtype={self.dtype.name})"
