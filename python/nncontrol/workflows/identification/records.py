"""Measurements as the search sees them: checked, standardised, and divided for validation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...models.dynamics import Array, Shape
from ...models.units import Units, as_columns

FEWEST_ROWS = 20
FEWEST_ROWS_EACH = 5
MOST_SIGNALS = 16

FOLDS = 4
#: Held-out blocks alternate with training blocks, so each fold sees every part of the record.
BLOCKS = 8
#: Samples that are enough to compare candidates on, and the most that slow signals raise it to.
SCREENING, MOST_SCREENING = 8192, 1 << 16


@dataclass(frozen=True, eq=False)
class Record:
    """One experiment. `fold` gives the fold that holds out each sample, or -1 for none."""

    u: Array
    y: Array
    fold: NDArray[np.int8]
    at_rest: bool = False

    def first(self, shape: Shape) -> int:
        """The first sample that does not depend on unknown inputs from before the record."""
        return 0 if self.at_rest else min(shape.reach, len(self.u) - 1)

    def start(self, shape: Shape) -> Array:
        """A first guess of the state before that sample: the measured outputs."""
        state = np.zeros((shape.lags, shape.channels))
        past = np.maximum(self.first(shape) - 1 - np.arange(shape.lags), 0)
        state[:, : shape.outputs] = self.y[past]
        return state.ravel()


@dataclass(frozen=True, eq=False)
class Data:
    """The experiments, and how many samples ahead they are predicted (0 for a free run)."""

    records: tuple[Record, ...]
    horizon: int = 0

    @property
    def samples(self) -> int:
        return sum(len(record.u) for record in self.records)

    @property
    def inputs(self) -> int:
        return int(self.records[0].u.shape[1])

    @property
    def outputs(self) -> int:
        return int(self.records[0].y.shape[1])

    @property
    def step_test(self) -> bool:
        return all(record.at_rest for record in self.records)

    @property
    def short(self) -> bool:
        return self.samples <= SCREENING // 2

    @property
    def folds(self) -> tuple[int, ...]:
        """The folds worth the work: one holds out enough of a long record."""
        return tuple(range(FOLDS)) if self.short else (FOLDS - 1,)

    def screening(self, times: int = 1) -> Data:
        """Evenly spread parts of long data, `times` as many as tell candidates apart."""
        if self.samples <= 1.5 * times * SCREENING:
            return self
        longest = max(self.records, key=lambda record: len(record.y))
        wanted = int(np.clip(200 * _memory(longest.y), times * SCREENING, MOST_SCREENING))
        if self.samples <= 1.5 * wanted or self.step_test:
            return self
        length = wanted // 4
        parts = [
            (record.u[at : at + length], record.y[at : at + length])
            for record in self.records
            for at in range(0, max(len(record.u) - length, 0) + 1, length)
        ]
        count = int(np.ceil(wanted / np.mean([len(u) for u, _ in parts])))
        # Parts are spread by input activity, so that a long idle stretch is not all that is seen.
        activity = np.cumsum([np.abs(np.diff(u, axis=0)).sum() + 1e-12 for u, _ in parts])
        picks = np.searchsorted(activity, (np.arange(count) + 0.5) / count * activity[-1])
        return replace(self, records=divide([parts[i] for i in np.unique(picks)]))


def _memory(y: Array) -> int:
    """Roughly, the samples that an output takes to move by its own deviation."""
    lag = 1
    while 4 * lag < len(y) and np.mean((y[lag:] - y[:-lag]) ** 2) < y.var(axis=0).mean():
        lag *= 2
    return lag


def divide(pairs: Sequence[tuple[Array, Array]], at_rest: bool = False) -> tuple[Record, ...]:
    """Records with their samples dealt to the folds in blocks."""
    # A step response is over in a small part of its record, which every fold must see.
    blocks = max((64 if at_rest else BLOCKS) // len(pairs), FOLDS)
    records = []
    for number, (u, y) in enumerate(pairs):
        fold = ((np.arange(len(u)) * blocks // len(u) + number) % FOLDS).astype(np.int8)
        fold[: min(len(u) // blocks // 2, 50) + 1] = -1  # the starting state needs some data
        records.append(Record(u, y, fold, at_rest))
    return tuple(records)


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
    """A list is several experiments unless it reads as rows: plain lists of a few numbers."""
    if isinstance(signal, list | tuple) and signal and np.ndim(signal[0]) > 0:
        width = len(signal[0])
        rows = np.ndim(signal[0]) == 1 and width <= MOST_SIGNALS and width < len(signal)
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
    step_test = all(np.count_nonzero(np.diff(u, axis=0), axis=0).max() <= 2 for u, _ in pairs)
    if step_test:
        pairs = [_from_rest(u, y, level) for (u, y), level in zip(pairs, before, strict=True)]
    units = Units.of(np.vstack([u for u, _ in pairs]), np.vstack([y for _, y in pairs]))
    scaled = [(units.u.inward(u), units.y.inward(y)) for u, y in pairs]
    return Data(divide(scaled, step_test), horizon), units, notes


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
