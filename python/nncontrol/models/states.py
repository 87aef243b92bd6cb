"""Finding a model's state: at rest, or from the first few measurements of a record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .dynamics import Array, Dynamics

#: The most measurements that a starting state is fitted to.
MOST_MEASUREMENTS = 200
#: A rest that needs an input more deviations than this from the data's mean is not believed.
FARTHEST_INPUT = 20.0
SETTLING = 2000


@dataclass(frozen=True, eq=False)
class Habits:
    """Where the state lay in training: mean + axes @ unit normal.

    `noise` is the deviation that a measurement is given when a starting state is fitted to it.
    """

    mean: Array
    axes: Array
    noise: Array

    @classmethod
    def of(cls, states: Array, noise: Array) -> Habits:
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(states.T)))
        return cls(states.mean(axis=0), directions * np.sqrt(np.abs(variances)), noise)

    def typical(self, y: Array) -> Array:
        """The likeliest state with these outputs."""
        rows, gap = self.axes[: len(y)], y - self.mean[: len(y)]
        return np.asarray(self.mean + self.axes @ np.linalg.lstsq(rows, gap, rcond=1e-6)[0])


def rest(
    dynamics: Dynamics, habits: Habits, u: Array | None = None, y: Array | None = None
) -> tuple[Array, Array] | None:
    """A state and an input that stay as they are, at the given input or else the given output."""
    shape = dynamics.shape
    guesses = [(habits.mean if y is None else habits.typical(y), np.zeros(shape.inputs))]
    if shape.hidden:
        # A network can have spurious equilibria; the one that it settles at is the real one.
        levels = [u] if u is not None else np.outer(np.linspace(-2, 2, 9), np.ones(shape.inputs))
        settled = [
            (dynamics.trajectory(np.tile(level, (SETTLING, 1)), guesses[0][0])[-1], level)
            for level in levels
        ]
        aim = np.zeros(shape.outputs) if y is None else y
        guesses.insert(0, min(settled, key=lambda end: np.abs(end[0][: len(aim)] - aim).sum()))
    for state, level in guesses:
        found = _newton(dynamics, state, level if u is None else u, u is None, y)
        if found is not None and np.abs(found[1]).max() <= FARTHEST_INPUT:
            return found
    return None


def _newton(
    dynamics: Dynamics, state: Array, u: Array, free_input: bool, y: Array | None
) -> tuple[Array, Array] | None:
    shape, point = dynamics.shape, np.r_[state, u]
    count = shape.states

    def equations(point: Array) -> tuple[Array, Array]:
        moved, by_state, by_input = dynamics.expand(point[:count], point[count:])
        by_level = by_input.reshape(count, -1, shape.inputs).sum(axis=1) * free_input
        values, slopes = moved - point[:count], np.hstack([by_state - np.eye(count), by_level])
        if y is None:
            return values, slopes
        # Weighted lightly, so that outputs which cannot all be met give way and rest does not.
        values = np.r_[values, 1e-6 * (point[: len(y)] - y)]
        return values, np.vstack([slopes, 1e-6 * np.eye(len(y), len(point))])

    for _ in range(50):
        values, slopes = equations(point)
        step = np.linalg.lstsq(slopes, -values, rcond=1e-13)[0]
        size = np.abs(step).max()
        point += step / max(size, 1) if shape.hidden else step
        if size < 1e-8:
            break
    at_rest = np.abs(equations(point)[0][:count]).max() < 1e-7
    return (point[:count], point[count:]) if at_rest else None


def resting(dynamics: Dynamics, habits: Habits, y: Array) -> tuple[Array, Array]:
    """The state and input at rest with outputs `y`; failing that, the likeliest ones."""
    state, u = rest(dynamics, habits, y=y) or (habits.typical(y), np.zeros(dynamics.shape.inputs))
    return state + habits.typical(y) - habits.typical(state[: len(y)]), u


def free_runs(
    dynamics: Dynamics, habits: Habits, u: Array, y0: Array, noises: Iterable[Array]
) -> Iterator[Array]:
    """The outputs after `y0`, from the state that best explains it, for each level of noise."""
    shape = dynamics.shape
    # Inputs from before the record are unknown. If y0 outlasts their effect, start after it.
    first = max(shape.reach if len(y0) >= shape.reach else 1, len(y0) - MOST_MEASUREMENTS, 1)
    state, before = resting(dynamics, habits, y0[first - 1])
    padded = np.vstack([np.tile(before, (shape.reach, 1)), u])
    known = padded[: shape.reach + len(y0)]
    for noise in noises:
        start = state
        if len(y0) > 1:
            start = _explaining(dynamics, replace(habits, noise=noise), state, known, y0, first)
        yield dynamics.run(padded, start, shape.reach + first)[len(y0) - first :]


def _explaining(
    dynamics: Dynamics, habits: Habits, guess: Array, u: Array, y: Array, first: int
) -> Array:
    """The most probable state before sample `first` of y, by Gauss-Newton from `guess`."""
    shape, begin = dynamics.shape, len(u) - len(y) + first
    lags = np.arange(min(shape.lags, first))[::-1]
    held = (lags[:, None] * shape.channels + np.arange(shape.outputs)).ravel()
    measured = y[first - len(lags) :]

    def errors(state: Array) -> Array:
        seen = np.vstack([state[held].reshape(len(lags), -1), dynamics.run(u, state, begin)])
        return np.asarray(measured - seen)

    def cost(shift: Array, deviation: Array) -> float:
        return float(np.sum((errors(guess + habits.axes @ shift) / deviation) ** 2) + shift @ shift)

    shift, deviation = np.zeros(shape.states), habits.noise
    for turn in range(8):
        state = guess + habits.axes @ shift
        error = errors(state)
        if turn:  # the model's own error counts as noise too
            deviation = np.maximum(habits.noise, np.sqrt(np.mean(error**2, axis=0)))
        chunks = dynamics.sensitivities(u, state, begin)
        slopes = np.vstack(
            [np.eye(shape.states)[held], *(s[:, shape.size :] for _, _, s in chunks)]
        )
        weighted = slopes @ habits.axes / np.tile(deviation, len(error))[:, None]
        system = np.vstack([weighted, np.eye(shape.states)])
        step = np.linalg.lstsq(system, np.r_[(error / deviation).ravel(), -shift], rcond=None)[0]
        shift = min(
            (shift + step * part for part in (1, 0.3, 0.1, 0)), key=lambda s: cost(s, deviation)
        )
        if turn and np.abs(step).max() < 1e-3:
            break
    return np.asarray(guess + habits.axes @ shift)
