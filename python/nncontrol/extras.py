"""Importing the optional dependencies."""

import importlib
from typing import Any


def require(module: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0].replace("_", "-")
        raise ModuleNotFoundError(
            f"this needs {package}: run `pip install {package}`, or install nncontrol[all]",
            name=error.name,
        ) from error
