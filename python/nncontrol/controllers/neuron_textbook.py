"""The single-neuron PID as printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import reading, setting
from ..binding.core import port_settings
from .base import Limits, Value
from .textbook import TextbookPID

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

RULES = ("hebb", "delta", "supervised_hebb", "improved", "squared_error", "quadratic")


class TextbookNeuronPID(TextbookPID):
    """The single-neuron PID exactly as the textbooks print it; `NeuronPID.textbook`.

    ``u(k) = u(k-1) + K w·x(k) / Σ|w|`` with ``x = [Δe, e, Δ²e]``. It can destabilise a loop that
    a fixed PID holds, so use `NeuronPID` on a real plant.

    Parameters
    ----------
    gain : float
        K.
    rates, weights : three floats
        The learning rates and the starting weights, in the order P, I, D.
    rule : {"supervised_hebb", "hebb", "delta", "improved", "squared_error", "quadratic"}
    limits : (low, high), optional
    normalise : bool
        False leaves out the division by Σ|w|.
    leak : float
        The share of each weight that is lost per sample.
    slope : {1, -1, 0}
        For "squared_error": the sign of the plant's gain, or 0 to estimate it.
    error_cost, effort_cost, first_response : float
        For "quadratic": P, Q, and the first non-zero sample b0 of the plant's step response.
    u0 : float
        The output before the first sample.
    dt : float
        Only tells `simulate` the sample time; the law has none.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "neuron_textbook"
    _gain_field = "weights"

    def __init__(
        self,
        gain: Value = 0.12,
        rates: Sequence[Value] = (0.4, 0.35, 0.4),
        weights: Sequence[Value] = (0.1, 0.1, 0.1),
        rule: str = "supervised_hebb",
        limits: Limits = None,
        *,
        normalise: bool = True,
        leak: Value = 0.0,
        slope: Value = 1.0,
        error_cost: Value = 1.0,
        effort_cost: Value = 0.0,
        first_response: Value = 1.0,
        u0: Value = 0.0,
        dt: Value = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        checks.require(np.isin(slope, (1, -1, 0)), "slope must be 1, -1 or 0", slope=slope)
        self._create(
            (),
            dtype,
            gain=gain,
            rates=rates,
            start_weights=weights,
            rule=checks.choice("rule", rule, RULES),
            normalise=normalise,
            leak=leak,
            slope=slope,
            error_cost=error_cost,
            effort_cost=effort_cost,
            first_response=first_response,
            **port_settings(dt, limits, u0, dtype),
        )
        checks.require(self.rates >= 0, "rates must be at least 0", rate=self.rates)

    gain = setting("gain", "K.")
    rates = reading("rates", "The learning rates, in the order P, I, D.")
    weights = setting("weights", "The weights now, in the order P, I, D.")

    def _gains_from(self, values: NDArray[Any]) -> NDArray[Any]:
        total: Any = 1.0
        if self._get("normalise"):
            total = np.abs(values[0]) + np.finfo(values.dtype).tiny ** 0.5
            total += np.abs(values[1])
            total += np.abs(values[2])
        values *= self.gain / total
        return values
