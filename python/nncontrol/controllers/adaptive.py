"""AdaptivePID: gains that follow the best of many competing plant models."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from ..binding import checks
from ..binding.core import loop_settings, real
from .base import Limits, Value
from .pid import LoopOptions, PIDFamily

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

_NOT_GIVEN = -1.0


class PlantEstimate(NamedTuple):
    """The plant as ``gain exp(-delay s) / (1 + lag s)``, in the user's units. NaN until learnt.

    `slope` is ``gain / lag``: how fast y starts to move for a unit step of u. It sets the gains of
    a plant that integrates or nearly does, whose `gain` and `lag` are uncertain, or infinite.
    """

    gain: Value
    lag: Value
    delay: Value
    slope: Value


class Replay(NamedTuple):
    """What `AdaptivePID.replay` returns: the gains (rows by 3) and the estimate after each row."""

    gains: NDArray[np.float64]
    estimate: PlantEstimate


class AdaptivePID(PIDFamily):
    """A PID that estimates its plant's gain, lag and dead time as it runs, and retunes to suit.

    It adds no test signal. It learns from setpoint changes, and backs off if the loop starts to
    oscillate. While the starting gains suit the plant, they stay.

    Parameters
    ----------
    kp, ki, kd, dt, limits, u0, wrap, dtype, **options
        As for `PID`. A gain that starts at 0 stays there, and the others stay within `gain_bounds`
        and a factor of 32 of their start, except that ki can fall by 1024.
    delay : float, optional
        The plant's rough dead time, in time units: how long y takes to start moving after a step of
        u. It only says where to look first; without it the starting gains give a guess.

    Examples
    --------
    >>> controller = AdaptivePID(6.0, 0.04, dt=1.0, limits=(0, 100), delay=20.0)
    >>> controller.step(40.0, 39.0)
    6.04
    """

    __slots__ = ()
    _law = "adaptive"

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
        delay: Value = None,
        dtype: DTypeLike = float,
        **options: Unpack[LoopOptions],
    ) -> None:
        settings = loop_settings(kp, ki, kd, dt, limits, u0, wrap, dtype, options)
        if delay is not None:
            delay = real("delay", delay)
            checks.require(
                (delay >= 0) & (delay < np.inf), "delay must be finite and at least 0", delay=delay
            )
        self._create((), dtype, delay=_NOT_GIVEN if delay is None else delay, **settings)

    @property
    def delay(self) -> Value:
        """The rough dead time that was given, or None. `estimate` has the one that was learnt."""
        delay = self._get("delay")
        return None if np.all(delay == _NOT_GIVEN) else delay

    @property
    def estimate(self) -> PlantEstimate:
        """The plant model that the gains were last tuned for."""
        estimate = self._estimate_from(self._get("known")[:3])
        return estimate if self._loops else PlantEstimate(*map(float, estimate))

    def _estimate_from(self, model: NDArray[Any]) -> PlantEstimate:
        """The core keeps ``u(t - delay) = a y + b dy/dt``, with the hold counted in the delay."""
        a, b, delay = np.where(model[2] > 0, model.astype(float), np.nan)
        direction = np.where(sum(self.starting_gains) < 0, -1.0, 1.0)
        with np.errstate(divide="ignore"):
            return PlantEstimate(
                direction / a, b / a, np.maximum(delay - self.dt, 0), direction / b
            )

    def replay(
        self, r: ArrayLike | None, y: ArrayLike, u: ArrayLike, *, dt: ArrayLike | None = None
    ) -> Replay:
        """Learn from the log of a loop that something else controlled, in one call.

        It is ``step(r[k], y[k])`` and then ``track(u[k])`` for each row, so afterwards `gains` and
        `estimate` hold the result, and the controller is ready to take over.

        Parameters
        ----------
        r : array_like or None
            The setpoint; None if there was none, as in a test with steps made by hand.
        y, u : array_like
            The measurement, and the output that was applied after it was read. A row with NaN is
            a lost sample. `u0` should be the output before the first row.
        dt : array_like, optional
            The time since the row before, if the rows are uneven.
        """
        if self._loops:
            raise TypeError("replay is for a single controller, not a bank")
        measured = checks.numbers("y", y)
        if measured.ndim != 1:
            raise ValueError(f"y must be one column, not of shape {measured.shape}")
        rows = len(measured)
        if r is None:
            r = next(iter(measured[np.isfinite(measured)]), 0.0)
        given = {"r": r, "y": measured, "u": u, "dt": self.dt if dt is None else dt}
        history = np.empty((rows, 6), self.dtype)
        self._call("replay", rows, *(_column(*item, rows) for item in given.items()), history)
        return Replay(history[:, :3].astype(float), self._estimate_from(history[:, 3:].T))

    def _shown(self) -> dict[str, Any]:
        return super()._shown() | ({} if self.delay is None else {"delay": self.delay})


def _column(name: str, values: ArrayLike, rows: int) -> NDArray[Any]:
    column = checks.numbers(name, values)
    if column.shape not in ((), (rows,)):
        raise ValueError(f"{name} must have the {rows} rows of y, not shape {column.shape}")
    return np.broadcast_to(column, rows)
