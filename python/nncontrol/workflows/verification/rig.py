"""The user's plant on a test bench: runs cases, and finds the scales that were not given."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...binding.core import advance_plant
from ...controllers.bank import multi_loop
from ...controllers.base import Controller
from ...controllers.pid import PID
from ...models import LinearModel, Model
from ...plants import Difference, LinearPlant, TransferFunction
from ...plants.base import require_sample_time
from ...plants.sampled_system import SampledSystem
from ...simulation.closed_loop import simulate
from ...simulation.run import Run
from ..sweeps.study import made_plant, runs_in_banks
from .case import Array, Case
from .variation import as_difference, varied

_LEAST_HOLD = 60


def frozen(controller: Controller) -> Controller:
    twin = copy.copy(controller)
    twin.learning = False
    return twin


def _steady_gain(plant: Any) -> float:
    """Infinite or NaN if there is none, or it is not known."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if isinstance(plant, TransferFunction):
            return float(plant.num[-1] / plant.den[-1])
        if isinstance(plant, Difference) and abs(plant.a.sum()) > 1e-12 * np.abs(plant.a).sum():
            return float(plant.b.sum() / plant.a.sum())
    if isinstance(plant, SampledSystem) and np.abs(np.linalg.eigvals(plant.a) - 1).min() > 1e-7:
        return float(plant.c @ np.linalg.solve(np.eye(len(plant.a)) - plant.a, plant.b) + plant.d)
    return math.nan


@dataclass(frozen=True)
class Rig:
    """`source` is a plant or a function of parameters, and `nominal` the plant that it gives."""

    source: Any
    nominal: Any
    dt: float
    rest_input: float
    rest_output: float
    note: str = ""

    @classmethod
    def of(
        cls, controller: Controller, plant: Any, parameters: dict[str, float], reshaped: bool
    ) -> Rig:
        """`reshaped` says that lag or delay will vary, which only a linear plant allows."""
        dt, note = controller.dt, ""
        if isinstance(plant, Model):
            rest = plant.start(dt).y
            if np.size(rest) > 1 or plant.inputs > 1:
                raise ValueError("the model must have one input and one output")
            is_linear = plant.structure not in ("friction", "network", "narx")
            if is_linear or reshaped:
                note = "" if is_linear else "The model was linearised, to vary its lag or delay."
                plant = as_difference(plant.linearize(), rest)
        elif isinstance(plant, LinearModel):
            require_sample_time(plant.dt, dt)
            plant = as_difference(plant, plant.y)
        nominal = made_plant(plant, parameters)
        u = nominal._point[0] if isinstance(nominal, LinearPlant) else controller.output
        return cls(plant, nominal, dt, u, float(advance_plant(nominal.start(dt), None)[0]), note)

    def usual_setpoints(
        self, limits: tuple[float, float], least_gain: float
    ) -> tuple[float, float]:
        """What a quarter of the actuator's room holds on the weakest plant, or else 1 each way."""
        gain, (least, most) = _steady_gain(self.nominal), limits
        if not (math.isfinite(gain) and gain and least < most):
            return self.rest_output - 1, self.rest_output + 1
        centre = min(max(self.rest_input, least), most)
        if centre != self.rest_input:  # the actuator cannot hold the plant where it rests
            centre = (least + most) / 2 if most - least < math.inf else 2 * centre - self.rest_input
        level = self.rest_output + gain * (centre - self.rest_input)
        reach = sorted(gain * least_gain * (limit - centre) / 4 for limit in limits)
        low, high = (level + (end if math.isfinite(end) else np.sign(end)) for end in reach)
        return low, high

    def usual_hold(self, controller: Controller, setpoint: float) -> int:
        """Three times the nominal loop's settling time; several periods if it does not settle."""
        for samples in [4**power for power in range(4, 11)]:
            y = simulate(frozen(controller), self.nominal, setpoint, samples=samples).y
            if not np.abs(y - setpoint).max() < 100 * abs(setpoint - self.rest_output):
                return max(samples // 16, _LEAST_HOLD)
            band = 0.02 * np.ptp(y)
            unsettled = np.flatnonzero(np.abs(y - y[-1]) > band)
            if len(unsettled) and unsettled[-1] < samples / 3:
                return max(3 * int(unsettled[-1]), _LEAST_HOLD)
            crossings = np.count_nonzero(np.diff(y > np.median(y)))
            if crossings >= 32:
                return max(int(12 * samples / crossings), _LEAST_HOLD)
        raise ValueError(
            f"the nominal loop has not settled or moved after {samples} samples: give hold="
        )

    def direction(self, limits: tuple[float, float], samples: int) -> float:
        """The sign of the plant's answer to a small step of its input."""
        room = [abs(limit - self.rest_input) for limit in limits if math.isfinite(limit)]
        step = max(room, default=0) / 100 or 0.01
        up, down = (
            simulate(PID(0, dt=self.dt, u0=u), self.nominal, 0, samples=samples).y.item(-1)
            for u in (self.rest_input + step, self.rest_input - step)
        )
        return float(np.sign(up - down))

    def plant_for(self, case: Case) -> Any:
        plant = made_plant(self.source, case.parameters) if case.parameters else self.nominal
        if (case.lag, case.extra_delay) == (1, 0):
            return plant
        return varied(plant, self.dt, lag=case.lag, extra_delay=case.extra_delay)

    def replay(self, controller: Controller, case: Case) -> Run:
        return self._simulate(copy.copy(controller), self.plant_for(case), case, *case.signals())

    def run(self, controller: Controller, cases: Sequence[Case]) -> tuple[Array, Array, Array]:
        """r, y and u with a row for each case. The cases agree in length and onset."""
        if len(cases) == 1 or not runs_in_banks(controller):
            runs = [self.replay(controller, case) for case in cases]
            r, y, u = (np.array([getattr(run, name) for run in runs]) for name in "ryu")
            return r, y, u
        bank = multi_loop([controller] * len(cases))  # type: ignore[list-item]
        signals = np.stack([case.signals() for case in cases], axis=-1)
        run = self._simulate(bank, [self.plant_for(case) for case in cases], cases[0], *signals)
        return run.r.T, run.y.T, run.u.T

    def _simulate(
        self,
        controller: Controller,
        plant: Any,
        case: Case,
        r: Array,
        load: Array,
        noise: Array,
        gain: Array,
    ) -> Run:
        # The gain multiplies the input's departure from rest, and not the input at rest.
        load = load + self.rest_input * (1 / gain - 1)
        first, changes = (self.nominal, {case.change: plant}) if case.change else (plant, None)
        return simulate(controller, first, r, load=load, noise=noise, gain=gain, changes=changes)
