"""The forward-model scheme: a controller trained through a model to follow a reference model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..binding.block import reading
from ..binding.core import port_settings
from ..controllers.base import Limits
from .direct_inverse import InternalModelInverse
from .model_based import ModelBased
from .online import pole_of
from .specialised import OWN_PARAMETERS, NetworkControl, TextbookNetworkControl, documented

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ..models import Model
    from ..networks.base import Network


class TextbookModelReference(TextbookNetworkControl):
    """The forward-model scheme exactly as printed; `ModelReference.textbook`.

    The model learns ``y(k+1)`` from ``[u(k), y(k)..y(k-n+1), u(k-1)..u(k-m)]``, and its slope is
    the J of specialised learning. The controller has the same inputs, with `r` in the first place.

    Parameters
    ----------
    network, model : MLP or RBF
        The controller and the plant's model. Each is copied, with its own rate and momentum.
    lags : (n, m)
    reference : (pole, gain)
        The reference model, ``aim(k+1) = pole aim(k) + gain r``.
    limits : (low, high), optional
    dt : float
        Only tells `simulate` the sample time.
    dtype : float64 or float32
    """

    __slots__ = ()

    def __init__(
        self,
        network: Network,
        model: Network,
        lags: tuple[int, int] = (1, 0),
        *,
        reference: tuple[float, float] = (0.0, 1.0),
        limits: Limits = None,
        dt: float = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        settings = port_settings(dt, limits, 0.0, dtype)
        self._compose("forward", network, model, lags or (0, 0), reference, settings, dtype)


class TrainedModelReference(ModelBased):
    """Makes y follow a first-order reference model, after the plant's dead time.

    `ModelReference.from_data` and `ModelReference.from_model` give one.
    """

    __slots__ = ()
    _law = "reference_control"

    @classmethod
    def _behind(cls, inverse: ModelBased, time_constant: float | None) -> TrainedModelReference:
        lag = inverse.horizon * inverse.dt if time_constant is None else time_constant
        controller = cls.__new__(cls)
        controller._create(inverse._layout.sizes, inverse.dtype, pole=pole_of(lag, inverse.dt))
        controller._restore_values(inverse._values(), "inverse.")
        return controller

    pole = reading("pole", "That of the reference model: exp(-dt / time_constant).")


class ModelReference(NetworkControl):
    __doc__ = documented(
        "A network controller that learns online, through a second network's model of the plant, "
        "to follow a reference model. `from_data` trains one offline.",
        OWN_PARAMETERS,
    )
    __slots__ = ()
    _teacher = "forward"
    textbook = TextbookModelReference

    @staticmethod
    def from_data(
        u: ArrayLike,
        y: ArrayLike,
        dt: float | None = None,
        limits: Limits = None,
        *,
        time_constant: float | None = None,
        u0: float | None = None,
        order: int | tuple[int, int] | None = None,
        delay: int | None = None,
        hidden: int | None = None,
        seed: int = 0,
        dtype: DTypeLike = float,
    ) -> TrainedModelReference:
        """Identify the plant from a log, and train a controller on that model.

        y follows a first-order lag of `time_constant`, after the plant's dead time and with no
        steady offset. By default the lag is as short as the design allows: its `horizon`. The other
        arguments are those of `DirectInverse.from_data`, and like it this refuses a plant with no
        stable inverse.
        """
        if time_constant is not None and dt is not None:
            pole_of(time_constant, dt)  # refused before any time is spent on a fit
        inverse = InternalModelInverse.from_data(
            u, y, dt, limits, u0=u0, order=order, delay=delay, hidden=hidden, seed=seed, dtype=dtype
        )
        return TrainedModelReference._behind(inverse, time_constant)

    @staticmethod
    def from_model(
        model: Model,
        dt: float | None = None,
        limits: Limits = None,
        *,
        time_constant: float | None = None,
        u0: float | None = None,
        seed: int = 0,
        dtype: DTypeLike = float,
    ) -> TrainedModelReference:
        """As `from_data`, for a model from `nncontrol.identify`. `dt` is the model's by default."""
        inverse = InternalModelInverse.from_model(model, dt, limits, u0=u0, seed=seed, dtype=dtype)
        return TrainedModelReference._behind(inverse, time_constant)
