"""Specialised learning: a network controller trained through the plant's slope."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ..binding import checks
from ..binding.core import port_settings
from ..controllers.base import Limits
from .online import OnlineScheme, Scheme, approximator, grid, online_settings, silent_mlp, twice

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ..networks.base import Network

TEACHERS = ("slope", "copy", "forward", "inverse")


class TextbookNetworkControl(Scheme):
    """A network as the controller, as printed. Its subclasses differ in what teaches it."""

    __slots__ = ()
    _law = "specialised_textbook"

    def _compose(
        self,
        teacher: str,
        network: Network,
        model: Network | None,
        lags: tuple[int, int] | None,
        reference: tuple[float, float],
        settings: dict[str, Any],
        dtype: DTypeLike,
    ) -> None:
        for name, pair in ("lags", lags or (0, 0)), ("reference", reference):
            if checks.numbers(name, pair).shape != (2,):
                raise ValueError(f"{name} must be a pair, not {pair!r}")
        outputs = checks.count("the lags of y", lags[0], 1, 256) if lags else 0
        inputs = checks.count("the lags of u", lags[1], 0, 256) if lags else 0
        width = 1 + outputs + inputs if lags else 3
        sizes, fields = approximator("network", "network", network, width)
        if teacher in ("forward", "inverse"):
            more_sizes, more_fields = approximator("model", "model.0", model, width)  # type: ignore[arg-type]
            sizes, fields = sizes + more_sizes, fields | more_fields
        settings = settings | {"pole": reference[0], "command_gain": reference[1]}
        self._create(
            (TEACHERS.index(teacher), outputs, inputs, *sizes), dtype, **settings, **fields
        )

    @property
    def _lead(self) -> int:  # type: ignore[override]
        return int(self._get("output_lags") > 0)

    @property
    def network(self) -> Any:
        """A copy of the controller's network as it is now."""
        return self._network_at("network")

    @property
    def model(self) -> Any:
        """A copy of the second network as it is now; None if the scheme has none."""
        return self._network_at("model.0") if self._get("teacher") > 1 else None


class TextbookSpecialised(TextbookNetworkControl):
    """Specialised learning exactly as printed; `Specialised.textbook`.

    ``u = N(z)``, and each parameter p steps by ``rate e J dN/dp``. Nothing keeps the loop stable.

    Parameters
    ----------
    network : MLP or RBF
        N, which is copied, with its own rate and momentum.
    slope : float or None
        J, or just its sign. None reads it each sample, from ``step(r, (y, J))``.
    lags : (n, m), optional
        ``z = [r(k+1), y(k)..y(k-n+1), u(k-1)..u(k-m)]``, and `r` is wanted next sample.
        By default ``z = [r(k), e(k), y(k)]``.
    reference : (pole, gain)
        The error is taken from ``aim = pole aim + gain r``.
    limits : (low, high), optional
    dt : float
        Only tells `simulate` the sample time.
    dtype : float64 or float32
    """

    __slots__ = ()

    def __init__(
        self,
        network: Network,
        slope: float | None = 1.0,
        lags: tuple[int, int] | None = None,
        *,
        reference: tuple[float, float] = (0.0, 1.0),
        limits: Limits = None,
        dt: float = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        taught = {"measurements": 2} if slope is None else {"slope": slope}
        settings = port_settings(dt, limits, 0.0, dtype) | taught
        self._compose("slope", network, None, lags, reference, settings, dtype)


OWN_PARAMETERS = """\
    hidden : sequence of int, optional
        The widths of an MLP's hidden layers, such as ``(25, 12)``. By default the controller is an
        RBF network of 16 units.
    seed : int or None
        For the starting weights.
"""


class NetworkControl(OnlineScheme):
    """A guarded network controller. Its subclasses differ in where the plant's slope comes from."""

    __slots__ = ()
    _law = "specialised"
    _teacher: ClassVar[str]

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
        hidden: Sequence[int] | None = None,
        seed: int | None = 0,
        dtype: DTypeLike = float,
    ) -> None:
        settings = online_settings(y_range, dt, limits, u0, sign, slope, time_constant, rate, dtype)
        if hidden is None:
            sizes, fields = twice("network", "rbf", *grid(2, 4))
        else:
            sizes, fields = approximator("network", "network", silent_mlp(hidden, seed, dtype), 4)
        if self._teacher != "slope":
            model = approximator("model", "model.0", silent_mlp((8,), seed, dtype), 4)
            sizes, fields = sizes + model[0], fields | model[1]
        self._create((TEACHERS.index(self._teacher), *sizes), dtype, **settings, **fields)

    @property
    def network(self) -> Any:
        """A copy of the controller's network as it is now, in the scheme's own units."""
        return self._network_at("network")

    @property
    def slope(self) -> float:
        """The plant's dy(k+1)/du(k) that the scheme is working with."""
        return self._slope_from(1 / self._get("reach"))


def documented(summary: str, own: str = "") -> str:
    """The docstring of a guarded scheme: what it does, then the parameters that all take."""
    shared = (inspect.getdoc(OnlineScheme) or "").partition("\n")[2]
    return f"{summary}\n{shared}\n{textwrap.dedent(own)}"


class Specialised(NetworkControl):
    __doc__ = documented(
        "A network that learns online the input that the setpoint needs, from the plant's slope or "
        "just its sign. `r` is the value wanted next sample.",
        OWN_PARAMETERS,
    )
    __slots__ = ()
    _teacher = "slope"
    textbook = TextbookSpecialised
