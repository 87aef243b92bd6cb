from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

INSTRUCTION_SET: str
INSTRUCTION_SETS: tuple[str, ...]

class Field:
    name: str
    role: str
    is_integer: bool
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    least: float
    most: float

class Layout:
    name: str
    sizes: tuple[int, ...]
    dtype: np.dtype[np.floating]
    lanes: int
    bytes: int
    fields: list[Field]
    def field(self, name: str) -> Field: ...

def layout_of(name: str, sizes: tuple[int, ...], dtype: DTypeLike, banked: bool) -> Layout: ...
def bytes_for(name: str, sizes: tuple[int, ...], dtype: DTypeLike, loops: int) -> int: ...
def scalar_image(
    name: str, sizes: tuple[int, ...], dtype: DTypeLike
) -> tuple[list[Field], NDArray[np.uint8]]: ...
def huge(dtype: DTypeLike) -> float: ...
def real(name: str, value: Any) -> Any: ...
def interval(name: str, pair: tuple[Any, Any] | None, dtype: DTypeLike) -> tuple[Any, Any]: ...
def off_or_positive(name: str, value: Any) -> Any: ...
def port_settings(
    dt: Any, limits: tuple[Any, Any] | None, u0: Any, dtype: DTypeLike
) -> dict[str, Any]: ...
def bound_settings(
    bounds: Iterable[Any] | None, gains: Iterable[Any], dtype: DTypeLike
) -> dict[str, Any]: ...
def set_gains(controller: Instance, gains: Sequence[Any]) -> None: ...
def loop_settings(
    kp: Any,
    ki: Any,
    kd: Any,
    dt: Any,
    limits: tuple[Any, Any] | None,
    u0: Any,
    wrap: Any,
    dtype: DTypeLike,
    options: Mapping[str, Any],
) -> dict[str, Any]: ...
def adopt_hot_methods(cls: type) -> None: ...
def advance_plant(plant: Instance, u: ArrayLike | None) -> NDArray[np.float64]: ...

class Instance:
    _layout: Layout
    _memory: NDArray[np.uint8]
    _loops: int
    _notes: dict[str, Any]
    @property
    def _ports(self) -> tuple[int, int]: ...
    @property
    def _addresses(self) -> tuple[int, int]: ...
    def _allocate(self, law: str, sizes: tuple[int, ...], dtype: DTypeLike, loops: int) -> None: ...
    def _create(
        self, sizes: tuple[int, ...] = (), dtype: DTypeLike = float, **settings: Any
    ) -> None: ...
    def _claim(self) -> None: ...
    def _release(self) -> None: ...
    def _field(self, name: str) -> Field: ...
    def _view(self, name: str) -> NDArray[Any]: ...
    def _get(self, name: str) -> Any: ...
    def _set(self, **values: Any) -> None: ...
    def _put(self, name: str, value: Any) -> None: ...
    def _copy_from(self, other: Instance) -> None: ...
    def _copy_loop(self, to: int, other: Instance, loop: int) -> None: ...
    def _reset(self) -> None: ...
    def _refresh(self) -> None: ...
    def _call(self, name: str, *given: Any) -> None: ...

class ControllerInstance(Instance):
    @overload
    def step(
        self, r: float, y: float, *, dt: float | None = None, feedforward: float | None = None
    ) -> float: ...
    @overload
    def step(
        self,
        r: ArrayLike,
        y: ArrayLike,
        out: NDArray[np.float64] | None = None,
        *,
        dt: ArrayLike | None = None,
        feedforward: ArrayLike | None = None,
    ) -> Any: ...
    def track(self, u: ArrayLike) -> None: ...

class NetworkInstance(Instance):
    def forward(self, x: ArrayLike, out: NDArray[Any] | None = None) -> NDArray[Any]: ...
    def learn(self, x: ArrayLike, target: ArrayLike | None = None) -> float: ...

class CallbackPlant:
    def __init__(
        self, function: Callable[[Any], Any], inputs: int, outputs: int, takes_array: bool
    ) -> None: ...
    @property
    def _ports(self) -> tuple[int, int]: ...

class Runner:
    def __init__(
        self,
        controller: Instance,
        first: int,
        score: Instance,
        y: NDArray[np.float64],
        records: NDArray[np.float64] | None,
        probed: str,
    ) -> None: ...
    def advance(
        self,
        plant: Instance | CallbackPlant,
        start: int,
        stop: int,
        r: NDArray[np.float64],
        command: NDArray[np.float64],
        load: NDArray[np.float64],
        gain: NDArray[np.float64],
        noise: NDArray[np.float64],
    ) -> None: ...
