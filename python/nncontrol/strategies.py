"""Hypothesis strategies for plants and signals, to write property tests of your own loops.

Each shrinks towards its plainest value: the nominal plant, a constant signal, a perfect sensor.
Signals are arrays that `nncontrol.simulate` takes as they are.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .binding import checks
from .extras import require
from .plants import LinearPlant, TransferFunction, as_plant
from .workflows.verification import case
from .workflows.verification.case import Array
from .workflows.verification.space import Between, Range
from .workflows.verification.variation import varied

if TYPE_CHECKING:
    from hypothesis import strategies as st
else:
    st = require("hypothesis.strategies")

__all__ = ["first_order", "integrating", "second_order", "sensor_errors", "steps", "variations"]

_GRADES = 1000


def _within(
    name: str, between: Between, plain: float, factor: bool = False
) -> st.SearchStrategy[float]:
    """Numbers of a range, which shrink to the one nearest `plain`."""
    whole = Range.of(name, between, factor)
    start = whole.nearest(plain)

    def value(grade: int) -> float:
        end, share = whole.high if grade > 0 else whole.low, abs(grade) / _GRADES
        return whole.nearest(
            start * (end / start) ** share if factor else start + share * (end - start)
        )

    return st.integers(-_GRADES * (whole.low < start), _GRADES * (start < whole.high)).map(value)


def _plants(
    gain: Between, delay: Between, denominators: st.SearchStrategy[list[float]]
) -> st.SearchStrategy[TransferFunction]:
    checks.require(Range.of("delay", delay).low >= 0, "delay must be at least 0", delay=delay)
    gains = _within("gain", gain, 1).map(lambda value: [value])
    return st.builds(TransferFunction, gains, denominators, _within("delay", delay, 0))


def first_order(
    gain: Between = (0.5, 2), time_constant: Between = (0.5, 2), delay: Between = 0.0
) -> st.SearchStrategy[TransferFunction]:
    """``gain exp(-delay s) / (time_constant s + 1)``. Each argument is (low, high) or a number."""
    lags = _within("time_constant", time_constant, 1, factor=True)
    return _plants(gain, delay, lags.map(lambda lag: [lag, 1]))


def second_order(
    gain: Between = (0.5, 2),
    time_constant: Between = (0.5, 2),
    damping: Between = (0.3, 2),
    delay: Between = 0.0,
) -> st.SearchStrategy[TransferFunction]:
    """``gain exp(-delay s) / (T² s² + 2 damping T s + 1)``, where T is the time constant."""
    lags = _within("time_constant", time_constant, 1, factor=True)
    pairs = st.tuples(lags, _within("damping", damping, 1))
    return _plants(gain, delay, pairs.map(lambda p: [p[0] ** 2, 2 * p[1] * p[0], 1]))


def integrating(
    gain: Between = (0.5, 2), time_constant: Between = (0.5, 2), delay: Between = 0.0
) -> st.SearchStrategy[TransferFunction]:
    """``gain exp(-delay s) / (s (time_constant s + 1))``."""
    lags = _within("time_constant", time_constant, 1, factor=True)
    return _plants(gain, delay, lags.map(lambda lag: [lag, 1, 0]))


def variations(
    plant: Any,
    gain: Between = 1.0,
    lag: Between = 1.0,
    extra_delay: Between = 0.0,
    dt: float | None = None,
) -> st.SearchStrategy[LinearPlant]:
    """A linear plant with factors on its gain and time constants, and more dead time.

    A sampled plant takes whole samples of delay, of `dt`, or else of its own sample time or 1.
    """
    plant = as_plant(plant)
    step = checks.positive("dt", dt or getattr(plant, "dt", None) or 1.0)
    varied(plant, step, extra_delay=Range.of("extra_delay", extra_delay).low)
    return st.builds(
        varied,
        st.just(plant),
        st.just(step),
        _within("gain", gain, 1, factor=True),
        _within("lag", lag, 1, factor=True),
        _within("extra_delay", extra_delay, 0),
    )


def steps(
    samples: int, levels: Between = (-1, 1), changes: int = 8, least_hold: int = 1
) -> st.SearchStrategy[Array]:
    """A setpoint, load or gain that moves between `levels` at most `changes` times.

    It holds each level for a multiple of `least_hold` samples.
    """
    checks.count("samples", samples, 1, case.MOST_SAMPLES)
    holds = samples // checks.count("least_hold", least_hold, 1, samples)
    most = min(checks.count("changes", changes, 0, 1000), holds - 1)
    level = _within("levels", levels, 0)
    later = st.lists(st.tuples(st.integers(1, max(holds - 1, 1)), level), max_size=most)

    def signal(first: float, moves: list[tuple[int, float]]) -> Array:
        values = np.full(samples, first)
        for hold, value in sorted(moves):
            values[hold * least_hold :] = value
        return values

    return st.builds(signal, level, later)


def sensor_errors(
    samples: int, noise: float = 0.0, dropouts: float = 0.0, spikes: float = 0.0, spacing: int = 100
) -> st.SearchStrategy[Array]:
    """What a sensor adds to y, for `simulate`'s `noise`.

    That is white noise of a deviation up to `noise`, NaN in up to the share `dropouts` of the
    samples, and one spike of up to `spikes` in every `spacing` samples.
    """
    return st.builds(
        case.sensor_errors,
        st.just(checks.count("samples", samples, 1, case.MOST_SAMPLES)),
        _within("noise", (0, noise), 0),
        _within("dropouts", (0, dropouts), 0),
        _within("spikes", (0, spikes), 0),
        st.just(checks.count("spacing", spacing, 1, case.MOST_SAMPLES)),
        st.integers(0, 2**16),
    )
