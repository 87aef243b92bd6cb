"""Following a plant that changes: small refits to the latest samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...models import Model
from ...models.dynamics import Array, Dynamics
from .data import Data, divide
from .fitting import Candidate, fit
from .linear import linear_basis
from .validation import Entry

REFITS_PER_MEMORY = 8
#: New weights must bring the held-out error below this share of the present weights' error.
CLEAR_GAIN = 0.8
#: The prior on a weight's change, against the usual step of its channel.
STIFFNESS = 1.0


def learn(model: Model, u: Array, y: Array, memory: int) -> Array:
    """Streams the rows through the model, and refits it whenever enough are new."""
    notes, period = model._notes, memory // REFITS_PER_MEMORY
    out, done = np.empty_like(y), 0
    while done < len(u):
        recent = notes.get("recent", {"rows": np.empty((0, u.shape[1] + y.shape[1])), "new": 0})
        part = slice(done, min(done + max(period - recent["new"], 1), len(u)))
        rows = np.hstack([u[part], y[part]])
        measured = y[part]
        if model._direct:  # the latest measurement is that of the row before
            latest = recent["rows"][-1:, u.shape[1] :] if len(recent["rows"]) else model._get("y")
            measured = np.vstack([latest, measured[:-1]])
        out[part], done = model._stream(u[part], measured), part.stop
        if np.all(np.abs(rows) < 1e50):
            recent = {
                "rows": np.vstack([recent["rows"], rows])[-memory:],
                "new": recent["new"] + len(rows),
            }
        else:  # a gap would pass for dynamics, so the window starts again
            recent = {"rows": rows[:0], "new": 0}
        if recent["new"] >= period:
            recent["new"] = 0
            _refit(model, *np.split(recent["rows"], [u.shape[1]], axis=1))
        notes["recent"] = recent
    return out


def _refit(model: Model, u: Array, y: Array) -> None:
    dynamics, units = model._dynamics, model._units
    if len(u) < 2 * dynamics.shape.reach + 32:
        return
    scaled = (np.ascontiguousarray(scale.inward(s)) for scale, s in ((units.u, u), (units.y, y)))
    data = Data(divide([(next(scaled), next(scaled))]), model._notes["horizon"])
    basis = _free_directions(model.structure, dynamics)
    steps = np.abs(np.diff(data.records[0].y, axis=0)).mean() + 1e-6
    present = Candidate.of(model.structure, dynamics, basis[:, :0], data)
    present = fit(present, data, None, 8)
    free = Candidate.of(model.structure, dynamics, basis, data, STIFFNESS / steps**2)
    free = replace(free, starts=present.starts)
    before = Entry.of([present] * len(data.folds), data)
    after = Entry.of([fit(free, data, fold, 8, 1e-2, 10) for fold in data.folds], data)
    if after.error < CLEAR_GAIN * before.error:
        fit(free, data, None, 15, 1e-3, 10).dynamics.write(model)


def _free_directions(structure: str, dynamics: Dynamics) -> Array:
    """The output layer's weights, but for those that the structure fixes."""
    shape = dynamics.shape
    if not shape.hidden:
        return linear_basis(shape, structure == "integrating", structure == "linear")
    free = np.zeros(shape.size)
    shape.split(free)[1][:] = ~np.isin(dynamics.output_layer, (0, 1))
    if structure == "friction":
        shape.split(free)[1][0] = 0
    return np.eye(shape.size)[:, free > 0]
