"""The guarded RBF-identifier PID."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..binding import checks
from ..binding.core import loop_settings
from .base import Limits, Value
from .pid import LoopOptions
from .rbf_textbook import TextbookRBFPID
from .scheduled import MOST_UNITS, ScheduledPID, schedule_settings, spread

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class RBFPID(ScheduledPID):
    """A PID that learns how strongly the plant responds at each setpoint, and makes up for it.

    A supervisor sets the overall gain, and an RBF network identifies the plant's relative gain
    from each setpoint step and load. It starts from the gains that you have, and takes the
    arguments of `PID`. `RBFPID.textbook` is the law as printed, without guards.

    Parameters
    ----------
    hidden : int
        The number of units, spread evenly over the setpoints. More give a finer schedule, and
        need more steps to learn it.
    rate : float
        How much of each lesson the network takes, from 0 to 2.
    setpoint_range : (low, high), optional
        The setpoints to expect. Without it, the range is found from the steps as they come.
    """

    __slots__ = ()
    _law = "rbf_pid"
    textbook = TextbookRBFPID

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
        rate: Value = 1.0,
        setpoint_range: Limits = None,
        dtype: DTypeLike = float,
        **options: Unpack[LoopOptions],
    ) -> None:
        hidden = checks.count("hidden", hidden, 1, MOST_UNITS)
        self._create(
            (1, hidden, 0),
            dtype,
            centres=spread(hidden)[:, None],
            widths=np.full(hidden, 2 / max(hidden - 1, 1)),  # the distance between neighbours
            **schedule_settings(rate, setpoint_range),
            **loop_settings(kp, ki, kd, dt, limits, u0, wrap, dtype, options),
        )

    @property
    def weights(self) -> tuple[Any, Any]:
        """The weights now, for the plant's prompt gain and for its lasting gain."""
        return self._get("network.weights"), self._get("lasting_weights")
