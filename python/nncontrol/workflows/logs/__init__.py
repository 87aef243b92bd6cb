"""Log files as rigs, spreadsheets, PLCs, oscilloscopes and serial loggers save them."""

from nncontrol.workflows.logs.log import Log, LogWarning
from nncontrol.workflows.logs.reader import read_log

__all__ = ["Log", "LogWarning", "read_log"]
