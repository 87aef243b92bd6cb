"""identify: one call from measurements to a model that simulates well."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...binding import checks
from ...models import Model
from ...models.states import Habits
from . import records
from .fitting import EXACT
from .instability import refuse_if_unstable
from .observer import fit_observer
from .report import summarise
from .request import Request
from .search import search
from .workers import Workers

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def identify(
    u: ArrayLike | Sequence[ArrayLike],
    y: ArrayLike | Sequence[ArrayLike],
    dt: float | None = None,
    seed: int = 0,
    *,
    structure: str | None = None,
    order: int | tuple[int, int] | None = None,
    delay: int | Sequence[int] | None = None,
    hidden: int | None = None,
    direct: bool = True,
    horizon: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Find a model of the plant that turned `u` into `y`.

    Structure, order and dead time are chosen by the error of free runs on held-out parts of the
    data. The winner is then fitted to all of it.

    Parameters
    ----------
    u, y : array, or list of arrays
        Inputs and outputs in any units, evenly sampled: (samples,) or (samples, signals), or a list
        with one such array for each experiment. ``u[k]`` is applied after ``y[k]`` is read.
    dt : float, optional
        The sample time.
    seed : int
        The same seed gives the same model, on any number of cores.
    structure : str, optional
        One of "first_order", "second_order", "integrating", "linear", "friction", "network"
        (state space) and "narx" (a network of past outputs and inputs).
    order : int or (int, int), optional
        The lags of y, and of u, in a "linear" or "narx" model; the states of a "network".
    delay : int or one for each input, optional
        Samples from u to its first effect on y: 1 for no dead time, 0 for a direct term.
    hidden : int, optional
        The tanh units of a network; 0 rules networks out.
    direct : bool
        False rules out a direct term from ``u[k]`` to ``y[k]``.
    horizon : int, optional
        Fit and score predictions this many samples ahead instead of free runs. This is for plants
        that are unstable without their controller.
    progress : bool, optional
        Whether to show what a long fit is doing. By default, on a terminal.

    Raises
    ------
    ValueError
        If the data are too short, unequal in length, not finite or constant; or if they show
        an unstable plant, and neither `horizon` nor `structure` is given.

    Examples
    --------
    >>> model = nc.identify(u, y, dt=0.01)
    >>> print(model.summary)
    >>> simulated = model.simulate(new_u, new_y[:10])
    """
    dt = None if dt is None else checks.positive("dt", dt)
    seed = checks.count("seed", seed, 0, 2**64)
    horizon = 0 if horizon is None else checks.count("horizon", horizon, 1, 1_000_000)
    pairs = records.check(u, y)
    data, units, notes = records.prepare(pairs, horizon)
    request = Request.of(data, structure, order, delay, hidden, bool(direct))

    with Workers(data.samples, progress) as workers:
        result = search(data, request, seed, workers)
        if not (horizon or structure):
            refuse_if_unstable(data, result.error.max(), workers)
        inputs = units.u.outward(np.vstack([record.u for record in data.records]))
        outputs = units.y.outward(np.vstack([record.y for record in data.records]))
        model = Model._of(
            result.dynamics,
            units,
            Habits.of(result.states, np.maximum(result.error, EXACT)),
            structure=result.structure,
            dt=dt,
            horizon=horizon,
            input_range=np.array([inputs.min(axis=0), inputs.max(axis=0)]),
            output_range=np.array([outputs.min(axis=0), outputs.max(axis=0)]),
        )
        fit_observer(model, data)
        model.reset(outputs[0])
        model._notes["summary"] = summarise(
            model, result, sum(len(u) for u, _ in pairs), notes
        ).as_dict()
    model._data = pairs
    return model
