"""The summary of a model, from its search."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...models import Model, Summary
from ...models.dynamics import FAR, Array
from .search import Result

POOR_FIT = 50.0


def summarise(model: Model, result: Result, samples: int, notes: list[str]) -> Summary:
    shape, linear, units = result.dynamics.shape, model.linearize(), model._units
    poles = linear.poles[(np.abs(linear.poles) < 1 - 1e-9) & (linear.poles.imag >= 0)]
    fit = 100 * (1 - result.error)
    notes = list(notes)
    if horizon := model._notes["horizon"]:
        notes.append(f"the errors are of predictions up to {horizon} samples ahead")
        if (radius := np.abs(linear.poles).max()) > 1 + 1e-9:
            notes.append(f"the model is unstable, with a pole of size {radius:.5g}")
    if model._direct:
        notes.append("u(k) acts on y(k) directly; in a closed loop the model runs one sample later")
    for level in result.dynamics.channel_limits[:, : shape.outputs]:
        if (stuck := np.abs(level) < FAR).any():
            values = ", ".join(f"{value:.6g}" for value in units.y.outward(level)[stuck])
            notes.append(f"the output saturates at {values}")
    if fit.min() < POOR_FIT:
        notes.append(
            "the fit is poor: u explains little of y. Check the columns and excite the plant more; "
            "give a horizon if it is unstable"
        )
    return Summary(
        structure=model.structure,
        order=shape.states,
        input_lags=shape.input_lags,
        hidden=shape.hidden,
        members=result.members,
        delay=_json(np.array(shape.delays)),
        dt=model.dt,
        samples=samples,
        validation_rmse=_json(result.error * units.y.spread),
        linear_rmse=_json(result.linear_error * units.y.spread),
        fit_percent=_json(fit),
        gain=_json(np.asarray(linear.gain)) if np.isfinite(linear.gain).all() else None,
        time_constants=(-linear.dt / np.log(np.abs(poles))).tolist(),
        dead_time=_json(_dead_samples(result) * linear.dt),
        equation=_equation(model)
        if (shape.inputs, shape.channels, shape.hidden) == (1, 1, 0)
        else None,
        tried=result.tried,
        notes=notes,
    )


def _json(values: Array) -> Any:
    return values.item() if values.size == 1 else values.tolist()


def _dead_samples(result: Result) -> Array:
    """A first-order model with two input lags of one sign has a dead time between samples."""
    shape = result.dynamics.shape
    whole: Array = np.maximum(np.array(shape.delays) - 1.0, 0)
    if (shape.states, shape.input_lags, shape.hidden) != (1, 2, 0) or shape.direct:
        return whole
    early, late = result.dynamics.output_layer[0, 1:-1].reshape(2, -1)
    return np.asarray(whole + np.clip(late / (early + late + 1e-300), 0, 1))


def _equation(model: Model) -> str:
    narx = model.narx()
    lags = [("y", 1 + lag) for lag in range(narx.output_lags)]
    lags += [("u", narx.delay + lag) for lag in range(narx.input_lags)]
    terms = [
        f"{weight:.6g} {name}(k-{lag})"
        for weight, (name, lag) in zip(narx.bypass[0], lags, strict=True)
    ]
    if abs(narx.bias[0]) > 1e-9 * model._units.y.spread[0]:
        terms.append(f"{narx.bias[0]:.6g}")
    return "y(k) = " + " + ".join(terms).replace("+ -", "- ").replace("k-0", "k")
