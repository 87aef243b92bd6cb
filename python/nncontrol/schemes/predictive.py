"""Receding-horizon control on a network model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from ..binding import checks
from ..binding.block import setting
from ..controllers.base import Limits
from .design import OBSERVER_CHOICES, OBSERVER_START, Trial, best_settings, observer_gains
from .model_based import ModelBased, Wiring
from .narx import NarxNetwork

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ..models import Model

MOST_HORIZON, MOST_MOVES, MOST_ITERATIONS = 200, 32, 1000
HORIZONS = (10, 20, 40, 80, 160)
MOVE_WEIGHTS = (1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)


@dataclass(frozen=True)
class _Search:
    """What the user has fixed of the optimisation."""

    horizon: int | None
    moves: int | None
    move_weight: float | None
    rate_limit: float | None
    iterations: int

    def __post_init__(self) -> None:
        if self.horizon is not None:
            checks.count("horizon", self.horizon, 1, MOST_HORIZON)
        if self.moves is not None:
            checks.count("moves", self.moves, 1, min(self.horizon or MOST_MOVES, MOST_MOVES))
        if self.move_weight is not None:
            weight = checks.positive("move_weight", self.move_weight)
            checks.require(1e-9 <= weight <= 1e9, "move_weight must be 1e-9 to 1e9", weight=weight)
        _rate(self.rate_limit)
        checks.count("iterations", self.iterations, 1, MOST_ITERATIONS)


def _rate(rate_limit: float | None) -> float:
    return 0.0 if rate_limit is None else checks.positive("rate_limit", rate_limit)


class Predictive(ModelBased):
    """Each sample, plans the inputs that bring a network model nearest to r, and applies the first.

    Make one with `from_data` or `from_model`. Its r is the value wanted next sample. It needs no
    inverse, plans within the limits on u and its rate, and leaves no offset under a constant load.
    """

    __slots__ = ()
    _law = "predictive"

    @classmethod
    def from_data(
        cls,
        u: ArrayLike,
        y: ArrayLike,
        dt: float | None = None,
        limits: Limits = None,
        *,
        rate_limit: float | None = None,
        horizon: int | None = None,
        moves: int | None = None,
        move_weight: float | None = None,
        iterations: int = 6,
        u0: float | None = None,
        preview: bool = False,
        order: int | tuple[int, int] | None = None,
        delay: int | None = None,
        hidden: int | None = None,
        seed: int = 0,
        dtype: DTypeLike = float,
    ) -> Self:
        """Identify the plant from a log, and return a controller that is ready to run.

        The arguments not listed here are those of `NARMAL2.from_data`. `horizon`, `moves` and
        `move_weight` are by default chosen by trials on the model.

        Parameters
        ----------
        rate_limit : float, optional
            The most that the output may change per unit of time.
        horizon : int, optional
            The samples predicted, beyond the dead time; at most 200.
        moves : int, optional
            The inputs planned, the last of which is held; at most 32.
        move_weight : float, optional
            The cost of a squared move of u against a squared error, each as a share of the range
            of that signal in the data.
        iterations : int
            The cap on Gauss-Newton iterations in one step, which bounds its time.
        """
        wiring = Wiring.of(dt, limits, u0, preview, dtype)
        search = _Search(horizon, moves, move_weight, rate_limit, iterations)
        model = NarxNetwork.from_data(u, y, dt, seed, order=order, delay=delay, hidden=hidden)
        return cls._designed(model, wiring, search, seed)

    @classmethod
    def from_model(
        cls,
        model: Model,
        dt: float | None = None,
        limits: Limits = None,
        *,
        rate_limit: float | None = None,
        horizon: int | None = None,
        moves: int | None = None,
        move_weight: float | None = None,
        iterations: int = 6,
        u0: float | None = None,
        preview: bool = False,
        seed: int = 0,
        dtype: DTypeLike = float,
    ) -> Self:
        """As `from_data`, for a model from `nncontrol.identify`. `dt` is the model's by default."""
        wiring = Wiring.of(dt, limits, u0, preview, dtype, model)
        search = _Search(horizon, moves, move_weight, rate_limit, iterations)
        return cls._designed(NarxNetwork.from_model(model, seed), wiring, search, seed)

    @classmethod
    def _designed(cls, model: NarxNetwork, wiring: Wiring, search: _Search, seed: int) -> Self:
        low, high = wiring.standard_limits(model)
        rate = _rate(search.rate_limit)
        standard_rate = rate * wiring.dt / model.u_scale[1]
        trial = Trial(model, (low, high), seed, standard_rate)

        def built(
            own: Wiring | None, horizon: int, moves: int, weight: float, drift: float, upset: float
        ) -> Any:
            return cls._on(
                model,
                horizon,
                (min(moves, horizon),),
                own,
                references=wiring.references(model, horizon),
                move_weight=weight,
                rate_limit=rate if own else standard_rate,
                iterations=search.iterations,
                correction=observer_gains(model, drift, upset),
                low=low,
                high=high,
            )

        def score(**settings: Any) -> float:
            # A longer horizon takes more time, so it must gain 3% for each doubling.
            return float(trial.score(built(None, **settings)) * settings["horizon"] ** 0.04)

        horizons = [each for each in HORIZONS if each >= (search.moves or 0)]
        choices = {
            "weight": [search.move_weight] if search.move_weight else MOVE_WEIGHTS,
            "horizon": [search.horizon] if search.horizon else horizons,
            "moves": [search.moves] if search.moves else (10, 5, 2),
        }
        start = {name: values[0] for name, values in choices.items()}
        start |= {"weight": search.move_weight or 0.01} | OBSERVER_START
        best = best_settings(score, choices | OBSERVER_CHOICES, start)
        unhurried = built(None, **best)
        unhurried.rate_limit = None  # a slow actuator is no failure to settle
        trial.require_settling(unhurried, "try wider limits or a longer horizon")
        return cast("Self", built(wiring, **best))

    move_weight = setting("move_weight", "The cost of moving u; raise it for a gentler loop.")
    iterations = setting("iterations", "The cap on iterations in one step.")

    @property
    def moves(self) -> int:
        """How many inputs it plans."""
        return int(self._get("moves.count"))

    @property
    def iterations_used(self) -> int:
        """How many iterations the last step took."""
        return int(self._get("iterations_used"))

    @property
    def rate_limit(self) -> float | None:
        """The most that the output may change per unit of time, if there is a limit."""
        return float(self._get("rate_limit")) or None

    @rate_limit.setter
    def rate_limit(self, rate_limit: float | None) -> None:
        self._set(rate_limit=_rate(rate_limit))

    @property
    def plan(self) -> Any:
        """The inputs that the last step planned, from its own on, without feedforward."""
        plan = self._get("us")[-self.horizon :].astype(np.float64)
        return self._get("u_scale.centre") + self._get("u_scale.spread") * plan
