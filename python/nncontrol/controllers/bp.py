"""The guarded BP-network PID."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..binding import checks
from ..binding.core import interval, loop_settings
from .base import Limits, Value
from .bp_textbook import TextbookBPPID, wiring
from .pid import LoopOptions
from .scheduled import MOST_UNITS, ScheduledPID, schedule_settings, spread

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

INPUTS = ("r", "y", "e", "u1")
# At the start, a hidden unit turns over half of its input's range.
STEEPNESS = 2


@lru_cache(maxsize=8)
def _starting_weights(hidden: int, inputs: int) -> Any:
    """Each unit's step lies at its own place. Mirror-image pairs take turns to favour an input."""
    favoured = np.minimum(np.arange(hidden), np.arange(hidden)[::-1]) % inputs
    slopes = np.where(favoured[:, None] == np.arange(inputs), 1.0, 0.25)
    return STEEPNESS * np.column_stack([slopes, spread(hidden)])


def network_settings(
    hidden: int, inputs: Sequence[str], limits: Limits
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes and fields of a guarded law's `nn_gain_network`."""
    hidden = checks.count("hidden", hidden, 1, MOST_UNITS)
    wiring(inputs, INPUTS)
    if "u1" in inputs:
        low, high = interval("limits", limits, float)
        checks.require(np.abs(high - low) < 1e59, 'the input "u1" needs both limits', limits=high)

    weights = _starting_weights(hidden, len(inputs))
    settings = {"wiring": wiring([*inputs, "1"]), "start_hidden_weights": weights}
    return (len(inputs) + 1, hidden, 0), settings


class BPPID(ScheduledPID):
    """A PID that learns a gain schedule: a network gives each operating point its own gains.

    A supervisor sets the overall gain, and a back-propagation network learns from each setpoint
    step and load how the gains should differ there. It starts from the gains that you have, and
    takes the arguments of `PID`. `BPPID.textbook` is the law as printed, without guards.

    Parameters
    ----------
    hidden : int
        The number of hidden units.
    inputs : names
        What the gains may depend on: any of "r", "y", "e", and "u1", the last output, which needs
        `limits`. With "r" alone the gains hold still between setpoint changes, whatever the noise.
    rate : float
        How much of each lesson the network takes, from 0 to 2.
    setpoint_range : (low, high), optional
        The setpoints to expect. Without it, the range is found from the steps as they come.
    """

    __slots__ = ()
    _law = "bp_pid"
    textbook: type[TextbookBPPID] = TextbookBPPID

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
        hidden: int = 5,
        inputs: Sequence[str] = ("r",),
        rate: Value = 1.0,
        setpoint_range: Limits = None,
        dtype: DTypeLike = float,
        **options: Unpack[LoopOptions],
    ) -> None:
        sizes, network = network_settings(hidden, inputs, limits)
        self._create(
            sizes,
            dtype,
            **network,
            **schedule_settings(rate, setpoint_range),
            **loop_settings(kp, ki, kd, dt, limits, u0, wrap, dtype, options),
        )

    @property
    def weights(self) -> tuple[Any, Any]:
        """(W1, W2) now. The last column of W1 is the bias."""
        return self._get("network.hidden_weights"), self._get("network.output_weights")
