"""The RBF-identifier PID as printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..binding import checks
from ..binding.block import reading, setting
from ..binding.core import port_settings
from .base import Limits, Value
from .scheduled import MOST_UNITS
from .textbook import TextbookPID

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


class TextbookRBFPID(TextbookPID):
    """The RBF-identifier PID exactly as the textbooks print it; `RBFPID.textbook`.

    An RBF network learns y(k) from ``[Δu(k-1), y(k-1), y(k-2)]``. Its slope J with respect to Δu
    guides the gains: ``K = max(0, K + rates e(k) J x(k-1))`` and ``u(k) = u(k-1) + K·x(k)``, with
    ``x = [Δe, e, Δ²e]``. It can destabilise a loop that a fixed PID holds, so use `RBFPID` on a
    real plant. The defaults are those of the books' example.

    Parameters
    ----------
    gains, rates : three floats
        The starting gains and their learning rates, in the order P, I, D.
    limits : (low, high), optional
    hidden : int, optional
        The number of units: 6, unless one of the next three says otherwise.
    centres, widths, weights : float or array_like
        The units at the start: one number for all, or a value for each (for `centres`, a row of
        three). Units that start alike stay alike.
    rate, momentum, second_momentum : float
        The network's η, α and β.
    u0 : float
        The output before the first sample.
    dt : float
        Only tells `simulate` the sample time; the law has none.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "rbf_textbook"

    def __init__(
        self,
        gains: Sequence[Value] = (0.03, 0.01, 0.03),
        rates: Sequence[Value] = (0.2, 0.2, 0.2),
        limits: Limits = None,
        *,
        hidden: int | None = None,
        centres: ArrayLike = 30.0,
        widths: ArrayLike = 40.0,
        weights: ArrayLike = 10.0,
        rate: Value = 0.25,
        momentum: Value = 0.05,
        second_momentum: Value = 0.01,
        u0: Value = 0.0,
        dt: Value = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        given = {"centres": centres, "widths": widths, "weights": weights}
        arrays = {name: checks.finite(name, value) for name, value in given.items()}
        if hidden is None:
            hidden = next((len(array) for array in arrays.values() if array.ndim), 6)
        hidden = checks.count("hidden", hidden, 1, MOST_UNITS)
        checks.require(arrays["widths"] > 0, "widths must be above 0", width=arrays["widths"])
        shapes = {"centres": (hidden, 3), "widths": (hidden,), "weights": (hidden,)}
        starts = {
            f"start_{name}": array if array.ndim else np.full(shapes[name], array)
            for name, array in arrays.items()
        }
        self._create(
            (3, hidden, 2),
            dtype,
            start_gains=gains,
            rates=rates,
            moves_units=True,
            rate=rate,
            momentum=momentum,
            second_momentum=second_momentum,
            **starts,
            **port_settings(dt, limits, u0, dtype),
        )
        for name, values in (("gains", self._get("gains")), ("rates", self.rates)):
            checks.require(values >= 0, f"{name} must be at least 0", value=values)

    rates = reading("rates", "The learning rates of the gains, in the order P, I, D.")
    rate = setting("rate", "The network's learning rate η.")
    slope = reading("slope", "J, the plant's slope as the network last estimated it.")
    prediction = reading("network.output", "The network's estimate of the last y.")
    centres = reading("network.centres", "The units' centres now.")
    widths = reading("network.widths", "The units' widths now.")
    weights = reading("network.weights", "The units' weights now.")
