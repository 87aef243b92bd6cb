"""The loops under test: plants with their starting gains, and variations on them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import nncontrol as nc

BATCH = Path(__file__).parent.parent / "drift_plants.json"


@dataclass(frozen=True)
class Loops:
    """Arrays with a value for each loop, and what the loops share.

    `u_scale` is an input that moves y by about 1. `delay` is what AdaptivePID is told. `rate` is
    how many samples are taken for each one that the scenarios count. y and r are in `y_unit`s above
    `y0`, and u in `u_unit`s above `u0`; the arrays are before that change of units. `options` are
    for the PID family.
    """

    names: list[str]
    models: list[tuple[Any, Any]]
    dead_time: Any
    dt: Any
    kp: Any
    ki: Any
    kd: Any
    u_scale: Any
    delay: Any
    rate: float = 1.0
    y_unit: float = 1.0
    y0: float = 0.0
    u_unit: float = 1.0
    u0: float = 0.0
    dtype: Any = np.float64
    options: dict[str, Any] = field(default_factory=dict)

    def plants(self, extra_samples: float = 0) -> list[Any]:
        delays = self.dead_time + extra_samples * self.dt
        gain = self.y_unit / self.u_unit
        return [
            nc.plants.TransferFunction(np.multiply(num, gain), den, delay, u0=self.u0, y0=self.y0)
            for (num, den), delay in zip(self.models, delays, strict=True)
        ]

    def gains(self) -> list[Any]:
        return [gain * self.u_unit / self.y_unit for gain in (self.kp, self.ki, self.kd)]

    def settings(self) -> dict[str, Any]:
        """The arguments that every controller takes."""
        reach = 8 * self.u_scale * abs(self.u_unit)
        limits = self.u0 - reach, self.u0 + reach
        return {"dt": self.dt / self.rate, "limits": limits, "u0": self.u0, "dtype": self.dtype}


def _gathered(rows: list[dict[str, Any]]) -> Loops:
    def column(name: str) -> Any:
        return np.array([row[name] for row in rows], float)

    return Loops(
        [row["name"] for row in rows],
        [(row["num"], row["den"]) for row in rows],
        column("delay_samples") * column("dt"),
        *map(column, ["dt", "kp", "ki", "kd", "u_scale", "apparent_delay"]),
    )


def batch(every: int = 1) -> Loops:
    """134 plants after the test batch of Åström and Hägglund, with AMIGO gains."""
    return _gathered(json.loads(BATCH.read_text())[::every])


def fresh(count: int = 134, seed: int = 0) -> Loops:
    """Random plants, each with its own gain, time unit and sample rate, and AMIGO gains."""
    random = np.random.default_rng(seed)
    return _gathered([_random_plant(random, f"random {i}") for i in range(count)])


def _random_plant(random: np.random.Generator, name: str) -> dict[str, Any]:
    """One to four lags and a dead time; some also resonate, respond inversely or integrate."""
    from scipy import signal

    def spread(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    lags = [spread(0.1, 30), *(spread(0.05, 1) for _ in range(random.integers(4)))]
    num, den = np.ones(1), np.poly(-1 / np.array(lags)) * np.prod(lags)
    if random.random() < 0.2:
        period, damping = spread(0.1, 0.7), random.uniform(0.5, 0.9)
        den = np.polymul(den, [period**2, 2 * damping * period, 1])
    if len(lags) > 2 and random.random() < 0.3:
        num = np.array([-random.uniform(0.1, 0.7) * sorted(lags)[-2], 1])
    dead_time = spread(0.1, 2)

    t = np.linspace(0, 3 * den[-2], 3000)
    y = signal.step((num, den), T=t)[1]
    if random.random() < 0.15:
        delay = dead_time + den[-2] - np.polyder(num).sum()
        den, kp, integral_time, derivative_time = [*den, 0], 0.45 / delay, 8 * delay, delay / 2
        u_scale = kp
    else:
        slopes = np.gradient(y, t)
        steepest = slopes.argmax()
        start = t[steepest] - y[steepest] / slopes[steepest]
        delay, lag = dead_time + start, t[(y > 0.63).argmax()] - start
        kp = 0.2 + 0.45 * lag / delay
        integral_time = delay * (0.4 * delay + 0.8 * lag) / (delay + 0.1 * lag)
        derivative_time = 0.5 * delay * lag / (0.3 * delay + lag)
        u_scale = max(kp, 1)

    # Tuning is for the delay that the controller sees, which is a sample longer.
    dt, gain, second = delay / random.uniform(7, 12), spread(1e-3, 1e3), spread(1e-3, 1e3)
    kp *= delay / (delay + dt) / gain
    return {
        "name": name,
        "num": gain * num * second ** np.arange(len(num))[::-1],
        "den": den * second ** np.arange(len(den))[::-1],
        "delay_samples": dead_time / dt,
        "dt": dt * second,
        "apparent_delay": (delay + dt) * second,
        "kp": kp,
        "ki": kp / (integral_time * second),
        "kd": kp * derivative_time * second,
        "u_scale": u_scale / gain,
    }


def tuned(every: int = 4) -> Loops:
    """Part of the batch with the gains, filters and setpoint weights of `nc.tune`."""
    loops = batch(every)
    made = [nc.tune(plant, dt=dt) for plant, dt in zip(loops.plants(), loops.dt, strict=True)]
    kp, ki, kd = np.transpose([controller.gains for controller in made])
    names = ["setpoint_weight", "derivative_filter"]
    options = {name: [getattr(controller, name) for controller in made] for name in names}
    return replace(loops, kp=kp, ki=ki, kd=kd, options=options)


def _told(factor: float) -> Loops:
    loops = batch()
    return replace(loops, delay=loops.delay * factor)


CASES: dict[str, Callable[[], Loops]] = {
    "batch": batch,
    "fresh": fresh,
    "fine": lambda: replace(batch(), rate=4),
    "coarse": lambda: replace(batch(), rate=0.5),
    "200-samples": lambda: replace(batch(every=9), rate=200 / 9),
    "pi": lambda: replace(batch(), kd=0 * batch().kd),
    "tuned": tuned,
    "raw-units": lambda: replace(batch(), y_unit=850, y0=29315, u_unit=2e-3, u0=0.012),
    "negative": lambda: replace(batch(), u_unit=-1),
    "float32": lambda: replace(batch(), dtype=np.float32),
    "delay-short": lambda: _told(0.5),
    "delay-long": lambda: _told(1.5),
    "delay-absent": lambda: replace(batch(), delay=None),
}
