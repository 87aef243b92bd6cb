"""From prepared data to the one model that is returned."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...models.dynamics import Array, Dynamics
from .data import Data
from .ensemble import averaged
from .final_round import final_round
from .fitting import EXACT, Candidate, fit, rms
from .linear import LinearSearch
from .race import REDUNDANCY, Race
from .request import Request
from .validation import NETWORKS, Entry, known_rms, well_behaved
from .workers import Workers

#: Sample-iterations spent on the last fit of a long record.
FINAL_WORK = 1_000_000
#: A nonlinear model must have less than this share of the linear one's error. Two input levels
#: say nothing of those between them, so there it must do much better.
CLEAR, CLEAR_ON_TWO_LEVELS = 0.9, 0.6
#: The designs in an ensemble, and how many times the best member's error another may have.
MOST_DESIGNS, WORST_MEMBER = 3, 2.0


@dataclass(frozen=True, eq=False)
class Result:
    """The chosen model. Errors are standardised, on held-out samples, one for each output."""

    structure: str
    dynamics: Dynamics
    members: int
    states: Array
    error: Array
    linear_error: Array
    tried: dict[str, float]


def search(data: Data, request: Request, seed: int, workers: Workers) -> Result:
    """Compares candidates on part of the data, then fits the winner to all of it."""
    linear = LinearSearch(data.screening(), request, workers)
    linear.run()
    entries = [entry for entry in linear.entries if _allowed(entry.model, request)]
    rival = min(entries, key=linear.score, default=None)
    entries = sorted(_nonlinear(linear, rival, seed) + entries, key=linear.score)
    networks = [entry for entry in entries if entry.model.structure in NETWORKS]
    baseline = linear.best()
    if networks and networks[0] is entries[0] and not data.short:
        winners, baseline = final_round(networks, baseline, data, request, seed, workers)
        entries = winners + entries

    workers.report("final fit")
    # If the user asked for a network and none is well behaved, one that stays bounded will do.
    for strict, entry in product((True, False), entries):
        if members := _members(entry, data, request, baseline.model, workers, strict):
            dynamics, states = _combined(members, data)
            return Result(
                members[0].structure if len(members) == 1 else "network",
                dynamics,
                len(members),
                states,
                _by_output(entry.held_out),
                _by_output(baseline.held_out),
                {e.model.structure: e.error for e in sorted(entries, key=lambda e: -e.error)},
            )
    raise ValueError(
        f"every {' or '.join(request.structures)} model of these data diverges when simulated; "
        "leave structure out, or give a horizon if the plant is unstable"
    )


def _nonlinear(linear: LinearSearch, rival: Entry | None, seed: int) -> list[Entry]:
    """The nonlinear models that are clearly better than the linear `rival`."""
    data, request = linear.data, linear.request
    if not {"friction", *NETWORKS} & set(request.structures):
        return []
    if rival and rival.error <= 100 * EXACT:
        return []
    entries = Race(linear, seed).run(linear.score(rival) if rival else np.inf)
    networks = [entry for entry in entries if entry.model.structure in NETWORKS]
    if networks and data.short and _mixable(request):
        entries.append(_team(networks, linear.score))
    levels = max(len(np.unique(u)) for u in np.vstack([record.u for record in data.records]).T)
    bound = (CLEAR if levels > 2 else CLEAR_ON_TWO_LEVELS) * rival.error if rival else np.inf
    return [entry for entry in entries if entry.error < bound and (not rival or _settled(entry))]


def _settled(entry: Entry) -> bool:
    """Whether the folds' fits agree on a new input about as well as they fit the old one."""
    return rms(entry.deviations) <= entry.error


def _allowed(model: Candidate, request: Request) -> bool:
    if request.order:
        return model.structure == "linear" and "linear" in request.structures
    return model.structure in request.structures or request.structures == ("linear",)


def _mixable(request: Request) -> bool:
    """An ensemble is a state-space network, of an order and size that the user did not ask for."""
    return "network" in request.structures and not (request.order or request.hidden)


def _by_output(errors: Array) -> Array:
    return np.array([known_rms(column) for column in errors.T])


def _team(networks: list[Entry], score: Callable[[Entry], float]) -> Entry:
    """The best design, and the runners-up that do the mean no harm."""
    team = networks[:1]
    for entry in networks[1:]:
        if entry.model.dynamics.shape.direct > team[0].model.dynamics.shape.direct:
            continue
        if len(team) < MOST_DESIGNS and score(Entry.team([*team, entry])) < 1.02 * score(
            Entry.team(team)
        ):
            team.append(entry)
    return Entry.team(team)


def _members(
    entry: Entry, data: Data, request: Request, linear: Candidate, workers: Workers, strict: bool
) -> list[Candidate]:
    """The entry fitted to all the data. Each fold's network ends in a minimum of its own."""
    starts = entry.members if entry.model.structure in NETWORKS else entry.members[-1:]
    members = workers.map(lambda member: _final(member, data), starts)
    members = [member for member in members if well_behaved(member, data, linear, strict)]
    errors = [rms(member.residuals(data)) for member in members]
    ranked = np.argsort(errors)[: None if _mixable(request) else 1]
    return [members[i] for i in ranked if errors[i] <= WORST_MEMBER * min(errors)]


def _final(candidate: Candidate, data: Data) -> Candidate:
    if not data.short:
        candidate = candidate.on(data)
    iterations = int(np.clip(FINAL_WORK // data.samples, 3, 20))
    tolerance = 1e-3 if candidate.dynamics.shape.hidden else 1e-6
    return fit(candidate, data, None, iterations, tolerance, REDUNDANCY)


def _combined(members: list[Candidate], data: Data) -> tuple[Dynamics, Array]:
    """The members as one model, and a sample of the states that it passes through."""
    runs = []
    for number, record in enumerate(data.records):
        first = max(record.first(member.dynamics.shape) for member in members)
        u = record.u[: first + 20_000]
        states = [
            m.dynamics.trajectory(u, m.starts[number], record.first(m.dynamics.shape))[
                first - len(u) :
            ]
            for m in members
        ]
        mean = np.mean([each[:, : data.outputs] for each in states], axis=0)
        runs.append(np.hstack([mean, *states]) if len(members) > 1 else states[0])
    dynamics = [member.dynamics for member in members]
    return averaged(dynamics) if len(members) > 1 else dynamics[0], np.vstack(runs)
