"""The nonlinear plants of the textbooks."""

from __future__ import annotations

from dataclasses import dataclass

from ..binding import checks
from .base import RunningPlant

EXAMPLES = ("time_varying", "cubic", "delayed_cubic", "rational", "sine", "third_order", "two_loop")
CONTINUOUS = ("pendulum", "bilinear", "maglev", "reactor")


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


@dataclass(frozen=True)
class Maglev:
    """A magnet floating at height y above a coil that carries the current u.

    ``mass y'' = -9.8 mass + field u |u| / y - friction y'``, and it lands at y = 0.05. Its outputs
    are y and y'. By default it starts at rest at the height that a current of 2 holds.
    """

    field: float = 15.0
    friction: float = 12.0
    mass: float = 3.0
    state: tuple[float, float] = (20 / 9.8, 0.0)
    substeps: int = 10

    def start(self, dt: float) -> RunningPlant:
        names = ("field", "friction", "mass")
        parameters = tuple(checks.positive(name, getattr(self, name)) for name in names)
        return continuous("maglev", dt, parameters, self.state, self.substeps)


@dataclass(frozen=True)
class Reactor:
    """A stirred tank of 100 l with an exothermic reaction, cooled by a flow of u l/min.

    Its outputs are the concentration c in mol/l and the temperature T in K; time is in minutes::

        rate = 7.2e10 exp(-1e4 / T) c
        c' = flow (feed - c) / 100 - rate
        T' = (flow (feed_temperature - T) + u (1 - exp(-700 / u)) (coolant_temperature - T)) / 100
             + 200 rate

    By default it starts at rest under u = 100. It rings more as u rises, and is unstable above 111.
    """

    flow: float = 100.0
    feed: float = 1.0
    feed_temperature: float = 350.0
    coolant_temperature: float = 350.0
    state: tuple[float, float] = (0.0882316, 441.21838)
    substeps: int = 10

    def start(self, dt: float) -> RunningPlant:
        names = ("flow", "feed", "feed_temperature", "coolant_temperature")
        flow, *supply = (checks.positive(name, getattr(self, name)) for name in names)
        parameters = (flow / 100, *supply, 7.2e10, 1e4, 200.0, 100.0)
        return continuous("reactor", dt, parameters, self.state, self.substeps)
