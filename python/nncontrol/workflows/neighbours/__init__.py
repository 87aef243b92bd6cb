"""Our controllers and models as other libraries' objects."""

from .python_control import to_control

__all__ = ["to_control"]
