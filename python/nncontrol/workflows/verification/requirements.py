"""What a run must satisfy, and how near each run comes to breaking it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...controllers.base import Controller
from .case import Array, Case
from .rig import Rig

# As shares of the range of setpoints: movement that counts as rest, the least step that is judged,
# and an error that counts as running away.
AT_REST, LEAST_STEP, RUNAWAY = 1e-3, 0.1, 1e3
# As shares of a step: the error that counts as settled, and the most that may precede it.
SETTLING_BAND, MOST_LEFT = 0.02, 0.05
# Movement is sustained if it keeps this share of its size from one window to the next.
SUSTAINED = 0.97
WINDOW_HOLDS = 2

_INSTABILITIES = (
    "",
    "the output runs away",
    "an oscillation does not die out",
    "the error keeps growing",
    "the actuator stays at the limit that makes the error worse",
)
_WORDING = {
    "overshoot": "the overshoot is {value:.1%}, and may be {bound:.1%}",
    "settling_time": "the settling time is {value:.4g}, and may be {bound:.4g}",
    "effort": "the actuator travels {value:.4g} for one setpoint, and may travel {bound:.4g}",
    "worse_by": "the IAE is {value:.4g} times the baseline's, and may be {bound:.4g} times",
}


class Outcome(NamedTuple):
    """By requirement: the figure, and a severity that is above 1 if the requirement is broken."""

    case: Case
    figures: dict[str, float]
    severities: dict[str, float]

    @property
    def severity(self) -> float:
        return max(self.severities.values())

    @property
    def broken(self) -> list[str]:
        return [name for name, severity in self.severities.items() if severity > 1]


@dataclass(frozen=True)
class Judge:
    """Runs cases, and measures them against `bounds`, by the name of each requirement."""

    rig: Rig
    controller: Controller
    baseline: Controller
    bounded: bool
    bounds: dict[str, float]
    span: float
    direction: float

    def outcomes(self, cases: Sequence[Case]) -> list[Outcome]:
        """The cases agree in length and onset."""
        r, y, u = self.rig.run(self.controller, cases)
        figures, severities = {}, {}
        with np.errstate(all="ignore"):
            e = np.nan_to_num(self._wrapped(r - y), nan=1e100, posinf=1e100, neginf=-1e100)
            if self.bounded:
                figures["bounded"], severities["bounded"] = self._stability(e, u, cases[0].hold)
            for name, bound in self.bounds.items():
                figures[name] = getattr(self, f"_{name}")(cases, e, u)
                severities[name] = figures[name] / bound
        return [
            Outcome(
                case,
                {name: float(values[i]) for name, values in figures.items()},
                {name: float(values[i]) for name, values in severities.items()},
            )
            for i, case in enumerate(cases)
        ]

    def describe(self, outcome: Outcome, name: str) -> str:
        value = outcome.figures[name]
        if name == "bounded":
            return _INSTABILITIES[int(value)]
        return _WORDING[name].format(value=value, bound=self.bounds[name])

    def _wrapped(self, difference: Array) -> Array:
        """The short way round, if the controller takes y for an angle."""
        period = self.controller._wrap
        return difference - period * np.round(difference / period) if period else difference

    def _stability(self, e: Array, u: Array, hold: int) -> tuple[Array, Array]:
        """The kind of instability, and a severity that grows with the movement left at the end."""
        window = WINDOW_HOLDS * hold
        before, last = e[:, -2 * window : -window], e[:, -window:]
        swing = np.ptp(last, axis=1)
        sustained = (swing > AT_REST * self.span) & (swing > SUSTAINED * np.ptp(before, axis=1))
        both = e[:, -2 * window :]
        turns = np.abs(np.diff(both, axis=1)).sum(axis=1) > 2 * np.ptp(both, axis=1)
        grows = np.abs(last[:, -1]) > np.abs(last[:, 0])
        low, high = self.controller.limits
        pushes = (u[:, -window:] >= high).astype(int) - (u[:, -window:] <= low)
        latched = (self.direction * pushes * last < -LEAST_STEP * self.span).all(axis=1)
        away = np.abs(e).max(axis=1) > RUNAWAY * self.span
        kind = np.select([away, sustained & turns, sustained & grows, latched], [1.0, 2, 3, 4])
        left = np.minimum(swing / self.span, 1) ** 0.1
        return kind, np.where(kind > 0, 2 + left, 0.99 * left)

    def _steps(self, cases: Sequence[Case], e: Array) -> tuple[Array, NDArray[np.bool_]]:
        """By case, setpoint and sample: the error as a share of the step, and whether it counts.

        Small steps do not count, nor those taken amid an earlier transient, nor what follows a
        change of load.
        """
        count, hold = len(cases[0].setpoints), cases[0].hold
        steps = np.diff([case.setpoints for case in cases], prepend=self.rig.rest_output)
        steps, loads = self._wrapped(steps), np.zeros_like(steps)
        for row, case in zip(loads, cases, strict=True):
            row[: len(case.loads)] = np.diff(case.loads, prepend=0)
        undisturbed = (loads == 0)[..., None] | (np.arange(hold) < hold // 2)
        errors = e[:, : count * hold].reshape(-1, count, hold)
        left = np.pad(np.abs(errors[:, :-1, -1]), ((0, 0), (1, 0)))
        clean = np.abs(steps) >= np.maximum(LEAST_STEP * self.span, left / MOST_LEFT)
        return errors / steps[..., None], undisturbed & clean[..., None]

    def _overshoot(self, cases: Sequence[Case], e: Array, u: Array) -> Array:
        shares, counts = self._steps(cases, e)
        return np.asarray(np.max(-shares, axis=(1, 2), where=counts, initial=0))

    def _settling_time(self, cases: Sequence[Case], e: Array, u: Array) -> Array:
        shares, counts = self._steps(cases, e)
        outside = counts & (np.abs(shares) > SETTLING_BAND)
        samples = (outside * np.arange(1, shares.shape[2] + 1)).max(axis=2)
        never = (samples > 0) & (samples == counts.sum(axis=2))
        return np.asarray(np.where(never, np.inf, samples * self.rig.dt).max(axis=1))

    def _effort(self, cases: Sequence[Case], e: Array, u: Array) -> Array:
        moves = np.abs(np.diff(u[:, : cases[0].active], prepend=self.controller.output))
        return np.asarray(moves.reshape(len(cases), -1, cases[0].hold).sum(axis=2).max(axis=1))

    def _worse_by(self, cases: Sequence[Case], e: Array, u: Array) -> Array:
        r, y, _ = self.rig.run(self.baseline, cases)
        theirs = np.nan_to_num(np.abs(self._wrapped(r - y)).mean(axis=1), nan=np.inf, posinf=np.inf)
        return np.asarray(np.abs(e).mean(axis=1) / np.maximum(theirs, 1e-6 * self.span))
