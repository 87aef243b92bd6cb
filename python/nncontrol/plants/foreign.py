"""Linear systems of python-control and scipy.signal as plants."""

from __future__ import annotations

import itertools
import sys
from typing import Any

import numpy as np

from .linear import Coupled, Difference, LinearPlant, TransferFunction
from .sampled_system import SampledSystem

# Where a difference equation must agree with the matrices that it came from, and how well.
_CHECKED_AT, _AGREEMENT = np.exp(1j * np.geomspace(1e-4, 1, 17)), 1e-7


def _of_ratio(num: Any, den: Any, dt: Any) -> LinearPlant:
    """`dt` is 0 or None for a continuous system, and True for a sampled one with no stated time."""
    if not dt:
        return TransferFunction(num, den)
    num, den = np.trim_zeros(np.ravel(num), "f"), np.trim_zeros(np.ravel(den), "f")
    if len(num) > len(den):
        raise ValueError("the system is not causal: its numerator is of higher degree")
    b = np.concatenate([np.zeros(len(den) - len(num)), num])
    # A direct term acts one sample later, so that a closed loop needs no algebraic solve.
    direct = b[0] / den[0] * den
    b = np.append(b - direct, 0.0) + np.append(0.0, direct)
    b[0] = 0.0
    return Difference(
        np.trim_zeros(b, "b") if b.any() else [0.0], den, dt=None if dt is True else dt
    )


def _of_matrices(a: Any, b: Any, c: Any, d: float, dt: Any) -> LinearPlant:
    """Polynomials where they are exact enough. The poles of a finely sampled system crowd near 1,
    where rounding a coefficient moves them far."""
    if not (b.any() and c.any()):
        return _of_ratio([d], [1.0], dt)
    den = np.poly(a).real
    if not dt:
        # The numerator is a difference from the denominator, so it is scaled to be of a like size.
        scale = (np.abs(a).max() or 1.0) / np.abs(b).max() / np.abs(c).max()
        num = (np.poly(a - scale * np.outer(b, c)).real - den) / scale
        return TransferFunction(num + d * den, den)
    states = itertools.accumulate(range(len(a) - 1), lambda x, _: a @ x, initial=b)
    ratio = _of_ratio(np.convolve(den, [d, *(c @ x for x in states)])[: len(den)], den, dt)
    exact = SampledSystem(a, b, c, d, dt=None if dt is True else dt)
    theirs, ours = (plant.sampled(dt).response(_CHECKED_AT) for plant in (exact, ratio))
    allowed = _AGREEMENT * np.maximum(np.abs(theirs), np.median(np.abs(theirs)))
    return ratio if (np.abs(ours - theirs) <= allowed).all() else exact


def _of_roots(zeros: Any, poles: Any, gain: float, dt: Any) -> LinearPlant:
    """A sampled system, as a chain of second-order sections."""
    from scipy.signal import zpk2sos

    if len(zeros) > len(poles):
        raise ValueError("the system is not causal: it has more zeros than poles")
    delays = np.tile([0.0, 1, 0, 1, 0, 0], (len(poles) - len(zeros), 1))
    a, b, c, d = np.zeros((0, 0)), np.zeros(0), np.zeros(0), gain
    for b0, b1, b2, _, a1, a2 in [*delays, *zpk2sos(zeros, poles, 1.0)]:
        order = 2 if b2 or a2 else 1
        own = np.array([[-a1, 1], [-a2, 0]])[:order, :order]
        into = np.array([b1 - b0 * a1, b2 - b0 * a2])[:order]
        a = np.block([[a, np.zeros((len(a), order))], [np.outer(into, c), own]])
        b, c, d = np.r_[b, into * d], np.r_[b0 * c, np.eye(order)[0]], b0 * d
    return _of_matrices(a, b, c, d, dt)


def _path(system: Any, output: int, input: int) -> LinearPlant:
    if not hasattr(system, "A"):
        return _of_ratio(system.num[output][input], system.den[output][input], system.dt)
    d = float(system.D[output, input])
    return _of_matrices(system.A, system.B[:, input], system.C[output], d, system.dt)


def as_plant(system: Any) -> Any:
    """Our own plant for a python-control or scipy.signal system; anything else as it is."""
    # Whoever holds such a system has imported its library, so we need not.
    control, signal = sys.modules.get("control"), sys.modules.get("scipy.signal")
    if signal and isinstance(system, signal.lti | signal.dlti):
        if (system.inputs, system.outputs) != (1, 1):
            raise ValueError("a scipy.signal system must have one input and one output")
        if isinstance(system, signal.StateSpace):
            return _path(system, 0, 0)
        if not isinstance(system, signal.ZerosPolesGain):
            return _of_ratio(np.ravel(system.num), system.den, system.dt)
        if system.dt:
            return _of_roots(system.zeros, system.poles, system.gain, system.dt)
        return TransferFunction(*signal.zpk2tf(system.zeros, system.poles, system.gain))
    if isinstance(system, getattr(control, "InputOutputSystem", ())):
        assert control is not None
        if not isinstance(system, control.StateSpace | control.TransferFunction):
            raise TypeError("a python-control plant must be a StateSpace or a TransferFunction")
        paths = [
            [_path(system, i, j) for j in range(system.ninputs)] for i in range(system.noutputs)
        ]
        return paths[0][0] if system.issiso() else Coupled(paths)
    return system
