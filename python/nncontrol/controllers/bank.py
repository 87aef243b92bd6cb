"""Banks: many independent loops of one law, side by side in vector lanes."""

from __future__ import annotations

import copy
import math
import operator
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..binding import checks
from ..binding.core import layout_of
from .base import Controller

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

MOST_LOOPS = 100_000_000


class Bankable(Controller):
    """A controller whose law also runs in banks."""

    __slots__ = ()

    @classmethod
    def bank(cls, *arguments: Any, loops: int | None = None, **settings: Any) -> Any:
        """Many independent loops of this controller, stepped in one call.

        The arguments are the constructor's. Any that is a number may be an array, also within a
        pair or triple such as `limits`; they broadcast as in NumPy, and the loops are the result
        in C order. Give `loops` if none is an array.

        A bank has the controller's own methods and attributes, with an array wherever the
        controller has a number. ``bank[i]`` is a copy of loop i as an ordinary controller.
        """
        bank_class = cls._bank_class()
        bank = bank_class.__new__(bank_class)
        bank._shape = () if loops is None else (checks.count("loops", loops, 1, MOST_LOOPS),)
        bank_class.__init__(bank, *arguments, **settings)
        return bank

    @classmethod
    def _bank_class(cls) -> Any:
        single: Any = cls._saved_class()
        return _bank_class_of(single)

    @classmethod
    def _blank(cls, sizes: tuple[int, ...], dtype: DTypeLike, loops: int) -> Any:
        chosen: Any = cls._bank_class() if loops else cls._saved_class()
        block = chosen.__new__(chosen)
        block._allocate(cls._law, sizes, dtype, loops)
        return block


class Bank(Bankable):
    """What a controller class gains when it is a bank."""

    __slots__ = ()
    _single: ClassVar[type[Bankable]]
    _shape: tuple[int, ...]

    @classmethod
    def _saved_class(cls) -> type[Bankable]:
        return cls._single

    def _create(
        self, sizes: tuple[int, ...] = (), dtype: DTypeLike = float, **settings: Any
    ) -> None:
        layout = layout_of(self._law, sizes, dtype, True)
        own_axes = {name: len(layout.field(name).shape) for name in settings}
        arrays = {
            name: checks.per_loop(name, layout.field(name), value)
            for name, value in settings.items()
            if not layout.field(name).is_integer
        }
        shapes = {name: array.shape[own_axes[name] :] for name, array in arrays.items()}
        shapes = {name: shape for name, shape in (shapes | {"loops": self._shape}).items() if shape}
        shape = checks.broadcast(shapes)
        loops = checks.count("the number of loops", math.prod(shape), 1, MOST_LOOPS)
        self._allocate(self._law, sizes, dtype, loops)
        for name in arrays.keys() & shapes.keys():
            own = arrays[name].shape[: own_axes[name]]
            padded = arrays[name].reshape(
                own + (1,) * (len(shape) - len(shapes[name])) + shapes[name]
            )
            settings[name] = np.broadcast_to(padded, own + shape).reshape(*own, loops)
        self._set(**settings)
        self._reset()

    def __len__(self) -> int:
        return self._loops

    def __getitem__(self, index: int) -> Any:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"loop {index} is outside a bank of {len(self)}")
        single = self._blank(self._layout.sizes, self.dtype, 0)
        single._copy_loop(0, self, index % len(self))
        single._notes = copy.deepcopy(self._notes)
        return single

    def __repr__(self) -> str:
        return f"<bank of {len(self)} {self._single.__name__} loops>"


@cache
def _bank_class_of(single: Any) -> Any:
    members = {"__slots__": ("_shape",), "__doc__": Bankable.bank.__doc__, "_single": single}
    return type(f"{single.__name__}Bank", (Bank, single), members | {"__module__": __name__})


def multi_loop(controllers: Iterable[Bankable]) -> Any:
    """One controller for several loops: vectors in, a vector out, in one call.

    Each loop keeps its own settings and learns by itself, treating its coupling to the others as a
    disturbance. The result is a bank that goes on from copies of the controllers, which must be of
    one class, with the same sizes and choices.
    """
    members = list(controllers)
    first = members[0] if members else None
    if not isinstance(first, Bankable) or first._loops:
        raise TypeError("multi_loop needs a list of single PID-family controllers")
    shared = [field.name for field in first._checked_layout().fields if field.is_integer]
    bank = first._blank(first._layout.sizes, first.dtype, len(members))
    for member in members:
        if type(member) is not type(first):
            names = f"{type(first).__name__} and {type(member).__name__}"
            raise TypeError(f"the loops must be of one class, not {names}")
        for name in shared:
            if member._get(name) != first._get(name):
                raise ValueError(f"the loops must agree in {name.rpartition('.')[2]}")
    lanes = bank._layout.lanes
    for loop in range(-(-len(members) // lanes) * lanes):
        bank._copy_loop(loop, members[min(loop, len(members) - 1)], 0)
    bank._notes = copy.deepcopy(first._notes)
    return bank
