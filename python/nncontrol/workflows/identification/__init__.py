"""From measurements to a model."""

from .api import identify

__all__ = ["identify"]
