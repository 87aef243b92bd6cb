"""A sampled plant under a PID, in the frequency domain.

Time is counted in samples here: a frequency w is in radians a sample, and q = exp(-jw) is a delay
of one sample. The controller is the one that the core runs,

    C = kp + ki / (1 - q) + kd (1 - q) / (1 + Tf (1 - q)).

The last axis of an array is frequency, so that one call judges many candidates.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Response = NDArray[np.complex128]

FILTER_RATIO = 10.0  # the family's default: Tf = kd / (10 kp)
INTEGRATOR = 1e-5  # a pole this close to 1 is taken to integrate


@dataclass(frozen=True)
class Sampled:
    """A linear plant with one input and one output: `undelayed` behind `delay` samples."""

    undelayed: Callable[[Array], Response]
    poles: Response
    delay: int

    @classmethod
    def from_state_space(cls, a: Array, b: Array, c: Array, delay: int) -> "Sampled":
        """From x(k+1) = a x(k) + b u(k - delay), y = c x."""
        from scipy.linalg import matrix_balance, schur

        # Finely sampled, a is nearly the identity, which would hide how its states are scaled.
        change, scaling = matrix_balance(a - np.eye(len(a)))
        triangle, basis = schur(change, output="complex")
        triangle += np.eye(len(a))
        into, out = basis.conj().T @ np.linalg.solve(scaling, b), c @ scaling @ basis

        def undelayed(w: Array) -> Response:
            z = np.exp(1j * w)
            x = np.zeros((len(into), len(w)), complex)
            for i in reversed(range(len(into))):
                x[i] = (into[i] + triangle[i] @ x) / (z - triangle[i, i])
            return np.asarray(out @ x)

        return cls(undelayed, np.diag(triangle), delay)

    @classmethod
    def from_difference(cls, b: Array, a: Array) -> "Sampled":
        """From coefficients in powers of q."""
        delay = int(np.argmax(b != 0))

        def undelayed(w: Array) -> Response:
            q = np.exp(-1j * w)
            return np.asarray(np.polyval(b[delay:][::-1], q) / np.polyval(a[::-1], q))

        return cls(undelayed, np.roots(a).astype(complex), delay)

    def response(self, w: Array) -> Response:
        return np.asarray(self.undelayed(w) * np.exp(-1j * self.delay * w))

    def pole_phase(self, w: Array) -> Response:
        """Return the direction of the denominator, the product of (1 - pole q)."""
        return np.asarray(np.exp(1j * np.angle(1 - np.outer(self.poles, np.exp(-1j * w))).sum(0)))

    @cached_property
    def slowest(self) -> float:
        """Return a frequency below any crossover worth having."""
        rates = np.abs(1 - np.abs(self.poles[np.abs(1 - self.poles) > INTEGRATOR]))
        lag = 1 + self.delay + np.sum(1 / np.maximum(rates, INTEGRATOR))
        return min(0.02 / float(lag), 1e-4 if len(rates) < len(self.poles) else 1.0)

    @cached_property
    def sign(self) -> int:
        """Return the sign that a PID's gains must have, that of the numerator at w = 0; or 0."""
        w = np.array([self.slowest / 100])
        numerator = (self.response(w) * self.pole_phase(w))[0]
        return int(np.sign(numerator.real)) if abs(numerator.real) > abs(numerator.imag) else 0

    def resonances(self) -> Array:
        """Return frequencies across each sharp peak, which a coarse grid would step over."""
        sharp = self.poles[np.angle(self.poles) > 10 * np.abs(1 - np.abs(self.poles))]
        widths = np.maximum(np.abs(1 - np.abs(sharp)), 1e-7)
        offsets = np.sinh(np.linspace(-3.5, 3.5, 40))
        return np.asarray((np.angle(sharp)[:, None] + widths[:, None] * offsets).ravel())


class Gains(NamedTuple):
    """Per-sample gains: kp, ki dt, kd / dt, Tf / dt. Numbers, or columns of candidates."""

    kp: Array | float
    ki: Array | float
    kd: Array | float
    filter_time: Array | float

    @classmethod
    def from_times(cls, kp: Array | float, ti: Array | float, td: Array | float) -> "Gains":
        return cls(kp, kp / ti, kp * td, td / FILTER_RATIO)

    def response(self, w: Array) -> Response:
        change = -np.expm1(-1j * w)
        derivative = self.kd * change / (1 + self.filter_time * change)
        return np.asarray(self.kp + self.ki / change + derivative)


def frequencies(plants: list[Sampled], lowest: float, per_decade: int) -> Array:
    count = math.ceil(per_decade * math.log10(math.pi / lowest))
    w = np.concatenate([np.geomspace(lowest, math.pi, count), *(p.resonances() for p in plants)])
    return np.unique(w[(w >= lowest) & (w <= math.pi)])


def is_stable(return_difference: Response, denominator: Response) -> NDArray[np.bool_]:
    """Nyquist's test, given 1 + L and the direction of the open loop's denominator.

    Their product is the characteristic polynomial in q. The loop is stable when that starts
    positive at w = 0 and has made no net turn by w = pi.
    """
    polynomial = return_difference * denominator
    start = np.angle(polynomial[..., 0])
    turn = np.angle(polynomial[..., 1:] * polynomial[..., :-1].conj()).sum(axis=-1)
    return np.asarray((np.abs(start) < 0.75 * np.pi) & (np.abs(start + turn) < 0.5 * np.pi))


def integrator_phase(w: Array) -> Response:
    """Return the direction of 1 - q."""
    return np.asarray(np.exp(0.5j * (np.pi - w)))


def noise_gain(controller: Response, return_difference: Response, w: Array) -> Array:
    """Return the rms of u for white measurement noise of rms 1: the 2-norm of C / (1 + L)."""
    power = np.abs(controller / return_difference) ** 2
    area = ((power[..., 1:] + power[..., :-1]) * np.diff(w)).sum(axis=-1) / 2
    return np.asarray(np.sqrt(area / np.pi))


class StepResponses:
    """Step responses by inverse FFT, at a cost that no fine sampling or long delay raises.

    `duration`, in samples, must outlast the response. A slow loop is seen at a coarser step.
    """

    def __init__(self, plant: Sampled, duration: float, points: int) -> None:
        wanted = 1 << math.ceil(math.log2(max(duration, 256)))
        self.size = min(wanted, 2 * points)
        self.stride = wanted // self.size
        self.w = 2 * np.pi * (np.arange(self.size // 2) + 0.5) / wanted  # half a bin off the pole
        self.plant = plant.response(self.w)
        self._step = -1 / np.expm1(-1j * self.w)
        self._shift = 2 * np.exp(1j * np.pi * np.arange(self.size) / self.size) / self.stride

    def of(self, transfer: Response) -> Array:
        """Return the step response of a transfer function that blocks constants."""
        return np.asarray((np.fft.ifft(transfer * self._step, self.size) * self._shift).real)

    def load_iae(self, gains: Gains) -> Array:
        """Return the sum of |y| after a unit step of load at the plant's input."""
        error = self.of(self.plant / (1 + self.plant * gains.response(self.w)))
        return np.asarray(np.abs(error).sum(axis=-1) * self.stride)


def below_the_loop(plant: Sampled, gains: Gains) -> float:
    """Return a frequency low enough for the integral to rule the loop."""
    w = np.array([plant.slowest / 100])
    while gains.ki and w[0] > 1e-14:
        size = max(float(np.abs(plant.response(w)[0])), 1e-300)
        if np.abs(gains.ki) > 10 * w[0] * (np.abs(gains.kp) + 1 / size):
            break
        w /= 10
    return float(w[0])


def settling_span(plant: Sampled, gains: Gains) -> float:
    """Return a number of samples that outlasts the loop's response to a load."""
    w = frequencies([plant], below_the_loop(plant, gains) / 10, 20)
    response = plant.response(w)
    spectrum = np.abs(response / (1 + response * gains.response(w)) / np.expm1(-1j * w))
    corner = w[np.argmax(np.abs(spectrum / spectrum[0] - 1) > 0.1)]
    return float(12 / corner + 8 * plant.delay)
