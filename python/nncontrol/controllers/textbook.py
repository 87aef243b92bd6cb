"""What the PID laws share in their printed, incremental form."""

from __future__ import annotations

from typing import Any

from .bank import Bankable
from .base import Value
from .pid import GAINS


class TextbookPID(Bankable):
    """A learning PID exactly as the textbooks give it, with no guards on what it learns."""

    __slots__ = ()
    _gain_field = "gains"

    @property
    def gains(self) -> tuple[Value, Value, Value]:
        """The (P, I, D) gains now, per sample, as they multiply the increments of the error."""
        values = self._gains_from(self._get(self._gain_field))
        kp, ki, kd = values if self._loops else values.tolist()
        return kp, ki, kd

    def forget(self) -> None:
        """Go back to the starting weights. The output carries on from its last value."""
        self._call("forget")

    def _shown(self) -> dict[str, Any]:
        return dict(zip(GAINS, self.gains, strict=True)) | super()._shown()
