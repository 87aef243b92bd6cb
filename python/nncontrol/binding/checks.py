"""Checks of users' values. Each error gives the name, the value and the bound."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from .core import Field

# A lower bound this small only stands for "above zero".
_ALMOST_ZERO = 1e-17
_NOT_REAL = (complex, np.complexfloating, np.ndarray, str, bytes)


def _shown(value: object) -> str:
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def numbers(name: str, value: Any) -> NDArray[Any]:
    """`value` as an array of real numbers; float32 stays as it is, and what is masked is NaN."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = np.array([number(name, item) for item in array.flat]).reshape(array.shape)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must be real numbers, not {_shown(value)}")
    array = array if array.dtype == np.float32 else array.astype(float, copy=False)
    masked = isinstance(value, np.ndarray) and hasattr(value, "mask")
    return np.where(value.mask, np.nan, array) if masked else array


def number(name: str, value: Any) -> float:
    """`value` as one float; a sequence of one number will do."""
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray | list | tuple) and np.size(value) == 1:
        value = math.nan if np.any(getattr(value, "mask", False)) else np.asarray(value).item()
    if isinstance(value, _NOT_REAL) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a real number, not {_shown(value)}")
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def finite(name: str, value: Any) -> NDArray[Any]:
    """`value` as an array with no NaN or infinity."""
    array = numbers(name, value)
    good = np.isfinite(array)
    if not good.all():
        place = np.unravel_index(good.argmin(), array.shape)
        where = f"[{', '.join(map(str, place))}]" if place else ""
        raise ValueError(f"{name} must be finite, but {name}{where} is {array[place]}")
    return array


def positive(name: str, value: Any) -> float:
    """`value` as a finite float above zero."""
    checked = number(name, value)
    if not 0 < checked < math.inf:
        raise ValueError(f"{name} must be finite and greater than 0, not {checked}")
    return checked


def count(name: str, value: Any, least: int, most: int) -> int:
    """`value` as an integer within its bounds."""
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {_shown(value)}") from None
    if not least <= whole <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {whole}")
    return whole


def seed(value: int | None) -> int:
    """A seed for NumPy's generators; None stands for a new one each time."""
    if value is None:
        return int(np.random.default_rng().integers(2**63))
    return count("seed", value, 0, 2**64 - 1)


def choice(name: str, value: Any, options: Sequence[str]) -> int:
    """The position of `value` among the options, which are in the order of a C enum."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(options)}, not {_shown(value)}")
    return options.index(value)


def precision(dtype: DTypeLike) -> np.dtype[Any]:
    found = np.dtype(dtype)
    if found not in (np.float64, np.float32):
        raise ValueError(f"dtype must be float64 or float32, not {found}")
    return found


def require(condition: Any, message: str, **values: Any) -> None:
    """Raise ValueError unless `condition` holds, in every loop if it is an array.

    The message is followed by the named values at the first place where it does not.
    """
    if condition is True or np.asarray(condition).all():
        return
    condition, *shown = np.broadcast_arrays(condition, *values.values())
    first = condition.argmin()
    got = ", ".join(f"{k} = {_shown(v.flat[first])}" for k, v in zip(values, shown, strict=True))
    raise ValueError(f"{message}; got {got}" if got else message)


def broadcast(shapes: Mapping[str, tuple[int, ...]]) -> tuple[int, ...]:
    """The shape to which a bank's settings of these shapes broadcast."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        named = {name: shape for name, shape in shapes.items() if shape}
        raise ValueError(f"the settings of the bank do not broadcast: {named}") from None


def per_loop(name: str, field: Field, value: Any) -> NDArray[Any]:
    """A bank's setting as one array: the field's own axes, then any that run across loops."""
    if len(field.shape) == 1 and isinstance(value, tuple | list) and value:
        value = np.broadcast_arrays(*(numbers(name, item) for item in value))
    return numbers(name, value)


def setting(name: str, field: Field, value: Any, loops: int) -> Any:
    """`value`, checked against the shape and bounds that the law's table gives the field."""
    name = name.rpartition(".")[2]
    if field.is_integer:
        if loops and np.ndim(value):
            raise ValueError(f"{name} is shared by all loops of a bank, and cannot be an array")
        whole = bool(value) if isinstance(value, np.bool_) else value
        return count(name, whole, int(field.least), int(field.most))

    array = (per_loop(name, field, value) if loops else numbers(name, value)).astype(float)
    if array.shape != field.shape and not (loops and array.shape == (*field.shape, loops)):
        wanted = f"have shape {field.shape}" if field.shape else "be one number"
        alternative = f", or that for each of {loops} loops" if loops else ""
        raise ValueError(f"{name} must {wanted}{alternative}, not have shape {array.shape}")
    within = (array >= field.least) & (array <= field.most)
    if not within.all():
        least = "greater than 0" if 0 < field.least < _ALMOST_ZERO else f"at least {field.least:g}"
        most = "below 1" if 0.999 < field.most < 1 else f"at most {field.most:g}"
        raise ValueError(f"{name} must be {least} and {most}, not {array.flat[within.argmin()]}")
    return array
