"""RBF self-tuning control of a plant ``y(k+1) = g(y(k)) + phi(y(k)) u(k)``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..binding.block import reading
from ..binding.core import port_settings
from ..controllers.base import Limits
from ..networks.rbf import RBF
from .online import OnlineScheme, Scheme, grid, nested, online_settings, prefixed, vector
from .specialised import documented

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


class TextbookSelfTuning(Scheme):
    """RBF self-tuning control exactly as printed; `SelfTuning.textbook`.

    ``u = (r - w·h) / (v·h)``, where `r` is wanted next sample. If v·h is zero the output is held.

    Parameters
    ----------
    network : RBF
        Of one input. It gives the Gaussians h, which stay fixed, and w with its rate and momentum.
    gain_weights : float, or one for each unit
        v at the start.
    gain_rate : float
        The learning rate of v.
    limits : (low, high), optional
    dt : float
        Only tells `simulate` the sample time.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "self_tuning_textbook"
    _lead = 1

    def __init__(
        self,
        network: RBF,
        gain_weights: ArrayLike = 0.5,
        gain_rate: float = 0.5,
        *,
        limits: Limits = None,
        dt: float = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        sizes, values = nested("network", network, 1, (RBF,))
        self._create(
            sizes,
            dtype,
            start_weights=network.weights,
            start_gain_weights=vector("gain_weights", gain_weights, sizes[1]),
            gain_rate=gain_rate,
            **prefixed("basis", values | {"moves_units": 0}),
            **port_settings(dt, limits, 0.0, dtype),
        )

    gain_weights = reading("gain_weights", "v as it is now.")
    drift = reading("drift", "w·h, the estimate of g, as it gave the last output.")
    slope = reading("gain", "v·h, the estimate of phi, as it gave the last output.")

    @property
    def network(self) -> Any:
        """A copy of the RBF network that holds w, as it is now."""
        return self._network_at("model.basis")


class SelfTuning(OnlineScheme):
    __doc__ = documented(
        "Learns a model ``y(k+1) = g(y) + phi(y) u`` online, and solves it for u. `r` is the "
        "value wanted next sample.",
        "    units : int\n        How many Gaussians cover `y_range`.\n",
    )
    __slots__ = ()
    _law = "self_tuning"
    textbook = TextbookSelfTuning

    def __init__(
        self,
        y_range: Limits,
        dt: float,
        limits: Limits,
        u0: float = 0.0,
        *,
        sign: int | None = None,
        slope: float | None = None,
        time_constant: float = 0.0,
        rate: float = 0.2,
        units: int = 8,
        dtype: DTypeLike = float,
    ) -> None:
        settings = online_settings(y_range, dt, limits, u0, sign, slope, time_constant, rate, dtype)
        sizes, fields = grid(1, units)
        self._create(sizes, dtype, **settings, **fields)

    @property
    def slope(self) -> float:
        """The estimate of phi at the last measurement."""
        return self._slope_from(self._get("gain"))
