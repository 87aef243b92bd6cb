"""The cases that a user's ranges allow, as points of a unit cube."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...binding import checks
from .case import Array, Case

Between: TypeAlias = float | tuple[float, float]

ONSET = 0.3
# Faults gather at the ends of ranges, so this share of each axis is given to each end.
_END = 0.15
_SEEDS = 1000
_DISTURBANCES = ("ripple", "noise", "dropouts", "spikes")


class Range(NamedTuple):
    low: float
    high: float
    geometric: bool = False

    @classmethod
    def of(cls, name: str, given: Any, geometric: bool = False) -> Range:
        """A user's (low, high), or one number for a value that does not vary."""
        ends = checks.finite(name, given)
        if ends.shape not in ((), (2,)):
            raise ValueError(f"{name} must be (low, high) or one number, not {given!r}")
        low, high = np.broadcast_to(ends, 2).tolist()
        checks.require(low <= high, f"{name} must have low <= high", low=low, high=high)
        checks.require(low > 0 or not geometric, f"{name} is a factor above 0", low=low)
        return cls(low, high, geometric)

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def rounded(self, value: float) -> float:
        """With few digits, so that a case is short to write: three of the value or of the range."""
        size = min(abs(value), self.high - self.low)
        return self.nearest(round(value, 2 - math.floor(math.log10(size))) if size else value)

    def at(self, position: float) -> float:
        share = (position - _END) / (1 - 2 * _END)
        if not 0 < share < 1:
            return self.low if share <= 0 else self.high
        if self.geometric:
            return self.rounded(self.low * (self.high / self.low) ** share)
        return self.rounded(self.low + share * (self.high - self.low))


_SHARE = Range(0.0, 1.0)


@dataclass(frozen=True)
class Space:
    """`ranges` are by the field of a `Case`, and `parameters` by the plant's argument."""

    ranges: dict[str, Range]
    parameters: dict[str, Range]
    setpoints: Range
    load: float
    sudden: bool
    steps: int
    hold: int
    rest: float

    @property
    def dimensions(self) -> int:
        return len(self.ranges) + len(self.parameters) + 6 + 2 * self.steps

    @property
    def grades(self) -> list[int]:
        """For each share that `simplified` takes, into how many steps it is worth dividing."""
        sizes = [8 if name in _DISTURBANCES else 1000 for name in self._shrinking_order]
        graded = [self.steps, self.steps, *sizes, *[1000] * len(self.parameters)]
        return graded + [1] * (4 + 2 * self.steps)

    @property
    def _shrinking_order(self) -> list[str]:
        return sorted(self.ranges, key=lambda name: name not in _DISTURBANCES)

    @property
    def first_setpoint(self) -> float:
        """That of the plainest case: the end of the range that is further from rest."""
        low, high, _ = self.setpoints
        return high if high - self.rest >= self.rest - low else low

    def case_at(self, point: Sequence[float] | Array) -> Case:
        at = iter(np.clip(point, 0, 1).tolist())
        values: dict[str, Any] = {name: each.at(next(at)) for name, each in self.ranges.items()}
        values["parameters"] = {name: each.at(next(at)) for name, each in self.parameters.items()}
        values["onset"] = ONSET if next(at) > 0.5 and self.sudden else 0.0
        values["drift_start"], values["drift_span"] = _SHARE.at(next(at)), _SHARE.at(next(at))
        values["ripple_period"] = Range(4.0, float(self.hold), True).at(next(at))
        values["seed"] = int(next(at) * _SEEDS)
        # A loop that is held at one setpoint meets other faults than one that is kept busy.
        changes = self.steps if next(at) < 0.75 else 1
        setpoints = [self.setpoints.at(next(at)) for _ in range(self.steps)][:changes]
        setpoints += setpoints[-1:] * (self.steps - changes)
        loads = [Range(-self.load, self.load).at(position) + 0.0 for position in at]
        return _tidied(Case(tuple(setpoints), self.hold, loads=tuple(loads), **values))

    def simplified(self, case: Case, shares: Sequence[float]) -> Case:
        """Between the plainest case, where all shares are 0, and `case`, where all are 1."""
        share = iter(shares)

        def towards(plain: float, value: float, within: Range) -> float:
            plain, kept = within.nearest(plain), next(share)
            return within.rounded(plain + kept * (value - plain)) if kept < 1 else value

        steps = 1 + math.floor(next(share) * (len(case.setpoints) - 1))
        dropped = math.floor((1 - next(share)) * (steps - 1))
        plainest = Case((), 0)
        values: dict[str, Any] = {
            name: towards(getattr(plainest, name), getattr(case, name), self.ranges[name])
            for name in self._shrinking_order
        }
        values["parameters"] = {
            name: towards((each.low + each.high) / 2, case.parameters[name], each)
            for name, each in self.parameters.items()
        }
        for name in ("onset", "drift_start", "drift_span", "seed"):
            values[name] = getattr(case if next(share) else plainest, name)
        values["setpoints"] = _thinned(case.setpoints[dropped:steps], self.first_setpoint, share)
        values["loads"] = _thinned(case.loads[dropped:steps], 0.0, share)
        return _tidied(dataclasses.replace(case, **values))

    def describe(self) -> str:
        plainest = Case((), 0)
        varying = {
            name: each
            for name, each in self.ranges.items()
            if {each.low, each.high} != {getattr(plainest, name)}
        }
        varying |= self.parameters | {"setpoints": self.setpoints}
        varying |= {"load": Range(-self.load, self.load)} if self.load else {}
        parts = [
            f"{name} {low:g}" + f" to {high:g}" * (high > low)
            for name, (low, high, _) in varying.items()
        ]
        return ", ".join(parts + ["changes in mid-run"] * self.sudden)


def _thinned(levels: Sequence[float], start: float, keep: Iterator[float]) -> tuple[float, ...]:
    """A level that is not kept repeats the one before."""
    kept = [start]
    for level in levels:
        kept.append(level if next(keep) else kept[-1])
    return tuple(kept[1:])


def _tidied(case: Case) -> Case:
    """Without the fields that have no effect."""
    loads = list(case.loads)
    while loads and loads[-1] == (loads[-2] if len(loads) > 1 else 0):
        loads.pop()
    unused: dict[str, Any] = {"loads": tuple(loads)}
    if case.drift == 1:
        unused |= {"drift_start": 0.0, "drift_span": 0.0}
    if not case.ripple:
        unused["ripple_period"] = 0.0
    if not (case.noise or case.dropouts or case.spikes):
        unused["seed"] = 0
    return dataclasses.replace(case, **unused)
