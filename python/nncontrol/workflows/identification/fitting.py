"""Levenberg-Marquardt on the simulation error."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dposv

from ...models.dynamics import Array, Dynamics
from .data import Data, Record
from .workers import stop_if_asked

#: Precision of the prior that holds a record's starting state near its first guess.
START_PRECISION = 0.3
#: Errors below this, in units of the output's deviation, are rounding.
EXACT = 1e-9


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model being fitted.

    Its weights move only along the columns of `basis`. `position` is where they stand along
    those, measured from the centre of a Gaussian prior with the given `precision`. The poles of
    its linear part stay within `radius`, so that with bounded units it cannot diverge.
    """

    structure: str
    dynamics: Dynamics
    basis: Array
    position: Array
    precision: Array
    starts: Array
    damping: float = 1e-3
    radius: float = 1.0

    @classmethod
    def of(
        cls,
        structure: str,
        dynamics: Dynamics,
        basis: Array,
        data: Data,
        precision: Array | float = 0.0,
    ) -> Candidate:
        zeros = np.zeros(basis.shape[1])
        return cls(structure, dynamics, basis, zeros, zeros + precision, _guesses(dynamics, data))

    def moved(self, step: Array, starts: Array) -> Candidate:
        dynamics = self.dynamics.with_weights(self.dynamics.weights + self.basis @ step)
        return replace(self, dynamics=dynamics, position=self.position + step, starts=starts)

    def on(self, data: Data) -> Candidate:
        """The same model with starting states for other records."""
        openings = tuple(_opening(record, self.dynamics.shape.reach) for record in data.records)
        fixed = Candidate.of(self.structure, self.dynamics, self.basis[:, :0], data)
        return replace(self, starts=fit(fixed, replace(data, records=openings), None, 8).starts)

    def errors(self, data: Data) -> list[Array]:
        """Measured less simulated outputs, from each record's first simulated sample on."""
        errors = []
        for record, start in zip(data.records, self.starts, strict=True):
            first = record.first(self.dynamics.shape)
            run = self.dynamics.run(record.u, start, first, record.y, data.horizon)
            errors.append(record.y[first:] - run)
        return errors

    def residuals(self, data: Data, fold: int | None = None) -> Array:
        """The errors of the samples that this fold does not hold out."""
        errors = self.errors(data)
        if fold is not None:
            errors = [
                error[record.fold[-len(error) :] != fold]
                for record, error in zip(data.records, errors, strict=True)
            ]
        return errors[0] if len(errors) == 1 else np.vstack(errors)


def _guesses(dynamics: Dynamics, data: Data) -> Array:
    return np.array([record.start(dynamics.shape) for record in data.records])


def _opening(record: Record, reach: int) -> Record:
    part = slice(reach + 200)
    return replace(record, u=record.u[part], y=record.y[part], fold=record.fold[part])


def rms(errors: Array) -> float:
    return float(np.sqrt(np.vdot(errors, errors) / errors.size)) if errors.size else np.inf


def spectral_radius(dynamics: Dynamics) -> float:
    """The size of the largest pole, far from the data, where every tanh unit is flat."""
    shape = dynamics.shape
    by_state = np.eye(shape.states, k=-shape.channels)
    by_state[: shape.channels] = dynamics.output_layer[:, : shape.states]
    return float(np.abs(np.linalg.eigvals(by_state)).max())


def solve(matrix: Array, right: Array) -> Array | None:
    """Solves a symmetric system, if it is positive definite."""
    if not len(matrix):
        return right
    _, solution, failed = dposv(matrix, right)
    return None if failed or not np.isfinite(solution).all() else solution


@dataclass(frozen=True, eq=False)
class _Normal:
    """Gauss-Newton equations with the starting states eliminated, record by record.

    The best change of record r's start is `own[r] - follow[r] @ step`.
    """

    curvature: Array
    gradient: Array
    own: Array
    follow: Array

    @classmethod
    def at(
        cls, candidate: Candidate, data: Data, fold: int | None, variance: float, guesses: Array
    ) -> _Normal | None:
        dynamics, basis, size = candidate.dynamics, candidate.basis, candidate.dynamics.shape.size
        curvature, gradient = np.zeros((size, size)), np.zeros(size)
        own, follow = [], []
        pull = variance * START_PRECISION
        for record, start, guess in zip(data.records, candidate.starts, guesses, strict=True):
            gram, moment = _products(dynamics, record, start, fold, data.horizon)
            corner = gram[size:, size:]
            corner += np.diag(pull + 1e-12 * np.diag(corner) + 1e-30)
            right = np.column_stack([moment[size:] - pull * (start - guess), gram[size:, :size]])
            if (solved := solve(corner, right)) is None:
                return None
            curvature += gram[:size, :size] - gram[:size, size:] @ solved[:, 1:]
            gradient += moment[:size] - gram[:size, size:] @ solved[:, 0]
            own.append(solved[:, 0])
            follow.append(solved[:, 1:] @ basis)
        prior = variance * candidate.precision
        return cls(
            basis.T @ curvature @ basis + np.diag(prior),
            gradient @ basis - prior * candidate.position,
            np.array(own),
            np.array(follow),
        )


def _products(
    dynamics: Dynamics, record: Record, start: Array, fold: int | None, horizon: int
) -> tuple[Array, Array]:
    """J'J and J'e over the training samples of one record."""
    shape = dynamics.shape
    count = shape.size + shape.states
    gram, moment = np.zeros((count, count)), np.zeros(count)
    chunks = dynamics.sensitivities(record.u, start, record.first(shape), record.y, horizon)
    for samples, outputs, slopes in chunks:
        stop_if_asked()
        errors = (record.y[samples] - outputs).ravel()
        if fold is not None:
            kept = np.repeat(record.fold[samples] != fold, shape.outputs)
            if not kept.all():
                errors, slopes = errors[kept], slopes[kept]
        gram += slopes.T @ slopes
        moment += errors @ slopes
    return gram, moment


def _kept_stable(candidate: Candidate, step: Array, radius: float) -> Array | None:
    """The step, or None if it takes a pole past `radius`.

    A state-space network would then stall at the edge, so its poles are drawn back instead.
    """
    dynamics = candidate.moved(step, candidate.starts).dynamics
    if spectral_radius(dynamics) <= radius:
        return step
    if candidate.structure != "network":
        return None
    return np.asarray(step + drawn_back(dynamics, radius) @ candidate.basis)


def drawn_back(dynamics: Dynamics, radius: float) -> Array:
    """The change of a state-space model's weights that brings its poles within `radius`."""
    shape, change = dynamics.shape, np.zeros(dynamics.shape.size)
    poles, modes = np.linalg.eig(dynamics.output_layer[:, : shape.states])
    excess = poles * np.minimum(radius / (np.abs(poles) + 1e-300) - 1, 0)
    shape.split(change)[1][:, : shape.states] = (modes * excess @ np.linalg.pinv(modes)).real
    return change


def correlation(errors: Array) -> float:
    """How alike neighbouring errors are, from 0 to almost 1."""
    alike = np.vdot(errors[1:], errors[:-1]) / (np.vdot(errors, errors) + 1e-300)
    return float(min(max(alike, 0), 1 - 1e-6))


def fit(
    candidate: Candidate,
    data: Data,
    fold: int | None,
    iterations: int,
    tolerance: float = 1e-4,
    redundancy: float = 1.0,
) -> Candidate:
    """Lowers the squared error outside `fold`, plus the priors weighed by the error's variance.

    Up to `redundancy` correlated errors count as one against the priors.
    """
    guesses = _guesses(candidate.dynamics, data)
    radius = max(spectral_radius(candidate.dynamics), candidate.radius) + 1e-9
    if data.horizon or not candidate.basis.size:
        radius = np.inf
    errors, damping, slow = candidate.residuals(data, fold), min(candidate.damping, 1e-3), 0

    def cost(trial: Candidate, errors: Array, variance: float) -> float:
        prior = trial.precision @ trial.position**2
        prior += START_PRECISION * np.sum((trial.starts - guesses) ** 2)
        return float(np.vdot(errors, errors) + variance * prior)

    with np.errstate(all="ignore"):
        for _ in range(iterations):
            if not 1e-5 * EXACT < rms(errors) < np.inf:
                break
            alike = correlation(errors)
            variance = rms(errors) ** 2 * min((1 + alike) / (1 - alike), redundancy)
            if (normal := _Normal.at(candidate, data, fold, variance, guesses)) is None:
                break
            before, scale = cost(candidate, errors, variance), np.abs(np.diag(normal.curvature))
            scale += 1e-14 * scale.sum() + 1e-300
            for attempt in range(1, 10):
                step = solve(normal.curvature + np.diag(damping * scale), normal.gradient)
                if step is not None and radius < np.inf:
                    step = _kept_stable(candidate, step, radius)
                if step is not None:
                    shift = normal.own / (1 + damping) - normal.follow @ step
                    trial = candidate.moved(step, candidate.starts + shift)
                    trial_errors = trial.residuals(data, fold)
                    gain = before - cost(trial, trial_errors, variance)
                    if gain > 0:
                        break
                damping *= 2**attempt
            else:
                break
            expected = abs(step @ (normal.gradient + damping * scale * step)) + 1e-300
            damping = max(
                damping * max(0.1, 1 - (2 * min(gain / float(expected), 1.0) - 1) ** 3), 1e-14
            )
            candidate, errors = trial, trial_errors
            slow = slow + 1 if gain < tolerance * before else 0
            if slow == (3 if candidate.dynamics.shape.hidden else 2):
                break
    return replace(candidate, damping=damping)
