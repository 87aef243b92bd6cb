"""The columns of a log, with their names, units and time base."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...extras import require
from .names import fold, split_unit

Array = NDArray[np.float64]
JITTER = 0.02  # how far, as a share of the sample time, a step of an even log may be off
MOST_GROWTH = 100  # resampling may multiply the rows of a large log by this


class LogWarning(UserWarning):
    """Something in a log was dropped, is missing, or is unevenly timed."""


class Log:
    """The columns of a log file, as `read_log` returns them.

    ``log["speed"]`` or ``log[1]`` is a float array. A name may be given without its unit and in
    any letter case. ``len(log)`` counts rows, and iteration gives the names.

    Attributes
    ----------
    names : tuple of str
        The columns in the file's order; ``column 1`` and so on where it gives no name.
    units : dict
        Each column's unit, or an empty string.
    time : ndarray or None
        Each row's time in seconds, if the log has a clock.
    time_name : str or None
        The column that `time` comes from.
    dt : float or None
        The sample time in seconds; for an uneven log, the typical step.
    even : bool
        False if a step of the clock is more than 2% off `dt`.
    """

    def __init__(
        self,
        columns: dict[str, Array | None],
        units: Sequence[str],
        time: Array | None = None,
        time_name: str | None = None,
        dt: float | None = None,
    ) -> None:
        self._columns = columns  # None stands for a column of text
        self.names = tuple(columns)
        self.units = dict(zip(columns, units, strict=True))
        self.time, self.time_name = time, time_name
        self.dt, self.even = (dt, True) if time is None or dt else _sample_time(time)

    @property
    def numeric(self) -> tuple[str, ...]:
        """The names of the columns that hold numbers."""
        return tuple(name for name, values in self._columns.items() if values is not None)

    def name_of(self, key: str | int) -> str:
        """Return the full name of a column given by name or by position from 0."""
        if not isinstance(key, str):
            if not hasattr(key, "__index__") or np.ndim(key):
                raise TypeError(f"a column is given by one name or position, not {key!r}")
            if not -len(self.names) <= operator.index(key) < len(self.names):
                raise IndexError(
                    f"there is no column at position {key}; the log has {len(self.names)}"
                )
            return self.names[key]
        if key in self._columns:
            return key
        for found in (
            [name for name in self.names if split_unit(name)[0] == key],
            [name for name in self.names if fold(key) in (fold(name), fold(split_unit(name)[0]))],
        ):
            if len(found) == 1:
                return found[0]
            if found:
                raise KeyError(f"{key!r} could be any of the columns {found}")
        garbled = not "".join(self.names).isascii()
        hint = "; if these look garbled, name the file's `encoding`" if garbled else ""
        raise KeyError(f"there is no column {key!r}; the log has {list(self.names)}{hint}")

    def __getitem__(self, key: str | int) -> Array:
        name = self.name_of(key)
        values = self._columns[name]
        if values is None:
            raise ValueError(f"column {name!r} holds text, not numbers")
        return values

    def __contains__(self, key: str) -> bool:
        try:
            return bool(self.name_of(key))
        except LookupError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self[self.numeric[0]])

    def __repr__(self) -> str:
        timing = "no sample time" if self.dt is None else f"dt={self.dt:g} s"
        uneven = "" if self.even else " (uneven)"
        return f"<Log of {len(self)} rows, {timing}{uneven}: {', '.join(self.names)}>"

    def to_pandas(self) -> Any:
        """Return the columns of numbers as a pandas DataFrame."""
        return require("pandas").DataFrame({name: self[name] for name in self.numeric})

    def resample(self, dt: float | None = None, *, hold: Iterable[str | int] | str = ()) -> "Log":
        """Return the log on an even grid, with missing values filled in.

        Parameters
        ----------
        dt : float, optional
            The new sample time in seconds; by default the log's typical step.
        hold : names or positions
            Columns that keep their last value between rows, as a command does. The others are
            interpolated linearly.
        """
        dt = self.dt if dt is None else dt
        if self.time is None or self.dt is None or dt is None:
            raise ValueError("cannot resample a log without a running clock; name one with `time`")
        if not 0 < dt < math.inf:
            raise ValueError(f"dt is {dt}, but must be positive and finite")
        timed = np.flatnonzero(np.isfinite(self.time))
        time = self.time[timed]
        if len(back := np.flatnonzero(np.diff(time) < 0)):
            raise ValueError(
                f"cannot resample: time runs backwards at row {timed[back[0] + 1] + 1}, "
                f"from {time[back[0]]:g} s to {time[back[0] + 1]:g} s"
            )
        time = _spread_repeats(time, self.dt)
        steps, most = (time[-1] - time[0]) / dt, max(MOST_GROWTH * len(time), 1_000_000)
        if not steps < most:
            raise ValueError(f"dt = {dt:g} s would give {steps:.3g} rows; the limit is {most}")
        grid = time[0] + dt * np.arange(int(steps + JITTER) + 1)
        held = {self.name_of(key) for key in ([hold] if isinstance(hold, str) else hold)}
        columns: dict[str, Array | None] = dict.fromkeys(self.names)
        for name in self.numeric:
            known = np.isfinite(self[name][timed])
            at, values = time[known], self[name][timed[known]]
            if not len(at):
                columns[name] = np.full(len(grid), np.nan)
            elif name in held:  # a command stamped a little late still belongs to its sample
                last = np.searchsorted(at, grid + min(dt, self.dt) / 2) - 1
                columns[name] = values[np.maximum(last, 0)]
            else:
                columns[name] = np.interp(grid, at, values)
        return Log(columns, list(self.units.values()), grid, self.time_name, dt)


def _sample_time(time: Array) -> tuple[float | None, bool]:
    """Return the sample time, and whether every step is close to it."""
    steps = np.diff(time)
    if not len(steps):
        return None, True
    mean = float(time[-1] - time[0]) / len(steps)
    if (
        0 < mean < math.inf
        and (1 - JITTER) * mean <= steps.min() <= steps.max() <= (1 + JITTER) * mean
    ):
        return float(f"{mean:.12g}"), True
    steps = steps[np.isfinite(steps) & (steps >= 0)]
    if not steps.any():
        return None, False
    # Gaps do not count. A clock coarser than the samples repeats, and its repeats do.
    usual = steps[steps <= 1.6 * np.median(steps[steps > 0])]
    if len(ticks := np.flatnonzero(usual)) > 1:
        usual = usual[ticks[0] + 1 : ticks[-1] + 1]  # whole ticks only
    typical = np.median(usual)
    if np.mean(abs(usual - typical) <= JITTER * typical) < 0.9 or typical == 0:
        typical = usual.mean()
    return float(f"{typical:.9g}"), False


def _spread_repeats(time: Array, dt: float) -> Array:
    """Space rows that share a stamp evenly up to the next stamp."""
    starts = np.flatnonzero(np.diff(time, prepend=-np.inf) > 0)
    if len(starts) == len(time):
        return time
    end = time[-1] + dt * (len(time) - starts[-1])
    rows, stamps = np.append(starts, len(time)), np.append(time[starts], end)
    return np.asarray(np.interp(np.arange(len(time)), rows, stamps))
