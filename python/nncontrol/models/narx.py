"""A model of past outputs and inputs as plain arrays, in the user's units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .dynamics import Array, Dynamics
from .linear import plain
from .units import Units


@dataclass(frozen=True, eq=False)
class Narx:
    """``y(k+1) = bypass z + output_weights tanh(hidden_weights z + hidden_bias) + bias``.

    z is y(k) ... y(k+1-output_lags), then u(k+1-delay) ... u(k+2-delay-input_lags). With several
    signals, each lag holds all of them. A linear model has no hidden units.
    """

    output_lags: int
    input_lags: int
    delay: Any
    hidden_weights: Array
    hidden_bias: Array
    output_weights: Array
    bypass: Array
    bias: Array

    @classmethod
    def of(cls, dynamics: Dynamics, units: Units) -> Narx:
        shape = dynamics.shape
        counts = (units.y, shape.lags), (units.u, shape.input_lags)
        centre = np.concatenate([np.tile(scale.centre, count) for scale, count in counts])
        spread = np.concatenate([np.tile(scale.spread, count) for scale, count in counts])
        hidden, output = dynamics.hidden_layer, dynamics.output_layer * units.y.spread[:, None]
        hidden_weights, bypass = hidden[:, :-1] / spread, output[:, : len(spread)] / spread
        return cls(
            shape.lags,
            shape.input_lags,
            plain(np.array(shape.delays)),
            hidden_weights,
            hidden[:, -1] - hidden_weights @ centre,
            output[:, shape.regressors :],
            bypass,
            units.y.centre + output[:, len(spread)] - bypass @ centre,
        )
