"""The plant model that controllers are designed on: a network of past outputs and inputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from ..binding import checks
from ..models import Model
from ..networks.mlp import MLP
from ..plants import RunningPlant

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ..models.narx import Narx

Array: TypeAlias = "NDArray[np.float64]"

MOST_ROWS = 2000
# The network is trusted this far from the middle of its data, as a share of their half range.
TRUSTED = 1.05


@dataclass(frozen=True, eq=False)
class NarxNetwork:
    """A one-input, one-output model as schemes/narx.h holds it, with states that the plant visits.

    Signals are standardised so that the training data run from -1 to 1: `u_scale` and `y_scale`
    are each (centre, spread). `past_y` and `past_u` have a row for each state, newest value first;
    `past_u` holds the input lags and one more.
    """

    delay: int
    net: MLP
    bypass: Array
    outside: Array
    u_scale: tuple[float, float]
    y_scale: tuple[float, float]
    noise: float
    past_y: Array
    past_u: Array

    @classmethod
    def from_data(
        cls,
        u: ArrayLike,
        y: ArrayLike,
        dt: float | None = None,
        seed: int = 0,
        *,
        order: int | tuple[int, int] | None = None,
        delay: int | None = None,
        hidden: int | None = None,
    ) -> Self:
        """Identify the model; the arguments are those of `nncontrol.identify`."""
        return cls.from_model(_identified(u, y, dt, seed, order, delay, hidden), seed)

    @classmethod
    def from_model(cls, model: Model, seed: int = 0) -> Self:
        """From any identified model. One with hidden states is refitted to its own response."""
        if not isinstance(model, Model):
            raise TypeError(f"model must come from nncontrol.identify, not {type(model).__name__}")
        _require_one_loop(model.inputs, model.outputs)
        seed = checks.count("seed", seed, 0, 2**64)
        u_scale, y_scale = (
            ((high + low) / 2, (high - low) / 2)
            for low, high in (model.input_range, model.output_range)
        )
        hidden_states = model.structure in ("network", "friction")
        source = _refitted(model, seed) if hidden_states else model
        narx = source.narx()
        net, bypass = _standardised(narx, u_scale, y_scale)
        lags = np.empty((0, narx.output_lags)), np.empty((0, narx.input_lags + 1))
        noise = model.noise / y_scale[1]
        bare = cls(max(narx.delay, 1), net, bypass, bypass, u_scale, y_scale, noise, *lags)
        past_y, past_u = (
            bare._states_in(source.data) if source.data else bare._states_near_rest(seed)
        )
        slopes = bare.evaluate(np.hstack([past_y, past_u[:, :-1]]))[1].mean(axis=0)
        return cls(bare.delay, net, bypass, slopes, u_scale, y_scale, noise, past_y, past_u)

    @property
    def output_lags(self) -> int:
        return int(self.past_y.shape[1])

    @property
    def input_lags(self) -> int:
        return int(self.past_u.shape[1]) - 1

    @property
    def rows(self) -> Array:
        """The regressors z of the states."""
        return np.hstack([self.past_y, self.past_u[:, :-1]])

    def sizes(self, delay: int | None = None) -> tuple[int, ...]:
        """The SIZEs of an `nn_narx`."""
        return (self.output_lags, self.input_lags, delay or self.delay, *self.net._layout.sizes)

    def settings(self, prefix: str) -> dict[str, Any]:
        """The SETTINGs of an `nn_narx` that is the part `prefix` of a law."""
        own = {"bypass": self.bypass, "outside": self.outside}
        own["reach"] = np.full(len(self.bypass), TRUSTED)
        return {prefix + name: value for name, value in own.items()} | layer_settings(
            self.net, f"{prefix}net."
        )

    def start(self, dt: float = 1.0, delay: int | None = None) -> RunningPlant:
        """The model as a plant on standardised signals, at rest in the middle of its outputs."""
        plant = RunningPlant._of("narx_plant", self.sizes(delay), **self.settings("model."))
        rest = np.empty(1)
        plant._call("rests", 1, np.zeros(1), -TRUSTED, TRUSTED, rest)
        plant._view("us")[:] = rest
        return plant

    def evaluate(self, rows: Array) -> tuple[Array, Array]:
        """The next output, and its slopes, for each row of regressors."""
        outputs, slopes = np.empty(len(rows)), np.empty(rows.shape)
        self.start()._call("evaluate", len(rows), rows, outputs, slopes)
        return outputs, slopes

    def resting_inputs(self, y: Array) -> Array:
        """The input that holds each output, or the end of the data's range that comes nearest."""
        u = np.empty(len(y))
        self.start()._call("rests", len(y), y, -TRUSTED, TRUSTED, u)
        return u

    def held(self, u: Array, samples: int) -> Array:
        """From each state, the output after its `u` has acted for this many samples."""
        past_y, past_u = self.past_y, self.past_u[:, 1:]
        for _ in range(samples):
            past_y, past_u = self._advanced(past_y, past_u, u)
        return past_y[:, 0]

    def _advanced(self, past_y: Array, past_u: Array, u: Array) -> tuple[Array, Array]:
        past_u = np.column_stack([u, past_u[:, :-1]])
        y = self.evaluate(np.hstack([past_y, past_u[:, : self.input_lags]]))[0]
        return np.column_stack([y, past_y[:, :-1]]), past_u

    def _states_in(self, records: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        def lagged(signal: Array, scale: tuple[float, float], lags: Any) -> Array:
            rows = np.arange(0, len(signal), stride)[:, None] - lags
            return np.asarray((signal[np.maximum(rows, 0)] - scale[0]) / scale[1])

        stride = -(-sum(len(u) for u, _ in records) // MOST_ROWS)
        y_lags, u_lags = np.arange(self.output_lags), np.arange(self.input_lags + 1)
        return (
            np.vstack([lagged(y, self.y_scale, y_lags) for _, y in records]),
            np.vstack([lagged(u, self.u_scale, u_lags + self.delay - 1) for u, _ in records]),
        )

    def _states_near_rest(self, seed: int, bursts: int = 100) -> tuple[Array, Array]:
        """A loaded model has no data. Short random runs stand in, even for an unstable plant."""
        random, levels = np.random.default_rng(seed), np.linspace(-0.9, 0.9, bursts)
        u = self.resting_inputs(levels)
        state = np.tile(levels, (self.output_lags, 1)).T, np.tile(u, (self.input_lags + 1, 1)).T
        states = [state]
        for _ in range(MOST_ROWS // bursts - 1):
            u = np.where(random.random(bursts) < 0.25, random.uniform(-1, 1, bursts), u)
            states.append(self._advanced(*states[-1], u))
        past_y, past_u = (np.vstack(part) for part in zip(*states, strict=True))
        inside = np.abs(past_y).max(axis=1) <= 1
        return past_y[inside], past_u[inside]


def layer_settings(net: MLP, prefix: str) -> dict[str, Any]:
    """What makes the `nn_mlp` at `prefix` compute the same as `net`."""
    names = ("activation", "has_bias", "steepness", "weights", "bias")
    fields = [f"layers.{i}.{name}" for i in range(len(net.sizes) - 1) for name in names]
    return {prefix + field: net._get(field) for field in fields}


def _identified(
    u: ArrayLike,
    y: ArrayLike,
    dt: float | None,
    seed: int,
    order: int | tuple[int, int] | None,
    delay: int | None,
    hidden: int | None,
) -> Model:
    from ..workflows.identification import identify, records
    from ..workflows.identification.instability import POOR_RUN, SHORT_HORIZON

    pairs = records.check(u, y)
    _require_one_loop(pairs[0][0].shape[1], pairs[0][1].shape[1])
    # A network invents a curve between the two levels of a step test or a binary signal.
    levels = len(np.unique(np.concatenate([inputs for inputs, _ in pairs])))
    structures = ["narx"] if hidden else ["linear"] + ["narx"] * (hidden is None and levels > 3)
    fixed: dict[str, Any] = {"order": order, "delay": delay, "hidden": hidden, "direct": False}

    def fits(structures: list[str], **options: Any) -> list[Model]:
        models = []
        for structure in structures:
            try:
                models.append(identify(u, y, dt, seed, structure=structure, **fixed | options))
            except ValueError as error:
                if "horizon" in options or "diverges" not in str(error):
                    raise
        return models

    free = min(fits(structures), key=_error, default=None)
    # A strong nonlinearity can make a lag pass for dead time, which predicts poorly.
    if free and "narx" in structures and not (order or delay) and _is_rough(free):
        plain = fits(["narx"], order=2, delay=1)
        free = next((model for model in plain if model.noise < 0.9 * free.noise), free)
    if free and _error(free) < POOR_RUN:
        return free
    # A plant that is unstable, or has several steady states, has no free run to fit.
    short = min(fits(structures, horizon=SHORT_HORIZON), key=_error)
    unstable = np.abs(short.linearize().poles).max() > 1.01
    return short if not free or short.noise < (1.5 if unstable else 0.7) * free.noise else free


def _is_rough(model: Model) -> bool:
    """Whether its free run misses by far more than the noise."""
    return bool(np.max(model.summary.validation_rmse) > 3 * model.noise)


def _error(model: Model) -> float:
    """The validation error as a share of y's deviation. A network must be clearly the better."""
    share = np.max(model.summary.validation_rmse) / model._units.y.spread[0]
    return float(share * (1.05 if model.structure == "narx" else 1))


def _require_one_loop(inputs: int, outputs: int) -> None:
    if (inputs, outputs) != (1, 1):
        raise ValueError(
            f"this controller needs one input and one output, not {inputs} and {outputs}"
        )


def _standardised(
    narx: Narx, u_scale: tuple[float, float], y_scale: tuple[float, float]
) -> tuple[MLP, Array]:
    """The network and the bypass. A linear model gets one unit, which is silent."""
    centre, spread = np.repeat([y_scale, u_scale], [narx.output_lags, narx.input_lags], axis=0).T
    silent = int(len(narx.hidden_bias) == 0)
    net = MLP([len(centre), len(narx.hidden_bias) + silent, 1])
    net.weights = [
        np.pad(narx.hidden_weights * spread, ((0, silent), (0, 0))),
        np.pad(narx.output_weights / y_scale[1], ((0, 0), (0, silent))),
    ]
    net.biases = [
        np.pad(narx.hidden_bias + narx.hidden_weights @ centre, (0, silent)),
        (narx.bias + narx.bypass @ centre - y_scale[0]) / y_scale[1],
    ]
    return net, narx.bypass[0] * spread / y_scale[1]


def _refitted(model: Model, seed: int) -> Model:
    """A network of past values that responds as this model with hidden states does."""
    from ..signals import random_steps
    from ..workflows.identification import identify

    inputs = [u for u, _ in model.data] or [random_steps(4000, *model.input_range, (2, 40), seed)]
    starts = [y[:1] for _, y in model.data] or [None]
    outputs = [model.simulate(u, y0) for u, y0 in zip(inputs, starts, strict=True)]
    return identify(inputs, outputs, model.dt, seed, structure="narx", direct=False)
