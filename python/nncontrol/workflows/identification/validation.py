"""How candidates are compared.

The error on held-out samples is the base. On a short record it is not enough: a model with a slow
mode can follow a drifting disturbance through the held-out blocks, and then fail on new data. So
the score also asks whether the folds' models agree on an input that none has seen, whether the
model repeats itself when the input is repeated or its start is not fitted, and whether the gain
is still there once the errors are whitened.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...models.dynamics import Array
from .data import Data
from .fitting import EXACT, Candidate, correlation, rms, spectral_radius

NETWORKS = ("network", "narx")
#: Raises of the log score: for each parameter, per independent error and in any case;
#: for a network; for a direct term; and for a mode that the record can hardly pin down.
PER_EVIDENCE, PER_PARAMETER, NETWORK, DIRECT, SLOW = 0.6, 0.001, 0.04, 0.15, 0.15
LEAST_EVIDENCE = 8


def known_rms(errors: Array) -> float:
    return rms(errors[~np.isnan(errors)])


@dataclass(frozen=True, eq=False)
class Entry:
    """One design, fitted once without each fold.

    `held_out` has its errors on those folds, with NaN before each block, so that no two blocks
    touch, and where a sample is too early to be simulated.
    `deviations` are how far each fold's fit is from their mean on a new input. `replays` are their
    mean's errors late in the record: as fitted, when the input comes round again, and from a start
    that was not fitted.
    """

    members: tuple[Candidate, ...]
    held_out: Array
    deviations: Array
    replays: Array

    @classmethod
    def of(cls, members: list[Candidate], data: Data) -> Entry:
        parts = []
        for member, fold in zip(members, data.folds, strict=True):
            for record, error in zip(data.records, member.errors(data), strict=True):
                whole = np.full_like(record.y, np.nan)
                whole[-len(error) :] = error
                held = record.fold == fold
                whole[~held] = np.nan
                parts.append(whole[held | np.roll(held, -1)])
        return cls(tuple(members), np.vstack(parts), *_probe(members, data))

    @classmethod
    def team(cls, entries: list[Entry]) -> Entry:
        """The mean of several designs."""
        arrays = [(each.held_out, each.deviations, each.replays) for each in entries]
        means = (np.mean(kind, axis=0) for kind in zip(*arrays, strict=True))
        return cls(tuple(member for each in entries for member in each.members), *means)

    @property
    def model(self) -> Candidate:
        return self.members[0]

    @property
    def error(self) -> float:
        return max(known_rms(self.held_out), EXACT)

    @property
    def drift(self) -> Array:
        """What each replay adds to the mean squared error."""
        squares = np.mean(self.replays**2, axis=(1, 2))
        return np.asarray(np.maximum(squares[1:] - squares[0], 0))


def _probe(members: list[Candidate], data: Data) -> tuple[Array, Array]:
    """Runs the longest record's input forward, backward and forward again; then just forward."""
    if data.horizon or data.step_test or members[0].structure == "friction":
        return np.zeros(1), np.zeros((3, 1, 1))
    number, record = max(enumerate(data.records), key=lambda pair: len(pair[1].u))
    u, count = np.vstack([record.u, record.u[::-1], record.u]), len(record.u)
    runs = np.zeros((len(members), 4, count, data.outputs))
    for run, member in zip(runs, members, strict=True):
        dynamics, first = member.dynamics, record.first(member.dynamics.shape)
        run.reshape(4 * count, -1)[first : len(u)] = dynamics.run(u, member.starts[number], first)
        plain = np.tile(
            record.start(dynamics.shape)[: dynamics.shape.channels], dynamics.shape.lags
        )
        run[3, first:] = dynamics.run(record.u, plain, first)
    mean = runs.mean(axis=0)
    return (runs - mean)[:, 1:3], (mean[[0, 2, 3]] - record.y)[:, count // 2 :]


class Judge:
    """Scores entries against a model too simple to have fitted the disturbances."""

    def __init__(self, simple: Entry, data: Data) -> None:
        errors = simple.model.residuals(data)
        self._alike = correlation(errors)
        self._evidence = max(len(errors) * (1 - self._alike) / (1 + self._alike), LEAST_EVIDENCE)
        self._simple = simple
        longest = max(len(record.u) for record in data.records)
        radius = spectral_radius(simple.model.dynamics)
        integrates = radius > 1 - 0.2 / longest
        self._slow = np.inf if integrates else max(1 - 8 / longest, np.sqrt(radius))
        self._suspect = ("friction", "linear") if data.step_test else ("friction",)

    def __call__(self, entry: Entry) -> float:
        """The validation error, raised by the reasons to doubt it."""
        model, shape = entry.model, entry.model.dynamics.shape
        # A plant that integrates, or starts far from its working point, drifts in any model.
        drift = np.maximum(entry.drift - 2 * self._simple.drift, 0).max()
        spread = 3 * rms(entry.deviations) ** 2 + drift
        whitened = known_rms(entry.held_out[1:] - self._alike * entry.held_out[:-1])
        error = np.sqrt(np.sqrt(entry.error**2 + spread) * whitened / np.sqrt(1 - self._alike**2))

        count = (len(model.position) + shape.states) / shape.outputs
        if model.structure in NETWORKS:  # its prior leaves few weights really free
            count = shape.states / shape.outputs + shape.input_lags + 3
        doubt = count * (PER_EVIDENCE / self._evidence + PER_PARAMETER)
        doubt += NETWORK * bool(shape.hidden) + DIRECT * shape.direct
        if not shape.hidden and model.structure != "first_order":
            doubt += SLOW * (spectral_radius(model.dynamics) > self._slow)
        doubt += SLOW * (model.structure in self._suspect)
        return float(max(error, EXACT) * np.exp(doubt))


def well_behaved(candidate: Candidate, data: Data, linear: Candidate, strict: bool = True) -> bool:
    """Whether a network stays bounded on unseen inputs, and forgets a wrong starting state.

    The linear model sets the standard, as a plant that integrates does neither.
    """
    if candidate.structure not in NETWORKS or data.horizon:
        return True
    u = np.vstack([record.u for record in data.records])[:20_000]
    levels = np.quantile(u, [0.05, 0.95, 0.5, 0.05], axis=0)
    probe = np.vstack([np.repeat(levels, max(len(u), 5000), axis=0), u[::-1], u])

    def size_and_memory(model: Candidate) -> tuple[float, float]:
        starts = model.starts[0] + np.array([[0], [1], [-1]])
        whole = model.dynamics.run(probe, starts[0])
        ends = [model.dynamics.run(probe[-2 * len(u) :], start)[-len(u) // 2 :] for start in starts]
        return np.abs(whole).max(), max(rms(end - whole[-len(u) // 2 :]) for end in ends)

    (size, memory), (linear_size, linear_memory) = map(size_and_memory, (candidate, linear))
    usual = max(linear_size, *(np.abs(record.y).max() for record in data.records))
    error = rms(candidate.residuals(data))
    if not strict:
        return size <= 100 * usual
    return size <= 3 * usual and memory <= 2 * error + 10 * linear_memory
