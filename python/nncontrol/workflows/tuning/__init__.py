"""PID gains from a model, and the margins of a loop."""

from .analysis import Margins
from .design import margins, tune

__all__ = ["Margins", "margins", "tune"]
