"""What the user has fixed, checked once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...binding import checks
from .data import Data

PROCESS = ("first_order", "second_order", "integrating")
STRUCTURES = (*PROCESS, "linear", "friction", "network", "narx")
MOST_ORDER, MOST_HIDDEN, MOST_DELAY = 20, 64, 10_000


@dataclass(frozen=True)
class Request:
    """The choices taken out of the search; None leaves one in."""

    structures: tuple[str, ...]
    order: tuple[int, int] | None
    delays: tuple[int, ...] | None
    hidden: int | None
    direct: bool

    @classmethod
    def of(
        cls,
        data: Data,
        structure: str | None,
        order: int | tuple[int, int] | None,
        delay: int | Sequence[int] | None,
        hidden: int | None,
        direct: bool,
    ) -> Request:
        if structure is not None and structure not in STRUCTURES:
            raise ValueError(f"structure must be one of {', '.join(STRUCTURES)}, not {structure!r}")
        longest = max(len(record.u) for record in data.records)
        lags = delays = None
        if order is not None:
            first, second = _several("order", order, 2, 1, min(MOST_ORDER, longest // 4))
            lags = first, second
        if delay is not None:
            most = min(MOST_DELAY, longest * 3 // 4)
            delays = _several("delay", delay, data.inputs, 0 if direct else 1, most)
        if hidden is not None:
            hidden = checks.count("hidden", hidden, 0, MOST_HIDDEN)
        structures = []
        for name in (structure,) if structure else STRUCTURES:
            if not (objection := _objection(name, data, lags, hidden)):
                structures.append(name)
            elif structure:
                raise ValueError(f"structure {structure!r} {objection}")
        if data.step_test and not structure and not hidden:
            # One or two steps say nothing of the levels between them.
            structures = [name for name in structures if name in (*PROCESS, "linear")]
        return cls(tuple(structures), lags, delays, hidden, direct)


def _objection(name: str, data: Data, order: tuple[int, int] | None, hidden: int | None) -> str:
    """Why this structure cannot meet the other arguments, if it cannot."""
    if hidden is not None and (hidden > 0) != (name in ("network", "narx")):
        return f"cannot have hidden={hidden}"
    if order and name in (*PROCESS, "friction"):
        return "has its own order; use 'linear' to choose one"
    if data.horizon and name in ("friction", "network"):
        return "has hidden states, so it is fitted to a free run and takes no horizon"
    if name == "friction" and (data.inputs, data.outputs) != (1, 1):
        return "needs one input and one output"
    return ""


def _several(
    name: str, value: int | Sequence[int], count: int, least: int, most: int
) -> tuple[int, ...]:
    values = np.array(value, dtype=object, ndmin=1)
    if len(values) not in (1, count):
        raise ValueError(f"{name} must be one number or {count}, not {value!r}")
    return tuple(checks.count(name, each, least, most) for each in np.broadcast_to(values, count))
