"""How far a loop is from instability, and how well it rejects a load."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from .loop import (
    Array,
    Gains,
    Response,
    Sampled,
    StepResponses,
    below_the_loop,
    frequencies,
    integrator_phase,
    is_stable,
    noise_gain,
    settling_span,
)

OVERSHOOT = 0.1  # the most that a tuned setpoint response should have


@dataclass(frozen=True)
class Margins:
    """The robustness of a linear loop; for a family of plants, the worst of each figure.

    An unstable loop has no margins: its gain margins are 1, its phase and delay margins 0, and
    its peaks, noise gain and IAE infinite.

    Attributes
    ----------
    stable : bool
    peak_sensitivity, peak_complementary : float
        The largest ``|1 / (1 + L)|`` and ``|L / (1 + L)|``.
    gain_margin, lower_gain_margin : float
        The factors by which the plant's gain may grow, and shrink.
    phase_margin : float
        In degrees.
    delay_margin : float
        The dead time that may be added, in time units.
    crossover : float
        The lowest frequency at which ``|L| = 1``, in radians per time unit; 0 if there is none.
    noise_gain : float
        The rms of the output u for white measurement noise of rms 1.
    load_iae : float
        The integral of ``|e|`` after a unit step of load at the plant's input.
    """

    stable: bool = False
    peak_sensitivity: float = math.inf
    peak_complementary: float = math.inf
    gain_margin: float = 1.0
    lower_gain_margin: float = 1.0
    phase_margin: float = 0.0
    delay_margin: float = 0.0
    crossover: float = 0.0
    noise_gain: float = math.inf
    load_iae: float = math.inf

    def as_dict(self) -> dict[str, float]:
        """Return the figures by name."""
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        if not self.stable:
            return "the loop is unstable"
        return (
            f"peak sensitivity  {self.peak_sensitivity:.3g}\n"
            f"gain margin       {self.gain_margin:.3g}\n"
            f"phase margin      {self.phase_margin:.3g} degrees\n"
            f"delay margin      {self.delay_margin:.3g}\n"
            f"crossover         {self.crossover:.3g} rad per time unit\n"
            f"noise gain        {self.noise_gain:.3g}\n"
            f"load IAE          {self.load_iae:.3g}"
        )


def worst_margins(plants: list[Sampled], gains: Gains, dt: float) -> Margins:
    each = [_margins(plant, gains, dt).as_dict() for plant in plants]
    larger_is_worse = ("peak_sensitivity", "peak_complementary", "noise_gain", "load_iae")
    worst = {
        name: (max if name in larger_is_worse else min)(one[name] for one in each)
        for name in each[0]
    }
    return Margins(bool(worst.pop("stable")), **worst)


def setpoint_weight(plants: list[Sampled], gains: Gains) -> float:
    """Return the weight with the least setpoint IAE among those that hardly overshoot.

    Gains that reject loads well overshoot a setpoint step, by a third on a slow plant. The weight
    takes that out and leaves the loop's margins as they are.
    """
    weights = np.linspace(0, 1, 21)
    iae, overshoot = np.zeros((2, len(weights)))
    for plant in plants:
        steps = StepResponses(plant, settling_span(plant, gains), 4096)
        from_setpoint = weights[:, None] * gains.kp - gains.ki / np.expm1(-1j * steps.w)
        closed = steps.plant / (1 + steps.plant * gains.response(steps.w))
        error = steps.of(1 - closed * from_setpoint)
        iae += np.log(np.abs(error).sum(axis=1))
        overshoot = np.maximum(overshoot, -error[:, : steps.size // 2].min(axis=1))
    allowed = overshoot <= max(OVERSHOOT, overshoot.min() + 0.01)
    return round(float(weights[np.argmin(np.where(allowed, iae, np.inf))]), 2)


def apparent_delay(plant: Sampled) -> float:
    """Return the dead time, in samples, of a first-order lag with the plant's ultimate point."""
    w = frequencies([plant], plant.slowest / 100, 100)
    response = plant.sign * plant.undelayed(w)
    lag = plant.delay * w - np.unwrap(np.angle(response))
    if not -0.1 < lag[0] < 0.75 * np.pi or lag.max() < 0.999 * np.pi:  # no lag is like this plant
        return plant.delay + 1.0
    k = np.argmax(lag >= 0.999 * np.pi)
    of_the_pole = math.acos(min(abs(response[k] / response[0]), 1.0))
    return max(float((np.pi - of_the_pole) / w[k]), plant.delay + 1.0)


def _margins(plant: Sampled, gains: Gains, dt: float) -> Margins:
    w = np.union1d(
        frequencies([plant], below_the_loop(plant, gains), 1000),
        np.linspace(0, np.pi, min(16 * plant.delay + 2, 2_000_000))[1:],
    )
    controller = gains.response(w)
    loop = plant.response(w) * controller
    denominator = plant.pole_phase(w) * (integrator_phase(w) if gains.ki else 1)
    if not is_stable(1 + loop, denominator):
        return Margins()

    opposed = -_at_zeros(loop.imag, loop).real
    opposed = np.append(opposed, -loop[-1].real)  # L is real at the Nyquist frequency
    if not gains.ki and abs(loop[0].imag) < 0.01 * abs(loop[0]):
        opposed = np.append(opposed, -loop[0].real)
    level = np.abs(loop) - 1
    crossovers = _at_zeros(level, w.astype(complex)).real
    phases = np.angle(-_at_zeros(level, loop))
    steps = StepResponses(plant, 4 * settling_span(plant, gains), 1 << 15) if gains.ki else None
    return Margins(
        stable=True,
        peak_sensitivity=float(1 / np.abs(1 + loop).min()),
        peak_complementary=float(np.abs(loop / (1 + loop)).max()),
        gain_margin=float(np.min(1 / opposed[(opposed > 0) & (opposed < 1)], initial=np.inf)),
        lower_gain_margin=float(np.min(opposed[(opposed > 1) & (opposed < 1e6)], initial=np.inf)),
        phase_margin=float(np.degrees(np.abs(phases).min(initial=np.inf))),
        delay_margin=float(np.min(phases % (2 * np.pi) / crossovers, initial=np.inf) * dt),
        crossover=float(crossovers[0] / dt) if len(crossovers) else 0.0,
        noise_gain=float(noise_gain(controller, 1 + loop, w)),
        load_iae=float(steps.load_iae(gains) * dt) if steps else math.inf,
    )


def _at_zeros(signal: Array, values: Response) -> Response:
    """Interpolate `values` wherever `signal` changes sign."""
    k = np.flatnonzero((signal[:-1] > 0) != (signal[1:] > 0))
    return np.asarray(
        values[k] + (values[k + 1] - values[k]) * signal[k] / (signal[k] - signal[k + 1])
    )
