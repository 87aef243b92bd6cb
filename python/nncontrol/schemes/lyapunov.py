"""Lyapunov adaptive RBF control of a plant ``y'' = f(y, y') + g(y) u``."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..binding import checks
from ..binding.block import reading
from ..binding.core import port_settings
from ..controllers.base import Limits
from ..networks.rbf import RBF
from .online import Scheme, centre_and_half, grid, nested, prefixed, vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

FORMS = ("lyapunov", "sliding")
Gain: TypeAlias = float | Callable[[float], float]

_MOST_TERMS = 64
_DERIVATIVES = {"references": 3, "measurements": 2}


def _gain_fields(gain: Gain, y_range: Limits, tolerance: float) -> dict[str, Any]:
    """g(y) as a Chebyshev series, which the core can evaluate with no call back and no libm."""
    if not callable(gain):
        gain = checks.number("gain", gain)
        checks.require(0 < abs(gain) < np.inf, "gain must be finite and not 0", gain=gain)
        return {"g_series": np.array([gain])}
    centre, half = centre_and_half("y_range", y_range)

    def sampled(points: Any) -> Any:
        values = checks.finite("gain(y)", [gain(float(centre + half * x)) for x in points])
        message = "gain(y) must keep its sign over y_range"
        checks.require(values * values[0] > 0, message, y=centre + half * points, gain=values)
        return values

    least = np.abs(sampled(np.linspace(-1, 1, 257))).min()
    series: Any = np.polynomial.chebyshev.chebinterpolate(sampled, _MOST_TERMS - 1)
    series = np.polynomial.chebyshev.chebtrim(series, tolerance * least)
    return {"g_series": series, "g_centre": centre, "per_g": 1 / half}


class TextbookLyapunovRBF(Scheme):
    """Lyapunov adaptive RBF control exactly as printed; `LyapunovRBF.textbook`.

    A sample is ``step((r, r', r''), (y, y'))``; derivatives left out come from differences.

    Parameters
    ----------
    network : RBF
        Of two inputs. It gives the Gaussians, which stay fixed, and the weights; its rate is gamma.
    dt : float
    form : {"lyapunov", "sliding"}
    gain : float or function of y
        g. A function must be smooth, and needs `y_range`, outside which its end values hold.
    y_range : (low, high), optional
    kp, kd, q : float, float, two floats
        For "lyapunov": the error's dynamics, and the diagonal of Q.
    lam, rho : float
        For "sliding": the slope of the surface, and the size of the switching term.
    limits : (low, high), optional
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "lyapunov_textbook"

    def __init__(
        self,
        network: RBF,
        dt: float,
        form: str = "lyapunov",
        *,
        gain: Gain = 1.0,
        y_range: Limits = None,
        kp: float = 30.0,
        kd: float = 50.0,
        q: tuple[float, float] = (500.0, 500.0),
        lam: float = 10.0,
        rho: float = 1.5,
        limits: Limits = None,
        dtype: DTypeLike = float,
    ) -> None:
        sizes, values = nested("network", network, 2, (RBF,))
        if checks.choice("form", form, FORMS):
            law = {"kd": checks.positive("lam", lam), "rho": rho, "error_weight": lam}
        else:
            kp, kd = checks.positive("kp", kp), checks.positive("kd", kd)
            q11, q22 = (checks.positive("q", value) for value in vector("q", q, 2))
            p12 = q11 / (2 * kp)
            p22 = (q22 + 2 * p12) / (2 * kd)
            law = {"kp": kp, "kd": kd, "error_weight": p12, "speed_weight": p22, "on_errors": 1}
        g = _gain_fields(gain, y_range, 1e-13)
        basis = prefixed("basis", values | {"moves_units": 0, "momentum": 0, "second_momentum": 0})
        basis["start_weights"] = network.weights
        port = port_settings(dt, limits, 0.0, dtype) | _DERIVATIVES
        self._create((*sizes, len(g["g_series"])), dtype, **law, **g, **basis, **port)

    estimate = reading("estimate", "The estimate of f that gave the last output.")

    @property
    def network(self) -> Any:
        """A copy of the RBF network as it is now."""
        return self._network_at("basis")


class LyapunovRBF(Scheme):
    """Tracks with a plant ``y'' = f(y, y') + g(y) u`` whose f is unknown, and learnt online.

    A sample is ``step((r, r', r''), (y, y'))``; derivatives left out come from differences, so a
    plain ``step(r, y)`` works too.

    Parameters
    ----------
    y_range : (low, high)
        The range that y moves in.
    dt : float
        The time between samples.
    limits : (low, high)
        Bounds on the output.
    u0 : float
        The output at the start, for taking over a running plant.
    gain : float or function of y
        g, with its sign, to within a factor of about two. A function must be smooth.
    bandwidth : float
        How fast an error decays, in radians per unit of time; at most ``0.25 / dt``. It should
        exceed the rate at which the plant, if unstable, runs away.
    form : {"lyapunov", "sliding"}
        The sliding form adds a switching term, smoothed so that it does not chatter.
    units : int
        How many Gaussians cover each of r and r'.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "lyapunov"
    textbook = TextbookLyapunovRBF

    def __init__(
        self,
        y_range: Limits,
        dt: float,
        limits: Limits,
        u0: float = 0.0,
        *,
        gain: Gain,
        bandwidth: float,
        form: str = "lyapunov",
        units: int = 4,
        dtype: DTypeLike = float,
    ) -> None:
        port = port_settings(dt, limits, u0, dtype) | _DERIVATIVES
        centre, half = centre_and_half("y_range", y_range)
        omega = checks.positive("bandwidth", bandwidth)
        message = "bandwidth must be at most 0.25 / dt"
        checks.require(omega * checks.positive("dt", dt) <= 0.25, message, bandwidth=omega, dt=dt)
        g = _gain_fields(gain, y_range, 1e-3)
        authority = np.abs(g["g_series"]).sum() * 2 * centre_and_half("limits", limits)[1]
        sizes, basis = grid(2, units)
        layer = 0.1 * omega * half
        self._create(
            (*sizes, len(g["g_series"])),
            dtype,
            kp=omega**2,
            kd=2 * omega,
            rho=checks.choice("form", form, FORMS) * omega * layer,
            error_weight=omega,
            rate=omega**2 / 4,
            y_centre=centre,
            per_y=1 / half,
            per_speed=2 / (omega * half),
            layer=layer,
            bound=authority,
            **g,
            **basis,
            **port,
        )

    estimate = reading("estimate", "The estimate of f + g u0 that gave the last output.")
