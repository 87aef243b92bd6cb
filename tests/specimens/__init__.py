"""One small instance of every saveable class, for the tests that all of them share.

Each module here may have `CONTROLLERS`, `UNGUARDED` (textbook forms) and `OTHERS`: dicts from
a name to a function of `dtype`. A controller is made for `PLANT`, with `LIMITS` and dt = 1.
"""

import importlib
import math
import pkgutil

import nncontrol as nc

PLANT = nc.plants.Difference([0, 0.1], [1, -0.9])
LIMITS = (-5, 5)
ABSURD = [math.nan, math.inf, 1e308, 1e154, 1e59, 1e38, 1e14, 1e5, 1.0, 1e-40, 1e-200, 5e-324, 0.0]


def _gathered(kind):
    modules = [
        importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)
    ]
    return {name: make for module in modules for name, make in getattr(module, kind, {}).items()}


GUARDED = _gathered("CONTROLLERS")
CONTROLLERS = GUARDED | _gathered("UNGUARDED")
EVERYTHING = CONTROLLERS | _gathered("OTHERS")
