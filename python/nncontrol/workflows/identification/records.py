"""The user's arrays, checked and made ready for the search."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import median_filter

from ...models.dynamics import Array
from ...models.units import Units, as_columns
from .data import Data, divide

FEWEST_ROWS = 20
FEWEST_ROWS_EACH = 5
MOST_SIGNALS = 16


def check(
    u: ArrayLike | Sequence[ArrayLike], y: ArrayLike | Sequence[ArrayLike]
) -> list[tuple[Array, Array]]:
    """The experiments as pairs of (samples, signals) arrays."""
    us, ys = _experiments(u), _experiments(y)
    if len(us) != len(ys):
        raise ValueError(f"u has {len(us)} experiments but y has {len(ys)}")
    pairs = []
    for number, (inputs, outputs) in enumerate(zip(us, ys, strict=True)):
        which = f" of experiment {number}" if len(us) > 1 else ""
        pair = as_columns(f"u{which}", inputs), as_columns(f"y{which}", outputs)
        if len(pair[0]) != len(pair[1]):
            raise ValueError(
                f"u and y{which} must have the same length, not {len(pair[0])} and {len(pair[1])}"
            )
        fewest = FEWEST_ROWS if len(us) == 1 else FEWEST_ROWS_EACH
        pairs.append(pair)
        for name, signal, model in zip("uy", pair, pairs[0], strict=True):
            if signal.shape[1] > MOST_SIGNALS:
                raise ValueError(
                    f"{name}{which} has {signal.shape[1]} columns, and at most {MOST_SIGNALS} are "
                    "allowed; each row must be one sample"
                )
            if signal.shape[1] != model.shape[1]:
                raise ValueError(
                    f"{name}{which} has {signal.shape[1]} columns, but the first experiment has "
                    f"{model.shape[1]}"
                )
        if len(pair[0]) < fewest:
            raise ValueError(
                f"too few samples{which}: {len(pair[0])}; at least {fewest} are needed"
            )
    if (total := sum(len(inputs) for inputs, _ in pairs)) < FEWEST_ROWS:
        raise ValueError(f"too few samples: {total}; at least {FEWEST_ROWS} are needed")
    return pairs


def _experiments(signal: ArrayLike | Sequence[ArrayLike]) -> Sequence[ArrayLike]:
    """A list is several experiments unless it reads as many rows of a few numbers."""
    if isinstance(signal, list | tuple) and signal and np.ndim(signal[0]) > 0:
        width = len(signal[0])
        most = MOST_SIGNALS if isinstance(signal[0], list | tuple) else FEWEST_ROWS_EACH - 1
        rows = np.ndim(signal[0]) == 1 and width <= most and width < len(signal)
        if not (rows and all(np.shape(row) == (width,) for row in signal)):
            return signal
    return [signal]  # type: ignore[list-item]


def prepare(pairs: list[tuple[Array, Array]], horizon: int) -> tuple[Data, Units, list[str]]:
    """Standardised data, their units, and notes on what was assumed."""
    notes = []
    for column in np.flatnonzero(_spread([y for _, y in pairs]) == 0):
        raise ValueError(f"{_name('y', column, pairs[0][1])} is constant, so there is no response")
    before = [u[0] for u, _ in pairs]
    if not any(np.ptp(u, axis=0).any() for u, _ in pairs) and all(_moves(y) for _, y in pairs):
        before = [np.zeros_like(level) for level in before]
        notes.append("u is constant, so this was taken as a step test from u = 0 at the first row")
    for column in np.flatnonzero(_spread([*(u for u, _ in pairs), np.array(before)]) == 0):
        raise ValueError(
            f"{_name('u', column, pairs[0][0])} is constant, so its effect cannot be seen; "
            "excite the plant, for example with nncontrol.signals.prbs"
        )
    pairs, glitches = _without_glitches(pairs)
    if glitches:
        notes.append(f"{glitches} lone sample(s) of y far outside its range were taken as glitches")
    inputs = np.vstack([*(u for u, _ in pairs), np.array(before)])
    if inputs.shape[1] > 1 and np.linalg.eigvalsh(np.corrcoef(inputs.T))[0] < 1e-3:
        notes.append("some inputs move together, so their effects cannot be told apart")
    step_test = all(np.count_nonzero(np.diff(u, axis=0), axis=0).max() <= 2 for u, _ in pairs)
    if step_test:
        pairs = [_from_rest(u, y, level) for (u, y), level in zip(pairs, before, strict=True)]
    units = Units.of(np.vstack([u for u, _ in pairs]), np.vstack([y for _, y in pairs]))
    scaled = [(units.u.inward(u), units.y.inward(y)) for u, y in pairs]
    return Data(divide(scaled, step_test), horizon), units, notes


def _spikes(signal: Array) -> tuple[NDArray[np.bool_], Array]:
    """The samples further from their neighbours than twice the range of the rest; the medians."""
    medians = median_filter(signal, size=(5, 1), mode="mirror")
    return np.abs(signal - medians) > 2 * np.ptp(medians, axis=0), medians


def _without_glitches(pairs: list[tuple[Array, Array]]) -> tuple[list[tuple[Array, Array]], int]:
    """One misread value would outweigh a whole record in a sum of squares."""
    cleaned, count = [], 0
    for u, y in pairs:
        spikes, medians = _spikes(y)
        spikes &= np.ptp(medians, axis=0) > 0
        # Spikes in y may be the plant's true answer to spikes in u.
        if spikes.any() and spikes.mean() <= 0.01 and not _spikes(u)[0].any():
            y, count = np.where(spikes, medians, y), count + int(spikes.sum())
        cleaned.append((u, y))
    return cleaned, count


def _name(name: str, column: np.integer, signal: Array) -> str:
    return name if signal.shape[1] == 1 else f"column {column} of {name}"


def _spread(signals: list[Array]) -> Array:
    spread: Array = np.ptp(np.vstack(signals), axis=0)
    return spread


def _noise(y: Array) -> Array:
    """The deviation of white noise that would explain the second differences."""
    noise: Array = np.sqrt(np.mean(np.diff(y, 2, axis=0) ** 2, axis=0) / 6)
    return noise


def _moves(y: Array) -> bool:
    """Whether some output leaves its first value for good, as after a step."""
    late = y[len(y) // 2 :]
    return bool(np.any(np.abs(late.mean(axis=0) - y[0]) > 4 * _noise(y) + late.std(axis=0)))


def _from_rest(u: Array, y: Array, before: Array) -> tuple[Array, Array]:
    """A step test with enough rest before its step to fix the starting state."""
    step = int(np.argmax(np.any(u != before, axis=1)))
    missing = len(u) // 10 + 3 - step
    if missing <= 0:
        return u, y
    level = y[: step + 1].mean(axis=0)
    return np.vstack([np.tile(before, (missing, 1)), u]), np.vstack(
        [np.tile(level, (missing, 1)), y]
    )
