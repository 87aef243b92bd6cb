"""What the networks share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..binding import checks
from ..binding.block import Block
from ..binding.core import NetworkInstance

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

MOST_UNITS = 16384
MOST_EPOCHS = 10**9
# The core's NN_HUGE, beyond which it refuses a sample.
LARGEST = {"float64": 1e60, "float32": 1e15}
_BYTES_PER_CALL = 2**30


def not_negative(name: str, value: Any) -> float:
    checked = checks.number(name, value)
    if not 0 <= checked < np.inf:
        raise ValueError(f"{name} must be finite and at least 0, not {checked}")
    return checked


def runs(rows: int, length: int) -> Iterator[slice]:
    """Slices of at most `length` rows, and at least one, that cover a table."""
    length = max(length, 1)
    return (slice(start, start + length) for start in range(0, rows, length))


def table(name: str, values: ArrayLike, columns: int) -> NDArray[Any]:
    """Rows of `columns` numbers. A flat sequence is one column, or else one row."""
    array = checks.numbers(name, values)
    if array.ndim == 1 and columns in (1, len(array)):
        array = array.reshape(-1, columns)
    if array.ndim != 2 or array.shape[1] != columns:
        raise ValueError(f"{name} must have shape (rows, {columns}), not {array.shape}")
    return array


class Network(NetworkInstance, Block):
    """A map from `inputs` numbers to `outputs` numbers that learns one sample at a time."""

    __slots__ = ()

    @property
    def _needs_target(self) -> bool:
        return True

    @property
    def inputs(self) -> int:
        return self._ports[0]

    @property
    def outputs(self) -> int:
        return self._ports[1]

    @property
    def faults(self) -> int:
        """How many samples `learn` has refused."""
        return int(self._get("faults"))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The outputs for each row of `X`, in shape (rows, outputs)."""
        x = table("X", X, self.inputs)
        y = np.empty((len(x), self.outputs), self.dtype)
        worker = self._worker()
        for piece in self._pieces(len(x)):
            worker._call("predict", len(x[piece]), x[piece], y[piece])
        return y

    def _worker(self) -> Self:
        """What `predict` runs on: a copy, so that several threads may call it at once."""
        return self.copy()

    def _vector(self, x: ArrayLike) -> NDArray[Any]:
        vector = checks.numbers("x", x).ravel()
        if len(vector) != self.inputs:
            raise ValueError(f"x must have {self.inputs} values, not {len(vector)}")
        return vector

    def _checked_table(self, name: str, values: ArrayLike, columns: int) -> NDArray[Any]:
        rows = checks.finite(name, table(name, values, columns))
        if not len(rows):
            raise ValueError(f"{name} must have at least one row")
        largest, most = max(float(rows.max()), -float(rows.min())), LARGEST[self.dtype.name]
        if largest > most:
            raise ValueError(f"{name} must be within ±{most:g} in {self.dtype}, not {largest:g}")
        return rows.astype(self.dtype, order="C", copy=False)

    def _training_tables(self, X: ArrayLike, Y: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        x, y = self._checked_table("X", X, self.inputs), self._checked_table("Y", Y, self.outputs)
        if len(x) != len(y):
            raise ValueError(f"X and Y must have the same rows; got {len(x)} and {len(y)}")
        return x, y

    @contextmanager
    def _draft(self) -> Iterator[Self]:
        """A copy to train, which replaces this network only if no exception ends the training."""
        draft = self.copy()
        yield draft
        self._copy_from(draft)

    def _sweep(self, *tables: NDArray[Any]) -> float:
        """Learn from each row in turn, and return the summed cost."""
        cost, total = np.empty(1, self.dtype), 0.0
        for piece in self._pieces(len(tables[0])):
            parts = [rows[piece] for rows in tables]
            self._call("sweep", len(parts[0]), *parts, cost)
            if cost[0] < 0:
                raise ValueError(
                    "training diverged: lower the rate or scale the data. "
                    "The weights are as they were"
                )
            total += float(cost[0])
        return total

    def _sweeps(
        self, tables: Sequence[NDArray[Any]], epochs: int, goal: float = -1.0
    ) -> NDArray[Any]:
        """Sweep until an epoch's summed cost is down to `goal`; returns the cost of each."""
        costs = []
        with self._draft() as draft:
            for _ in range(checks.count("epochs", epochs, 1, MOST_EPOCHS)):
                costs.append(draft._sweep(*tables))
                if costs[-1] <= goal:
                    break
        return np.array(costs)

    def _pieces(self, rows: int) -> Iterator[slice]:
        """Runs of rows that are short enough for Ctrl-C to be heard between them."""
        return runs(rows, _BYTES_PER_CALL // self._bytes_per_row())

    def _bytes_per_row(self) -> int:
        """Roughly how much memory the core goes through for one sample."""
        return self._layout.bytes


class Differentiable(Network):
    """A network whose outputs have slopes."""

    __slots__ = ()

    def jacobian(self, x: ArrayLike) -> NDArray[Any]:
        """The slope of each output (rows) with respect to each input (columns) at `x`."""
        slopes = np.empty((self.outputs, self.inputs), self.dtype)
        self._call("jacobian", self._vector(x), slopes)
        return slopes


class Unsupervised(Network):
    """A network that learns from its inputs alone."""

    __slots__ = ()

    @property
    def _needs_target(self) -> bool:
        return False
