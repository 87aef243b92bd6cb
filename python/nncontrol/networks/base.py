"""What the networks share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..binding import checks
from ..binding.block import Block
from ..binding.core import NetworkInstance

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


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
    def inputs(self) -> int:
        return self._ports[0]

    @property
    def outputs(self) -> int:
        return self._ports[1]

    @property
    def faults(self) -> int:
        """How many samples `learn` has refused."""
        return int(self._get("faults"))

    def _training_tables(self, X: ArrayLike, Y: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        x = checks.finite("X", table("X", X, self.inputs))
        y = checks.finite("Y", table("Y", Y, self.outputs))
        if len(x) != len(y) or not len(x):
            raise ValueError(
                f"X and Y must have the same rows, at least one; got {len(x)} and {len(y)}"
            )
        return x.astype(self.dtype, order="C", copy=False), y.astype(
            self.dtype, order="C", copy=False
        )
