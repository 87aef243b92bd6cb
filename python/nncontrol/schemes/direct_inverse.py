"""Direct inverse control: a network gives the input that makes the wanted output."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..binding import checks
from ..binding.block import reading
from ..binding.core import interval, port_settings
from ..controllers.base import Controller, Limits
from ..networks.mlp import MLP, mlp_sizes
from .inversion import Inversion
from .narx import layer_settings

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

MOST_LAGS = 32
MOST_WINDOW = 4096
# How far a weight of the guarded law may move from its start.
WEIGHT_REACH = 3.0


def _lags(order: tuple[int, int]) -> tuple[int, int]:
    if np.shape(order) != (2,):
        raise ValueError(f"order must be (lags of y, lags of u), not {order!r}")
    return (
        checks.count("the lags of y", order[0], 1, MOST_LAGS),
        checks.count("the lags of u", order[1], 0, MOST_LAGS),
    )


def _widths(order: tuple[int, int], hidden: int | Sequence[int]) -> list[int]:
    return [1 + sum(_lags(order)), *(hidden if isinstance(hidden, Sequence) else [hidden]), 1]


def _rising(widths: list[int], seed: int | None) -> MLP:
    """Random weights under which u rises with r. From the wrong sign, learning rarely recovers."""
    net = MLP(widths, seed=seed)
    first, *later = net.weights
    first[:, 0], first[:, 1:] = np.abs(first[:, 0]), first[:, 1:] / 4
    net.weights = [first, *(np.abs(matrix) / 2 for matrix in later)]
    return net


class OnlineInverse(Controller):
    """A controller whose inverse network trains on a window of the latest samples."""

    __slots__ = ()
    _lead = 1

    def _create_with(
        self, net: MLP, order: tuple[int, int], window: int, dtype: DTypeLike, **settings: Any
    ) -> None:
        sizes = (*mlp_sizes(net.sizes), *mlp_sizes(net.sizes, has_momentum=False))
        signals = 2 * sum(net.sizes) - net.inputs
        sizes = (*order, *sizes, checks.count("window", window, 1, MOST_WINDOW), signals)
        layers = layer_settings(net, "learner.net.") | layer_settings(net, "learner.start.")
        self._create(sizes, dtype, **settings, **layers)


class TextbookDirectInverse(OnlineInverse):
    """``u(k) = N(r(k+1), y(k) .. y(k-n+1), u(k-1) .. u(k-m))``, as printed, with no guards.

    Each sample, N steps down the gradient of ``E = sum forgetting^p (u - N(X))² / 2`` over the last
    `window` samples, in which X holds the y(k+1) that really came. Signals are not scaled.

    Parameters
    ----------
    order : (n, m)
        The lags of y and of u that the network sees.
    hidden : int, sequence of int, or MLP
        The widths of the tanh layers; or a network to start from, with 1 + n + m inputs.
        Give one if y falls when u rises.
    rate, momentum : float
        Of a training step.
    window, forgetting
        The samples in E, and the factor by which each counts less than the next.
    iterations, goal
        A sample's training stops after this many steps, or when E is below `goal`.
    dt, limits, u0, seed, dtype
        The sample time, bounds on u, u before the first sample, and the starting weights' seed.
    """

    __slots__ = ()
    _law = "inverse_textbook"

    def __init__(
        self,
        order: tuple[int, int] = (1, 0),
        hidden: int | Sequence[int] | MLP = 8,
        *,
        rate: float = 0.02,
        momentum: float = 0.0,
        window: int = 10,
        forgetting: float = 0.9,
        iterations: int = 1,
        goal: float = 0.0,
        dt: float = 1.0,
        limits: Limits = None,
        u0: float = 0.0,
        seed: int | None = 0,
        dtype: DTypeLike = float,
    ) -> None:
        net = hidden if isinstance(hidden, MLP) else _rising(_widths(order, hidden), seed)
        if (net.inputs, net.outputs) != (1 + sum(_lags(order)), 1):
            raise ValueError(
                f"order {order} needs a network of {1 + sum(order)} inputs and one output, "
                f"not {net.sizes}"
            )
        self._create_with(
            net,
            order,
            window,
            dtype,
            forgetting=forgetting,
            iterations=iterations,
            goal=goal,
            **{"net.rate": rate, "net.momentum": momentum},
            **port_settings(dt, limits, u0, dtype),
        )

    @classmethod
    def from_data(
        cls,
        u: ArrayLike,
        y: ArrayLike,
        dt: float = 1.0,
        limits: Limits = None,
        *,
        order: tuple[int, int] = (1, 0),
        hidden: int | Sequence[int] = 8,
        seed: int | None = 0,
        dtype: DTypeLike = float,
    ) -> Self:
        """Train the network once on a log, and freeze it. Set `learning` to go on online."""
        net, (n, m) = MLP(_widths(order, hidden), seed=seed), order
        inputs, outputs = checks.finite("u", u), checks.finite("y", y)
        if inputs.ndim != 1 or inputs.shape != outputs.shape or len(inputs) <= max(n, m + 1):
            raise ValueError(
                f"u and y must be flat, of one length, and longer than {max(n, m + 1)} samples; "
                f"got shapes {inputs.shape} and {outputs.shape}"
            )
        k = np.arange(max(n - 1, m), len(inputs) - 1)[:, None]
        net.fit(
            np.hstack([outputs[k - np.arange(-1, n)], inputs[k - np.arange(1, m + 1)]]), inputs[k]
        )
        controller = cls(order, net, dt=dt, limits=limits, dtype=dtype)
        controller.learning = False
        return controller

    cost = reading("cost", "The forgetting-weighted cost E, before the last training step.")

    @property
    def network(self) -> MLP:
        """A copy of the network as it is now."""
        values = self._values("past.window.learner.net.")
        hidden = [values[f"layers.{i}.outputs"] for i in range(values["depth"])]
        net = MLP([values["inputs"], *hidden], dtype=self.dtype)
        net._restore_values(values)
        return net


class DirectInverse(OnlineInverse):
    """A network that gives the input for a wanted output. Its r is the value wanted next sample.

    With a log or a model, use `from_data` or `from_model`. This constructor needs neither: it
    starts from a rough `slope`, and learns the inverse while r moves. It suits a plant that answers
    within a sample. On others it lowers its gains until the loop settles, and follows r slowly.

    Parameters
    ----------
    slope : float
        Roughly the most that y changes in one sample for a unit change of u, with its sign.
    y_range : (low, high)
        The outputs that the loop works over.
    dt : float
        The time between samples. Required.
    limits : (low, high)
        Bounds on the output. Required, as they give the scale of u.
    u0 : float
        The output at the start, for taking over a running plant.
    feedback : float
        The share of the error, and of a load, that is taken out each sample.
    order : (n, m)
        The lags of y and of u that the network sees.
    hidden : int or sequence of int
        The widths of the tanh layers.
    rate : float
        The learning rate, from 0 to 1; it is divided by the sizes of the window and network.
    window, forgetting
        The samples trained on, and the factor by which each counts less than the next.
    seed, dtype
        The seed of the starting weights, and the precision.
    """

    __slots__ = ()
    _law = "direct_inverse"
    textbook = TextbookDirectInverse
    from_data: ClassVar[Callable[..., InternalModelInverse]]
    from_model: ClassVar[Callable[..., InternalModelInverse]]

    def __init__(
        self,
        slope: float,
        y_range: tuple[float, float],
        dt: float | None = None,
        limits: Limits = None,
        u0: float = 0.0,
        *,
        feedback: float = 0.4,
        order: tuple[int, int] = (1, 0),
        hidden: int | Sequence[int] = 8,
        rate: float = 1.0,
        window: int = 4,
        forgetting: float = 0.9,
        seed: int | None = 0,
        dtype: DTypeLike = float,
    ) -> None:
        port = port_settings(dt, limits, u0, dtype)
        scales = _scale("u", "limits", limits) | _scale("y", "y_range", y_range)
        slope, rate = checks.number("slope", slope), checks.number("rate", rate)
        checks.require(0 < abs(slope) < math.inf, "slope must be finite and not 0", slope=slope)
        checks.require(0 <= rate <= 1, "rate must be from 0 to 1", rate=rate)

        net = MLP(_widths(order, hidden), seed=seed)
        net.weights = [*net.weights[:-1], np.zeros_like(net.weights[-1])]
        window = checks.count("window", window, 1, MOST_WINDOW)
        self._create_with(
            net,
            order,
            window,
            dtype,
            slope=slope * scales["u_scale.spread"] / scales["y_scale.spread"],
            feedback=feedback,
            forgetting=forgetting,
            reach=WEIGHT_REACH,
            **{"net.rate": rate / (window * (net.sizes[-2] + 1))},
            **port,
            **scales,
        )

    boldness = reading("boldness", "1, or less where oscillation made the scheme back off.")


class InternalModelInverse(Inversion, DirectInverse):
    """An inverse network learnt from data, with the error of a forward model fed back.

    `DirectInverse.from_data` and `DirectInverse.from_model` give one.
    """

    __slots__ = ()
    _sees_gap = True


DirectInverse.from_data = InternalModelInverse.from_data
DirectInverse.from_model = InternalModelInverse.from_model


def _scale(signal: str, name: str, pair: Limits) -> dict[str, float]:
    low, high = interval(name, pair, float)
    if not -1e59 < low < high < 1e59:
        raise ValueError(f"{name} must be a finite (low, high) with low < high, not {pair!r}")
    return {f"{signal}_scale.centre": (high + low) / 2, f"{signal}_scale.spread": (high - low) / 2}
