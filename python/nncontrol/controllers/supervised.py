"""The supervisor that guards the neural PID laws, and the PID that has nothing else."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..binding.block import reading
from .pid import PIDFamily, Status

_CLEAR_OF_NOISE = 3  # noise bands, as in pid/swing.h


class SupervisedPID(PIDFamily):
    """A PID whose overall gain a supervisor adapts, with no neural law.

    The supervisor judges each swing of the error. It cuts the gains when the loop oscillates, and
    raises them when a setpoint step is sluggish. `NeuronPID`, `BPPID` and `RBFPID` add a law to it;
    this class shows what the supervisor achieves alone. The arguments are those of `PID`.
    """

    __slots__ = ()
    _law = "supervised_pid"

    scale = reading("supervisor.scale", "The supervisor's factor on all three starting gains.")
    factors = reading("factors", "The neural law's factors on kp, ki and kd; all 1 at the start.")
    noise_band = reading("swing.band", "The size of error that is now taken for noise.")

    def _activity(self) -> Any:
        clear = self._get("swing.peak") > _CLEAR_OF_NOISE * self.noise_band
        return np.where(clear, self._get("swing.outlook"), list(Status).index(Status.QUIET))
