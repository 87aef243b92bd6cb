"""Plants for `simulate`. Each is a description, and starts afresh in every run."""

from .base import Plant, RunningPlant
from .examples import Bilinear, Example, Pendulum
from .foreign import as_plant
from .linear import Coupled, Difference, LinearPlant, TransferFunction

__all__ = [
    "Bilinear",
    "Coupled",
    "Difference",
    "Example",
    "LinearPlant",
    "Pendulum",
    "Plant",
    "RunningPlant",
    "TransferFunction",
    "as_plant",
]
