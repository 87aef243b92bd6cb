"""Linear plants: difference equations, transfer functions with dead time, and matrices of them."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..binding import checks
from . import sampling
from .base import RunningPlant, require_sample_time
from .sampling import Recursion, StateSpace

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

MOST_COEFFICIENTS = 100_000


def _coefficients(name: str, values: ArrayLike) -> NDArray[np.float64]:
    array = np.array(checks.finite(name, values), float, ndmin=1)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a flat list of coefficients, not of shape {array.shape}")
    array.flags.writeable = False
    return array


def _number(name: str, value: float) -> float:
    return float(checks.finite(name, checks.number(name, value)))


class LinearPlant(abc.ABC):
    """A linear plant with one input and one output, at rest at the operating point (u0, y0)."""

    def __init__(self, u0: float, y0: float) -> None:
        self._point = _number("u0", u0), _number("y0", y0)

    @abc.abstractmethod
    def _form(self, dt: float) -> StateSpace | Recursion:
        """The sampled form that the core runs."""

    def sampled(self, dt: float) -> StateSpace:
        """The plant as a controller with this sample time sees it."""
        form = self._form(checks.positive("dt", dt))
        return form if isinstance(form, StateSpace) else form.state_space()

    def start(self, dt: float = 1.0) -> RunningPlant:
        """The plant at rest, to be stepped every `dt`."""
        return _at_rest(self, checks.positive("dt", dt)).__copy__()

    def _repr(self, *polynomials: NDArray[np.float64], **options: float | None) -> str:
        options["u0"], options["y0"] = self._point
        shown = [str(polynomial.tolist()) for polynomial in polynomials]
        shown += [f"{name}={value}" for name, value in options.items() if value]
        return f"{type(self).__name__}({', '.join(shown)})"


@lru_cache(maxsize=8)
def _at_rest(plant: LinearPlant, dt: float) -> RunningPlant:
    """Kept, because building it takes longer than a short run."""
    forms = [plant._form(dt)]
    return sampling.running(forms, sampling.sizes_for(forms))


class Difference(LinearPlant):
    """``a[0] y(k) + a[1] y(k-1) + ... = b[1] u(k-1) + ...``, as in `scipy.signal.lfilter`.

    Parameters
    ----------
    b, a : sequences of float
        `b[0]` must be 0: an input acts on the next measurement at the earliest.
    dt : float, optional
        The sample time that the equation is for, if controllers should be held to it.
    u0, y0 : float
        The operating point: the equation is in ``u - u0`` and ``y - y0``.
    """

    def __init__(
        self,
        b: ArrayLike,
        a: ArrayLike,
        *,
        dt: float | None = None,
        u0: float = 0.0,
        y0: float = 0.0,
    ) -> None:
        super().__init__(u0, y0)
        self._b, self._a = b, a = _coefficients("b", b), _coefficients("a", a)
        self._dt = None if dt is None else checks.positive("dt", dt)
        if b[0] != 0:
            raise ValueError(f"b[0] must be 0, as u(k) is applied after y(k) is read; got {b[0]}")
        if a[0] == 0:
            raise ValueError("a[0] must not be 0")
        delay = max(int((b != 0).argmax()) - 1, 0)
        order = max(len(b) - 1 - delay, len(a) - 1, 1)
        checks.count("the delay in b", delay, 0, sampling.MOST_DELAY)
        checks.count("the order", order, 1, MOST_COEFFICIENTS)
        both = np.zeros((2, order))
        both[0, : len(b) - 1 - delay], both[1, : len(a) - 1] = b[1 + delay :] / a[0], a[1:] / a[0]
        self._recursion = Recursion(both[0], both[1], delay, *self._point)

    b = property(lambda self: self._b)
    a = property(lambda self: self._a)
    dt = property(lambda self: self._dt)

    def _form(self, dt: float) -> Recursion:
        require_sample_time(self._dt, dt)
        return self._recursion

    def start(self, dt: float | None = None) -> RunningPlant:
        """The plant at rest."""
        return super().start((self._dt or 1.0) if dt is None else dt)

    def __repr__(self) -> str:
        return self._repr(self.b, self.a, dt=self.dt)


class TransferFunction(LinearPlant):
    """``exp(-delay s) num(s) / den(s)``, with its input held between samples.

    It is sampled exactly at the controller's `dt`. A direct term acts one sample later.

    Parameters
    ----------
    num, den : sequences of float
        Coefficients, the highest power of s first.
    delay : float
        The dead time, in time units; it need not be a whole number of samples.
    u0, y0 : float
        The operating point: the plant relates ``u - u0`` to ``y - y0``.
    """

    def __init__(
        self,
        num: ArrayLike,
        den: ArrayLike,
        delay: float = 0.0,
        *,
        u0: float = 0.0,
        y0: float = 0.0,
    ) -> None:
        super().__init__(u0, y0)
        num, den = _coefficients("num", num), _coefficients("den", den)
        if not den.any():
            raise ValueError("den must not be all zeros")
        self._num = num[(num != 0).argmax() if num.any() else -1 :]
        self._den = den[(den != 0).argmax() :]
        self._delay = _number("delay", delay)
        checks.require(self._delay >= 0, "delay must be at least 0", delay=delay)
        checks.count("the degree of den", len(self._den) - 1, 0, sampling.MOST_STATES)
        if len(self._num) > len(self._den):
            raise ValueError("num must not be of higher degree than den")
        self._last: tuple[float, StateSpace] | None = None

    num = property(lambda self: self._num)
    den = property(lambda self: self._den)
    delay = property(lambda self: self._delay)

    def _form(self, dt: float) -> StateSpace:
        last = self._last
        if last is None or last[0] != dt:
            form = sampling.zero_order_hold(self._num, self._den, self._delay, dt, *self._point)
            last = self._last = dt, form
        return last[1]

    def __repr__(self) -> str:
        return self._repr(self.num, self.den, delay=self.delay)


class Coupled:
    """A square matrix of linear plants for `multi_loop`: ``y[i] = Σ paths[i][j] u[j]``.

    A path that does not exist is None. The y0 of the paths in a row add up.
    """

    def __init__(self, paths: Sequence[Sequence[LinearPlant | None]]) -> None:
        loops = checks.count("the number of loops", len(paths), 1, 1024)
        if any(not hasattr(row, "__len__") or len(row) != loops for row in paths):
            raise ValueError(f"paths must be square: {loops} rows of {loops} plants")
        absent = Difference([0.0], [1.0])
        self.paths = [[absent if path is None else path for path in row] for row in paths]
        if not all(isinstance(path, LinearPlant) for row in self.paths for path in row):
            raise TypeError("each path must be a Difference, a TransferFunction or None")

    def start(self, dt: float = 1.0, sizes: tuple[int, int] | None = None) -> RunningPlant:
        """The plant at rest, to be stepped every `dt`; `sizes` reserves history and order."""
        forms = self._forms(dt)
        sizes = sizes or sampling.sizes_for(forms)
        settings = {
            f"paths.{i}.{'' if name in ['A', 'B', 'B_late', 'D'] else 'shell.'}{name}": value
            for i, form in enumerate(forms)
            for name, value in sampling.settings_for(form, sizes[1]).items()
        }
        loops = len(self.paths)
        plant = RunningPlant._of("coupled", (loops, *sizes * loops**2), **settings)
        plant._set(y=np.reshape([form.y0 for form in forms], (loops, loops)).sum(axis=1))
        return plant

    def _forms(self, dt: float) -> list[StateSpace]:
        return [path.sampled(dt) for row in self.paths for path in row]

    def __repr__(self) -> str:
        return f"Coupled({self.paths})"
