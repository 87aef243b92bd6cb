"""The BP-network PID with a predictive model, guarded and as printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..binding import checks
from ..binding.block import reading, setting
from ..binding.core import loop_settings, port_settings
from ..networks.mlp import ACTIVATIONS, mlp_sizes
from . import bp, bp_textbook
from .base import Limits, Value
from .pid import LoopOptions
from .scheduled import MOST_UNITS, schedule_settings

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

MODELS = ("linear", "network")
MOST_LAGS = 64


def model_settings(
    model: str, lags: Sequence[int], hidden: int, rate: Value, forgetting: Value, seed: int | None
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes and fields of an `nn_slope_model`."""
    is_network = checks.choice("model", model, MODELS)
    if np.ndim(lags) != 1 or len(lags) != 2:
        raise ValueError(f"lags must be (past outputs, past inputs), not {lags!r}")
    outputs = checks.count("the lags of y", lags[0], 0, MOST_LAGS)
    inputs = checks.count("the lags of u", lags[1], 1, MOST_LAGS)
    hidden = checks.count("model_hidden", hidden, 1, MOST_UNITS) if is_network else 1
    widths = [outputs + inputs, hidden, 1]
    random = np.random.default_rng(seed)
    settings = {
        "is_network": is_network,
        "forgetting": forgetting,
        "start_covariance": 1000.0,
        "net.rate": rate,
        "net.layers.0.activation": ACTIVATIONS.index("logistic"),
        "net.layers.1.activation": ACTIVATIONS.index("linear"),
        "start.layers.0.weights": random.uniform(-1, 1, (hidden, widths[0])),
        "start.layers.1.weights": random.uniform(-1, 1, (1, hidden)) / hidden,
    }
    return (outputs, inputs, widths[0], *2 * mlp_sizes(widths, has_momentum=False)), settings


class TextbookModelBPPID(bp_textbook.TextbookBPPID):
    """The BP-PID with a predictive model, in the textbooks' order; `ModelBPPID.textbook`.

    It acts, predicts the next y, and learns at once from the predicted error and the model's slope.
    So the r of `step` is the value wanted at the next sample; `simulate` looks ahead by itself.
    This order can go unstable where `BPPID.textbook` holds. The other arguments are that law's.

    Parameters
    ----------
    model : {"linear", "network"}
        Recursive least squares, or a network with one hidden layer of logistic units.
    lags : (int, int)
        How many past values of y and of u the model takes.
    forgetting : float
        For the linear model.
    model_hidden, model_rate
        The size and the learning rate of the network model.
    """

    __slots__ = ()
    _law = "bp_model_textbook"
    _lead = 1

    def __init__(
        self,
        rate: Value = 0.25,
        momentum: Value = 0.05,
        weights: tuple[ArrayLike, ArrayLike] | None = None,
        hidden: int | None = None,
        limits: Limits = None,
        *,
        model: str = "linear",
        lags: Sequence[int] = (2, 2),
        forgetting: Value = 0.99,
        model_hidden: int = 6,
        model_rate: Value = 0.2,
        inputs: Sequence[str] = ("r", "y", "e", "1"),
        input_scale: Value = 1.0,
        seed: int | None = 0,
        u0: Value = 0.0,
        dt: Value = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        sizes, network = bp_textbook.network_settings(hidden, inputs, weights, seed)
        more, fields = model_settings(model, lags, model_hidden, model_rate, forgetting, seed)
        self._create(
            sizes + more,
            dtype,
            input_scale=input_scale,
            **{"bp.rate": rate, "bp.momentum": momentum},
            **network,
            **fields,
            **port_settings(dt, limits, u0, dtype),
        )

    rate = setting("bp.rate", "The learning rate η.")
    momentum = setting("bp.momentum", "The momentum α.")
    slope = reading("slope", "J, the slope of the model's next y with respect to the last u.")

    @property
    def prediction(self) -> Value:
        """The model's estimate of the next y."""
        return self._get("prediction") / self._get("input_scale")


class ModelBPPID(bp.BPPID):
    """A `BPPID` that also learns a model of the plant, whose slope weighs each lesson.

    The model is of the changes in y and u, and learns only while the error stands clear of the
    noise. `ModelBPPID.textbook` is the law as printed. The other arguments are those of `BPPID`.

    Parameters
    ----------
    model : {"linear", "network"}
        Recursive least squares, or a network with one hidden layer of logistic units.
    lags : (int, int)
        How many past values of y and of u the model takes.
    forgetting : float
        For the linear model.
    model_hidden, model_rate, seed
        The size, the learning rate and the starting weights of the network model.
    """

    __slots__ = ()
    _law = "bp_model_pid"
    textbook = TextbookModelBPPID

    def __init__(
        self,
        kp: Value,
        ki: Value = 0.0,
        kd: Value = 0.0,
        dt: Value = None,
        limits: Limits = None,
        u0: Value = 0.0,
        wrap: Value = None,
        *,
        model: str = "linear",
        lags: Sequence[int] = (2, 2),
        forgetting: Value = 0.99,
        model_hidden: int = 6,
        model_rate: Value = 0.2,
        seed: int | None = 0,
        hidden: int = 5,
        inputs: Sequence[str] = ("r",),
        rate: Value = 1.0,
        setpoint_range: Limits = None,
        dtype: DTypeLike = float,
        **options: Unpack[LoopOptions],
    ) -> None:
        sizes, network = bp.network_settings(hidden, inputs, limits)
        more, fields = model_settings(model, lags, model_hidden, model_rate, forgetting, seed)
        self._create(
            sizes + more,
            dtype,
            **network,
            **fields,
            **schedule_settings(rate, setpoint_range),
            **loop_settings(kp, ki, kd, dt, limits, u0, wrap, dtype, options),
        )

    @property
    def slope(self) -> Value:
        """The change in the next y that the model expects for each unit of change in u."""
        kp, ki, _ = self.starting_gains
        effort = kp + ki * self.dt
        return self._get("slope") / np.where(effort == 0, np.inf, effort)[()]
