"""Controllers and linear models as python-control systems."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...controllers.base import Controller
from ...controllers.pid import PIDFamily
from ...extras import require
from ...models import LinearModel, Model

Array = NDArray[np.float64]


def to_control(source: Controller | LinearModel | Model, *, linear: bool = False) -> Any:
    """Return a controller or a model as a discrete-time python-control system.

    Parameters
    ----------
    source : controller, LinearModel or Model
        A controller becomes an I/O system from ``r`` and ``y`` to ``u``. It runs a copy of the
        controller itself, with its limits and learning, and from the default initial state goes on
        from where the controller is now. A linear model becomes a transfer function from ``u`` to
        ``y``, with its dead time; a `Model` is linearised first.
    linear : bool
        For a PID-family controller: return the state-space system of its present gains, filter and
        setpoint weights, for Bode plots and root loci.
    """
    if isinstance(source, Model):
        source = source.linearize()
    if isinstance(source, LinearModel):
        return _transfer_function(source)
    if not isinstance(source, Controller):
        raise TypeError(f"source must be a controller or a model, not {type(source).__name__}")
    if source._loops:
        raise ValueError("source must be one controller, not a bank")
    if not linear:
        return _io_system(source)
    if not isinstance(source, PIDFamily):
        raise TypeError(f"linear=True is for the PID family, not {type(source).__name__}")
    return _linear_pid(source)


def _signals(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}[{k}]" for k in range(count)]


def _transfer_function(model: LinearModel) -> Any:
    outputs, inputs = len(model.C), model.B.shape[1]
    numerators: list[list[Array]] = [[] for _ in range(outputs)]
    denominators: list[list[Array]] = [[] for _ in range(outputs)]
    for i, j in np.ndindex(outputs, inputs):
        b, a = model.difference(i, j)
        length = max(len(b), len(a))  # from powers of 1/z to powers of z
        numerators[i].append(np.pad(b, (0, length - len(b))))
        denominators[i].append(np.pad(a, (0, length - len(a))))
    return require("control").tf(
        numerators,
        denominators,
        model.dt,
        inputs=_signals("u", inputs),
        outputs=_signals("y", outputs),
    )


def _linear_pid(pid: PIDFamily) -> Any:
    """The states are the integral and the derivative filter's lagged input."""
    (kp, ki, kd), dt = pid.gains, pid.dt
    span = pid.derivative_filter + dt
    integrated = ki * dt * np.array([1, -1])
    differenced = np.array([pid.derivative_weight, -1])
    a = np.diag([1, pid.derivative_filter / span])
    b = np.array([integrated, dt / span * differenced])
    c = np.array([[1, -kd / span]])
    d = kp * np.array([[pid.setpoint_weight, -1]]) + integrated + kd / span * differenced
    used = np.flatnonzero([ki, kd])
    return require("control").ss(
        a[np.ix_(used, used)], b[used], c[:, used], d, dt, inputs=["r", "y"], outputs=["u"]
    )


def _io_system(controller: Controller) -> Any:
    """python-control evaluates a sample many times, so the law's state has to live in its x."""
    twin = controller.copy()
    views = [
        twin._view(field.name)
        for field in twin._layout.fields
        if field.role == "state" or (field.role == "setting" and field.shape)  # weights are learnt
    ]
    edges = np.cumsum([1, *(view.size for view in views)])
    references, measurements = twin._ports

    def state() -> Array:
        return np.concatenate([[1.0], *(view.ravel() for view in views)])  # 1: has started

    start = state()

    def output(_t: float, x: Array, signals: Array, _params: Any) -> float:
        x = x if x[0] else start
        for view, begin, end in zip(views, edges, edges[1:], strict=False):
            view[...] = x[begin:end].reshape(view.shape)
        if len(signals) == 2:
            return twin.step(float(signals[0]), float(signals[1]))
        return float(twin.step(signals[:references], signals[references:]))

    def update(t: float, x: Array, signals: Array, params: Any) -> Array:
        output(t, x, signals, params)
        return state()

    return require("control").nlsys(
        update,
        output,
        inputs=[*_signals("r", references), *_signals("y", measurements)],
        outputs=["u"],
        states=len(start),
        dt=twin.dt,
    )
