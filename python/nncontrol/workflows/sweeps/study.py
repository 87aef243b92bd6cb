"""The work of a sweep, in pieces that can be pickled and run anywhere."""

from __future__ import annotations

import copy
import inspect
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...binding.core import layout_of
from ...controllers.bank import Bankable, multi_loop
from ...controllers.base import Controller
from ...plants import LinearPlant, as_plant
from ...simulation.closed_loop import simulate
from ...simulation.stages import alike
from .rows import Columns, row_of

FIGURES = ("iae", "overshoot", "settling_time", "peak_error", "effort")


def runs_in_banks(controller: Controller) -> bool:
    layout = controller._checked_layout()
    banked = isinstance(controller, Bankable)
    return banked and layout_of(layout.name, layout.sizes, layout.dtype, True).lanes > 1


def is_maker(plant: Any) -> bool:
    """Whether this is a function or class that makes plants, rather than a plant."""
    return isinstance(plant, type) or (callable(plant) and not hasattr(as_plant(plant), "start"))


def parameters_of(maker: Any) -> tuple[set[str], bool]:
    """The names that a function takes, and whether it takes any others."""
    found = inspect.signature(maker).parameters.values()
    names = {each.name for each in found if each.kind != each.VAR_KEYWORD}
    return names, len(names) < len(found)


def made_plant(maker: Any, parameters: dict[str, Any]) -> Any:
    try:
        plant = as_plant(maker(**parameters) if is_maker(maker) else maker)
    except TypeError as error:
        given = f"the parameters {list(parameters)}" if parameters else "no parameters"
        raise TypeError(f"could not make a plant from {given}: {error}") from error
    if not hasattr(plant, "start"):
        raise TypeError(
            "plant must be from nncontrol.plants, a model, a linear system, or a function of named "
            f"parameters that returns one; got {type(plant).__name__}"
        )
    return plant


class Batch(NamedTuple):
    """Rows that run together. `plant_of` is each row's position among the `plants`."""

    shared: dict[str, Any]
    per_loop: Columns
    plants: Columns
    plant_of: NDArray[np.intp]


@dataclass(frozen=True)
class Study:
    """What all rows of a sweep have in common."""

    controller: Any
    plant: Any
    signals: dict[str, Any]

    def one(self, settings: dict[str, Any]) -> Controller:
        given = self.controller
        made = given if isinstance(given, Controller) else given(**settings)
        if not isinstance(made, Controller) or made._loops:
            raise TypeError(f"a sweep needs single controllers, not {made!r}")
        return copy.copy(made)

    def broadcasts(self, settings: dict[str, Any], name: str, values: NDArray[Any]) -> bool:
        """Whether loops of one bank can differ in this setting."""
        if values.dtype == object or not hasattr(self.controller, "bank"):
            return values.dtype.kind == "f" or not isinstance(self.controller, type)
        try:
            self.controller.bank(**settings | {name: np.repeat(values[:1], 2)})
        except (TypeError, ValueError):
            return False
        return True

    def figures(self, batches: list[Batch]) -> NDArray[np.float64]:
        """The FIGURES, with a column for each row."""
        return np.hstack([self._run(batch) for batch in batches])

    def _run(self, batch: Batch) -> NDArray[np.float64]:
        kinds = range(batch.plant_of.max() + 1)
        distinct = [made_plant(self.plant, row_of(batch.plants, i)) for i in kinds]
        plants = [distinct[i] for i in batch.plant_of]
        controllers = self._controllers(batch)
        if controllers[0]._loops and not _share_a_bank(distinct, controllers[0].dt[0]):
            controllers = list(controllers[0])  # type: ignore[call-overload]
        elif controllers[0]._loops:
            plants = [plants if len(distinct) > 1 else distinct[0]]
        runs = [
            simulate(controller, plant, record=False, **self.signals)
            for controller, plant in zip(controllers, plants, strict=True)
        ]
        return np.array([np.hstack([getattr(run, name) for run in runs]) for name in FIGURES])

    def _controllers(self, batch: Batch) -> list[Controller]:
        """One bank if there can be one, and otherwise a controller for each row."""
        rows = len(batch.plant_of)
        first = self.one(batch.shared | row_of(batch.per_loop, 0))
        if isinstance(self.controller, type) and runs_in_banks(first):
            return [self.controller.bank(loops=rows, **batch.shared, **batch.per_loop)]  # type: ignore[attr-defined]
        singles: list[Any] = [first]
        singles += [self.one(batch.shared | row_of(batch.per_loop, i)) for i in range(1, rows)]
        if runs_in_banks(first) and len(set(map(_shape, singles))) == 1:
            return [multi_loop(singles)]
        return singles


def _share_a_bank(plants: list[Any], dt: float) -> bool:
    linear = all(isinstance(plant, LinearPlant) for plant in plants)
    return linear or alike(plant.start(float(dt)) for plant in plants)


def _shape(controller: Controller) -> tuple[Any, ...]:
    """What the loops of a bank must share."""
    integers = [controller._get(f.name) for f in controller._layout.fields if f.is_integer]
    return type(controller), controller.dtype, *integers
