import functools

import numpy as np
from scipy.signal import lfilter

import nncontrol as nc


@functools.cache
def _identified():
    u = nc.signals.random_steps(120, hold=(1, 6))
    y = lfilter([0, 0, 0.2], [1, -0.8], np.tanh(2 * u))
    return nc.identify(u, y, dt=1, structure="network", order=2, delay=2, hidden=2)


OTHERS = {"Model": lambda dtype: _identified().copy()}
