"""Control by inverting a model: what `NARMAL2` and `DirectInverse.from_data` share."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from ..controllers.base import Limits
from ..networks.mlp import MLP
from .design import OBSERVER_CHOICES, OBSERVER_START, Trial, best_settings, observer_gains
from .model_based import ModelBased, Wiring
from .narx import Array, NarxNetwork, layer_settings

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ..models import Model

HORIZONS = (1, 2, 3, 5, 8)
POLES = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
SLOPE_UNITS = 8
# Sampling gives a plant of second order a zero near -1, which a fit may put on either side of it.
# Such a zero only makes u ring, and a horizon of 2 cures that.
RINGING_ZERO = 1.25
# First input weights below this share of the largest are dead time, not a zero.
NEGLIGIBLE = 0.2
# The least signal, as a share of the noise, at which a few thousand samples place a zero.
SEEN = 0.2
# The half width of the moves that NARMA-L2's straight line is fitted over.
LINE_REACH = 0.15


class Inversion(ModelBased):
    """A controller that solves its model for u in one shot."""

    __slots__ = ()
    _law = "inversion"
    # Whether the slope network also sees how far y is to be moved.
    _sees_gap: ClassVar[bool]

    @classmethod
    def from_data(
        cls,
        u: ArrayLike,
        y: ArrayLike,
        dt: float | None = None,
        limits: Limits = None,
        *,
        u0: float | None = None,
        preview: bool = False,
        order: int | tuple[int, int] | None = None,
        delay: int | None = None,
        hidden: int | None = None,
        seed: int = 0,
        dtype: DTypeLike = float,
    ) -> Self:
        """Identify the plant from a log, and return a controller that is ready to run.

        Parameters
        ----------
        u, y : array, or list of arrays
            The log, in any units; ``u[k]`` is applied after ``y[k]`` is read.
        dt : float
            The time between samples. Required.
        limits : (low, high), optional
            Bounds on the output. By default, the range of u in the log.
        u0 : float, optional
            The input in force at the start. By default, the one that holds the first y.
        preview : bool
            Whether `step` takes coming values of r, and `simulate` gives them.
        order, delay, hidden, seed
            As for `nncontrol.identify`, which chooses those that are left out.
        dtype : float64 or float32

        Raises
        ------
        ValueError
            If the plant has no unique, stable inverse. `Predictive` needs none.
        """
        wiring = Wiring.of(dt, limits, u0, preview, dtype)
        model = NarxNetwork.from_data(u, y, dt, seed, order=order, delay=delay, hidden=hidden)
        return cls._designed(model, wiring, seed)

    @classmethod
    def from_model(
        cls,
        model: Model,
        dt: float | None = None,
        limits: Limits = None,
        *,
        u0: float | None = None,
        preview: bool = False,
        seed: int = 0,
        dtype: DTypeLike = float,
    ) -> Self:
        """As `from_data`, for a model from `nncontrol.identify`. `dt` is the model's by default."""
        wiring = Wiring.of(dt, limits, u0, preview, dtype, model)
        return cls._designed(NarxNetwork.from_model(model, seed), wiring, seed)

    @classmethod
    def _designed(cls, model: NarxNetwork, wiring: Wiring, seed: int) -> Self:
        low, high = wiring.standard_limits(model)
        _require_stable_inverse(model)
        horizons = [horizon for horizon in HORIZONS if _is_monotonic(model, horizon)]
        if not horizons:
            raise ValueError(
                "the plant has no unique inverse: raising u raises y in some of the data and "
                "lowers it elsewhere; use Predictive, which needs no inverse"
            )
        trial = Trial(model, (low, high), seed)
        slope = functools.cache(lambda horizon: _slope_network(model, horizon, cls._sees_gap, seed))

        def built(
            wiring: Wiring | None, horizon: int, pole: float, drift: float, upset: float
        ) -> Any:
            sizes, settings = slope(horizon)
            correction = observer_gains(model, drift, upset)
            return cls._on(
                model,
                horizon,
                sizes,
                wiring,
                remainder=pole**horizon,
                correction=correction,
                low=low,
                high=high,
                **settings,
            )

        def score(**settings: Any) -> float:
            return trial.score(built(None, **settings))

        # The best observer depends on the horizon, so each horizon gets a search of its own.
        best: dict[str, Any] = {}
        for horizon in horizons:
            start = {"horizon": horizon, "pole": 0.5} | OBSERVER_START
            found = best_settings(score, {"pole": POLES} | OBSERVER_CHOICES, start)
            if best and score(**found) > 0.97 * score(**best):
                break
            best = found
        trial.require_settling(built(None, **best), "try Predictive, or wider limits")
        return cast("Self", built(wiring, **best))


def _require_stable_inverse(model: NarxNetwork) -> None:
    """Refuses a plant that has a zero outside the unit circle in most of its states."""
    rows = model.rows[:: -(-len(model.rows) // 200)]
    worst = []
    for slopes in model.evaluate(rows)[1]:
        a, b = np.split(slopes, [model.output_lags])
        zeros = np.roots(b[np.argmax(np.abs(b) >= NEGLIGIBLE * np.abs(b).max()) :])
        outside = zeros[np.abs(zeros) > np.where(zeros.real < 0, RINGING_ZERO, 1)]
        worst.append(max((abs(z) for z in outside if _is_seen(model, a, b, z)), default=0))
    if (size := np.median(worst)) > 1:
        raise ValueError(
            f"the plant has no stable inverse: its model has a zero of size {size:.5g}, outside "
            "the unit circle; use Predictive, which needs no inverse"
        )


def _is_seen(model: NarxNetwork, a: Array, b: Array, zero: complex) -> bool:
    """Whether the data rise above the noise at a zero's frequency. Elsewhere a fit is arbitrary."""
    q = np.exp(-1j * min(abs(np.log(complex(zero))), np.pi) * np.linspace(0.8, 1, 5))
    response = np.polyval(b[::-1], q) / np.polyval(np.r_[1, -a][::-1], q)
    steps = np.std(model.past_u[:, 0] - model.past_u[:, 1])
    return bool(np.mean(np.abs(steps * response / (1 - q))) > SEEN * model.noise)


def _secants(model: NarxNetwork, horizon: int, start: Array, end: Array) -> Array:
    return (model.held(end, horizon) - model.held(start, horizon)) / (end - start)


def _lines(model: NarxNetwork, horizon: int) -> Array:
    """The slope of y against u, about the last input of each state."""
    middle = np.clip(model.past_u[:, 1], LINE_REACH - 1, 1 - LINE_REACH)
    return _secants(model, horizon, middle - LINE_REACH, middle + LINE_REACH)


def _is_monotonic(model: NarxNetwork, horizon: int) -> bool:
    """Whether u pushes y the same way nearly everywhere, and as it does in the longer run."""
    slopes = _lines(model, horizon)
    direction = (
        np.sign(_lines(model, HORIZONS[-1]).mean()) if horizon < 3 else np.sign(slopes.mean())
    )
    against = np.mean(np.abs(slopes) * (slopes * direction <= 0))
    return bool(against < 0.08 * np.abs(slopes).mean())


def _slope_network(
    model: NarxNetwork, horizon: int, sees_gap: bool, seed: int
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes and settings of the network N, fitted to the logarithm of the model's secants."""
    last, slopes = model.past_u[:, 1], _lines(model, horizon)
    inputs = np.column_stack([model.past_y, last, model.past_u[:, 1:-1]])
    direction, usual = np.sign(slopes.mean()), np.abs(slopes).mean()
    if sees_gap:
        random = np.random.default_rng(seed)
        # Most moves in a loop are small, so small ones are drawn more often.
        move = (random.uniform(-1, 1, len(last)) - last) * random.uniform(0.1, 1, len(last)) ** 2
        slopes = _secants(model, horizon, last, last + move)
        gap = slopes * move
        inputs = np.column_stack([inputs, gap / (usual + np.abs(gap))])
    targets = np.log(np.maximum(direction * slopes, 0.05 * usual))

    net = MLP([inputs.shape[1], SLOPE_UNITS, 1], seed=seed)
    if np.ptp(targets) > 1e-6:
        net.fit(inputs, targets, epochs=40)
    return net._layout.sizes, layer_settings(net, "slope.") | {
        "direction": direction,
        "least": targets.min(),
        "most": targets.max(),
        "usual_gap": usual,
    }
