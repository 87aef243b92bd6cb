"""From prepared data to the one model that is returned."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...models.dynamics import Array, Dynamics
from .ensemble import averaged
from .fitting import EXACT, Candidate, fit, rms
from .linear import LinearSearch
from .race import REDUNDANCY, Race, enlarged
from .records import Data
from .request import Request
from .validation import NETWORKS, Entry, known_rms
from .workers import Workers

#: Sample-iterations spent on the last fit of a long record.
FINAL_WORK = 600_000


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
    screening = data.screening()
    linear = LinearSearch(screening, request, workers)
    linear.run()
    entries = [entry for entry in linear.entries if _allowed(entry, request)]
    rival = min((linear.score(entry) for entry in entries), default=np.inf)
    if rival > 100 * EXACT and {"friction", "network", "narx"} & set(request.structures):
        entries += Race(linear, seed).run(rival)
    entries.sort(key=linear.score)
    tried = {e.model.structure: e.error for e in sorted(entries, key=lambda e: -e.error)}

    for place, entry in enumerate(entries):
        structure = entry.model.structure
        team = [entry]
        if structure in NETWORKS and len(screening.folds) == 1 and not request.hidden:
            team = [enlarged(entry, screening, seed, workers)]
        elif structure in NETWORKS and len(entry.members) > 1 and _mixable(request):
            team = _team(entries[place:])
        workers.report("final fit")
        members = workers.map(lambda member: _final(member, data, screening), _starts(team))
        members = [member for member in members if _stays_bounded(member, data, linear.best())]
        if not members:
            continue
        # Members that found a far worse minimum than the rest would only spoil the mean.
        errors = [rms(member.residuals(data)) for member in members]
        order = np.argsort(errors)[: None if _mixable(request) else 1]
        members = [members[i] for i in order if errors[i] <= 2 * min(errors)]
        dynamics, states = _combined(members, data)
        return Result(
            structure if len(members) == 1 else "network",
            dynamics,
            len(members),
            states,
            _by_output(_mean_errors(team)),
            _by_output(linear.best().held_out),
            tried,
        )
    raise ValueError(
        f"every {' or '.join(request.structures)} model of these data diverges when simulated; "
        "leave structure out, or give a horizon if the plant is unstable"
    )


def _allowed(entry: Entry, request: Request) -> bool:
    model = entry.model
    if request.order and model.structure != "linear":
        return False
    return model.structure in request.structures or (
        request.structures == ("linear",) and not request.order
    )


def _mixable(request: Request) -> bool:
    """An ensemble is a state-space network, of an order and size that the user did not ask for."""
    return "network" in request.structures and not (request.order or request.hidden)


def _by_output(errors: Array) -> Array:
    return np.array([known_rms(column) for column in errors.T])


def _mean_errors(team: list[Entry]) -> Array:
    return np.asarray(np.mean([entry.held_out for entry in team], axis=0))


def _team(entries: list[Entry]) -> list[Entry]:
    """The best network design, and the runners-up that improve the mean's validation error."""
    team = entries[:1]
    for entry in entries[1:]:
        helps = known_rms(_mean_errors([*team, entry])) < known_rms(_mean_errors(team))
        if helps and entry.model.structure in NETWORKS and len(team) < 3:
            team.append(entry)
    return team


def _starts(team: list[Entry]) -> list[Candidate]:
    """Each fold's network ends in a minimum of its own; other structures all end in the same."""
    if team[0].model.structure in NETWORKS:
        return [member for entry in team for member in entry.members]
    return [team[0].members[-1]]


def _final(candidate: Candidate, data: Data, screening: Data) -> Candidate:
    if screening is not data:
        candidate = candidate.on(data)
    iterations = int(np.clip(FINAL_WORK // data.samples, 3, 40))
    tolerance = 1e-3 if candidate.dynamics.shape.hidden else 1e-6
    return fit(candidate, data, None, iterations, tolerance, REDUNDANCY)


def _stays_bounded(candidate: Candidate, data: Data, linear: Entry) -> bool:
    """Whether a network stays near the data, or near the linear model, on unseen inputs."""
    if candidate.structure not in NETWORKS or data.horizon:
        return True
    u = np.vstack([record.u for record in data.records])[:20_000]
    levels = np.quantile(u, [0.05, 0.95, 0.5, 0.05], axis=0)
    probe = np.vstack([u[::-1], np.repeat(levels, len(u), axis=0)])
    own, plain = (
        np.abs(model.dynamics.run(probe, model.starts[0])).max()
        for model in (candidate, linear.model)
    )
    return bool(own <= 10 * max(plain, *(np.abs(record.y).max() for record in data.records)))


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
