"""What the controllers learnt from data share: how they are made, and the forecast they act on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from ..binding import checks
from ..binding.core import port_settings
from ..controllers.base import Controller, Limits
from ..plants.base import require_sample_time

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ..models import Model
    from .narx import NarxNetwork

MOST_PREVIEW = 256


@dataclass(frozen=True)
class Wiring:
    """How a controller meets its plant, checked before any time is spent on a fit."""

    dt: float
    limits: Limits
    u0: float | None
    preview: bool
    dtype: DTypeLike

    @classmethod
    def of(
        cls,
        dt: float | None,
        limits: Limits,
        u0: float | None,
        preview: bool,
        dtype: DTypeLike,
        model: Model | None = None,
    ) -> Self:
        own = getattr(model, "dt", None)
        dt = port_settings(own if dt is None else dt, limits, u0, dtype)["dt"]
        dt = checks.positive("dt", dt)
        require_sample_time(own, dt)
        u0 = None if u0 is None else checks.number("u0", checks.finite("u0", u0))
        return cls(dt, limits, u0, bool(preview), dtype)

    def settings(self, model: NarxNetwork) -> dict[str, Any]:
        """The port and the scales, in the user's units."""
        centre, spread = model.u_scale
        limits = (centre - spread, centre + spread) if self.limits is None else self.limits
        u0 = centre if self.u0 is None else self.u0
        return port_settings(self.dt, limits, u0, self.dtype) | {
            "finds_rest": self.u0 is None,
            "u_scale.centre": centre,
            "u_scale.spread": spread,
            "y_scale.centre": model.y_scale[0],
            "y_scale.spread": model.y_scale[1],
        }

    def references(self, model: NarxNetwork, horizon: int) -> int:
        """How many values of r a step can use."""
        return min(model.delay - 1 + horizon, MOST_PREVIEW) if self.preview else 1

    def standard_limits(self, model: NarxNetwork) -> tuple[float, float]:
        settings, (centre, spread) = self.settings(model), model.u_scale
        low, high = (float(settings[side] - centre) / spread for side in ("low", "high"))
        if low >= 1 or high <= -1:
            raise ValueError(
                f"limits {self.limits} lie outside the inputs of the data, which run from "
                f"{centre - spread:g} to {centre + spread:g}"
            )
        return low, high


class ModelBased(Controller):
    """A controller that acts on a model's forecast. Its r is the value wanted next sample."""

    __slots__ = ()
    _lead = 1

    def __init__(self, *_: Any, **__: Any) -> None:
        name = type(self).__name__
        raise TypeError(f"use {name}.from_data(u, y, dt=, limits=) or {name}.from_model(model)")

    @classmethod
    def _on(
        cls,
        model: NarxNetwork,
        horizon: int,
        sizes: tuple[int, ...],
        wiring: Wiring | None,
        **settings: Any,
    ) -> Self:
        """`sizes` follow the forecast's. With no wiring it works on standardised signals."""
        if wiring:
            settings |= wiring.settings(model) | {"references": wiring.references(model, horizon)}
        controller = cls.__new__(cls)
        controller._create(
            (*model.sizes(), horizon, *sizes),
            wiring.dtype if wiring else float,
            **{"finds_rest": True} | model.settings("forecast.model.") | settings,
        )
        return controller

    @property
    def delay(self) -> int:
        """Samples from u to its first effect on y: 1 for no dead time."""
        return int(self._get("model.delay"))

    @property
    def horizon(self) -> int:
        """How many samples it looks ahead, beyond the dead time."""
        return int(self._get("horizon"))

    @property
    def preview(self) -> int:
        """How many coming values of r `step` can take at once."""
        return self._ports[0]

    @property
    def model_error(self) -> float:
        """What is now added to each one-step prediction to match the plant, in the units of y."""
        return float(self._get("disturbance") * self._get("y_scale.spread"))

    def _shown(self) -> dict[str, Any]:
        return {"delay": self.delay, "horizon": self.horizon} | super()._shown()
