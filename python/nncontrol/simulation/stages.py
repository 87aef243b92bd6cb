"""The plants of a run: one for each stage between changes, all able to carry state over."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..binding.core import CallbackPlant, Instance
from ..plants import Coupled, LinearPlant, RunningPlant, as_plant, sampling


def described(plant: Any, loops: int) -> list[Any]:
    """A user's `plant` as a list: one plant for all loops, or one for each."""
    if not isinstance(plant, list | tuple):
        plant = [plant]
    plants = [each if hasattr(each, "start") else as_plant(each) for each in plant]
    for each in plants:
        if isinstance(each, type):
            raise TypeError(f"plant must be an instance, not the class {each.__name__}")
        if not (hasattr(each, "start") or (callable(each) and len(plants) == 1)):
            raise TypeError(
                "plant must be from nncontrol.plants, a model, a linear system, a list of those, "
                f"or one function from u to the next y; not {type(each).__name__}"
            )
    if len(plants) not in (1, loops):
        raise ValueError(f"give one plant, or one for each loop of a bank; got {len(plants)}")
    return plants


def is_function(plants: Sequence[Any]) -> bool:
    return not hasattr(plants[0], "start")


def start(stages: Sequence[Sequence[Any]], dt: Any, loops: int) -> list[Instance]:
    """A fresh instance for each stage, all of one layout. `dt` is a float, or one for each loop."""
    if not loops and len(stages) == 1:
        return [stages[0][0].start(dt)]
    times = np.atleast_1d(dt).tolist()
    pairs = [list(np.broadcast(_objects(plants), times)) for plants in stages]
    every = [plant for plants in stages for plant in plants]
    if all(isinstance(plant, LinearPlant) for plant in every):
        return _start_linear(pairs, loops)
    if all(isinstance(plant, Coupled) for plant in every) and len(every) == len(stages):
        sizes = sampling.sizes_for([form for plant in every for form in plant._forms(times[0])])
        started = [plant.start(times[0], sizes) for plant in every]
    else:
        started = [_side_by_side([p.start(float(t)) for p, t in stage], loops) for stage in pairs]
    if not alike(started):
        raise ValueError("a plant can only change into one of the same kind and size")
    return started


def alike(plants: Iterable[Instance]) -> bool:
    return len({(plant._layout.name, plant._layout.sizes) for plant in plants}) == 1


def _objects(plants: Sequence[Any]) -> Any:
    return np.fromiter(plants, object, len(plants))


def _start_linear(pairs: list[list[Any]], loops: int) -> list[Instance]:
    forms = [[plant._form(float(dt)) for plant, dt in stage] for stage in pairs]
    kinds = [[type(plant) for plant, _ in stage] for stage in pairs]
    if len({kind for stage in kinds for kind in stage}) > 1:
        for old, new in itertools.pairwise(kinds):
            for was, becomes in np.broadcast(_objects(old), _objects(new)):
                if was is not becomes:
                    raise ValueError(f"a {was.__name__} cannot change into a {becomes.__name__}")
        forms = [[plant.sampled(float(dt)) for plant, dt in stage] for stage in pairs]
    sizes = sampling.sizes_for([form for stage in forms for form in stage])
    return [sampling.running(stage, sizes, loops) for stage in forms]


def _side_by_side(plants: list[Instance], loops: int) -> Instance:
    first = plants[0]
    if not loops or first._ports[0] > 1:
        if len(plants) > 1:
            raise ValueError("a plant with several inputs serves all loops, at one sample time")
        return first
    if not alike(plants):
        raise ValueError("the plants of a bank must all be linear, or be of one kind and size")
    together = RunningPlant()
    together._allocate(first._layout.name, first._layout.sizes, first._layout.dtype, loops)
    for loop in range(loops):
        together._copy_loop(loop, plants[loop % len(plants)], 0)
    return together


def hand_over(old: Instance | CallbackPlant, new: Instance | CallbackPlant) -> None:
    """Let the new plant go on from the old one's state."""
    if isinstance(old, Instance) and isinstance(new, Instance):
        for field in old._layout.fields:
            if field.role == "state":
                new._view(field.name)[...] = old._view(field.name)
