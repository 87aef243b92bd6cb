"""`tune` and `margins`."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numpy as np

from ...binding import checks
from ...binding.core import interval
from ...controllers.base import Limits
from ...controllers.pid import PID, PIDFamily
from . import targets
from .analysis import Margins, apparent_delay, setpoint_weight, worst_margins
from .loop import Gains
from .search import best_gains

#: By default, sensor noise may move the actuator by this share of its range (rms).
ACTUATOR_NOISE = 0.02


def tune(
    plant: Any,
    limits: Limits = None,
    *,
    kind: type[PIDFamily] = PID,
    dt: float | None = None,
    max_sensitivity: float = 1.4,
    max_noise_gain: float | None = None,
    derivative: bool = True,
    operating_point: Any = None,
    path: tuple[int, int] = (0, 0),
    u0: float | None = None,
) -> PIDFamily:
    """Return a ready controller, with the gains that best reject a step of load.

    The gains give the least IAE under bounds on peak sensitivity and noise gain. The setpoint
    weight is then chosen to keep overshoot small. The controller's `margins` reports the result.

    Parameters
    ----------
    plant
        An identified `Model`, a `LinearModel`, a `TransferFunction` or `Difference`, or a linear
        system of python-control or scipy.signal. For a list of them, or a table from `sweep`, the
        bounds hold on each.
    limits : (low, high), optional
        The actuator's range.
    kind : class
        `PID`, or a learner of its family, which starts from the gains.
    dt : float, optional
        The sample time. A continuous plant needs it; by default it is the plant's own, or 1.
    max_sensitivity : float
        The bound on ``|1 / (1 + L)|``: 1.2 is cautious and 2 aggressive.
    max_noise_gain : float, optional
        The bound on the rms of u for white measurement noise of rms 1. By default a `Model`'s
        noise may move u by 2% of its range; other plants have no noise, and so no bound.
    derivative : bool
        False gives a PI. So does a plant on which a derivative would gain less than 2%.
    operating_point : float, optional
        The output at which to linearise a `Model`. By default the bounds hold at several points
        across the range of its training data.
    path : (output, input)
        Which loop to close, in a model with several inputs or outputs.
    u0 : float, optional
        The output at the start. By default, that at which the plant rests: for a `Model`, at the
        first output of its training data.

    Raises
    ------
    ValueError
        If no PID meets the bounds. The message gives the nearest that was found.
    """
    if not (isinstance(kind, type) and issubclass(kind, PIDFamily)):
        raise TypeError(f"kind must be a class of the PID family, such as NeuronPID, not {kind!r}")
    bound = checks.positive("max_sensitivity", max_sensitivity)
    checks.require(bound > 1, "max_sensitivity must be greater than 1", max_sensitivity=bound)
    low, high = interval("limits", limits, float)
    checks.require(low < high, "limits must leave the output room to move", low=low, high=high)
    described = targets.listed(plant)
    dt = targets.sample_time(described, dt)
    found = [targets.target(each, dt, operating_point, path) for each in described]
    plants = [sampled for each in found for sampled in each.plants]
    if max_noise_gain is None:
        span = math.inf if limits is None else high - low
        max_noise_gain = min(_tolerable_noise_gain(each, span) for each in found)
    elif max_noise_gain != math.inf:
        max_noise_gain = checks.positive("max_noise_gain", max_noise_gain)

    gains = best_gains(plants, bound, max_noise_gain, bool(derivative))
    settings: dict[str, Any] = {"setpoint_weight": setpoint_weight(plants, gains)}
    if "delay" in inspect.signature(kind).parameters:
        settings["delay"] = max(map(apparent_delay, plants)) * dt
    start = float(np.clip(found[0].u0, low, high)) if u0 is None else u0
    controller = kind(gains.kp, gains.ki / dt, gains.kd * dt + 0.0, dt, limits, start, **settings)
    controller._notes["margins"] = worst_margins(plants, gains, dt).as_dict()
    return controller


def margins(
    controller: PIDFamily,
    plant: Any,
    *,
    operating_point: Any = None,
    path: tuple[int, int] = (0, 0),
) -> Margins:
    """Return the margins of a controller's present gains on a plant, or the worst on several.

    Parameters
    ----------
    controller : PID, or a learner of its family
        It is taken as linear: its limits and its learning play no part.
    plant, operating_point, path
        As for `tune`.
    """
    if not isinstance(controller, PIDFamily):
        raise TypeError(f"controller must be of the PID family, not {type(controller).__name__}")
    if controller._loops:
        raise ValueError("controller must be one controller, not a bank")
    (kp, ki, kd), dt = controller.gains, controller.dt
    found = [targets.target(each, dt, operating_point, path) for each in targets.listed(plant)]
    gains = Gains(kp, ki * dt, kd / dt, controller.derivative_filter / dt)
    return worst_margins([sampled for each in found for sampled in each.plants], gains, dt)


def _tolerable_noise_gain(target: targets.Target, span: float) -> float:
    # Limits that are open, or far wider than the test's input, say little of the actuator's range.
    span = min(span, 10 * target.input_span) if span < math.inf else target.input_span
    return ACTUATOR_NOISE * span / target.noise if target.noise else math.inf
