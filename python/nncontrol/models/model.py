"""Model: what `identify` returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..binding import checks
from ..binding.block import Block, reading
from ..plants.base import require_sample_time
from . import states
from .dynamics import NOTHING, Array, Dynamics, Shape
from .linear import LinearModel, linearized, plain
from .narx import Narx
from .summary import Summary
from .units import Scale, Units, as_columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Model(Block):
    """A plant's dynamics, from `nncontrol.identify` or `nncontrol.load`.

    `simulate`, `predict` and `linearize` leave it unchanged. `step` and `learn` move its state
    along one sample at a time. It is also a plant for `nncontrol.simulate`.

    Signals are in the units of the training data, one row for each sample. A single signal may be
    a flat array, and a single output comes back as one.
    """

    __slots__ = ("_data",)
    _law = "model"
    _data: list[tuple[Array, Array]]

    def __init__(self) -> None:
        raise TypeError("a Model comes from nncontrol.identify(u, y) or nncontrol.load(path)")

    @classmethod
    def _of(cls, dynamics: Dynamics, units: Units, habits: states.Habits, **notes: Any) -> Self:
        shape = dynamics.shape
        model = cls._blank((*shape.sizes, max(shape.ages) + shape.input_lags), float, 0)
        dynamics.write(model)
        model._set(
            ages=shape.ages,
            u_centre=units.u.centre,
            u_spread=units.u.spread,
            y_centre=units.y.centre,
            y_spread=units.y.spread,
        )
        model._notes = {"delays": list(shape.delays), "habits": vars(habits).copy(), **notes}
        return model

    @property
    def _dynamics(self) -> Dynamics:
        sizes = ("outputs", "channels", "lags", "input_lags", "units")
        outputs, channels, lags, input_lags, hidden = (self._get(f"dynamics.{n}") for n in sizes)
        delays = tuple(self._notes["delays"])
        return Dynamics.read(self, Shape(outputs, channels, lags, delays, input_lags, hidden))

    @property
    def _units(self) -> Units:
        return Units(*(Scale(self._get(f"{s}_centre"), self._get(f"{s}_spread")) for s in "uy"))

    @property
    def _habits(self) -> states.Habits:
        return states.Habits(**self._notes["habits"])

    @property
    def _direct(self) -> bool:
        return min(self._notes["delays"]) == 0  # type: ignore[no-any-return]

    faults = reading("faults", "Samples that `step` refused, as they were not finite.")

    @property
    def inputs(self) -> int:
        """The number of inputs."""
        return self._ports[0]

    @property
    def outputs(self) -> int:
        """The number of outputs."""
        return self._ports[1]

    @property
    def dt(self) -> float | None:
        """The sample time, if `identify` was given one."""
        return self._notes["dt"]  # type: ignore[no-any-return]

    @property
    def structure(self) -> str:
        """The kind of model, as the `structure` argument of `identify`."""
        return self._notes["structure"]  # type: ignore[no-any-return]

    @property
    def delay(self) -> Any:
        """Samples from each input to its first effect: 1 for no dead time, 0 for a direct term."""
        return plain(np.array(self._notes["delays"]))

    @property
    def input_range(self) -> tuple[Any, Any]:
        """The least and greatest input of the training data."""
        low, high = self._notes["input_range"].copy()
        return plain(low), plain(high)

    @property
    def output_range(self) -> tuple[Any, Any]:
        """The least and greatest output of the training data."""
        low, high = self._notes["output_range"].copy()
        return plain(low), plain(high)

    @property
    def noise(self) -> Any:
        """The RMS error of `predict` on the training data."""
        return plain(self._notes["noise"].copy())

    @property
    def summary(self) -> Summary:
        """The structure, and its validation error beside a linear model's. Print it."""
        return Summary(**self._notes["summary"])

    @property
    def data(self) -> list[tuple[Any, Any]]:
        """The training records (u, y). They are not saved or copied with the model."""
        return [(_flat(u), _flat(y)) for u, y in getattr(self, "_data", ())]

    @property
    def y(self) -> Any:
        """The output now, as `step` or `reset` left it."""
        return plain(self._get("y"))

    def simulate(self, u: ArrayLike, y0: ArrayLike | None = None) -> Array:
        """The outputs of a free run, as many as there are inputs.

        Parameters
        ----------
        u : array
            The inputs; ``u[k]`` is applied after ``y[k]`` is read.
        y0 : float or array, optional
            One or more measured outputs, from ``u[0]`` on. The run begins with them, and goes on
            from the state that explains them best. With one, the plant is taken to be at rest
            there. By default it rests where `reset` last put it.
        """
        u = as_columns("u", u, self.inputs)
        units = self._units
        if y0 is None:
            y0 = units.y.outward(self._get("rest_state")[: self.outputs])
        y0 = as_columns("y0", y0, self.outputs)
        if not 0 < len(y0) <= len(u):
            raise ValueError(f"y0 must have from 1 to len(u) = {len(u)} samples, not {len(y0)}")
        habits, scaled = self._habits, (units.u.inward(u), units.y.inward(y0))
        (run,) = states.free_runs(self._dynamics, habits, *scaled, [habits.noise])
        return _flat(np.vstack([y0, units.y.outward(run)]))

    def predict(self, u: ArrayLike, y: ArrayLike) -> Array:
        """Each ``y[k]`` as predicted from the measurements before it, from rest at ``y[0]``."""
        u, y = self._record(u, y)
        twin = self.copy()
        twin.reset(y[0])
        return _flat(np.vstack([y[0], twin._stream(u[1:] if self._direct else u[:-1], y[:-1])]))

    def reset(self, y: ArrayLike | None = None) -> None:
        """Put the model at rest at output `y`, which becomes the default.

        At first the default is the first output of the training data.
        """
        if y is not None:
            level = self._units.y.inward(self._point("y", y, self.outputs))
            state, u = states.resting(self._dynamics, self._habits, level)
            self._set(rest_state=state, rest_input=u)
        self._notes.pop("recent", None)
        self._call("reset")

    def step(self, u: ArrayLike, y: ArrayLike | None = None) -> Any:
        """Apply `u` for one sample, and return the next output.

        `y`, the latest measurement, first corrects the state, so that the steps are those of
        `predict`; without it they are those of `simulate`. A model with a direct term returns the
        output of `u`'s own row. A value that is not finite is left out and counted in `faults`.
        """
        out = np.empty(self.outputs)
        inputs = self._sample("u", u, self.inputs)
        measured = NOTHING if y is None else self._sample("y", y, len(out))
        self._call("stream", 1, int(y is not None), inputs, measured, out)
        return plain(out)

    def learn(self, u: ArrayLike, y: ArrayLike, memory: int = 400) -> Any:
        """As `step`, for one row (u, y) of a log or for many, and follow a plant that changes.

        After every ``memory / 8`` rows the weights are refitted to the last `memory` rows. They
        change only if that clearly improves the simulation of rows held out from the refit.
        """
        from ..workflows.identification.updating import learn

        single = np.ndim(u) < 2 and np.size(u) == self.inputs
        if single:
            rows = self._sample("u", u, self.inputs)[None], self._sample("y", y, self.outputs)[None]
        else:
            rows = self._record(u, y)
        out = learn(self, *rows, checks.count("memory", memory, 64, 1_000_000))
        return plain(out[0]) if single else _flat(out)

    def linearize(self, u: ArrayLike | None = None, y: ArrayLike | None = None) -> LinearModel:
        """The linear model about the steady state at input `u`, or at output `y`.

        The default is the mean output of the training data. Dry friction and saturation are left
        out, as they have no useful slope.
        """
        if u is not None and y is not None:
            raise ValueError("give u or y, not both: the steady state at one fixes the other")
        dynamics, units, habits = self._dynamics, self._units, self._habits
        if self.structure == "friction":
            dynamics.hidden_layer[0] = 0
        if u is not None:
            level = units.u.inward(self._point("u", u, self.inputs))
            point = states.rest(dynamics, habits, u=level)
            if point is None and self.structure in ("integrating", "friction"):
                point = states.resting(dynamics, habits, np.zeros(self.outputs))[0], level
        elif y is not None:
            point = states.rest(
                dynamics, habits, y=units.y.inward(self._point("y", y, self.outputs))
            )
        else:
            point = states.resting(dynamics, habits, np.zeros(self.outputs))
        if point is None:
            name, value, known = (
                ("y", y, self.output_range) if u is None else ("u", u, self.input_range)
            )
            raise ValueError(
                f"the model has no steady state at {name} = {value!r}; "
                f"its training data run from {known[0]} to {known[1]}"
            )
        return linearized(dynamics, units, *point, self.dt or 1.0)

    def narx(self) -> Narx:
        """The weights as plain arrays, for a model of past outputs and inputs alone."""
        if self.structure in ("network", "friction"):
            raise ValueError(
                f"a {self.structure} model has hidden states; use identify(..., structure='narx')"
            )
        return Narx.of(self._dynamics, self._units)

    def plot(self, ax: Any = None) -> Any:
        """Draw the simulation against the training data, and the residuals."""
        from ..workflows.plots import plot_model

        return plot_model(self, ax)

    def start(self, dt: float) -> Self:
        """A copy at rest, for `nncontrol.simulate` with samples `dt` apart."""
        require_sample_time(self.dt, dt)
        twin = self.copy()
        twin.reset()
        return twin

    def __repr__(self) -> str:
        return (
            f"<Model {self.structure}: {self.inputs} input(s), {self.outputs} output(s), "
            f"delay={self.delay}, dt={self.dt}>"
        )

    def _stream(self, u: Array, y: Array) -> Array:
        out = np.empty_like(y)
        self._call("stream", len(u), 1, u, y, out)
        return out

    def _record(self, u: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        u, y = as_columns("u", u, self.inputs), as_columns("y", y, self.outputs)
        if len(u) != len(y) or not len(u):
            raise ValueError(f"u and y must have one length above 0, not {len(u)} and {len(y)}")
        return u, y

    @staticmethod
    def _sample(name: str, value: ArrayLike, count: int) -> Array:
        values = checks.numbers(name, value).astype(float).ravel()
        if len(values) != count:
            raise ValueError(f"{name} must have {count} value(s), not {len(values)}")
        return values

    def _point(self, name: str, value: ArrayLike, count: int) -> Array:
        return as_columns(name, self._sample(name, value, count)[None])[0]  # type: ignore[no-any-return]


def _flat(signal: Array) -> Array:
    return signal[:, 0] if signal.shape[1] == 1 else signal
