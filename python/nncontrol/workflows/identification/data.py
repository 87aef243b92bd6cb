"""Measurements as the search sees them: standardised, and divided for validation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...models.dynamics import Array, Shape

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
