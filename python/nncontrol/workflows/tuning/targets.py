"""Models and plants of every kind as families of sampled linear plants."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ...binding import checks
from ...models import LinearModel, Model
from ...plants import Difference, LinearPlant, as_plant
from ...plants.base import require_sample_time
from .loop import Array, Sampled

# A nonlinear model is linearised at these shares of the range that its output covered.
OPERATING_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
FAINT = 0.01  # of the peak of the impulse response
MOST_POLES = 2000


class Target(NamedTuple):
    """What `tune` needs to know of one plant."""

    plants: list[Sampled]
    u0: float  # the input at which it rests
    noise: float = 0.0  # of its measurement
    input_span: float = math.inf


def listed(plant: Any) -> list[Any]:
    if hasattr(plant, "plants"):  # a sweep's table
        plant = plant.plants()
    plants = list(plant) if isinstance(plant, list | tuple) else [plant]
    if not plants:
        raise ValueError("the list of plants is empty")
    return [as_plant(each) for each in plants]


def sample_time(plants: list[Any], dt: float | None) -> float:
    """Return `dt`, or else the plants' own; a sampled plant that states none counts in samples."""
    if dt is not None:
        return checks.positive("dt", dt)
    stated = [plant.dt for plant in plants if getattr(plant, "dt", None)]
    if not stated and any(isinstance(p, LinearPlant) and not hasattr(p, "dt") for p in plants):
        raise ValueError("a continuous plant needs dt, the controller's sample time")
    return float(stated[0]) if stated else 1.0


def target(plant: Any, dt: float, operating_point: Any, path: tuple[int, int]) -> Target:
    if isinstance(plant, Model):
        require_sample_time(plant.dt, dt)
        return _of_model(plant, dt, operating_point, path)
    if isinstance(plant, LinearModel):
        require_sample_time(plant.dt, dt)
        return Target([_of_linear_model(plant, path)], _item(plant.u, path[1]))
    if not isinstance(plant, LinearPlant):
        raise TypeError(
            "plant must be an identified model, or a linear plant with one input and one output, "
            f"not {type(plant).__name__}; for any other, record a test and identify a model"
        )
    if isinstance(plant, Difference):
        require_sample_time(plant.dt, dt)
        checks.count("the order of a", len(plant.a) - 1, 0, MOST_POLES)
        return Target([Sampled.from_difference(plant.b, plant.a)], plant._point[0])
    form = plant.sampled(dt)
    # One more state holds the last input, for a fraction of a sample's delay and a direct term.
    a = np.pad(np.column_stack([form.A, form.B_late]), ((0, 1), (0, 0)))
    c = np.append(np.eye(len(form.B))[0], form.D)
    return Target([Sampled.from_state_space(a, np.append(form.B, 1), c, form.delay)], form.u0)


def _item(values: Any, index: int) -> float:
    return float(np.ravel(values)[index])


def _of_linear_model(
    model: LinearModel, path: tuple[int, int], radius: float = 1 + 1e-9
) -> Sampled:
    output = checks.count("the output in path", path[0], 0, len(model.C) - 1)
    input = checks.count("the input in path", path[1], 0, model.B.shape[1] - 1)
    delay = int(model.dead_samples[input])
    b, c = model.B[:, input], model.C[output]
    return Sampled.from_state_space(_without_faint_modes(model.A, b, c, radius), b, c, delay)


def _without_faint_modes(a: Array, b: Array, c: Array, radius: float) -> Array:
    """Move to z = 0 the modes beyond `radius` that hardly link u to y.

    A network's spare states leave such modes, unstable or too slow for its data to have shown. They
    are no part of the plant, and no PID could reach them.
    """
    from scipy.linalg import eig

    poles, left, right = eig(a, left=True)
    for k in np.flatnonzero(np.abs(poles) > radius):
        projector = np.outer(right[:, k], left[:, k].conj()) / (left[:, k].conj() @ right[:, k])
        state, peak = b, 0.0
        for _ in range(math.ceil(1 / max(abs(poles[k]) - 1, 1e-3))):  # before the mode has grown
            state, peak = a @ state, max(peak, abs(float(c @ state)))
        if abs(c @ projector @ b) < FAINT * peak:
            a = a - (poles[k] * projector).real
    return a


def _of_model(model: Model, dt: float, operating_point: Any, path: tuple[int, int]) -> Target:
    centre = model.linearize(y=operating_point)
    if model.structure in ("network", "narx"):
        radius = 1 - 10 / max(model.summary.samples, 1000)
        points = [centre, *(_across_the_range(model) if operating_point is None else [])]
        plants = _of_one_sign(points, path, radius)
    else:
        plants = [_of_linear_model(centre, path)]
    rest = centre
    with suppress(ValueError):  # the log may start where the model cannot rest
        rest = model.linearize(y=model.start(dt).y)
    least, most = (_item(bound, path[1]) for bound in model.input_range)
    # A step test's input is constant, and was 0 before it.
    low, high = (least, most) if least < most else (min(least, 0.0), max(most, 0.0))
    u0 = float(np.clip(_item(rest.u, path[1]), 2 * low - high, 2 * high - low))
    return Target(plants, u0, _item(model.noise, path[0]), high - low)


def _across_the_range(model: Model) -> Iterator[LinearModel]:
    """Linearise only where the data reached: a network's slopes mean nothing beyond it."""
    (low, high), (least, most) = model.output_range, model.input_range
    for share in OPERATING_SHARES:
        try:
            linear = model.linearize(y=low + share * (high - low))
        except ValueError:  # an output that was only passed through may have no steady state
            continue
        if np.all((least <= linear.u) & (linear.u <= most)):
            yield linear


def _of_one_sign(points: list[LinearModel], path: tuple[int, int], radius: float) -> list[Sampled]:
    """Keep the sign that most points have: in a dead zone, a network's slope may have either."""
    plants = [_of_linear_model(point, path, radius) for point in points]
    sign = np.sign(sum(plant.sign for plant in plants)) or plants[0].sign
    pairs = zip(points, plants, strict=True)
    if others := sorted(_item(point.y, path[0]) for point, plant in pairs if plant.sign != sign):
        warnings.warn(
            f"the model's gain changes sign near y = {', '.join(f'{y:.4g}' for y in others)}, "
            "where no one PID can work; the gains are for the rest of its range",
            stacklevel=2,
        )
    return [plant for plant in plants if plant.sign == sign]
