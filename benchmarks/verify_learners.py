"""`verify` on the default learners: do they stay stable, and near the fixed PID they start from?

python -m benchmarks.verify_learners [--controllers NeuronPID ...] [--only drifting ...] [--cases N]
"""

import argparse
from typing import Any

import nncontrol as nc

LEARNERS = ("NeuronPID", "BPPID", "RBFPID", "AdaptivePID")
# num, den, delay, and (kp, ki, kd) with a peak sensitivity of about 1.4; dt is 1.
LOOPS = {
    "lag": ([1], [100, 1], 10, (3.5, 0.06, 10)),
    "delay": ([1], [100, 20, 1], 30, (0.35, 0.014, 3)),
    "integrator": ([0.02], [10, 1, 0], 5, (1.6, 0.015, 12)),
}
SENSOR = {"noise": 0.01, "dropouts": 0.05, "spikes": 0.3}
# Beyond these, each must stay stable. In the last, the fixed PID does not.
SEARCHES: dict[str, dict[str, Any]] = {
    "steps": {"load": 0.3, "noise": 0.01, "worse_by": 1.5},
    "disturbed": {"load": 0.3, "ripple": 0.3, **SENSOR, "worse_by": 1.5},
    "uncertain": {
        "gain": (0.5, 1.5),
        "lag": (0.7, 1.5),
        "sudden": True,
        "load": 0.3,
        "worse_by": 1.5,
    },
    "recovering": {"gain": (0.25, 1), "drift": (1, 2), "load": 0.3, **SENSOR},
    "drifting": {"gain": (0.25, 4), "extra_delay": (0, 16), "sudden": True, "load": 0.3, **SENSOR},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--controllers", nargs="+", default=LEARNERS)
    parser.add_argument("--only", nargs="+", default=SEARCHES, choices=SEARCHES)
    parser.add_argument("--cases", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.controllers:
        for loop, (num, den, delay, gains) in LOOPS.items():
            controller = getattr(nc, name)(*gains, dt=1, limits=(-8, 8))
            plant = nc.plants.TransferFunction(num, den, delay)
            for search in arguments.only:
                options = {"cases": arguments.cases, "seed": arguments.seed} | SEARCHES[search]
                result = nc.verify(controller, plant, setpoints=(-1, 1), **options)
                worst = "".join(
                    f", at worst {ratio:.2f} of the PID's IAE" for ratio in result.worst.values()
                )
                found = "; ".join(result.violations.values()) or "no violation found"
                print(f"{name} on {loop}, {search}: {found}{worst}")
                if not result:
                    print(f"    smallest: case={result.case}\n    worst: case={result.worst_case}")


if __name__ == "__main__":
    main()
