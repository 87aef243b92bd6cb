"""NARMA-L2 control."""

from __future__ import annotations

from .inversion import Inversion


class NARMAL2(Inversion):
    """The model ``y(k+1) = f + g u(k)``, with networks f and g of past values, solved for u.

    Make one with `from_data` or `from_model`. Its r is the value wanted next sample. The model's
    error is fed back, so a constant load leaves no offset, and dead time is predicted across.
    """

    __slots__ = ()
    _sees_gap = False
