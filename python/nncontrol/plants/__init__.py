"""Plants for `simulate`. Each is a description, and starts afresh in every run."""

from .base import Plant, RunningPlant
from .examples import Bilinear, Example, Maglev, Pendulum, Reactor
from .foreign import as_plant
from .linear import Coupled, Difference, LinearPlant, TransferFunction

__all__ = [
    "Bilinear",
    "Coupled",
    "Difference",
    "Example",
    "LinearPlant",
    "Maglev",
    "Pendulum",
    "Plant",
    "Reactor",
    "RunningPlant",
    "TransferFunction",
    "as_plant",
]
