"""The signals of a run, as tables of samples by loops that the core can read."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ..binding import checks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

# An axis of length one stands for all samples, or all loops.
Table: TypeAlias = "NDArray[np.float64]"


def table(name: str, values: ArrayLike, samples: int | None, columns: int) -> Table:
    array = np.asarray(checks.numbers(name, values), float)
    if array.ndim == 1 and samples not in (None, len(array)):
        raise ValueError(f"{name} has {len(array)} samples, but the run has {samples}")
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    if array.ndim > 2 or array.shape[1] not in (1, columns) or not array.size:
        wanted = f"(samples, {columns})" if columns > 1 else "(samples,)"
        raise ValueError(f"{name} must be a number or have shape {wanted}, not {np.shape(values)}")
    if samples is not None and len(array) not in (1, samples):
        raise ValueError(f"{name} has {len(array)} samples, but the run has {samples}")
    if array.strides[1] == 0:
        array = array[:, :1]
    if array.strides[0] == 0:
        array = array[:1]
    readable = array.flags.aligned and (array.shape[1] == 1 or array.strides[1] == array.itemsize)
    return array if readable else array.copy()


def finite_table(name: str, values: ArrayLike, samples: int, columns: int) -> Table:
    if isinstance(values, float) and math.isfinite(values):
        return np.array(values, ndmin=2)
    array = table(name, values, samples, columns)
    # The sum finds a bad value without a mask as long as the run.
    if not -np.inf < array.sum() < np.inf:
        checks.finite(name, values)
    return array


def _cut(values: Table, start: int, stop: int, loops: slice) -> Table:
    return values[
        slice(start, stop) if len(values) > 1 else slice(None),
        loops if values.shape[1] > 1 else slice(None),
    ]


class Signals(NamedTuple):
    r: Table
    load: Table
    gain: Table
    noise: Table | float
    # The controller is shown r from `lead` samples ahead, and `preview` samples of it.
    lead: int
    preview: int

    def stretch(self, start: int, stop: int, loops: slice | None, random: Any) -> tuple[Table, ...]:
        """r, command, load, gain and noise for these samples and loops; None is a single loop."""
        chosen = loops or slice(0, 1)
        r, load, gain = (_cut(values, start, stop, chosen) for values in self[:3])
        if isinstance(self.noise, float):
            noise = random.normal(0.0, self.noise, (stop - start, 1))
        else:
            noise = _cut(self.noise, start, stop, chosen)
        return r, self._command(start, stop, loops or slice(None)), load, gain, noise

    def _command(self, start: int, stop: int, columns: slice) -> Table:
        if len(self.r) == 1 or (self.lead == 0 and self.preview == 1):
            return _cut(self.r, start, stop, columns)
        ahead = np.arange(start, stop + self.preview - 1) + self.lead
        shifted = _cut(self.r, 0, len(self.r), columns)[np.minimum(ahead, len(self.r) - 1)]
        if self.preview == 1:
            return np.ascontiguousarray(shifted)
        return np.lib.stride_tricks.sliding_window_view(shifted[:, 0], self.preview)
