"""A speed loop over a current loop at 10 kHz, on a gym-electric-motor DC motor.

The speed takes small steps while a load comes and goes. In the second run a flywheel makes the
rotor four times as heavy as the gains were chosen for. Needs the gym-electric-motor package.
"""

from typing import Any

import gym_electric_motor as gem
from gym_electric_motor.physical_systems import PolynomialStaticLoad

import nncontrol as nc

DT = 1e-4
STEPS = 16_000
HOLD = 2_000  # samples at each setpoint
MOST_CURRENT = 150.0  # A; the simulator trips at 210
ROTOR_INERTIA = 0.025  # kg m^2


class SwitchedLoad(PolynomialStaticLoad):
    """An inertia, and a braking torque that the test bench sets."""

    braking = 0.0

    def mechanical_ode(self, t: float, mechanical_state: Any, torque: float) -> Any:
        return super().mechanical_ode(t, mechanical_state, torque - self.braking)


def mean_error(speed_loop: nc.Controller, flywheel: float) -> float:
    """Return the mean speed error in rad/s over the second half of a run."""
    load = SwitchedLoad(load_parameter={"a": 0.0, "b": 0.0, "c": 0.0, "j_load": 1e-4 + flywheel})
    env = gem.make("Cont-SC-PermExDc-v0", load=load, visualization=(), disable_env_checker=True)
    system = env.unwrapped.physical_system
    flux = system.electrical_motor.motor_parameter["psi_e"]
    supply = system.limits[system.state_names.index("u")]
    current_loop = nc.PID(0.057, 48.0, dt=DT, limits=(-supply, supply))

    (state, _), _ = env.reset(seed=0)
    total = 0.0
    for k in range(STEPS):
        measured = dict(zip(system.state_names, state * system.limits, strict=True))
        setpoint = 5.0 + 2.0 * (k // HOLD % 2)
        load.braking = 4.0 * ((k + HOLD // 2) // HOLD % 2)
        current = speed_loop.step(setpoint, measured["omega"])
        voltage = current_loop.step(current, measured["i"], feedforward=flux * measured["omega"])
        (state, _), _, tripped, _, _ = env.step([voltage / supply])
        if tripped:
            raise RuntimeError(f"the motor left its limits at {k * DT:.4f} s")
        total += abs(setpoint - measured["omega"]) * (k >= STEPS // 2)
    return float(total / (STEPS // 2))


def main() -> None:
    print(f"{'mean error, rad/s':20}{'as designed':>12}{'with flywheel':>15}")
    for kind in (nc.PID, nc.NeuronPID, nc.BPPID):
        designed, heavy = (
            mean_error(kind(15.0, 375.0, dt=DT, limits=(-MOST_CURRENT, MOST_CURRENT)), flywheel)
            for flywheel in (0.0, 3 * ROTOR_INERTIA)
        )
        print(f"{kind.__name__:20}{designed:12.3f}{heavy:15.3f}")


if __name__ == "__main__":
    main()
