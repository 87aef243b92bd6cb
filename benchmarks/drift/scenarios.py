"""What happens to the loops. Times are in samples of the batch, whose apparent delay is 9."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SAMPLES, CHANGE, SCORED = 11_520, 1_920, 2_880
NOISE = 0.005

Signal = Callable[[Any], Any]


def constant(value: float) -> Signal:
    return lambda k: np.full(len(k), value, float)


def switch(sample: int, before: Signal, after: Signal) -> Signal:
    return lambda k: np.where(k < sample, before(k), after(k))


def sine(amplitude: float, period: float = 70) -> Signal:
    return lambda k: amplitude * np.sin(2 * np.pi * k / period)


def setpoint_steps(k: Any) -> Any:
    return 1 - k // 480 % 2


def load_steps(k: Any) -> Any:
    return 0.3 * ((k + 240) // 480 % 2)


def times(factor: float) -> Signal:
    return switch(CHANGE, constant(1), constant(factor))


def gradually(factor: float) -> Signal:
    return lambda k: factor ** np.clip((k - CHANGE) / 6000, 0, 1)


@dataclass(frozen=True)
class Scenario:
    """`load` is in units of `u_scale`, `noise` is a deviation and `gain` a factor on the plant."""

    r: Signal = setpoint_steps
    load: Signal = load_steps
    noise: Signal = constant(NOISE)  # noqa: RUF009
    gain: Signal = constant(1)  # noqa: RUF009
    extra_delay: int = 0


HELD, NONE = constant(1), constant(0)

SCENARIOS = {
    "nominal": Scenario(),
    "idle": Scenario(HELD, NONE),
    "loads": Scenario(HELD),
    "sine": Scenario(HELD, sine(0.3)),
    "after sine": Scenario(HELD, switch(SCORED, sine(0.3), load_steps)),
    "after rest": Scenario(
        switch(SCORED, HELD, setpoint_steps),
        switch(SCORED, NONE, load_steps),
        switch(SCORED, NONE, constant(NOISE)),
    ),
    "wave": Scenario(sine(0.5)),
    "weaker": Scenario(gain=times(1 / 4)),
    "stronger": Scenario(gain=times(4)),
    "slower": Scenario(extra_delay=16),
    "stronger held": Scenario(HELD, gain=times(4)),
    "slower held": Scenario(HELD, extra_delay=16),
}

MORE_SCENARIOS = {
    "gradually weaker": Scenario(gain=gradually(1 / 4)),
    "gradually stronger": Scenario(gain=gradually(4)),
    "five times the delay": Scenario(extra_delay=36),
    "five times the delay, held": Scenario(HELD, extra_delay=36),
    "weaker held": Scenario(HELD, gain=times(1 / 4)),
    "weaker, four times the noise": Scenario(noise=constant(4 * NOISE), gain=times(1 / 4)),
    "slow wave": Scenario(sine(0.5, 200)),
    "bursts of sine": Scenario(HELD, lambda k: sine(0.3)(k) * (k // 400 % 2)),
}
