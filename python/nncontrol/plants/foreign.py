"""Linear systems of python-control and scipy.signal as plants."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .linear import Coupled, Difference, LinearPlant, TransferFunction


def _linear(num: Any, den: Any, dt: Any) -> LinearPlant:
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


def as_plant(system: Any) -> Any:
    """Our own plant for a python-control or scipy.signal system; anything else as it is."""
    # Whoever holds such a system has imported its library, so we need not.
    control, signal = sys.modules.get("control"), sys.modules.get("scipy.signal")
    if signal and isinstance(system, signal.lti | signal.dlti):
        if (system.inputs, system.outputs) != (1, 1):
            raise ValueError("a scipy.signal system must have one input and one output")
        if isinstance(system, signal.StateSpace):
            num, den = signal.ss2tf(system.A, system.B, system.C, system.D)
        else:
            num, den = system.to_tf().num, system.to_tf().den
        return _linear(np.ravel(num), den, system.dt)
    if isinstance(system, getattr(control, "InputOutputSystem", ())):
        assert control is not None
        if not isinstance(system, control.StateSpace | control.TransferFunction):
            raise TypeError("a python-control plant must be a StateSpace or a TransferFunction")
        ratio = control.tf(system)
        paths = [
            [_linear(num, den, ratio.dt) for num, den in zip(nums, dens, strict=True)]
            for nums, dens in zip(ratio.num, ratio.den, strict=True)
        ]
        return paths[0][0] if ratio.issiso() else Coupled(paths)
    return system
