"""Batch training of an MLP: in standard units, which are then folded into its weights."""

from __future__ import annotations

import itertools
import zlib
from typing import TYPE_CHECKING

import numpy as np

from ..binding import checks
from . import optimisers
from .base import MOST_EPOCHS
from .optimisers import Array
from .scaling import Scaling

if TYPE_CHECKING:
    from .mlp import MLP

# Each method, with its usual number of epochs; Adam's depends on the table.
METHODS = {
    "lm": (optimisers.levenberg_marquardt, 200),
    "adam": (optimisers.adam, 0),
    "adaptive": (optimisers.adaptive_step, 2000),
    "anneal": (optimisers.anneal, 50),
}
# Above this, Adam gets further than Levenberg-Marquardt for the same work.
_LM_PARAMETERS = 500
# The rows on which the slopes are sampled, to find a stable rate.
_RATE_ROWS = 64


def _flat(layers: list[Array]) -> Array:
    return np.concatenate([layer.ravel() for layer in layers])


class MLPProblem(optimisers.Problem):
    """A double-precision twin of the network. A layer is its weights, then a column of biases."""

    def __init__(self, net: MLP, x: Array, y: Array, seed: int) -> None:
        self.twin = type(net)._blank(net._layout.sizes, float, 0)
        for name in ("activation", "steepness", "has_bias"):
            self.twin._set_layers(name, net._of_layers(name))
        self.has_bias = all(net._of_layers("has_bias"))
        self.shapes = [(units, inputs + 1) for inputs, units in itertools.pairwise(net.sizes)]
        self.inputs, self.outputs = Scaling.of(x, self.has_bias), Scaling.of(y, self.has_bias)
        if net._of_layers("activation")[-1] != 0:  # only a linear layer can take on a scale
            self.outputs = Scaling(np.zeros(net.outputs), np.ones(net.outputs))
        pairs = zip(net.weights, net.biases, strict=True)
        self.present = self.unfolded([np.column_stack(pair).astype(float) for pair in pairs])
        # Networks made from different seeds go on being different.
        random = np.random.default_rng([seed, zlib.crc32(_flat(net.weights).tobytes())])
        super().__init__(
            self.inputs.standard(x), self.outputs.standard(y), len(self.present), random
        )
        free = [np.ones(shape, bool) for shape in self.shapes]
        free[0][:, :-1] = self.x.any(0)
        for layer in free:
            layer[:, -1] = self.has_bias
        self.free = _flat(free)

    def unfolded(self, layers: list[Array]) -> Array:
        """The parameters, in standard units, of the function that these layers compute."""
        layers[0][:, -1] += layers[0][:, :-1] @ self.inputs.centre
        layers[0][:, :-1] *= self.inputs.spread
        layers[-1][:, -1] -= self.outputs.centre
        layers[-1] /= self.outputs.spread[:, None]
        return _flat(layers)

    def folded(self, parameters: Array) -> list[Array]:
        """The inverse of `unfolded`."""
        ends = np.cumsum([rows * columns for rows, columns in self.shapes])
        parts = np.split(parameters.copy(), ends[:-1])
        layers = [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]
        layers[-1] *= self.outputs.spread[:, None]
        layers[-1][:, -1] += self.outputs.centre
        layers[0][:, :-1] /= self.inputs.spread
        layers[0][:, -1] -= layers[0][:, :-1] @ self.inputs.centre
        return layers

    def fresh(self) -> Array:
        """A random start at which the hidden units bend at different places in the data."""
        layers = [self.random.normal(0, 1, shape) / np.sqrt(shape[1] - 1) for shape in self.shapes]
        for layer in layers:
            layer[:, -1] = self.random.uniform(-1, 1, len(layer))
        layers[-1] *= 0.1
        return np.where(self.free, _flat(layers), 0.0)

    def start(self) -> Array:
        """The network as it is, if it explains half of the variance already."""
        with np.errstate(over="ignore", invalid="ignore"):
            trained = self.cost(self.present) <= len(self.y) * self.y.var(0).sum() / 4
        return self.present if trained else self.fresh()

    def predict(self, parameters: Array) -> Array:
        self.twin._call("assign", parameters)
        return self.twin.predict(self.x)

    def slopes(self, parameters: Array, x: Array) -> Array:
        slopes = np.empty((len(x) * self.twin.outputs, self.size))
        self.twin._call("assign", parameters)
        self.twin._call("sensitivities", len(x), x, slopes)
        return slopes

    def descent(self, parameters: Array, x: Array, y: Array) -> Array:
        descent = np.zeros(self.size)
        self.twin._call("assign", parameters)
        for piece in self.twin._pieces(len(x)):
            self.twin._call("descent", len(x[piece]), x[piece], y[piece], descent)
        return descent

    def stable_rate(self, layers: list[Array], x: Array) -> float:
        """The rate at which a step of `learn` removes at most half of a sample's error.

        Scales that are folded into the weights make the slopes in the user's units far steeper.
        """
        parameters, steepest = _flat(layers), 0.0
        self.twin._call("assign", parameters)
        for row in self.random.choice(len(x), min(len(x), _RATE_ROWS), replace=False):
            sample = x[[row]].astype(float)
            output = self.twin.predict(sample)
            error = self.random.choice([-1.0, 1.0], output.shape) * (1 + abs(output).max())
            slopes = self.descent(parameters, sample, output + error) / abs(error).max()
            steepest = max(steepest, float(slopes @ slopes))
        return 0.5 / steepest if steepest else np.inf


def fit(
    net: MLP,
    x: Array,
    y: Array,
    *,
    method: str,
    epochs: int | None,
    goal: float,
    restarts: int,
    decay: float | None,
    seed: int,
) -> Array:
    """Train `net`, which changes only at the very end. Returns the costs of the best attempt."""
    problem = MLPProblem(net, x, y, seed)
    if method == "auto":
        method = "lm" if problem.size <= _LM_PARAMETERS else "adam"
    if method == "lm" and problem.size > optimisers.MOST_LM_PARAMETERS:
        raise ValueError(
            f'method "lm" takes at most {optimisers.MOST_LM_PARAMETERS} parameters, '
            f'not {problem.size}; use "adam"'
        )
    optimiser, usual = METHODS[method]
    if epochs is None:
        epochs = usual or optimisers.adam_epochs(len(x))
    checks.count("epochs", epochs, 1, MOST_EPOCHS)

    best: tuple[float, Array, list[float]] | None = None
    for attempt in range(restarts + 1):
        costs, done = optimisers.history(problem, problem.outputs.spread, goal)
        start = problem.fresh() if attempt else problem.start()
        parameters = optimiser(problem, start, epochs, done, decay)
        cost = problem.cost(parameters, decay or 0.0)
        if best is None or cost < best[0] or costs[-1] <= goal:
            best = cost, parameters, costs
        if costs[-1] <= goal:
            break
    assert best is not None
    layers = problem.folded(best[1])
    with net._draft() as draft:
        draft.rate = min(net.rate, (1 - net.momentum) * problem.stable_rate(layers, x))
        draft.weights = [layer[:, :-1] for layer in layers]
        draft.biases = [layer[:, -1] for layer in layers]
        for i in range(len(layers)):  # momentum from before the fit would undo it
            draft._put(f"layers.{i}.weight_steps", 0.0)
            draft._put(f"layers.{i}.bias_steps", 0.0)
    return np.array(best[2])
