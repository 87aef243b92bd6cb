"""An instance's present state, laid out as firmware has it, and written as C tables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...binding.core import Field, scalar_image

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ...binding.block import Block

MOST_BYTES = 2**26

# The core's NN_HUGE and NN_TINY. They stand for "no bound" and "not zero", in either precision.
_SENTINELS = {8: (1e60, 1e-100), 4: (float(np.float32(1e15)), float(np.float32(1e-18)))}
_LOWER_BOUNDS, _UPPER_BOUNDS = ("port.low", "_least"), ("port.high", "_most")


def _narrowed(field: Field, value: NDArray[np.float64]) -> NDArray[np.float32]:
    """Doubles as floats: bounds round inwards, and a setting that has no float is refused."""
    huge = _SENTINELS[4][0]
    lower, upper = field.name.endswith(_LOWER_BOUNDS), field.name.endswith(_UPPER_BOUNDS)
    near = np.clip(value, field.least, field.most).astype(np.float32)
    if lower or upper:
        outside = (near < value if lower else near > value) & (np.abs(value) < huge)
        near = np.where(outside, np.nextafter(near, np.float32(huge if lower else -huge)), near)
    vanished = np.abs(near) < np.finfo(np.float32).tiny
    if field.role == "setting":
        lost = ((value > huge) & (not upper)) | ((value < -huge) & (not lower))
        if not field.shape:
            lost |= (vanished & (value != 0)) | ((value < field.least) & (field.least > 0))
        if lost.any():
            raise ValueError(
                f"{field.name} = {value[lost].flat[0]:g} is outside the range of a float export "
                f"({_SENTINELS[4][1]:.0e} to {huge:.0e} in size): change its unit, or export double"
            )
    return np.where(vanished, np.float32(0), near)


def _converted(field: Field, value: Any, old: np.dtype[Any], new: np.dtype[Any]) -> Any:
    if field.is_integer or old == new:
        return value
    value = np.asarray(value, float)
    for was, becomes in zip(_SENTINELS[old.itemsize], _SENTINELS[new.itemsize], strict=True):
        value = np.where(np.abs(value) == was, np.copysign(becomes, value), value)
    return value if new == np.float64 else _narrowed(field, value)


def _keep_within_limits(values: dict[str, Any]) -> None:
    """Rounding the limits inwards must not leave them crossed, or the held output outside."""
    for port in [name.removesuffix("output") for name in values if name.endswith("port.output")]:
        low = values[f"{port}low"] = np.minimum(values[f"{port}low"], values[f"{port}high"])
        values[f"{port}output"] = np.clip(values[f"{port}output"], low, values[f"{port}high"])


def literal(value: np.floating[Any]) -> str:
    """A C constant with exactly these bits."""
    digits, _, exponent = float(value).hex().partition("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if value.itemsize == 4 else ''}"


def _rows(items: list[str], per_row: int) -> list[str]:
    return [" ".join(items[i : i + per_row]) for i in range(0, len(items), per_row)]


@dataclass(frozen=True)
class Image:
    """The bytes of an instance, with the name of the real field that holds each word, if any."""

    memory: NDArray[np.uint8]
    dtype: np.dtype[Any]
    fields: list[Field]
    owners: NDArray[np.intp]

    @classmethod
    def of(cls, thing: Block, dtype: np.dtype[Any]) -> Image:
        layout = thing._checked_layout()
        fields, memory = scalar_image(layout.name, layout.sizes, dtype)
        if len(memory) > MOST_BYTES:
            raise ValueError(f"it needs {len(memory)} bytes; an export has at most {MOST_BYTES}")
        held, saved = thing._state()["fields"], [f for f in fields if f.role != "scratch"]
        values = {f.name: _converted(f, held[f.name], layout.dtype, dtype) for f in saved}
        _keep_within_limits(values)
        memory = np.pad(memory, (0, -len(memory) % dtype.itemsize))
        owners = np.full(len(memory) // dtype.itemsize, -1, np.intp)
        for index, field in enumerate(saved):
            if not np.isfinite(values[field.name]).all():
                raise ValueError(f"{field.name} is not finite, so there is no state to go on from")
            kind = np.int32 if field.is_integer else dtype
            place = np.ndarray(field.shape, kind, memory, field.offset, field.strides)
            place[...] = values[field.name]
            if not field.is_integer:
                owners[field.offset // dtype.itemsize :][: place.size] = index
        return cls(memory, dtype, saved, owners)

    def tables(self) -> dict[str, str]:
        """The parts of the source template that rebuild this image from zeroed memory."""
        reals = self.memory.view(self.dtype)
        kept = (self.owners >= 0) & ((reals != 0) | np.signbit(reals))
        # An entry for a new run costs as much as one zero. The first word keeps C's tables from
        # being empty.
        kept[1:-1] |= kept[:-2] & kept[2:] & (self.owners[1:-1] >= 0)
        kept[np.argmax(self.owners >= 0)] = True
        edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)

        wholes = self.memory.view(np.int32)
        places = np.flatnonzero(
            (wholes != 0) & np.repeat(self.owners < 0, self.dtype.itemsize // 4)
        )
        largest = max(len(wholes), np.abs(wholes[places]).max())
        pairs = {"runs": edges, "integers": np.column_stack([places, wholes[places]])}
        return {
            "index": "int16_t" if largest < 2**15 else "int32_t",
            "reals": "\n    ".join(self._named_reals(np.flatnonzero(kept))),
        } | {
            name: "\n    ".join(_rows([f"{{{a}, {b}}}," for a, b in table.tolist()], 8))
            for name, table in pairs.items()
        }

    def _named_reals(self, words: NDArray[np.intp]) -> list[str]:
        lines = []
        for group in np.split(words, np.flatnonzero(np.diff(self.owners[words])) + 1):
            field, values = self.fields[self.owners[group[0]]], self.memory.view(self.dtype)[group]
            items = [f"{literal(value)}," for value in values]
            if field.shape:
                lines += [f"/* {field.name} */", *_rows(items, 16 // self.dtype.itemsize + 1)]
            else:
                lines.append(f"{items[0]} /* {field.name} = {values[0]!s} */")
        return lines
