"""What the laws that learn a gain schedule share."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import setting
from ..binding.core import real
from .base import Limits, Value
from .supervised import SupervisedPID

if TYPE_CHECKING:
    from numpy.typing import NDArray

MOST_UNITS = 16384


@lru_cache(maxsize=8)
def spread(units: int) -> NDArray[np.float64]:
    """Places for this many units, evenly from -1 to 1, so that a mirrored plant is learnt alike."""
    return np.arange(1 - units, units, 2, dtype=np.float64) / max(units - 1, 1)


def schedule_settings(rate: Value, setpoint_range: Limits) -> dict[str, Any]:
    """The arguments of a learnt schedule as fields of an `nn_schedule`."""
    if setpoint_range is None:
        return {"schedule.rate": rate}
    if len(setpoint_range) != 2:
        raise ValueError(f"setpoint_range must be (low, high) or None, not {setpoint_range!r}")
    low, high = (real("setpoint_range", end) for end in setpoint_range)
    checks.require(low < high, "setpoint_range must have low < high", low=low, high=high)
    return {"schedule.rate": rate, "start_low": low, "start_high": high}


class ScheduledPID(SupervisedPID):
    """A supervised PID whose network gives each operating point its own gains."""

    __slots__ = ()

    rate = setting("schedule.rate", "How much of each lesson the network takes, from 0 to 2.")

    @property
    def setpoint_range(self) -> tuple[Value, Value]:
        """The (low, high) that the schedule spans. It grows with the steps that are learnt from."""
        return self._get("range_low"), self._get("range_high")

    @property
    def schedule_when_frozen(self) -> Value:
        """Whether the gains still follow the learnt schedule while `learning` is False.

        By default they do not: freezing holds the gains where they are.
        """
        return self._get("when_frozen") > 0

    @schedule_when_frozen.setter
    def schedule_when_frozen(self, follows: Value) -> None:
        message = "schedule_when_frozen must be True or False"
        checks.require(np.isin(follows, (0, 1)), message, schedule_when_frozen=follows)
        self._set(when_frozen=follows)
