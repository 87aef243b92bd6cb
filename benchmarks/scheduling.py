"""What the networks add where the plant's gain depends on the operating point.

python -m benchmarks.scheduling. Each plant's gain varies fivefold over its setpoints. Every loop
starts from a PI tuned at one level, and is scored after its first 16 setpoint changes. A cell is
the error over that of the supervisor alone. The last column sets that against the fixed PI.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import nncontrol as nc
from nncontrol.controllers.supervised import SupervisedPID

HOLD, CHANGES, UNSCORED = 400, 64, 16
NOISE = 0.001
LEARNERS = ("NeuronPID", "BPPID", "RBFPID")


@dataclass(frozen=True)
class Process:
    """dy/dt = rate(y, u) behind a delay, with time in samples. `input_at` holds y steady."""

    rate: Callable[[float, float], float]
    input_at: Callable[[float], float]
    delay: int
    low: float
    high: float
    limits: tuple[float, float]

    def level(self, place: Any) -> Any:
        return self.low + (self.high - self.low) * place

    def start(self, y: float) -> Callable[[float], float]:
        on_the_way = deque([self.input_at(y)] * self.delay)

        def step(u: float) -> float:
            nonlocal y
            on_the_way.append(u)
            y = max(y + self.rate(y, on_the_way.popleft()), self.low / 4)
            return y

        return step

    def gains_at(self, y: float) -> tuple[float, float]:
        """Skogestad's PI for the plant as it is near y."""
        u, small, delay = self.input_at(y), 1e-6, self.delay + 1
        kp = small / self.rate(y, u + small) / (2 * delay)
        return kp, kp / min(-small / self.rate(y + small, u), 8 * delay)


PROCESSES = {
    # An equal-percentage valve of rangeability 50 feeds a lag; its gain goes as the flow.
    "valve": Process(
        lambda y, u: (50 ** (u - 1) - y) / 20, lambda y: 1 + math.log(y, 50), 8, 0.15, 0.75, (0, 1)
    ),
    # A cone drains through an orifice; the level's response to inflow goes as 1 / y².
    "conical tank": Process(
        lambda y, u: (3 * u - math.sqrt(y)) / (100 * y * y),
        lambda y: math.sqrt(y) / 3,
        4,
        0.38,
        0.85,
        (0, 1),
    ),
    # A quick-opening valve has the opposite curve: its gain goes as 1 - y.
    "quick-opening valve": Process(
        lambda y, u: (1 - math.exp(-3 * u) - y) / 30,
        lambda y: -math.log(1 - y) / 3,
        6,
        0.2,
        0.84,
        (0, 1),
    ),
}

_COUNT = np.arange(CHANGES)
# Places in the range of the setpoints, from 0 to 1.
PATTERNS = {
    "stairs": np.abs((_COUNT + 2) % 8 - 4) / 4,
    "both ends": np.array([0, 0.2, 1, 0.8])[_COUNT % 4],
    "random": np.random.default_rng(0).random(CHANGES),
}
TUNED_AT = {"bottom": 0.0, "middle": 0.5, "top": 1.0}


def error(law: Any, process: Process, places: Any, tuned_at: float) -> float:
    r = np.repeat(process.level(places), HOLD)
    gains = process.gains_at(process.level(tuned_at))
    c = law(*gains, dt=1, limits=process.limits, u0=process.input_at(r[0]))
    run = nc.simulate(c, process.start(r[0]), r, noise=NOISE, y0=r[0])
    return float(np.abs(r - run.y)[UNSCORED * HOLD :].sum())


def ratios(process: Process, places: Any, tuned_at: float) -> Iterator[float]:
    alone = error(SupervisedPID, process, places, tuned_at)
    for name in LEARNERS:
        yield error(getattr(nc, name), process, places, tuned_at) / alone
    yield alone / error(nc.PID, process, places, tuned_at)


def main() -> None:
    print(f"| plant | setpoints | tuned at | {' | '.join(LEARNERS)} | supervisor / PID |")
    print("|---" * (len(LEARNERS) + 4) + "|")
    for name, process in PROCESSES.items():
        for pattern, places in PATTERNS.items():
            for level, tuned_at in TUNED_AT.items():
                cells = " | ".join(f"{ratio:.2f}" for ratio in ratios(process, places, tuned_at))
                print(f"| {name} | {pattern} | {level} | {cells} |")


if __name__ == "__main__":
    main()
