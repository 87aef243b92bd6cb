"""On a long record, the best networks train on more of it and grow while that pays."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from .data import Data
from .fitting import spectral_radius
from .networks import GENTLE, grown, tamed, wider
from .race import trained
from .request import Request
from .validation import Entry, well_behaved
from .workers import Workers

#: The race's samples miss the rare large ones; this many times more do not.
MORE_SAMPLES = 3
#: Units are added this many at a time, up to a limit, while the error falls by this factor.
GROWTH, MOST_UNITS, WORTH_GROWING = 4, 20, 0.85
#: Spare or sharply curved units do harm beyond the data, so they must earn their place.
PER_UNIT, NOT_GENTLE = 1.015, 1.05
#: Iterations in which a tamed network regains its fit.
RECOVERY = 8


def final_round(
    networks: list[Entry], linear: Entry, data: Data, request: Request, seed: int, workers: Workers
) -> tuple[list[Entry], Entry]:
    """The networks, best first, and the linear model, validated on the same samples."""
    data = data.screening(MORE_SAMPLES)

    def rank(entry: Entry) -> tuple[bool, float]:
        score = entry.error * PER_UNIT**entry.model.dynamics.shape.hidden
        score *= 1 if entry.model.precision[0] == GENTLE.unit else NOT_GENTLE
        return not well_behaved(entry.model, data, linear.model), score

    def sound(entry: Entry) -> Entry:
        model = entry.model
        unstable = model.structure == "network" and spectral_radius(model.dynamics) > 1
        if not unstable or well_behaved(model, data, linear.model):
            return entry
        model = tamed(model, linear.model.dynamics, data)
        return trained(replace(entry, members=(model,)), data, RECOVERY)

    def finalist(entry: Entry) -> Entry:
        return sound(trained(entry, data, 30))

    def larger(entry: Entry, attempt: int) -> Entry:
        shape = entry.model.dynamics.shape
        rng = np.random.default_rng([seed, shape.hidden, attempt, 1])
        model = grown(entry.model, GROWTH, rng)
        if attempt and model.structure == "network" and not request.order:
            model = wider(model, int(request.delays is None and min(shape.delays) > 1), data)
        return sound(trained(replace(entry, members=(model,)), data, 25))

    workers.report("final round")
    linear, *networks = (Entry.of([each.model.on(data)], data) for each in (linear, *networks))
    networks = sorted(workers.map(sound, networks), key=rank)
    networks = sorted(workers.map(finalist, networks[:2]), key=rank)
    while not request.hidden and (best := networks[0]).model.dynamics.shape.hidden < MOST_UNITS:
        workers.report(f"network of {best.model.dynamics.shape.hidden + GROWTH} units")
        networks = sorted([*networks, *workers.map(partial(larger, best), range(2))], key=rank)
        if networks[0].error > WORTH_GROWING * best.error:
            break
    return networks, trained(linear, data, 30)
