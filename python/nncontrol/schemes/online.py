"""What the schemes that learn online share: their units and their networks."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import reading, setting
from ..binding.core import interval, port_settings
from ..controllers.base import Controller, Limits
from ..networks.base import Network
from ..networks.mlp import MLP
from ..networks.rbf import RBF

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


def centre_and_half(name: str, pair: Limits) -> tuple[float, float]:
    """The middle and half the width of a range that must be closed at both ends."""
    low, high = interval(name, pair, float)
    message = f"{name} gives the scheme its units, so it must be a finite (low, high), low < high"
    checks.require(1e-15 < high - low < 1e15, message, **{name: str(pair)})
    return (low + high) / 2, (high - low) / 2


def pole_of(time_constant: float, dt: float) -> float:
    """The pole of a first-order reference model."""
    lag, dt = checks.number("time_constant", time_constant), checks.positive("dt", dt)
    message = "time_constant must be from 0 to a million samples"
    checks.require(0 <= lag <= 1e6 * dt, message, time_constant=lag, dt=dt)
    return math.exp(-dt / lag) if lag else 0.0


def grid(inputs: int, each: int) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes and fields of an RBF whose units cover ±1 evenly, `each` along every input."""
    axis = np.linspace(-1, 1, checks.count("units", each, 2, 128))
    centres = np.array(list(itertools.product(axis, repeat=inputs)))
    widths = np.full(len(centres), 0.7 * (axis[1] - axis[0]))
    return (inputs, len(centres), 0), {"centres": centres, "widths": widths}


def silent_mlp(hidden: Sequence[int], seed: int | None, dtype: DTypeLike) -> MLP:
    """An MLP of four inputs whose output starts at zero."""
    if np.ndim(hidden) != 1:
        raise TypeError(f"hidden must be a sequence of widths, such as (16,), not {hidden!r}")
    network = MLP([4, *hidden, 1], seed=seed, dtype=dtype)
    *inner, last = network.weights
    # Glorot's weights leave the first layer almost linear over ±1, and with no bias it is odd.
    inner[:1] = [np.clip(3 * first, -2, 2) for first in inner[:1]]
    network.weights = [*inner, 0 * last]
    spread = [np.linspace(-1, 1, width) for width in hidden[:1]]
    network.biases = [*spread, *network.biases[len(spread) :]]
    return network


def nested(
    name: str, network: Network, inputs: int, kinds: tuple[type[MLP | RBF], ...] = (MLP, RBF)
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes of a user's network, and the values of its fields."""
    if not isinstance(network, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"{name} must be an {wanted}, not {type(network).__name__}")
    if (network.inputs, network.outputs) != (inputs, 1):
        raise ValueError(
            f"{name} must have {inputs} inputs and 1 output, "
            f"not {network.inputs} and {network.outputs}"
        )
    part = ""
    if isinstance(network, RBF):
        part = "rbf."
        if network.rate is None or network.bias or np.any(network.scales != 1):
            raise ValueError(f"{name} must be the textbook's RBF: a given rate, no bias, no scales")
    fields = (f.name for f in network._layout.fields if f.role == "setting")
    values = {f.removeprefix(part): network._get(f) for f in fields if f.startswith(part)}
    return network._layout.sizes, values


def approximator(
    name: str, part: str, network: Network, inputs: int
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes and fields of the `nn_approximator` at `part` that is a copy of this network."""
    kind = "rbf" if isinstance(network, RBF) else "mlp"
    return twice(part, kind, *nested(name, network, inputs))


def twice(
    part: str, kind: str, sizes: tuple[int, ...], values: dict[str, Any]
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """An `nn_approximator` holds its network as it is, and as it started."""
    now, start = (prefixed(f"{part}.{kind}.{i}", values) for i in range(2))
    return (int(kind == "rbf"), *sizes, *sizes), now | start


def prefixed(part: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{part}.{name}": value for name, value in values.items()}


class Scheme(Controller):
    """A controller that holds networks."""

    __slots__ = ()

    def _network_at(self, part: str) -> Any:
        """A copy of the network at `part`, or of the one in the approximator there."""
        values = self._values(f"{part}.")
        if "is_rbf" in values:
            part += ".rbf.0" if values["is_rbf"] else ".mlp.0"
            values = self._values(f"{part}.")
        if "centres" in values:
            kept = ("weights", "rate", "momentum", "second_momentum", "moves_units")
            options = {name: values[name] for name in kept}
            return RBF(values["centres"], abs(values["widths"]), dtype=self.dtype, **options)
        fields = (f for f in self._layout.fields if f.name.startswith(f"{part}."))
        sizes = tuple(self._get(f.name) for f in fields if f.role == "size")
        network = MLP._blank(sizes, self.dtype, 0)
        network._restore_values(values)
        return network


def online_settings(
    y_range: Limits,
    dt: float,
    limits: Limits,
    u0: float,
    sign: int | None,
    slope: float | None,
    time_constant: float,
    rate: float,
    dtype: DTypeLike,
) -> dict[str, Any]:
    """The arguments of `OnlineScheme` as fields of an `nn_online`."""
    settings = port_settings(dt, limits, u0, dtype)
    y_centre, y_half = centre_and_half("y_range", y_range)
    u_centre, u_half = centre_and_half("limits", limits)
    checks.require(sign in (None, 1, -1), "sign must be 1 or -1", sign=sign)
    slope = (sign or 1) * y_half / u_half if slope is None else checks.number("slope", slope)
    scaled = abs(slope) * u_half / y_half
    message = "slope must be within a factor of a million of the width of y_range over the limits'"
    checks.require(1e-6 <= scaled <= 1e6, message, slope=slope)
    checks.require(slope * (sign or slope) > 0, "sign and slope disagree", sign=sign, slope=slope)
    return settings | {
        "y_centre": y_centre,
        "per_y": 1 / y_half,
        "u_centre": min(max(checks.number("u0", u0), u_centre - u_half), u_centre + u_half),
        "u_unit": math.copysign(u_half, slope),
        "loop.slope": scaled,
        "loop.pole": pole_of(time_constant, dt),
        "loop.rate": rate,
    }


class OnlineScheme(Scheme):
    """The guarded schemes for a plant that answers within a sample; `r` is wanted next sample.

    Parameters
    ----------
    y_range : (low, high)
        The range that the setpoint moves in.
    dt : float
        The time between samples.
    limits : (low, high)
        Bounds on the output. With `y_range` they give the scheme its units, so give the real ones.
    u0 : float
        The output at the start, for taking over a running plant.
    sign : {1, -1}
        -1 if the plant's output falls when its input rises.
    slope : float, optional
        Roughly how far y moves in one sample per unit of u, with its sign. Without it the scheme
        starts as if the whole range of u crossed `y_range` in one sample.
    time_constant : float
        Of the first-order reference model that y should follow; 0 for none.
    rate : float
        From 0 to 1: the share of an error that one sample's learning takes out.
    dtype : float64 or float32
    """

    __slots__ = ()
    _lead = 1

    rate = setting("loop.rate", "The share of an error that one sample's learning takes out.")
    boldness = reading("boldness", "1, or less where oscillation made the scheme back off.")

    def _slope_from(self, scaled: float) -> float:
        return float(scaled / self._get("per_y") / self._get("u_unit"))


def vector(name: str, values: Any, length: int) -> NDArray[Any]:
    """One number for all, or `length` of them."""
    array = checks.finite(name, values)
    if array.shape not in ((), (length,)):
        raise ValueError(f"{name} must be one number or {length}, not have shape {array.shape}")
    return np.broadcast_to(array, length)
