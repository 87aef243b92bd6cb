"""What every controller has: `step`, `track`, limits, freezing and the count of faults."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from ..binding import checks
from ..binding.block import Block, reading
from ..binding.core import ControllerInstance

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

# A number; in a bank, also an array with a value for each loop.
Value: TypeAlias = Any
Limits: TypeAlias = tuple[Value, Value] | None

# The core's NN_HUGE, which stands for "no bound", in double and single precision.
_HUGE = {8: 1e60, 4: float(np.float32(1e15))}


def real(name: str, value: Value) -> Value:
    """A float, or for a bank an array of them."""
    if isinstance(value, float | int):
        return checks.number(name, value)
    array = checks.numbers(name, value).astype(float)
    return array if array.ndim else float(array)


def interval(name: str, pair: Limits, dtype: DTypeLike) -> tuple[Value, Value]:
    """A user's (low, high) as the core keeps it. None or an infinity leaves a side open."""
    size = 8 if dtype is float else checks.precision(dtype).itemsize
    huge = _HUGE[size]
    if pair is None:
        return -huge, huge
    try:
        low, high = pair
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a pair (low, high) or None, not {pair!r}") from None
    low = -huge if low is None else real(name, low)
    high = huge if high is None else real(name, high)
    checks.require(
        (low <= high) & (low < huge) & (high > -huge),
        f"{name} must be (low, high) with low <= high",
        low=low,
        high=high,
    )
    if size == 8 and isinstance(low, float) and isinstance(high, float):
        return max(low, -huge), min(high, huge)
    low, high = np.maximum(low, -huge), np.minimum(high, huge)
    if size == 4:  # round inwards, so that no output lies outside what the user gave
        near_low, near_high = np.float32(low), np.float32(high)
        low = np.where(near_low < low, np.nextafter(near_low, near_high), near_low)
        high = np.where(near_high > high, np.nextafter(near_high, low), near_high)
    return low, high


def port_settings(dt: Value, limits: Limits, u0: Value, dtype: DTypeLike) -> dict[str, Value]:
    """The arguments that all controllers take, as fields of their `nn_port`."""
    if dt is None:
        raise TypeError("dt, the time between samples, is required")
    low, high = interval("limits", limits, dtype)
    return {"dt": dt, "low": low, "high": high, "u0": u0}


class Controller(ControllerInstance, Block):
    """The base of all controllers: `step(r, y)` gives the output for one sample."""

    __slots__ = ()

    # How many samples ahead of y the r of `step` is; `simulate` shifts its setpoints by this.
    _lead: ClassVar[int] = 0
    # The TUPLE field that `simulate` records, and `_gains_from` turns into gains; if any.
    _gain_field: ClassVar[str] = ""

    dt = reading("dt", "The nominal time between samples.")
    output = reading("port.output", "The last output.")

    @property
    def limits(self) -> tuple[Value, Value]:
        """The (low, high) that the output stays within. A change takes effect at once."""
        return self._open_interval("low", "high")

    @limits.setter
    def limits(self, limits: Limits) -> None:
        low, high = interval("limits", limits, self.dtype)
        self._set(low=low, high=high)
        self._refresh()

    def _open_interval(self, low_field: str, high_field: str) -> tuple[Value, Value]:
        huge = _HUGE[self.dtype.itemsize]
        low, high = self._get(low_field), self._get(high_field)
        if self._loops:
            return np.where(low > -huge, low, -np.inf), np.where(high < huge, high, np.inf)
        return low if low > -huge else -math.inf, high if high < huge else math.inf

    @property
    def learning(self) -> Value:
        """Set it to False to freeze what has been learnt; the controller keeps running."""
        return self._get("learning") > 0

    @learning.setter
    def learning(self, learning: Value) -> None:
        checks.require(
            np.isin(learning, (0, 1)), "learning must be True or False", learning=learning
        )
        self._set(learning=learning)

    @property
    def faults(self) -> Value:
        """How many samples were refused since the last reset."""
        faults = self._get("port.faults")
        return faults.astype(int) if self._loops else int(faults)

    def reset(self) -> None:
        """Start again as if new, with the present settings and nothing learnt since."""
        self._reset()

    def _gains_from(self, values: NDArray[Any]) -> NDArray[Any]:
        """Gains from values of `_gain_field`, in place. The first axis is P, I, D."""
        return values

    def _shown(self) -> dict[str, Any]:
        """What `repr` shows."""
        limits = self.limits
        return {"dt": self.dt} | ({} if limits == (-math.inf, math.inf) else {"limits": limits})

    def __repr__(self) -> str:
        if self._layout is None:
            return f"<{type(self).__name__}, not initialised>"
        shown = ", ".join(f"{name}={_brief(value)}" for name, value in self._shown().items())
        return f"{type(self).__name__}({shown})"

    @property
    def _numba_type_(self) -> Any:
        """Numba asks an argument for this, so `step` works inside `njit` with no import."""
        from ..workflows.neighbours.numba_bridge import type_of

        return type_of(self)

    def to_control(self) -> Any:
        """A copy of this controller as a python-control I/O system from (r, y) to u."""
        from ..workflows.neighbours import to_control

        return to_control(self)


def _brief(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))})"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)
