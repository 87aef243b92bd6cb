"""Simulated plants, each a function from the inputs to the noise-free outputs."""

from functools import partial

import numpy as np
from scipy.signal import lfilter


def valve(u: np.ndarray) -> np.ndarray:
    return np.asarray(lfilter([0, 0.1, 0.08], [1, -1.4, 0.58], u + 0.6 * u**2))


def sensor(u: np.ndarray) -> np.ndarray:
    return np.asarray(np.tanh(lfilter([0, 0, 0.12], [1, -1.5, 0.56], u) + 0.3))


def sliding_mass(u: np.ndarray) -> np.ndarray:
    position, speed = np.zeros(len(u)), 0.0
    for k, force in enumerate(u[:-1]):
        position[k + 1] = position[k] + 0.01 * speed
        speed = 0.95 * speed + 0.1 * force
        speed -= np.clip(speed, -0.03, 0.03)
    return position


# Each with the longest hold of its input steps.
SHORT = {
    "lag with dead time": (partial(lfilter, [0, 0, 0, 0.1], [1, -0.9]), 20),
    "resonance": (partial(lfilter, [0, 0.1, 0.08], [1, -1.5, 0.7]), 8),
    "third order": (partial(lfilter, [0, 0, 0.02, 0.01], np.poly([0.85, 0.7, 0.5])), 20),
    "inverse response": (partial(lfilter, [0, -0.2, 0.26], np.poly([0.8, 0.7])), 15),
    "curved valve": (valve, 12),
    "saturating sensor": (sensor, 20),
}
