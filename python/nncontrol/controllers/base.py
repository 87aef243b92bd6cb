"""What every controller has: `step`, `track`, limits, freezing and the count of faults."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from ..binding import checks
from ..binding.block import Block, reading
from ..binding.core import ControllerInstance, huge, interval

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A number; in a bank, also an array with a value for each loop.
Value: TypeAlias = Any
Limits: TypeAlias = tuple[Value, Value] | None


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
        most = huge(self.dtype)
        low, high = self._get(low_field), self._get(high_field)
        if self._loops:
            return np.where(low > -most, low, -np.inf), np.where(high < most, high, np.inf)
        return low if low > -most else -math.inf, high if high < most else math.inf

    @property
    def learning(self) -> Value:
        """Set it to False to freeze what has been learnt; the controller keeps running."""
        return self._get("learning") > 0

    @learning.setter
    def learning(self, learning: Value) -> None:
        valid = type(learning) is bool or np.isin(learning, (0, 1))
        checks.require(valid, "learning must be True or False", learning=learning)
        self._set(learning=int(learning) if valid is True else learning)

    @property
    def faults(self) -> Value:
        """How many samples were refused since the last reset."""
        faults = self._get("port.faults")
        return faults.astype(int) if self._loops else int(faults)

    def reset(self) -> None:
        """Start again as if new, with the present settings and nothing learnt since."""
        self._reset()

    @property
    def _wrap(self) -> Value:
        """The period of y if the law, or a PID within it, takes y for an angle; otherwise 0."""
        try:
            return self._get("loop.wrap")
        except KeyError:
            return 0.0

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
