import functools

import numpy as np
from scipy.signal import lfilter

import nncontrol as nc
from tests.specimens import LIMITS


@functools.cache
def _model():
    u = nc.signals.random_steps(300, *LIMITS)
    y = lfilter([0, 0.1], [1, -0.9], u) + np.random.default_rng(0).normal(0, 0.01, len(u))
    return nc.identify(u, y, 1, structure="narx", order=1, delay=1, hidden=2, direct=False)


def _from_model(cls, **options):
    designed = functools.cache(
        lambda dtype: cls.from_model(_model(), limits=LIMITS, dtype=dtype, **options)
    )
    return lambda dtype: designed(dtype).copy()


CONTROLLERS = {
    "DirectInverse": lambda dtype: nc.DirectInverse(0.1, (-3, 3), 1, LIMITS, dtype=dtype),
    "DirectInverse.from_model": _from_model(nc.DirectInverse),
    "NARMAL2": _from_model(nc.NARMAL2),
    "Predictive": _from_model(nc.Predictive, horizon=5, moves=3, move_weight=0.01),
}
UNGUARDED = {
    "DirectInverse.textbook": lambda dtype: nc.DirectInverse.textbook(
        momentum=0.1, limits=LIMITS, dtype=dtype
    )
}
