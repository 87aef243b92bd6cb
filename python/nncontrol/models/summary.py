"""What identification found, for people and for programs."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

_NAMES = {
    "first_order": "first order plus dead time",
    "second_order": "second order plus dead time",
    "integrating": "integrating, with dead time",
    "linear": "linear difference equation",
    "friction": "integrating, with friction",
    "network": "state-space network",
    "narx": "network of past outputs and inputs",
}


@dataclass(frozen=True, repr=False)
class Summary:
    """A model's structure and validation. Values for several signals are lists.

    Attributes
    ----------
    structure : str
        As the `structure` argument of `identify`.
    order, input_lags, hidden, members : int
        States, lags of each input, tanh units, and the networks that are averaged.
    delay : int
        Samples from u to its first effect on y.
    dt : float or None
        The sample time. Without one, times are in samples.
    samples : int
        Rows of training data.
    validation_rmse, linear_rmse : float
        Simulation error on held-out samples, in the units of y: of this structure, and of the best
        linear one.
    fit_percent : float
        100 (1 - validation_rmse / the deviation of y).
    gain, time_constants, dead_time
        Of the model linearised at the mean output. `gain` is None if the plant integrates.
    equation : str or None
        The difference equation of a linear model with one input and one output.
    tried : dict
        The least validation error of each structure, as a fraction of the deviation of y.
    notes : list of str
        What was assumed, and what to beware of.
    """

    structure: str
    order: int
    input_lags: int
    hidden: int
    members: int
    delay: Any
    dt: float | None
    samples: int
    validation_rmse: Any
    linear_rmse: Any
    fit_percent: Any
    gain: Any
    time_constants: list[float]
    dead_time: Any
    equation: str | None
    tried: dict[str, float]
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        """The attributes, as values that `json` can write."""
        return asdict(self)

    def __call__(self) -> Summary:
        """Lets ``model.summary()`` stand for ``model.summary``."""
        return self

    def __repr__(self) -> str:
        unit = "" if self.dt else " (samples)"
        size = f"order {self.order}" + f", {self.hidden} tanh units" * bool(self.hidden)
        size += f", the mean of {self.members}" * (self.members > 1)
        rows = {
            "model": f"{_NAMES[self.structure]} ({size})",
            "equation": self.equation,
            "validation RMSE": f"{_numbers(self.validation_rmse)} "
            f"(fit {_numbers(self.fit_percent)} %) from {self.samples} samples",
            "best linear RMSE": _numbers(self.linear_rmse),
            "gain": "integrates" if self.gain is None else _numbers(self.gain),
            "time constants": self.time_constants and _numbers(self.time_constants[:4]) + unit,
            "dead time": f"{_numbers(self.dead_time)}{unit}; u first acts after "
            f"{_numbers(self.delay)} sample(s)",
        }
        lines = [(name, text) for name, text in rows.items() if text]
        lines += [("note", note) for note in self.notes]
        return "\n".join(f"{name:<18}{text}" for name, text in lines)


def _numbers(values: Any) -> str:
    return "; ".join(", ".join(f"{value:.4g}" for value in row) for row in np.atleast_2d(values))
