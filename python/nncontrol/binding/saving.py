"""Saving, loading, pickling and copying, for every class alike."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from typing import Any, Self

FORMAT_VERSION = 1

# Where a class named in a file may be defined. Nothing in a file is ever imported by name.
_HOMES = ("controllers", "networks", "models", "schemes")
_classes: dict[str, type[Saveable]] = {}


class Saveable:
    """An object whose whole state is a tree of JSON values and arrays."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.startswith("nncontrol."):
            _classes.setdefault(cls.__name__, cls)

    def _state(self) -> dict[str, Any]:
        """The tree. A saveable part goes in as `document_of(part)`."""
        raise NotImplementedError

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        raise NotImplementedError

    @classmethod
    def _saved_class(cls) -> type[Saveable]:
        """The class that a file or pickle names."""
        return cls

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole state to exactly this path; `nncontrol.load` resumes from it.

        If the write fails, a file that was there already is left whole.
        """
        from . import archive

        archive.write(path, document_of(self))

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...], Any]:
        cls = self._saved_class()
        users_class = None if _classes.get(cls.__name__) is cls else cls
        attributes = None if users_class is None else getattr(self, "__dict__", None)
        return restore, (document_of(self), users_class), attributes


def document_of(thing: Saveable) -> dict[str, Any]:
    ours = next(cls for cls in thing._saved_class().__mro__ if _classes.get(cls.__name__) is cls)
    return {"version": FORMAT_VERSION, "class": ours.__name__, "state": thing._state()}


def _class_named(name: str) -> type[Saveable]:
    import pkgutil

    for home in _HOMES:
        if name in _classes:
            break
        package = importlib.import_module(f"nncontrol.{home}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    if name not in _classes:
        raise ValueError(f"it holds a {name!r}, which this version of nncontrol does not have")
    return _classes[name]


def restore(document: dict[str, Any], cls: type[Saveable] | None = None) -> Any:
    """The object that `document_of` described. Pickles refer to this function by name."""
    if document["version"] != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {document['version']}, from a newer nncontrol; "
            f"this one reads version {FORMAT_VERSION}"
        )
    return (cls or _class_named(document["class"]))._from_state(document["state"])


def load(path: str | os.PathLike[str]) -> Any:
    """The controller, bank, network or model that `save` wrote. No code in the file is run.

    Raises
    ------
    ValueError
        If the file is cut short, damaged, of another kind, or from a newer version.
    """
    from . import archive

    with open(path, "rb") as file:
        try:
            return restore(archive.read(file))
        except archive.DAMAGE as error:
            ours = type(error) is ValueError
            cause = error if ours else "it is cut short, damaged or of another kind"
            raise ValueError(
                f"cannot load {os.fspath(path)} as an nncontrol file: {cause}"
            ) from error
