"""Telling the log of an unstable plant, which has no free run to fit."""

from __future__ import annotations

from dataclasses import replace

from .data import Data
from .fitting import spectral_radius
from .linear import LinearSearch
from .request import Request
from .workers import Workers

#: A free run that misses by more than this share of y's deviation has not caught the plant.
POOR_RUN = 0.2
SHORT_HORIZON = 12
#: The e-foldings over a record that are clearly more than a drifting load fakes.
CLEAR_GROWTH = 20


def refuse_if_unstable(data: Data, error: float, workers: Workers) -> None:
    """`error` is that of the best free run. Such a log gives stable models the wrong sign."""
    if error <= POOR_RUN:
        return
    ahead = replace(data.screening(), horizon=SHORT_HORIZON)
    search = LinearSearch(ahead, Request.of(ahead, None, None, None, 0, direct=False), workers)
    search.run()
    best, longest = search.best(), max(len(record.u) for record in data.records)
    radius = spectral_radius(best.model.dynamics)
    if best.error < error / 2 and (radius - 1) * longest > CLEAR_GROWTH:
        raise ValueError(
            f"no free run follows these data: the plant seems unstable, with a pole of size "
            f"{radius:.5g}; set `horizon` to {SHORT_HORIZON} to fit predictions instead, or choose "
            "a `structure` for a stable model"
        )
