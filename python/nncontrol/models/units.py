"""Between the user's signals and standardised ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .dynamics import Array

LARGEST = 1e50


@dataclass(frozen=True, eq=False)
class Scale:
    """A centre and a spread for each signal."""

    centre: Array
    spread: Array

    def inward(self, signal: Array) -> Array:
        return np.asarray((signal - self.centre) / self.spread)

    def outward(self, signal: Array) -> Array:
        return np.asarray(signal * self.spread + self.centre)


@dataclass(frozen=True, eq=False)
class Units:
    """The scales of the inputs and of the outputs."""

    u: Scale
    y: Scale

    @classmethod
    def of(cls, u: Array, y: Array) -> Units:
        return cls(*(Scale(signal.mean(axis=0), signal.std(axis=0)) for signal in (u, y)))


def as_columns(name: str, signal: ArrayLike, columns: int | None = None) -> Array:
    """Finite numbers with one row for each sample."""
    try:
        if np.iscomplexobj(signal):
            raise TypeError("it is complex")
        array = np.array(signal, dtype=np.float64, order="C", ndmin=1)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if array.ndim == 1:
        array = array[None] if columns and 1 < columns == len(array) else array[:, None]
    if array.ndim != 2 or array.shape[1] != (columns or max(array.shape[1], 1)):
        raise ValueError(
            f"{name} must have the shape (samples, {columns or 'signals'}), not {np.shape(signal)}"
        )
    for row, column in np.argwhere(~(np.abs(array) <= LARGEST))[:1]:
        value = "NaN" if np.isnan(array[row, column]) else array[row, column]
        raise ValueError(
            f"{name} is {value} at row {row}; every sample must be finite and within {LARGEST:g}"
        )
    return array
