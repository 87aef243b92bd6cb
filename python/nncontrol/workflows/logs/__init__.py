"""Log files as rigs, spreadsheets, PLCs, oscilloscopes and serial loggers save them."""

from .log import Log, LogWarning
from .reader import read_log

__all__ = ["Log", "LogWarning", "read_log"]
