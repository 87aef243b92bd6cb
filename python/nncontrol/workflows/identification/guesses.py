"""First guesses of dead times and poles, by linear least squares on filtered signals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import fft
from scipy.signal import lfilter

from ...models.dynamics import Array, Dynamics, Shape
from .data import Data, Record
from .request import MOST_DELAY

#: Each record adds unknowns for its starting state, so guesses look at the longest few.
MOST_RECORDS = 16


def _longest(data: Data) -> list[Record]:
    return sorted(data.records, key=lambda record: -len(record.u))[:MOST_RECORDS]


def most_delay(data: Data) -> int:
    longest = max(len(record.u) for record in data.records)
    return min(longest // (2 if data.step_test else 4), MOST_DELAY)


def lagged(signal: Array, lags: Iterable[int | Sequence[int]]) -> Array:
    """The signal at each lag (or lag per column), side by side; its first row stands before it."""
    rows, columns = np.arange(len(signal))[:, None], np.arange(signal.shape[1])
    return np.hstack([signal[np.maximum(rows - np.array(lag), 0), columns] for lag in lags])


def least_squares(regressors: Array, target: Array) -> tuple[Array, float]:
    """The coefficients and the mean squared error."""
    gram = regressors.T @ regressors
    size = np.sqrt(np.diag(gram)) + 1e-150
    scaled = gram / np.outer(size, size) + 1e-13 * np.eye(len(size))
    coefficients = np.linalg.solve(scaled, target @ regressors / size) / size
    return coefficients, float(np.mean((target - regressors @ coefficients) ** 2))


def best_delay(target: Array, known: Array, signal: Array, counted: Array, most: int) -> int:
    """The shift of `signal`, from 1 to `most`, that best explains what `known` leaves of `target`.

    Only the rows where `counted` is 1 are compared. All shifts are tried at once, by FFT.
    """
    known = known * counted[:, None]
    known = known / (np.linalg.norm(known, axis=0) + 1e-150)
    values, vectors = np.linalg.eigh(known.T @ known)
    kept = values > 1e-12 * values[-1]
    basis = known @ (vectors[:, kept] / np.sqrt(values[kept]))
    left = target * counted - basis @ (target @ basis)
    size = fft.next_fast_len(len(target) + most, real=True)

    def correlate(fixed: Array, moving: Array) -> Array:
        spectrum = fft.rfft(fixed, size) * fft.rfft(moving, size).conj()
        return np.asarray(fft.irfft(spectrum, size)[..., 1 : most + 1])

    products = correlate(np.vstack([left, basis.T]), signal)
    energy = correlate(counted, signal**2)
    novel = np.maximum(energy - np.sum(products[1:] ** 2, axis=0), 1e-10 * energy.max() + 1e-300)
    return int(np.argmax(products[0] ** 2 / novel)) + 1


def scan(data: Data, denominator: Array | None) -> tuple[float, tuple[int, ...]]:
    """The mean squared error and the best dead times for plants gain / denominator.

    With no denominator, the same for a one-step prediction from the past outputs.
    """
    records, most = _longest(data), most_delay(data)
    poles = np.ones(1) if denominator is None else denominator
    transients = len(poles) - 1
    parts = []
    for number, record in enumerate(records):
        u, y = (np.pad(s, ((most, 0), (0, 0)), mode="edge") for s in (record.u, record.y))
        known = np.zeros((len(u), 1 + transients * len(records)))
        known[most:, 0] = 1
        known[most:, 1 + number * transients :][:, :transients] = np.eye(len(record.u), transients)
        known = lfilter([1.0], poles, known, axis=0)
        if denominator is None:
            known = np.hstack([known, lagged(y, range(1, 5))])
        counted = (np.arange(len(u)) >= most).astype(float)
        parts.append((y, known, lfilter([1.0], poles, u - u[0], axis=0), counted, u[0]))
    y, known, moved, counted = (np.concatenate([part[i] for part in parts]) for i in range(4))
    # What a record's first input adds does not depend on the shift.
    moved += np.vstack([np.outer(part[1][:, 0], part[4]) for part in parts]) * (len(parts) > 1)
    delays = [1] * data.inputs
    for column in list(range(data.inputs)) * min(data.inputs, 2):
        others = np.delete(lagged(moved, [delays]), column, axis=1)
        delays[column] = min(
            best_delay(output, np.hstack([known, others]), moved[:, column], counted, most)
            for output in y.T
        )
    rows = counted > 0
    regressors = np.hstack([known, lagged(moved, [delays])])[rows]
    return sum(least_squares(regressors, output[rows])[1] for output in y.T), tuple(delays)


def difference_equation(data: Data, shape: Shape, denominator: Array, rounds: int) -> Dynamics:
    """A stable linear model of this shape, by Steiglitz-McBride iterations from `denominator`.

    Each round fits the equation error of signals filtered by the last round's poles, which
    removes the bias that noise gives a plain least-squares fit. With no rounds the poles stay.
    """
    dynamics, records, order = Dynamics.zeros(shape), _longest(data), shape.lags
    input_lags = [np.add(shape.delays, lag).tolist() for lag in range(shape.input_lags)]
    for output, row in enumerate(dynamics.output_layer):
        tables = []
        for number, record in enumerate(records):
            first = record.first(shape)
            starts = np.zeros((len(record.u), order * len(records)))
            starts[first:, number * order :][:, :order] = np.eye(len(record.u) - first, order)
            past = lagged(record.y[:, [output]], range(order + 1))
            drive = lagged(record.u, input_lags)
            tables.append(np.hstack([past, drive, np.ones((len(drive), 1)), starts])[first:])
        target = np.concatenate([table[:, 0] for table in tables])
        best, poles = np.inf, denominator
        if data.horizon:  # the plant may be unstable, so nothing is filtered or reflected
            table = np.vstack(tables)
            found = least_squares(table[:, 1:], target)[0]
            row[output : shape.states : shape.outputs] = found[:order]
            row[shape.states :] = found[order : -order * len(records)]
            continue
        for turn in range(rounds + 1):
            table = np.vstack([lfilter([1.0], poles, table, axis=0) for table in tables])
            if len(poles) == order + 1:
                found, error = least_squares(table[:, order + 1 :], target)
                if error < best:
                    row[output : shape.states : shape.outputs] = -poles[1:]
                    row[shape.states :] = found[: -order * len(records)]
                if abs(error - best) < 1e-3 * error:
                    break
                best = min(best, error)
            if turn < rounds:
                poles = _stable(least_squares(table[:, 1:], table[:, 0])[0][:order])
    return dynamics


def _stable(coefficients: Array) -> Array:
    """The denominator of these output lags, with unstable poles reflected into the circle."""
    poles = np.roots(np.r_[1.0, -coefficients])
    return np.asarray(np.poly(poles / np.maximum(np.abs(poles), 1) ** 2).real)
