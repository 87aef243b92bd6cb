"""The equations that every identified model shares, on standardised signals.

    z    = [s(k-1), ..., s(k-lags), u(k-delay), ..., u(k-delay-input_lags+1), 1]
    s(k) = clip(M [z, tanh(W z)])
    y(k) = the first `outputs` channels of s(k)

With no other channels this is a difference equation in y; with one lag it is a state-space model.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..binding.core import Instance

Array: TypeAlias = NDArray[Any]

#: Standardised signals are held within this, so that a diverging trial stays finite.
FAR = 1e9
#: Samples whose Jacobian is in memory at one time.
CHUNK = 512
LINEAR = 0
NOTHING: Array = np.empty(0)


@dataclass(frozen=True)
class Shape:
    """The sizes of a model, and the dead time of each input in samples."""

    outputs: int
    channels: int
    lags: int
    delays: tuple[int, ...]
    input_lags: int
    hidden: int = 0

    @property
    def inputs(self) -> int:
        return len(self.delays)

    @property
    def states(self) -> int:
        return self.channels * self.lags

    @property
    def regressors(self) -> int:
        """The length of z, with its final 1."""
        return self.states + self.inputs * self.input_lags + 1

    @property
    def size(self) -> int:
        return self.hidden * self.regressors + self.channels * (self.regressors + self.hidden)

    @property
    def reach(self) -> int:
        """The age of the oldest input that is used."""
        return max(self.delays) + self.input_lags - 1

    @property
    def direct(self) -> bool:
        return min(self.delays) == 0

    @property
    def ages(self) -> tuple[int, ...]:
        """The steps that each input waits in a model that streams."""
        return tuple(delay - min(*self.delays, 1) for delay in self.delays)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The sizes of the C law: its own, then those of its layers."""
        own = self.inputs, self.outputs, self.channels, self.lags, self.input_lags, self.hidden
        hidden = (self.regressors, self.hidden, 0) if self.hidden else ()
        return (*own, *hidden, self.regressors + self.hidden, self.channels, 0)

    def split(self, flat: Array) -> tuple[Array, Array]:
        """Views of W and M in a vector of `size` values."""
        cut = self.hidden * self.regressors
        return flat[:cut].reshape(self.hidden, self.regressors), flat[cut:].reshape(
            self.channels, -1
        )


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A shape with its weights, and the levels (low, high) at which each channel saturates."""

    shape: Shape
    weights: Array
    limits: Array = field(default_factory=lambda: np.empty((2, 0)))

    @classmethod
    def zeros(cls, shape: Shape) -> Dynamics:
        return cls(shape, np.zeros(shape.size))

    @property
    def hidden_layer(self) -> Array:
        return self.shape.split(self.weights)[0]

    @property
    def output_layer(self) -> Array:
        return self.shape.split(self.weights)[1]

    @property
    def channel_limits(self) -> Array:
        """`limits`, with the channels that it leaves out."""
        limits = np.empty((2, self.shape.channels))
        limits[0], limits[1] = -FAR, FAR
        limits[:, : self.limits.shape[1]] = self.limits
        return limits

    def with_weights(self, weights: Array) -> Dynamics:
        return replace(self, weights=weights)

    def write(self, block: Instance) -> None:
        """Copies the weights into the part `dynamics` of a C law."""
        hidden, output = self.shape.split(self.weights)
        if self.shape.hidden:
            block._put("dynamics.hidden.0.weights", hidden)
        block._put("dynamics.output.weights", output)
        block._set(**{"dynamics.output.activation": LINEAR})
        low, high = self.channel_limits
        block._put("dynamics.low", low)
        block._put("dynamics.high", high)

    @classmethod
    def read(cls, block: Instance, shape: Shape) -> Dynamics:
        """The inverse of `write`."""
        layers = ["hidden.0"] * bool(shape.hidden) + ["output"]
        weights = [block._get(f"dynamics.{layer}.weights").ravel() for layer in layers]
        limits = np.array([block._get("dynamics.low"), block._get("dynamics.high")])
        return cls(shape, np.concatenate(weights), limits)

    def run(
        self, u: Array, start: Array, first: int = 0, y: Array = NOTHING, horizon: int = 0
    ) -> Array:
        """The outputs from sample `first` on, from the state `start` before it.

        With a horizon, the past outputs are replaced by the measured `y` that often.
        """
        return self._run(self.shape.outputs, u, start, first, y, horizon)

    def trajectory(self, u: Array, start: Array, first: int = 0) -> Array:
        """As `run`, but the whole state after each sample."""
        return self._run(self.shape.states, u, start, first, NOTHING, 0)

    def sensitivities(
        self, u: Array, start: Array, first: int = 0, y: Array = NOTHING, horizon: int = 0
    ) -> Iterator[tuple[slice, Array, Array]]:
        """`run` in chunks: samples, outputs, and their slopes by the weights and by `start`.

        Each chunk overwrites the arrays of the one before.
        """
        shape, rollout = self.shape, self._rollout(start, horizon)
        carried = np.eye(shape.states, shape.size + shape.states, shape.size)
        outputs = np.empty((min(CHUNK, len(u) - first), shape.outputs))
        slopes = np.empty((outputs.size, carried.shape[1]))
        for begin in range(first, len(u), CHUNK):
            end = min(begin + CHUNK, len(u))
            chunk = outputs[: end - begin], slopes[: (end - begin) * shape.outputs]
            record = u[:end], y[: end if horizon else 0]
            rollout._call("differentiate", begin, end - begin, *record, carried, *chunk)
            yield slice(begin, end), *chunk

    def _run(self, width: int, u: Array, start: Array, first: int, y: Array, horizon: int) -> Array:
        kept = np.empty((len(u) - first, width))
        rollout = self._rollout(start, horizon)
        rollout._call("run", first, len(kept), width, u, y if horizon else NOTHING, kept)
        return kept

    def _rollout(self, start: Array, horizon: int) -> Instance:
        rollout = Instance()
        rollout._allocate("rollout", self.shape.sizes, float, 0)
        self.write(rollout)
        rollout._put("delays", self.shape.delays)
        rollout._view("dynamics.z")[: len(start)] = start
        if horizon:
            rollout._set(horizon=horizon)
        return rollout

    def expand(self, state: Array, u: Array) -> tuple[Array, Array, Array]:
        """The next state under a held input, and its slopes by the state and by each input lag."""
        shape = self.shape
        hidden, output = shape.split(self.weights)
        z = np.concatenate([state, np.tile(u, shape.input_lags), [1.0]])
        active = np.tanh(hidden @ z)
        slopes = output[:, : len(z)] + (output[:, len(z) :] * (1 - active**2)) @ hidden
        by_state = np.eye(shape.states, k=-shape.channels)
        by_input = np.zeros((shape.states, shape.inputs * shape.input_lags))
        by_state[: shape.channels] = slopes[:, : shape.states]
        by_input[: shape.channels] = slopes[:, shape.states : -1]
        newest = output @ np.concatenate([z, active])
        return np.concatenate([newest, state[: -shape.channels]]), by_state, by_input
