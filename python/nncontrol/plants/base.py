"""What `simulate` asks of a plant."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Protocol, Self

from ..binding.core import Instance, advance_plant

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Plant(Protocol):
    """What `simulate` needs of a plant that runs in C."""

    def start(self, dt: float) -> Instance:
        """A new instance of a C law with the plant role, at rest, for samples `dt` apart."""


class RunningPlant(Instance):
    """A plant with state, for a loop of your own: ``y = plant.step(u)``."""

    __slots__ = ()

    @classmethod
    def _of(cls, law: str, sizes: tuple[int, ...], loops: int = 0, **settings: Any) -> Self:
        plant = cls()
        plant._allocate(law, sizes, float, loops)
        plant._set(**settings)
        plant._reset()
        return plant

    def __copy__(self) -> Self:
        twin, layout = type(self)(), self._layout
        twin._allocate(layout.name, layout.sizes, layout.dtype, self._loops)
        twin._copy_from(self)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()

    def step(self, u: ArrayLike | None) -> Any:
        """Hold `u` for one sample, and return the output, or outputs, at its end."""
        y = advance_plant(self, u)
        return float(y[0]) if len(y) == 1 else y

    @property
    def y(self) -> Any:
        """The output now."""
        return self.step(None)


def require_sample_time(own: float | None, dt: float) -> None:
    """A sampled plant is only right at its own sample time."""
    if own is not None and not math.isclose(own, dt, rel_tol=1e-6):
        raise ValueError(f"the plant is sampled every {own}, but the controller has dt = {dt}")
