"""Controllers, networks and models as C for firmware."""

from .c_files import export_c

__all__ = ["export_c"]
