"""A search for a case in which a controller breaks its requirements."""

from .api import verify
from .case import Case
from .report import Verification

__all__ = ["Case", "Verification", "verify"]
