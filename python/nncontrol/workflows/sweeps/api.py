"""`sweep`: cuts the rows into banks, and hands them to an executor."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from ...binding import checks
from ...controllers.base import Controller
from .rows import MOST_ROWS, Columns, labels, laid_out, row_of
from .study import FIGURES, Batch, Study, is_maker, parameters_of, runs_in_banks
from .table import Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

# Which rows share a bank depends on the sweep alone, so that not even rounding depends on `chunk`.
BANK_ROWS = 512
_USUAL_TASKS = 256


def sweep(
    controller: Any,
    plant: Any,
    r: ArrayLike,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    draws: Mapping[str, Any] | None = None,
    count: int = 100,
    settings: Mapping[str, Any] | None = None,
    samples: int | None = None,
    load: ArrayLike = 0.0,
    noise: ArrayLike = 0.0,
    gain: ArrayLike = 1.0,
    seed: int | None = 0,
    executor: Executor | None = None,
    chunk: int | None = None,
) -> Table:
    """Simulate every combination of settings and plant parameters, and tabulate the figures.

    A name in `grid` or `draws` goes to whichever of `plant` and `controller` takes it. If both do,
    write it as "plant.NAME" or "controller.NAME".

    Parameters
    ----------
    controller
        A controller's class; a function of named settings that returns a controller; or one
        controller, of which each row gets a copy.
    plant
        A function of named parameters that returns a plant, or one plant for all rows.
    r, samples, load, noise, gain
        As in `simulate`. All rows get the same signals, and the same draw of noise.
    grid : {name: values}
        Every combination is run.
    draws : {name: distribution}
        (low, high) for uniform draws, a `scipy.stats` distribution, or a function of
        (generator, count). Every point of the grid is run with the same `count` draws.
    count : int
    settings : {name: value}
        The controller's other arguments, such as `dt` and `limits`.
    seed : int
        For the draws and the noise. The result depends on it, and not on `executor` or `chunk`.
    executor : concurrent.futures.Executor, optional
        Where to run, such as a Dask client's ``get_executor()``; local threads by default.
    chunk : int, optional
        About how many rows to put in one task. A task holds at least one bank, of up to 512.
    """
    grid, draws, settings = dict(grid or {}), dict(draws or {}), dict(settings or {})
    seed = checks.seed(seed)
    if executor is not None and not hasattr(executor, "submit"):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    of_controller, of_plant = _routed([*grid, *draws], settings, controller, plant)
    values, positions = laid_out(grid, draws, count, seed)
    columns = {name: values[name][positions[name]] for name in values}
    signals = {"r": r, "samples": samples, "load": load, "noise": noise, "gain": gain, "seed": seed}
    study = Study(controller, plant, signals)

    own = {name: columns[full] for full, name in of_controller.items()}
    first = settings | row_of(own, 0)
    if runs_in_banks(study.one(first)) and max(map(np.ndim, (r, load, noise, gain))) > 1:
        raise ValueError("r, load, noise and gain must have one value per sample, for all rows")
    shared = [
        full for full, name in of_controller.items() if not study.broadcasts(first, name, own[name])
    ]
    rows = len(next(iter(columns.values())))
    kinds = labels([positions[name] for name in shared], rows)
    plants = labels([positions[name] for name in of_plant], rows)
    parameters = {name: columns[full] for full, name in of_plant.items()}

    def batch(members: NDArray[np.intp]) -> Batch:
        per_loop = _taken(own, members)
        fixed = row_of(
            {of_controller[full]: per_loop.pop(of_controller[full]) for full in shared}, 0
        )
        _, firsts, plant_of = np.unique(plants[members], return_index=True, return_inverse=True)
        return Batch(settings | fixed, per_loop, _taken(parameters, members[firsts]), plant_of)

    # Rows with the same plant lie together, so that each plant is made few times.
    order = np.lexsort((plants, kinds))
    batches = [
        batch(alike[start : start + BANK_ROWS])
        for alike in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
        for start in range(0, len(alike), BANK_ROWS)
    ]
    wanted = rows // _USUAL_TASKS if chunk is None else checks.count("chunk", chunk, 1, MOST_ROWS)
    figures = np.empty((len(FIGURES), rows))
    figures[:, order] = _run(study, batches, max(wanted * len(batches) // rows, 1), executor)
    return Table(columns | dict(zip(FIGURES, figures, strict=True)), plant, of_plant)


def _taken(columns: Columns, rows: NDArray[np.intp]) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _routed(
    names: list[str], settings: dict[str, Any], controller: Any, plant: Any
) -> tuple[dict[str, str], dict[str, str]]:
    """The controller's and the plant's columns, each with the name of the argument that it is."""
    is_made = isinstance(controller, Controller)
    if not (is_made or callable(controller)):
        raise TypeError(f"controller must be a controller, class or function, not {controller!r}")
    if is_made and settings:
        raise ValueError("a controller that is already made takes no settings: give its class")
    if not names:
        raise ValueError("there is nothing to sweep: give grid= or draws=")
    takes = {
        "controller": (set(), False) if is_made else parameters_of(controller),
        "plant": parameters_of(plant) if is_maker(plant) else (set(), False),
    }
    routes: dict[str, dict[str, str]] = {"controller": {}, "plant": {}}
    for full in names:
        prefix, _, name = str(full).rpartition(".")
        allowed = {owner: taken for owner, taken in takes.items() if prefix in ("", owner)}
        owners = [owner for owner, (named, _) in allowed.items() if name in named]
        owners = owners or [owner for owner, (_, takes_any) in allowed.items() if takes_any]
        if not owners:
            raise ValueError(f"neither the controller nor the plant takes a parameter {full!r}")
        if len(owners) > 1 or full in FIGURES:
            raise ValueError(f"{full!r} is ambiguous: write 'plant.{name}' or 'controller.{name}'")
        if name in routes[owners[0]].values() or (owners == ["controller"] and name in settings):
            raise ValueError(f"{full!r} is given twice")
        routes[owners[0]][full] = name
    return routes["controller"], routes["plant"]


def _run(
    study: Study, batches: list[Batch], per_task: int, executor: Executor | None
) -> NDArray[np.float64]:
    with nullcontext(executor) if executor else ThreadPoolExecutor(os.cpu_count()) as pool:
        starts = range(0, len(batches), per_task)
        futures = [pool.submit(study.figures, batches[i : i + per_task]) for i in starts]
        try:
            return np.hstack([future.result() for future in futures])
        finally:
            for future in futures:
                future.cancel()
