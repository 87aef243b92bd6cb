"""The textbooks' plant and laws, and those laws in Numba, for the benchmarks that share them."""

import math
from typing import Any

import numpy as np
from numba import njit

import nncontrol as nc

PLANT = nc.plants.Difference([0, 0.1, 0.632], [1, -0.368, -0.26])
GAINS = {"kp": 0.1, "ki": 0.06, "kd": 0.02, "dt": 1.0, "limits": (-10, 10)}
RATES = (0.4, 0.35, 0.4)
BP_RATE, BP_MOMENTUM, BP_HIDDEN = 0.25, 0.05, 5

kernel = njit(fastmath=True, error_model="numpy")
inlined = njit(fastmath=True, error_model="numpy", inline="always")


def square_wave(samples: int) -> Any:
    return np.where(np.arange(samples) // 250 % 2, 0.25, 0.5)


@inlined
def plant_output(y1: Any, y2: Any, u1: Any, u2: Any) -> Any:
    return 0.368 * y1 + 0.26 * y2 + 0.1 * u1 + 0.632 * u2


def neuron_law(gain: Any, e: Any, state: Any, absolute: Any = abs) -> Any:
    """Supervised Hebb, from and to (wp, wi, wd, xp, xi, xd, u)."""
    wp, wi, wd, xp, xi, xd, u = state
    wp, wi, wd = wp + RATES[0] * e * u * xp, wi + RATES[1] * e * u * xi, wd + RATES[2] * e * u * xd
    xp, xd = e - xi, e - xi - xp
    u = u + gain * (wp * xp + wi * e + wd * xd) / (absolute(wp) + absolute(wi) + absolute(wd))
    return wp, wi, wd, xp, e, xd, u


NEURON_START = (0.1, 0.1, 0.1, 0.0, 0.0, 0.0, 0.0)
numba_neuron_law = inlined(neuron_law)


@kernel
def numba_neuron_step(s: Any, r: float, y: float) -> float:
    state = s[0], s[1], s[2], s[3], s[4], s[5], s[6]
    s[0], s[1], s[2], s[3], s[4], s[5], s[6] = numba_neuron_law(0.12, r - y, state, abs)
    return s[6]


# Rows of a BP-PID's state; a bank has a column for each loop.
_W1, _W2 = 0, 4 * BP_HIDDEN
_STEPS = _W2 + 3 * BP_HIDDEN
_Z = 2 * _STEPS
_H, _G, _X, _Y1, _U1, _U2, _D2, _D1 = (_Z + at for at in (4, 9, 12, 15, 16, 17, 18, 21))


def bp_state(hidden_weights: Any, output_weights: Any, loops: int) -> Any:
    state = np.zeros((_D1 + BP_HIDDEN, loops))
    state[:_STEPS] = np.r_[hidden_weights.ravel(), output_weights.ravel()][:, None]
    return state


@inlined
def _step_weights(s: Any, weight: int, delta: int, source: int, loops: int) -> None:
    for n in range(loops):
        step = BP_RATE * s[delta, n] * s[source, n] + BP_MOMENTUM * s[_STEPS + weight, n]
        s[_STEPS + weight, n] = step
        s[weight, n] += step


@inlined
def numba_bp_law(s: Any, r: float, y: Any, loops: int) -> None:
    """Every statement runs across the loops, so that the compiler can vectorise it."""
    for i in range(3):
        for n in range(loops):
            slope = np.sign(y[n] - s[_Y1, n]) * np.sign(s[_U1, n] - s[_U2, n])
            s[_D2 + i, n] = (
                (r - y[n]) * slope * s[_X + i, n] * 2 * s[_G + i, n] * (1 - s[_G + i, n])
            )
    for j in range(BP_HIDDEN):
        for n in range(loops):
            back = 0.0
            for i in range(3):
                back += s[_W2 + i * BP_HIDDEN + j, n] * s[_D2 + i, n]
            s[_D1 + j, n] = (1 - s[_H + j, n] ** 2) * back
        for i in range(3):
            _step_weights(s, _W2 + i * BP_HIDDEN + j, _D2 + i, _H + j, loops)
        for m in range(4):
            _step_weights(s, _W1 + 4 * j + m, _D1 + j, _Z + m, loops)
    for n in range(loops):
        e = r - y[n]
        s[_Z, n], s[_Z + 1, n], s[_Z + 2, n], s[_Z + 3, n] = r, y[n], e, 1.0
        s[_X + 2, n] = e - s[_X + 1, n] - s[_X, n]
        s[_X, n], s[_X + 1, n] = e - s[_X + 1, n], e
        s[_Y1, n], s[_U2, n] = y[n], s[_U1, n]
    for j in range(BP_HIDDEN):
        for n in range(loops):
            net = 0.0
            for m in range(4):
                net += s[_W1 + 4 * j + m, n] * s[_Z + m, n]
            s[_H + j, n] = math.tanh(net)
    for i in range(3):
        for n in range(loops):
            net = 0.0
            for j in range(BP_HIDDEN):
                net += s[_W2 + i * BP_HIDDEN + j, n] * s[_H + j, n]
            s[_G + i, n] = (1 + math.tanh(net)) / 2
            s[_U1, n] += s[_G + i, n] * s[_X + i, n]


@kernel
def numba_bp_step(s: Any, r: float, y: float) -> float:
    numba_bp_law(s, r, (y,), 1)
    return s[_U1, 0]


@kernel
def numba_bp_bank(s: Any, r: Any) -> Any:
    loops = s.shape[1]
    y, y1, iae = np.zeros(loops), np.zeros(loops), np.zeros(loops)
    for setpoint in r:
        numba_bp_law(s, setpoint, y, loops)
        for n in range(loops):
            iae[n] += abs(setpoint - y[n])
            y[n], y1[n] = plant_output(y[n], y1[n], s[_U1, n], s[_U2, n]), y[n]
    return iae


def bp_weights() -> tuple[Any, Any]:
    """Starting weights that give small gains, with which the law holds the plant."""
    hidden = np.random.default_rng(0).uniform(-0.3, 0.3, (BP_HIDDEN, 4))
    hidden[:, 3] = 1.0
    return hidden, np.full((3, BP_HIDDEN), -0.4)


def textbook_bp() -> Any:
    return nc.BPPID.textbook(BP_RATE, BP_MOMENTUM, bp_weights())
