"""Controllers learnt from one noisy log, against the best fixed PI: the ratio of their IAE.

Each controller comes from `from_data(u, y, dt=, limits=)`, with nothing else given. The PI is the
best of a grid on the true plant and the very run that is scored.
"""

import argparse
from typing import Any

import numpy as np

import nncontrol as nc

from .learnt_plants import CASES, NOISE, Case

CONTROLLERS = ("DirectInverse", "NARMAL2", "Predictive")
TARGET = 0.5


def best_pi(case: Case, r: Any, noise: float) -> float:
    """The least IAE on a wide grid of either sign, and then on a fine one about its best."""

    def scores(kp: Any, ki: Any) -> Any:
        loops = nc.PID.bank(kp, ki, dt=case.dt, limits=case.limits, u0=case.u0)
        with np.errstate(all="ignore"):
            return case.run(loops, r, noise=noise, seed=1, record=False).iae

    def grid(kp: Any, ki: Any) -> list[Any]:
        return [each.ravel() for each in np.meshgrid(kp, ki)]

    wide = np.geomspace(1e-4, 1e3, 29) * np.ptp(case.limits) / np.ptp(case.swing)
    kp, ki = np.hstack([grid(wide, wide / case.dt / 10), grid(-wide, -wide / case.dt / 10)])
    best, fine = np.argmin(scores(kp, ki)), np.geomspace(0.5, 2, 15)
    return float(scores(*grid(kp[best] * fine, ki[best] * fine)).min())


def ratios(case: Case, seed: int = 0, noise: float = NOISE) -> dict[str, float]:
    """Each controller's IAE over the best PI's; NaN where it refuses the plant."""
    u, y, deviation = case.log(seed, noise)
    r, found = case.setpoints(), {}
    baseline = best_pi(case, r, deviation)
    for name in CONTROLLERS:
        try:
            controller = getattr(nc, name).from_data(u, y, dt=case.dt, limits=case.limits)
        except ValueError as refusal:
            if "Predictive" not in str(refusal):
                raise
            found[name] = np.nan
        else:
            found[name] = case.run(controller, r, noise=deviation, seed=1).iae / baseline
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plants", nargs="*", metavar="PLANT", help=f"of: {', '.join(CASES)}")
    parser.add_argument("--seed", type=int, default=0, help="of the log")
    parser.add_argument("--noise", type=float, default=NOISE, help="as a share of y's deviation")
    arguments = parser.parse_args()
    print(f"{'':<28}" + "".join(f"{name:>15}" for name in CONTROLLERS) + f"  target {TARGET}")
    for name in arguments.plants or CASES:
        found = ratios(CASES[name], arguments.seed, arguments.noise).values()
        cells = "".join(f"{'refuses' if np.isnan(x) else f'{x:.2f}':>15}" for x in found)
        print(
            f"{name:<28}{cells}  {'met' if all(x <= TARGET for x in found) else 'MISSED'}",
            flush=True,
        )


if __name__ == "__main__":
    main()
