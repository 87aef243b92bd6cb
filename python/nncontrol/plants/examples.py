"""The nonlinear plants of the textbooks."""

from __future__ import annotations

from dataclasses import dataclass

from ..binding import checks
from .base import RunningPlant

EXAMPLES = ("time_varying", "cubic", "delayed_cubic", "rational", "sine", "third_order", "two_loop")
CONTINUOUS = ("pendulum", "bilinear")


@dataclass(frozen=True)
class Example:
    """A textbook's difference equation, by name. Below, y1 is y(k-1), u2 is u(k-2), and so on.

    ================  ==========================================================================
    "time_varying"    ``1.2 (1 - 0.8 exp(-0.1 k)) y1 / (1 + y1²) + u1``
    "cubic"           ``u1³ + y1 / (1 + y1²)``
    "delayed_cubic"   ``u2³ + u3³ + (0.8 + y1³) / (1 + y1² + y2⁴)``
    "rational"        ``(u1 - 0.1 y1) / (1 + y1²)``
    "sine"            ``0.8 sin(y1) + 15 u1``
    "third_order"     ``(y1 y2 y3 u2 (y3 - 1) + u1) / (1 + y2² + y3²)``
    "two_loop"        ``(0.8 y1 + u2 + 0.2 v3) / (1 + y1)²`` and, with input v and output w,
                      ``(0.9 w1 + 0.3 u3 + v2) / (1 + w1)²``
    ================  ==========================================================================
    """

    name: str

    def __post_init__(self) -> None:
        checks.choice("name", self.name, EXAMPLES)

    def start(self, dt: float = 1.0) -> RunningPlant:
        """The plant at k = 1, with all earlier signals zero. It has no sample time of its own."""
        plant = RunningPlant._of("example", (EXAMPLES.index(self.name),))
        if self.name == "delayed_cubic":
            plant._set(y=(0.8, 0.0, 0.0))
        return plant


def continuous(
    name: str, dt: float, parameters: tuple[float, ...], state: tuple[float, float], substeps: int
) -> RunningPlant:
    """A plant of plants/continuous.h."""
    padded = parameters + (0.0,) * (8 - len(parameters))
    plant = RunningPlant._of(
        "continuous", (CONTINUOUS.index(name),), dt=dt, parameters=padded, substeps=substeps
    )
    plant._set(y=state)
    return plant


@dataclass(frozen=True)
class Pendulum:
    """An inverted pendulum on a cart pushed by u. Its outputs are the angle and its rate.

    Each sample is `substeps` classical Runge-Kutta steps.
    """

    cart_mass: float = 1.0
    pole_mass: float = 0.1
    half_length: float = 0.5
    state: tuple[float, float] = (0.0, 0.0)
    substeps: int = 1

    def start(self, dt: float) -> RunningPlant:
        names = ("cart_mass", "pole_mass", "half_length")
        parameters = tuple(checks.positive(name, getattr(self, name)) for name in names)
        return continuous("pendulum", dt, parameters, self.state, self.substeps)


@dataclass(frozen=True)
class Bilinear:
    """``y'' = coefficient y y' + u``. Its outputs are y and y', integrated as in `Pendulum`."""

    coefficient: float = 10.0
    state: tuple[float, float] = (0.0, 0.0)
    substeps: int = 1

    def start(self, dt: float) -> RunningPlant:
        return continuous("bilinear", dt, (self.coefficient,), self.state, self.substeps)
