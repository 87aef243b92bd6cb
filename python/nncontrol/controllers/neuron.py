"""The guarded single-neuron PID."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from ..binding import checks
from ..binding.block import reading
from ..binding.core import loop_settings
from .base import Limits, Value
from .neuron_textbook import RULES, TextbookNeuronPID
from .pid import LoopOptions
from .supervised import SupervisedPID

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class NeuronPID(SupervisedPID):
    """A PID that learns: a supervisor sets its overall gain, and one neuron the mix of its terms.

    It starts from the gains that you have, and takes the arguments of `PID`.
    `NeuronPID.textbook` is the law as printed, without guards.

    Parameters
    ----------
    rule : {"supervised_hebb", "hebb", "delta", "improved", "squared_error", "quadratic"}
        How the neuron learns from each response to a load.
    rates : three floats
        The learning rates, in the order P, I, D. They have no units.
    leak : float
        The share of what the weights have gained that each lesson takes back.
    effort_cost : float
        For "quadratic": Q, the cost of effort against a cost of 1 for the error.
    """

    __slots__ = ()
    _law = "neuron_pid"
    textbook = TextbookNeuronPID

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
        rule: str = "supervised_hebb",
        rates: Sequence[Value] = (0.25, 0.25, 0.25),
        leak: Value = 0.0,
        effort_cost: Value = 0.8,
        dtype: DTypeLike = float,
        **options: Unpack[LoopOptions],
    ) -> None:
        self._create(
            (),
            dtype,
            rule=checks.choice("rule", rule, RULES),
            rates=rates,
            leak=leak,
            effort_cost=effort_cost,
            **loop_settings(kp, ki, kd, dt, limits, u0, wrap, dtype, options),
        )
        lowest = min(self.rates.ravel().tolist())
        checks.require(lowest >= 0, "rates must be at least 0", rate=lowest)

    rates = reading("rates", "The learning rates, in the order P, I, D.")
    weights = reading("factors", "The neuron's weights, by which it multiplies kp, ki and kd.")
