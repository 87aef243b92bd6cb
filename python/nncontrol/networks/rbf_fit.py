"""Batch training of an RBF network."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from . import optimisers
from .optimisers import LEAST_ROWS_TO_JUDGE_NOISE, MOST_LM_PARAMETERS, Array
from .scaling import Scaling

if TYPE_CHECKING:
    from .rbf import RBF


class RBFProblem(optimisers.Problem):
    """A double-precision twin of the network, with its output in standard units.

    The parameters are the bias, the weights, then each unit's change from where it started: the
    logarithm of its widening, and its shift in widths. A decay so holds the units near their start.
    """

    def __init__(self, net: RBF, x: Array, y: Array) -> None:
        self.units, self.output = net.units, Scaling.of(y)
        self.centres, self.widths = net._get("centres").astype(float), net.widths.astype(float)
        self.twin = type(net)._blank(net._layout.sizes, float, 0)
        self.twin._set(per_unit=np.ones(net.inputs), centres=self.centres, widths=self.widths)
        size = 1 + net.units * (2 + net.inputs)
        z = x.astype(float) * net._get("per_unit")
        super().__init__(z, self.output.standard(y), size, np.random.default_rng(0))

    def assign(self, parameters: Array) -> None:
        bias, weights, widening, shifts = np.split(parameters, 1 + self.units * np.arange(3))
        self.twin._put("bias", bias[0])
        self.twin._put("weights", weights)
        self.twin._put("widths", self.widths * np.exp(np.clip(widening, -20, 20)))
        self.twin._put(
            "centres", self.centres + self.widths[:, None] * shifts.reshape(self.units, -1)
        )

    def basis(self, x: Array) -> Array:
        hidden = np.empty((len(x), self.units))
        self.twin._call("basis", len(x), x, hidden)
        return hidden

    def predict(self, parameters: Array) -> Array:
        self.assign(parameters)
        return self.twin.predict(self.x)

    def slopes(self, parameters: Array, x: Array) -> Array:
        self.assign(parameters)
        hidden, gaps = self.basis(x), x[:, None] - self.twin.centres
        pull = hidden * self.twin.weights / self.twin.widths**2
        widening = pull * np.einsum("ijk,ijk->ij", gaps, gaps)
        shifts = (pull * self.widths)[..., None] * gaps
        return np.column_stack([np.ones(len(x)), hidden, widening, shifts.reshape(len(x), -1)])

    def descent(self, parameters: Array, x: Array, y: Array) -> Array:
        descent = np.zeros(self.size)
        for piece in self.pieces(len(x)):
            slopes = self.slopes(parameters, x[piece])
            descent += (y[piece] - self.twin.predict(x[piece]))[:, 0] @ slopes
        return descent

    def least_squares(self, decay: float | None, epsilon: float) -> Array:
        """The best bias and weights for the units as placed.

        With no `decay` given, it is the one with the least generalised cross-validation error,
        among those whose weights are small enough to add up in a precision of `epsilon`.
        """
        rows, y, pieces = len(self.x), self.y[:, 0], self.pieces(len(self.x))
        mean = sum((self.basis(self.x[piece]).sum(0) for piece in pieces), np.zeros(1)) / rows
        products, moments = np.zeros((self.units, self.units)), np.zeros(self.units)
        for piece in pieces:
            hidden = self.basis(self.x[piece]) - mean
            products += hidden.T @ hidden
            moments += y[piece] @ hidden
        strengths, directions = np.linalg.eigh(products)
        strengths, along = np.maximum(strengths, 0), moments @ directions
        strongest = max(strengths[-1], 1e-12)
        if decay is None:
            decays = strongest * np.geomspace(max(1e-13, epsilon / 100), 10, 60)[:, None]
            explained = np.sum(along**2 * (strengths + 2 * decays) / (strengths + decays) ** 2, 1)
            # Counting each fitted weight 1.4 times curbs this criterion's urge to interpolate.
            spare = rows - 1 - 1.4 * np.sum(strengths / (strengths + decays), 1)
            scores = np.maximum(y @ y - explained, 1e-14 * rows) / np.maximum(spare, 1e-9) ** 2
            decay = float(decays[scores.argmin() if rows >= LEAST_ROWS_TO_JUDGE_NOISE else 0, 0])
        weights = directions @ (along / (strengths + max(decay, 1e-15 * strongest)))
        return np.concatenate([[-mean @ weights], weights, np.zeros(self.size - 1 - self.units)])


def fit(net: RBF, x: Array, y: Array, epochs: int, goal: float, decay: float | None) -> Array:
    problem = RBFProblem(net, x, y)
    size = problem.size if net.moves_units else net.units
    if size > MOST_LM_PARAMETERS:
        raise ValueError(f"fit takes at most {MOST_LM_PARAMETERS} parameters, not {size}")
    parameters = problem.least_squares(decay, float(np.finfo(net.dtype).eps))
    if not problem.basis(problem.x[:: len(x) // 1000 + 1]).max() > 1e-6:
        raise ValueError(
            "no unit responds to X: the centres are too far from the data, or the widths too "
            "small. RBF.from_data places them"
        )
    costs, done = optimisers.history(problem, problem.output.spread, goal)
    if not done(parameters) and net.moves_units:
        parameters = optimisers.levenberg_marquardt(problem, parameters, epochs, done, decay)
    problem.assign(parameters)
    twin, (centre,), (spread,) = problem.twin, *problem.output
    net._set(
        bias=centre + spread * twin.bias,
        weights=spread * twin.weights,
        widths=twin.widths,
        centres=twin.centres,
        blank=0,
    )
    net._put("steps", 0.0)
    return np.array(costs)
