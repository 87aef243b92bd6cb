"""A sampled state-space system that no difference equation holds exactly enough."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .base import require_sample_time
from .linear import LinearPlant
from .sampling import StateSpace

if TYPE_CHECKING:
    from numpy.typing import NDArray


class SampledSystem(LinearPlant):
    """``x(k+1) = a x(k) + b v(k)`` and ``y(k) = c x(k) + d v(k-1)``, with v = u delayed."""

    def __init__(
        self,
        a: NDArray[np.float64],
        b: NDArray[np.float64],
        c: NDArray[np.float64],
        d: float,
        delay: int = 0,
        *,
        dt: float | None,
    ) -> None:
        super().__init__(0.0, 0.0)
        self.a, self.b, self.c = (np.array(matrix, float) for matrix in (a, b, c))
        self.d, self.delay, self.dt = d, delay, dt

    def _form(self, dt: float) -> StateSpace:
        require_sample_time(self.dt, dt)
        # The core reads y from the first state, so c x goes in front as one more.
        a = np.pad(np.vstack([self.c @ self.a, self.a]), ((0, 0), (1, 0)))
        b = np.r_[self.c @ self.b, self.b]
        return StateSpace(a, b, np.zeros_like(b), self.d, self.delay, *self._point)

    def __repr__(self) -> str:
        return f"<sampled system of order {len(self.a)}, dt={self.dt}>"
