"""Pictures of runs and models, with matplotlib."""

from .model import plot_model
from .run import plot_run

__all__ = ["plot_model", "plot_run"]
