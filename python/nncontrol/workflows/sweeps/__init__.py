"""Grids and Monte Carlo draws over a controller's settings and a plant's parameters."""

from .api import sweep
from .table import Table

__all__ = ["Table", "sweep"]
