"""The result of a simulation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Run:
    """What `simulate` returns. A bank has a value of each figure, and a column, for each loop.

    If the controller has a `wrap`, errors and setpoint changes take the short way round.

    Attributes
    ----------
    iae : float
        The integral of the absolute error: ``dt`` times the sum of ``|r - y|``. Infinite if the
        loop overflowed.
    overshoot : float
        How far y passed the setpoint after its last change, as a share of that change: 0.1 is 10%.
        The start counts as a change from the plant's first output. NaN if there was none.
    settling_time : float
        From that change until y stays within 2% of it; infinite if it has not by the end.
    peak_error : float
        The largest ``|r - y|`` since that change.
    effort : float
        The distance that the actuator moved: the sum of ``|u(k) - u(k-1)|``.
    r, y, u : ndarray
        The setpoint, the plant's output without noise, and the controller's output. y[k] is read
        before u[k] is applied. None with ``record=False``.
    gains : ndarray
        The gains used for each u; the last axis is P, I, D. None if the controller has none.
    """

    iae: Any
    overshoot: Any
    settling_time: Any
    peak_error: Any
    effort: Any
    dt: Any
    samples: int
    r: Any = field(default=None, repr=False)
    y: Any = field(default=None, repr=False)
    u: Any = field(default=None, repr=False)
    gains: Any = field(default=None, repr=False)

    @property
    def t(self) -> NDArray[np.float64]:
        """The time of each sample."""
        return np.asarray(np.multiply.outer(np.arange(self.samples, dtype=float), self.dt))

    def plot(self, ax: Any = None) -> Any:
        """Draw the setpoint, output, control and gains, in new matplotlib axes or those given."""
        from ..workflows.plots import plot_run

        return plot_run(self, ax)
