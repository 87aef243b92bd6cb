"""One test of a loop: what is wrong with the plant, and the signals that it gets."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...binding import checks

Array = NDArray[np.float64]

# After the last setpoint, the loop is left alone for this many holds, to show whether it is stable.
QUIET_HOLDS = 5
SHORTEST_HOLD, MOST_SAMPLES = 8, 50_000_000


class Signals(NamedTuple):
    r: Array
    load: Array
    noise: Array
    gain: Array


def sensor_errors(
    samples: int, noise: float, dropouts: float, spikes: float, spacing: int, seed: int
) -> Array:
    """White noise, a spike of either sign within every `spacing` samples, and NaN where lost."""
    errors = np.zeros(samples)
    if noise:
        errors += np.random.default_rng([seed, 0]).normal(0, noise, samples)
    if spikes:
        starts = np.arange(0, samples, spacing)
        place, side = np.random.default_rng([seed, 1]).random((len(starts), 2)).T
        errors[np.minimum(starts + (place * spacing).astype(int), samples - 1)] += np.copysign(
            spikes, side - 0.5
        )
    if dropouts:
        errors[np.random.default_rng([seed, 2]).random(samples) < dropouts] = np.nan
    return errors


@dataclass(frozen=True, repr=False)
class Case:
    """Everything needed to repeat one run. `str` gives it as a dict that is also JSON.

    The setpoints follow each other, and then comes a quiet spell with no noise or ripple.

    Attributes
    ----------
    setpoints : tuple of float
    hold : int
        The samples for which each setpoint is held.
    gain, lag : float
        Factors on the plant's gain and on its time constants.
    extra_delay : float
        Added to its dead time, in time units.
    parameters : dict
        The arguments of a plant that is given as a function.
    onset : float
        The plant is nominal for this share of the setpoints' time, and then changes at once.
    drift, drift_start, drift_span : float
        A further factor on the gain. It sets in after the share `drift_start` of the setpoints'
        time, and takes the share `drift_span` of what is left.
    loads : tuple of float
        The load at the plant's input, which takes each value halfway through a hold.
    ripple, ripple_period : float
        The amplitude of a sine added to the load, and its period in samples.
    noise, dropouts, spikes : float
        The sensor's deviation, its share of lost samples, and the size of one spike per hold.
    seed : int
        For the sensor.
    """

    setpoints: tuple[float, ...]
    hold: int
    gain: float = 1.0
    lag: float = 1.0
    extra_delay: float = 0.0
    parameters: dict[str, float] = field(default_factory=dict)
    onset: float = 0.0
    drift: float = 1.0
    drift_start: float = 0.0
    drift_span: float = 0.0
    loads: tuple[float, ...] = ()
    ripple: float = 0.0
    ripple_period: float = 0.0
    noise: float = 0.0
    dropouts: float = 0.0
    spikes: float = 0.0
    seed: int = 0

    @classmethod
    def of(cls, given: Case | Mapping[str, Any]) -> Case:
        """A user's case, checked."""
        if not isinstance(given, Case | Mapping):
            raise TypeError(f"case must be a Case or a dict of its fields, not {given!r}")
        case = given if isinstance(given, Case) else cls(**given)
        lists = {
            name: tuple(checks.finite(name, getattr(case, name)).ravel().tolist())
            for name in ("setpoints", "loads")
        }
        case = dataclasses.replace(case, **lists)  # type: ignore[arg-type]
        holds = checks.count("the number of setpoints", len(case.setpoints), 1, 10_000)
        checks.count("the number of loads", len(case.loads), 0, holds)
        checks.count("hold", case.hold, SHORTEST_HOLD, MOST_SAMPLES // (holds + QUIET_HOLDS))
        for name in ("gain", "lag", "drift", *["ripple_period"] * bool(case.ripple)):
            checks.positive(name, getattr(case, name))
        for name in ("onset", "drift_start", "drift_span", "dropouts"):
            share = checks.number(name, getattr(case, name))
            checks.require(0 <= share <= 1, f"{name} must be from 0 to 1", **{name: share})
        return case

    @property
    def active(self) -> int:
        """The samples before the quiet spell."""
        return len(self.setpoints) * self.hold

    @property
    def change(self) -> int:
        """The sample from which the plant is not the nominal one."""
        return round(self.onset * self.active)

    def signals(self) -> Signals:
        active, samples = self.active, self.active + QUIET_HOLDS * self.hold
        k = np.arange(active)
        r, load, noise, gain = np.zeros((4, samples))
        r[:active], r[active:] = np.repeat(self.setpoints, self.hold), self.setpoints[-1]
        for i, level in enumerate(self.loads):
            load[i * self.hold + self.hold // 2 :] = level
        if self.ripple:
            load[:active] += self.ripple * np.sin(2 * np.pi / self.ripple_period * k)
        sensor = self.noise, self.dropouts, self.spikes
        noise[:active] = sensor_errors(active, *sensor, self.hold, self.seed)
        gain[: self.change], gain[self.change :] = 1, self.gain
        if self.drift != 1:
            start = self.drift_start * active
            end = start + max(self.drift_span * (active - start), 1)
            gain *= np.interp(np.arange(samples), [start, end], [1, self.drift])
        return Signals(r, load, noise, gain)

    def as_dict(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        plain = vars(Case((), 0))
        return {name: value for name, value in vars(self).items() if value != plain[name]}

    def __str__(self) -> str:
        return json.dumps(self.as_dict())

    def __repr__(self) -> str:
        return f"Case({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"
