"""`verify`: from a user's ranges and requirements to a search."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...binding import checks
from ...controllers.base import Controller
from ...models import Model
from ..sweeps.study import is_maker, runs_in_banks
from .case import MOST_SAMPLES, QUIET_HOLDS, SHORTEST_HOLD, Case
from .report import Verification
from .requirements import Judge
from .rig import Rig, frozen
from .search import Search
from .space import Between, Range, Space

USUAL_WORSE_BY = 1.25
# The wide pass has about this many samples by default, in a number of cases within these bounds.
_USUAL_WORK, _USUAL_CASES = 8_000_000, (32, 512)


def verify(
    controller: Controller,
    plant: Any,
    *,
    gain: Between = 1.0,
    lag: Between = 1.0,
    extra_delay: Between = 0.0,
    parameters: Mapping[str, Between] | None = None,
    sudden: bool = False,
    drift: Between = 1.0,
    setpoints: Between | None = None,
    load: float = 0.0,
    ripple: float = 0.0,
    noise: float = 0.0,
    dropouts: float = 0.0,
    spikes: float = 0.0,
    bounded: bool = True,
    overshoot: float | None = None,
    settling_time: float | None = None,
    effort: float | None = None,
    baseline: Controller | None = None,
    worse_by: float | None = None,
    hold: float | None = None,
    steps: int = 12,
    cases: int | None = None,
    seed: int | None = 0,
    case: Case | Mapping[str, Any] | None = None,
) -> Verification:
    """Search the plant's uncertainty for a run in which the controller breaks a requirement.

    In a test, write ``nc.verify(...).check()``. Each run is on a copy of the controller as it is
    now: `steps` setpoints, then a quiet spell that shows whether the loop is stable.

    Parameters
    ----------
    controller : Controller
    plant
        The nominal plant or model, or a function of `parameters` that returns a plant.
    gain, lag : (low, high)
        Factors on the plant's gain and on its time constants.
    extra_delay : (low, high)
        Added to its dead time, in time units.
    parameters : {name: (low, high)}
        For a plant that is a function. The nominal plant has the middle of each range.
    sudden : bool
        The changes above may also come at once in mid-run, and not only from the start.
    drift : (low, high)
        A further factor that the gain reaches during the run, at any speed.
    setpoints : (low, high)
        By default a model's middle range, or what a quarter of the actuator's room can hold.
    load, ripple : float
        The largest step, and the largest amplitude of a sine, at the plant's input.
    noise, dropouts, spikes : float
        The sensor's largest deviation, share of lost samples, and spike.
    bounded : bool
        Require that the loop neither runs away, keeps oscillating, nor sticks at the wrong limit.
    overshoot : float
        The most allowed, as a share of a step: 0.1 is 10%.
    settling_time : float
        The longest allowed, to within 2% of a step.
    effort : float
        The furthest that the actuator may travel while one setpoint is held.
    baseline, worse_by : Controller, float
        The IAE may be at most `worse_by` times the baseline's in the same case. Either may be
        given alone: the defaults are the controller with its learning frozen, and 1.25.
    hold : float
        How long each setpoint is held, in time units; by default long enough to settle.
    steps, cases, seed : int
        The setpoints in a run, the runs in the wide pass, and the seed of the search.
    case : Case or dict
        Run only this case, as a report gives it.
    """
    controller = _single("controller", controller)
    ranges = {
        "gain": Range.of("gain", gain, geometric=True),
        "lag": Range.of("lag", lag, geometric=True),
        "extra_delay": Range.of("extra_delay", extra_delay),
        "drift": Range.of("drift", drift, geometric=True),
        "ripple": Range(0.0, _size("ripple", ripple)),
        "noise": Range(0.0, _size("noise", noise)),
        "dropouts": Range(0.0, _size("dropouts", dropouts)),
        "spikes": Range(0.0, _size("spikes", spikes)),
    }
    checks.require(dropouts < 1, "dropouts must be a share below 1", dropouts=dropouts)
    own = {name: Range.of(name, between) for name, between in (parameters or {}).items()}
    if own and not is_maker(plant):
        raise TypeError("with parameters, plant must be a function that takes them")
    if baseline is not None and worse_by is None:
        worse_by = USUAL_WORSE_BY
    bounds = _bounds(
        overshoot=overshoot, settling_time=settling_time, effort=effort, worse_by=worse_by
    )
    if not (bounded or bounds):
        raise ValueError("there is nothing to verify: give a requirement, or leave bounded=True")
    baseline = frozen(controller) if baseline is None else _single("baseline", baseline)
    if not math.isclose(baseline.dt, controller.dt, rel_tol=1e-6):
        raise ValueError(f"baseline has dt = {baseline.dt}, and the controller {controller.dt}")

    given = None if case is None else Case.of(case)
    shapes = {(ranges["lag"][end], ranges["extra_delay"][end]) for end in (0, 1)}
    shapes |= {(given.lag, given.extra_delay)} if given else set()
    middle = {name: (each.low + each.high) / 2 for name, each in own.items()}
    rig = Rig.of(controller, plant, middle, reshaped=shapes != {(1, 0)})
    levels = _setpoints(setpoints, plant, rig, controller, ranges)
    span = max(levels.high, rig.rest_output) - min(levels.low, rig.rest_output)
    if not span:
        raise ValueError(f"setpoints must reach beyond {rig.rest_output}, where the plant rests")

    steps = checks.count("steps", steps, 1, 200)
    space = Space(ranges, own, levels, _size("load", load), sudden, steps, 0, rig.rest_output)
    samples = given.hold if given else _hold(hold, rig, controller, space, bounds)
    direction = rig.direction(controller.limits, samples)
    judge = Judge(rig, controller, baseline, bool(bounded), bounds, span, direction)
    if given:
        (outcome,) = judge.outcomes([given])
        return Verification(judge, [outcome], outcome if outcome.broken else None, "")
    return _search(judge, replace(space, hold=samples), cases, checks.seed(seed))


def _single(name: str, controller: Any) -> Controller:
    if not isinstance(controller, Controller) or controller._loops:
        raise TypeError(f"{name} must be one controller of nncontrol's, not {controller!r}")
    return copy.copy(controller)


def _size(name: str, value: float) -> float:
    size = checks.number(name, value)
    checks.require(0 <= size < math.inf, f"{name} must be finite and at least 0", **{name: size})
    return size


def _bounds(**given: float | None) -> dict[str, float]:
    # No overshoot at all has to allow for rounding.
    given["overshoot"] = 1e-6 if given["overshoot"] == 0 else given["overshoot"]
    return {name: checks.positive(name, v) for name, v in given.items() if v is not None}


def _setpoints(
    given: Between | None, plant: Any, rig: Rig, controller: Controller, ranges: dict[str, Range]
) -> Range:
    if given is not None:
        return Range.of("setpoints", given)
    if isinstance(plant, Model):
        low, high = plant.output_range
        low, high = low + 0.3 * (high - low), low + 0.7 * (high - low)
    else:
        least_gain = min(ranges["gain"].low, 1) * min(ranges["drift"].low, 1)
        low, high = rig.usual_setpoints(controller.limits, least_gain)
    digits = 2 - math.floor(math.log10(high - low))
    return Range(float(round(low, digits)), float(round(high, digits)))


def _hold(
    given: float | None, rig: Rig, controller: Controller, space: Space, bounds: dict[str, float]
) -> int:
    """In samples. A settling time must show within the half of a hold that precedes a load."""
    to_settle = 2.5 * bounds.get("settling_time", 0) / rig.dt
    if given is None:
        delay, lag = (space.ranges[name].high for name in ("extra_delay", "lag"))
        # The swing of an integrating plant slows with the root of its gain.
        weakness = 0.5 / math.sqrt(space.ranges["gain"].low * space.ranges["drift"].low)
        usual = rig.usual_hold(controller, space.first_setpoint) * max(lag, weakness, 1)
        samples = max(usual, 6 * delay / rig.dt, to_settle)
    else:
        samples = checks.positive("hold", given) / rig.dt
        if samples < to_settle * (1 - 1e-9):
            raise ValueError(f"hold must be at least 2.5 times settling_time, not {given}")
    most = MOST_SAMPLES // (space.steps + QUIET_HOLDS)
    return checks.count("hold, in samples,", round(min(samples, 1e18)), SHORTEST_HOLD, most)


def _search(judge: Judge, space: Space, cases: int | None, seed: int) -> Verification:
    if cases is None:
        work = _USUAL_WORK // (1 if runs_in_banks(judge.controller) else 4)
        cases = work // ((space.steps + QUIET_HOLDS) * space.hold)
        cases = min(max(cases, _USUAL_CASES[0]), _USUAL_CASES[1])
    search = Search(judge, space, seed)
    found = search.run(checks.count("cases", cases, 1, 1_000_000))
    searched = (
        f"Searched with seed {seed}: {space.describe()}; "
        f"{space.steps} setpoints, each held for {space.hold * judge.rig.dt:g}."
    )
    return Verification(judge, [*search.wide, *search.alone.values()], found, searched)
