"""The learners on the simulator of the Temperature Control Lab, from the `tclab` package."""

import contextlib
import io
import random
from typing import Any

import nncontrol as nc

SOUND_KP, INTEGRAL_TIME = 6.0, 140.0
STARTS = {"sound PI": SOUND_KP, "PI five times weaker": SOUND_KP / 5}
LEARNERS = ["AdaptivePID", "NeuronPID", "BPPID", "RBFPID"]

SETPOINTS, SECONDS_EACH = [40, 50, 35, 55, 45] * 2, 600
UNSCORED = 2 * SECONDS_EACH


def error(controller: Any) -> float:
    """The sum of the absolute error after the first two setpoints. The other heater disturbs."""
    import tclab

    random.seed(0)  # the simulator's noise
    with contextlib.redirect_stdout(io.StringIO()):
        lab = tclab.TCLabModel(synced=False)
    total = 0.0
    for second in range(len(SETPOINTS) * SECONDS_EACH):
        lab.update(second)
        r, y = SETPOINTS[second // SECONDS_EACH], lab.T1
        lab.Q1(controller.step(r, y))
        lab.Q2(60 * ((second + 300) // 900 % 2))
        total += abs(r - y) if second >= UNSCORED else 0
    return total


def ratio(learner: str, kp: float) -> float:
    """A learner's error over that of the fixed PI with the same gains. None is told the delay."""
    learnt, fixed = (
        error(kind(kp, kp / INTEGRAL_TIME, dt=1.0, limits=(0, 100)))
        for kind in (getattr(nc, learner), nc.PID)
    )
    return learnt / fixed
