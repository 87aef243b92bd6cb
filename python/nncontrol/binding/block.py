"""Block: the base of every class that is one C law."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from . import checks
from .core import Instance, Layout, adopt_hot_methods, bytes_for
from .saving import Saveable

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

# Padding and scratch space make a block larger than its saved values, but never by this much.
_MOST_BYTES_PER_VALUE = 1024


def setting(name: str, doc: str) -> Any:
    """A property that reads a field, and writes it after checking its bounds."""

    def write(self: Block, value: Any) -> None:
        self._set(**{name: value})
        self._refresh()

    return property(lambda self: self._get(name), write, doc=doc)


def reading(name: str, doc: str) -> Any:
    """A property that only reads a field."""
    return property(lambda self: self._get(name), doc=doc)


class Block(Instance, Saveable):
    """The memory of a C law, with fields and verbs by name, saving and copying.

    A subclass names its law in `_law`, calls `_create` in its constructor, and declares
    ``__slots__ = ()`` so that a mistyped attribute is an error. What it keeps outside C goes
    in `_notes`, a dict of JSON values and arrays that is saved and copied with it.
    """

    __slots__ = ()
    _law: ClassVar[str]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        adopt_hot_methods(cls)

    @classmethod
    def _blank(cls, sizes: tuple[int, ...], dtype: DTypeLike, loops: int) -> Self:
        """An instance with the table's defaults, made without the constructor."""
        block = cls.__new__(cls)
        block._allocate(cls._law, sizes, dtype, loops)
        return block

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision: float64 or float32."""
        return self._checked_layout().dtype

    def _checked_layout(self) -> Layout:
        if self._layout is None:
            raise RuntimeError(f"this {type(self).__name__} was never initialised")
        return self._layout

    def _values(self, prefix: str = "") -> dict[str, Any]:
        """The saved fields by full name; with a prefix, those of that part, without it."""
        return {
            field.name.removeprefix(prefix): self._get(field.name)
            for field in self._checked_layout().fields
            if field.role != "scratch" and field.name.startswith(prefix)
        }

    def _restore_values(self, values: dict[str, Any], prefix: str = "") -> None:
        """The inverse of `_values`: also the way to copy a whole law into a part of this one."""
        bounded = {}
        for field in self._layout.fields:
            if field.role == "scratch" or not field.name.startswith(prefix):
                continue
            value = values[field.name.removeprefix(prefix)]
            if field.is_integer or (field.role == "setting" and not field.shape):
                bounded[field.name] = value
            elif type(value) is float and not field.shape and not self._loops:
                self._put(field.name, value)
            elif np.shape(value) == field.shape + ((self._loops,) if self._loops else ()):
                self._put(field.name, checks.numbers(field.name, value))
            else:
                raise ValueError(f"{field.name} has the wrong shape {np.shape(value)}")
        self._set(**bounded)

    def _state(self) -> dict[str, Any]:
        layout = self._checked_layout()
        self._claim()
        try:
            fields = self._values()
        finally:
            self._release()
        return {
            "sizes": list(layout.sizes),
            "dtype": layout.dtype.name,
            "loops": self._loops,
            "fields": fields,
            "notes": self._notes,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        sizes, dtype = tuple(state["sizes"]), state["dtype"]
        loops = checks.count("loops", state["loops"], 0, 2**31)
        held = sum(getattr(value, "size", 1) for value in state["fields"].values())
        if bytes_for(cls._law, sizes, dtype, loops) > _MOST_BYTES_PER_VALUE * held:
            raise ValueError("its sizes call for more values than it holds")
        block = cls._blank(sizes, dtype, loops)
        block._restore_values(state["fields"])
        block._notes = dict(state["notes"])
        return block

    def __copy__(self) -> Self:
        layout = self._checked_layout()
        twin = self._blank(layout.sizes, layout.dtype, self._loops)
        twin._copy_from(self)
        if self._notes:
            twin._notes = copy.deepcopy(self._notes)
        if hasattr(self, "__dict__"):
            vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = self.__copy__()
        if hasattr(self, "__dict__"):
            vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def copy(self) -> Self:
        """An independent copy, which goes on exactly as this one would."""
        return self.__copy__()
