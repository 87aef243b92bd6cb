"""How candidates are compared.

The error on held-out samples is the base. On a short record it is not enough: a model with a slow
mode can follow a drifting disturbance through the held-out blocks, and then fail on new data. So
the score also asks whether the folds' models agree on an input that none has seen, whether the
model repeats itself when the input is repeated, and whether the gain is still there once the
errors are whitened.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...models.dynamics import Array
from .fitting import EXACT, Candidate, correlation, rms, spectral_radius
from .records import Data

NETWORKS = ("network", "narx")
#: Raises of the log score: for each parameter, per independent error and in any case;
#: for a network; for a direct term; and for a mode too slow for the record to pin down.
PER_EVIDENCE, PER_PARAMETER, NETWORK, DIRECT, SLOW = 0.4, 0.001, 0.03, 0.1, 0.15
LEAST_EVIDENCE = 8


def known_rms(errors: Array) -> float:
    return rms(errors[~np.isnan(errors)])


@dataclass(frozen=True, eq=False)
class Entry:
    """One design, fitted once without each fold.

    `held_out` has its errors on those folds, NaN where a sample is too early to be simulated.
    `spread` is how far the fits disagree on a new input, and `drift` how much more they miss the
    record's outputs when its input comes round again; both are mean squares.
    """

    members: tuple[Candidate, ...]
    held_out: Array
    spread: float
    drift: float

    @classmethod
    def of(cls, members: list[Candidate], data: Data) -> Entry:
        parts = []
        for member, fold in zip(members, data.folds, strict=True):
            for record, error in zip(data.records, member.errors(data), strict=True):
                whole = np.full_like(record.y, np.nan)
                whole[-len(error) :] = error
                parts.append(whole[record.fold == fold])
        return cls(tuple(members), np.vstack(parts), *_probe(members, data))

    @property
    def model(self) -> Candidate:
        return self.members[0]

    @property
    def error(self) -> float:
        return max(known_rms(self.held_out), EXACT)


def _probe(members: list[Candidate], data: Data) -> tuple[float, float]:
    """Spread and drift, on the longest record's input, played forward, backward and forward."""
    if data.horizon or data.step_test or members[0].structure == "friction":
        return 0.0, 0.0
    number, record = max(enumerate(data.records), key=lambda pair: len(pair[1].u))
    u, count = np.vstack([record.u, record.u[::-1], record.u]), len(record.u)
    runs = np.array(
        [m.dynamics.run(u, m.starts[number], record.first(m.dynamics.shape)) for m in members]
    )
    late = min(count // 2, runs.shape[1] - 2 * count)
    mean, measured = runs.mean(axis=0), record.y[-late:]
    once, again = mean[: -2 * count][-late:] - measured, mean[-late:] - measured
    return rms((runs - mean)[:, -2 * count :]) ** 2, max(rms(again) ** 2 - rms(once) ** 2, 0.0)


class Judge:
    """Scores entries against a model too simple to have fitted the disturbances."""

    def __init__(self, simple: Entry, data: Data) -> None:
        errors = simple.model.residuals(data)
        self._alike = correlation(errors)
        self._evidence = max(len(errors) * (1 - self._alike) / (1 + self._alike), LEAST_EVIDENCE)
        self._simple = simple
        longest = max(len(record.u) for record in data.records)
        self._slow = max(1 - 8 / longest, np.sqrt(spectral_radius(simple.model.dynamics))) + 1e-9

    def __call__(self, entry: Entry) -> float:
        """The validation error, raised by the reasons to doubt it."""
        model, shape = entry.model, entry.model.dynamics.shape
        # A plant that integrates, or starts far from its working point, drifts in any model.
        spread = 2 * entry.spread + max(entry.drift - 2 * self._simple.drift, 0)
        whitened = known_rms(entry.held_out[1:] - self._alike * entry.held_out[:-1])
        error = np.sqrt(np.sqrt(entry.error**2 + spread) * whitened / np.sqrt(1 - self._alike**2))

        count = (len(model.position) + shape.states) / shape.outputs
        if model.structure in NETWORKS:  # its prior leaves few weights really free
            count = 3 * shape.states / shape.outputs + shape.input_lags + 3
        doubt = count * (PER_EVIDENCE / self._evidence + PER_PARAMETER)
        doubt += NETWORK * bool(shape.hidden) + DIRECT * (min(shape.delays) == 0)
        if not shape.hidden and model.structure != "first_order":
            doubt += SLOW * (spectral_radius(model.dynamics) > self._slow)
        return float(max(error, EXACT) * np.exp(doubt))
