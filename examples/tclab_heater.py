"""Hold the temperature of the TCLab heater simulator, from a sound PI and from a weak one.

Needs the tclab package. With ``tclab.TCLab()`` and a real clock, the same loop runs the board.
"""

import contextlib
import io
import random

import tclab

import nncontrol as nc

SETPOINTS = (40.0, 50.0, 35.0, 55.0) * 3  # degrees C
HOLD = 600  # seconds at each setpoint
KP, KI = 6.0, 6.0 / 140


def mean_error(controller: nc.Controller) -> float:
    """Run the loop once a second, with the second heater as a disturbance."""
    random.seed(0)  # the simulator's sensor noise
    with contextlib.redirect_stdout(io.StringIO()):  # its banner
        lab = tclab.TCLabModel(synced=False)
    seconds, total = HOLD * len(SETPOINTS), 0.0
    for second in range(seconds):
        lab.update(second)
        setpoint, temperature = SETPOINTS[second // HOLD], lab.T1
        lab.Q1(controller.step(setpoint, temperature))
        lab.Q2(60 if (second + HOLD // 2) // HOLD % 2 else 0)
        total += abs(setpoint - temperature)
    return total / seconds


def main() -> None:
    print(f"{'mean error, deg C':20}{'sound PI':>10}{'5x weaker':>11}")
    for kind in (nc.PID, nc.NeuronPID, nc.BPPID, nc.RBFPID, nc.AdaptivePID):
        sound, weak = (mean_error(kind(KP / n, KI / n, dt=1.0, limits=(0, 100))) for n in (1, 5))
        print(f"{kind.__name__:20}{sound:10.2f}{weak:11.2f}")


if __name__ == "__main__":
    main()
