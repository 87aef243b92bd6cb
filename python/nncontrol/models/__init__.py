"""Identified models."""

from .linear import LinearModel
from .model import Model
from .narx import Narx
from .summary import Summary

__all__ = ["LinearModel", "Model", "Narx", "Summary"]
