"""The inverse-model scheme: a second network learns the plant's inverse, and teaches the first."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..binding.core import port_settings
from ..controllers.base import Limits
from .specialised import OWN_PARAMETERS, NetworkControl, TextbookNetworkControl, documented

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ..networks.base import Network


class TextbookInverseModel(TextbookNetworkControl):
    """The inverse-model scheme exactly as printed; `InverseModel.textbook`.

    V learns ``u(k-1)`` from ``[y(k), y(k-1)..y(k-n), u(k-2)..u(k-m-1)]``. The controller N has the
    same inputs one sample on, with `r`, the value wanted next sample, in the first place.

    Parameters
    ----------
    network : MLP or RBF
        N, which is copied, with its own rate and momentum.
    model : MLP or RBF, optional
        V; N is then trained on ``V(with r) - V(with y)``. Without it, N is a copy of V.
    lags : (n, m)
    limits : (low, high), optional
    dt : float
        Only tells `simulate` the sample time.
    dtype : float64 or float32
    """

    __slots__ = ()

    def __init__(
        self,
        network: Network,
        model: Network | None = None,
        lags: tuple[int, int] = (1, 0),
        *,
        limits: Limits = None,
        dt: float = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        teacher, settings = (
            "copy" if model is None else "inverse",
            port_settings(dt, limits, 0.0, dtype),
        )
        self._compose(teacher, network, model, lags or (0, 0), (0.0, 1.0), settings, dtype)


class InverseModel(NetworkControl):
    __doc__ = documented(
        "A network controller that learns online from a second network's model of the plant's "
        "inverse. `r` is the value wanted next sample.",
        OWN_PARAMETERS,
    )
    __slots__ = ()
    _teacher = "inverse"
    textbook = TextbookInverseModel
