"""The PID loop that the whole family shares, and its fixed-gain member."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np

from ..binding.block import reading, setting
from ..binding.core import (
    bound_settings,
    loop_settings,
    off_or_positive,
    set_gains,
)
from .bank import Bankable
from .base import Limits, Value

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

GAINS = ("kp", "ki", "kd")
GainBounds: TypeAlias = Sequence[Limits] | None


class Status(enum.StrEnum):
    """Whether a controller is learning now and, if not, why."""

    LEARNING = "learning"
    QUIET = "not learning: the signals hold nothing to learn from"
    SATURATED = "not learning: the output is at a limit, or was not applied"
    UNCERTAIN = "not learning: the signals fit no model well enough"
    AT_BOUND = "not learning: the gains are at their bounds"
    FROZEN = "not learning: frozen by learning = False"
    FIXED = "not learning: this controller has fixed gains"


class Terms(NamedTuple):
    """The parts of the last output, before the limits and without feedforward."""

    proportional: Value
    integral: Value
    derivative: Value


class LoopOptions(TypedDict, total=False):
    """The keyword arguments that every member of the family takes; see `PID`."""

    setpoint_weight: Value
    derivative_weight: Value
    derivative_filter: Value
    rate_limit: Value
    gain_bounds: GainBounds


class PIDFamily(Bankable):
    """A PID loop in parallel form, ``u = kp e + ki ∫e dt + kd de/dt``, in the user's units.

    Parameters
    ----------
    kp, ki, kd : float
        The gains; a learner starts from them. All are negative if the plant's output falls when
        its input rises.
    dt : float
        The time between samples. Required.
    limits : (low, high), optional
        Bounds on the output. The integral does not wind up against them.
    u0 : float
        The output at the start, for taking over a running plant.
    wrap : float, optional
        The period of an angle, such as 360: errors take the short way round.
    setpoint_weight : float
        From 0 to 1, the default: how much of a setpoint change the proportional term sees.
    derivative_weight : float
        The same for the derivative term. At 0, the default, it acts on the measurement alone.
    derivative_filter : float, optional
        The time constant of the derivative's low-pass filter; ``kd / (10 kp)`` by default.
    rate_limit : float, optional
        The most that the output may change per unit of time.
    gain_bounds : three of (low, high) or None, optional
        Bounds that kp, ki and kd never leave, whatever is learnt.
    dtype : float64 or float32
        The precision of the state and the arithmetic.
    """

    __slots__ = ()
    _gain_field = "loop.gains"

    def __init__(
        self,
        kp: Value,
        ki: Value = 0.0,
        kd: Value = 0.0,
        dt: Value = None,
        limits: Limits = None,
        u0: Value = 0.0,
        wrap: Value = None,
        *,
        dtype: DTypeLike = float,
        **options: Unpack[LoopOptions],
    ) -> None:
        self._create((), dtype, **loop_settings(kp, ki, kd, dt, limits, u0, wrap, dtype, options))

    setpoint_weight = setting("setpoint_weight", "How much of a setpoint change the P term sees.")
    derivative_weight = setting("derivative_weight", "How much of it the D term sees.")
    derivative_filter = reading("filter_time", "The time constant of the derivative's filter.")

    @property
    def gains(self) -> tuple[Value, Value, Value]:
        """(kp, ki, kd) now. New ones take over without a bump, as a learner's new start."""
        values = self._get("loop.gains")
        kp, ki, kd = values if self._loops else values.tolist()
        return kp, ki, kd

    @gains.setter
    def gains(self, gains: Sequence[Value]) -> None:
        set_gains(self, gains)
        self._notes.pop("margins", None)
        self._refresh()
        self.forget()

    @property
    def starting_gains(self) -> tuple[Value, Value, Value]:
        """The (kp, ki, kd) that were last given."""
        return self._get("kp"), self._get("ki"), self._get("kd")

    @property
    def gain_bounds(self) -> GainBounds:
        """A (low, high) for each of kp, ki and kd. A change acts at once, without a bump."""
        return tuple(self._open_interval(f"{name}_least", f"{name}_most") for name in GAINS)

    @gain_bounds.setter
    def gain_bounds(self, bounds: GainBounds) -> None:
        self._set(**bound_settings(bounds, self.starting_gains, self.dtype))
        self._refresh()

    def _unless_off(self, name: str) -> Value:
        value = self._get(name)
        return value if np.any(value) else None

    @property
    def wrap(self) -> Value:
        """The period of the angle that is controlled; None if y is no angle."""
        return self._unless_off("wrap")

    @property
    def rate_limit(self) -> Value:
        """The most that the output may change per unit of time; None if there is no such limit."""
        return self._unless_off("rate_limit")

    @rate_limit.setter
    def rate_limit(self, limit: Value) -> None:
        self._set(rate_limit=off_or_positive("rate_limit", limit))
        self._refresh()

    @property
    def terms(self) -> Terms:
        """The P, I and D terms of the last output, for logging."""
        kp, _, kd = self.gains
        return Terms(
            kp * self._get("loop.e"), self._get("loop.integral"), kd * self._get("loop.rate")
        )

    @property
    def status(self) -> Any:
        """The `Status`: whether the gains are being learnt now and, if not, why."""
        members = list(Status)
        codes = np.where(self.learning, self._activity(), members.index(Status.FROZEN))
        return [members[int(code)] for code in codes] if self._loops else members[int(codes)]

    def _activity(self) -> Any:
        """The place in `Status` of what a learner that is not frozen is doing."""
        return self._get("status")

    @property
    def margins(self) -> Any:
        """The `Margins` that `tune` found for the starting gains, on its model; otherwise None."""
        if "margins" not in self._notes:
            return None
        from ..workflows.tuning import Margins

        return Margins(**self._notes["margins"])

    def forget(self) -> None:
        """Drop what was learnt and go back to the starting gains, without a bump."""
        self._call("forget")

    def _shown(self) -> dict[str, Any]:
        return dict(zip(GAINS, self.gains, strict=True)) | super()._shown()


class PID(PIDFamily):
    __doc__ = PIDFamily.__doc__
    __slots__ = ()
    _law = "pid"

    @property
    def status(self) -> Any:
        """Always `Status.FIXED`."""
        return [Status.FIXED] * self._loops if self._loops else Status.FIXED
