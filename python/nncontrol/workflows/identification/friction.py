"""A mass under viscous and dry friction, measured by its position.

v(k) = a v(k-1) + b u(k-delay) + c - f tanh(steepness v(k-1)) + gentler units of v(k-1)
y(k) = y(k-1) + v(k-1), in its own scale
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...models.dynamics import Array, Dynamics, Shape
from .data import Data
from .fitting import Candidate, fit, rms
from .guesses import best_delay, lagged, least_squares, most_delay

#: Dry friction changes sign within about a hundredth of the usual speed.
STEEPNESS = 100.0
VELOCITY, INPUT, BIAS, DRY = 1, 2, 3, 4


def friction(
    data: Data, delays: tuple[int, ...] | None, curves: int, _: np.random.Generator
) -> Candidate:
    """A first fit, with `curves` more units for friction that is not linear in speed."""
    widths = [width for width in (0.5, 2, 8, 32) if width == 0.5 or 100 * width < data.samples]
    starts = [_from_smoothed(data, delays, curves, width) for width in widths]
    return min(
        (fit(start, data, data.folds[-1], 3) for start in starts),
        key=lambda candidate: rms(candidate.residuals(data)),
    )


def _from_smoothed(
    data: Data, delays: tuple[int, ...] | None, curves: int, width: float
) -> Candidate:
    """Least squares on the balance of forces, with derivatives smoothed over `width` samples."""

    def smoothed(signals: list[Array]) -> Array:
        return np.concatenate(
            [gaussian_filter1d(s, width, axis=0, mode="nearest") for s in signals]
        )

    speeds = [np.gradient(smoothed([record.y[:, 0]])) for record in data.records]
    usual = rms(np.concatenate(speeds)) + 1e-12
    speed = np.concatenate(speeds) / usual
    change = np.concatenate([np.gradient(each) for each in speeds]) / usual
    dry = smoothed([np.tanh(STEEPNESS * each / usual) for each in speeds])
    force = smoothed([record.u for record in data.records])
    known = np.column_stack([speed, np.ones_like(speed), dry])
    if delays is None:
        delays = (best_delay(change, known, force[:, 0], np.ones_like(speed), most_delay(data)),)
    regressors = np.insert(known, 1, lagged(force, [delays])[:, 0], axis=1)
    found = least_squares(regressors, change)[0]

    shape = Shape(outputs=1, channels=2, lags=1, delays=delays, input_lags=1, hidden=1 + curves)
    dynamics, precision = Dynamics.zeros(shape), np.full(shape.size, np.nan)
    units, layer = shape.split(dynamics.weights)
    layer[0, :2] = 1, usual
    layer[1, VELOCITY : DRY + 1] = found + np.array([1, 0, 0, 0])
    # Any steeper, and friction would throw a sticking mass back and forth between samples.
    units[0, VELOCITY] = min(STEEPNESS, 1 / (abs(found[-1]) + 1e-12))
    units[1:, VELOCITY], units[1:, BIAS] = 2.0, np.linspace(-2, 2, curves)

    free_units, free_layer = shape.split(precision)
    free_units[1:, [VELOCITY, BIAS]] = 1.0
    free_layer[1, VELOCITY : DRY + 1] = 0.0
    free_layer[0, INPUT] = (usual * change.std() + 1e-12) ** -2
    free_layer[1, DRY + 1 :] = (change.std() + 1e-12) ** -2
    free = ~np.isnan(precision)
    basis = np.eye(shape.size)[:, free]
    return Candidate.of("friction", dynamics, basis, data, precision[free]).on(data)
