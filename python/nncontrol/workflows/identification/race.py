"""The search among nonlinear models: many designs start, and the worse half keeps dropping out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...models.dynamics import Dynamics
from .data import Data
from .fitting import Candidate, fit
from .friction import friction
from .linear import HIGHEST_ORDER, LinearSearch, linear_basis
from .networks import GENTLE, additive, narx, network, warmed_up
from .realisations import chain, state_space, widened
from .request import PROCESS
from .validation import NETWORKS, Entry

#: For each round: its iterations, and how far the leader may then trail the best linear model.
ROUNDS = ((15, 1.5), (25, 1.2), (30, 1.0))
#: Residuals are rarely white, so up to this many count as one against a network's prior.
REDUNDANCY = 10.0
#: With fewer samples, a network is given a direct term only if its linear start has one.
FEWEST_FOR_DIRECT = 1500
#: With a larger error, as a share of y's deviation, a linear model may have missed the dynamics.
BLIND = 0.5

Design = Callable[..., Candidate]


class Runner(NamedTuple):
    design: Design
    entry: Entry


class Race:
    """Fits nonlinear models that start from the results of a linear search."""

    def __init__(self, linear: LinearSearch, seed: int) -> None:
        self.linear, self.seed = linear, seed
        self.data, self.request, self.workers = linear.data, linear.request, linear.workers

    def run(self, rival: float) -> list[Entry]:
        """The finalists, best first. The race ends early if they trail the score `rival`."""
        self.workers.report("starting networks")
        score, designs = self.linear.score, self._designs()
        field = self.workers.map(lambda runner: self._enter(*runner), enumerate(designs))
        for number, (iterations, margin) in enumerate(ROUNDS):
            self.workers.report(f"{len(field)} nonlinear models, round {number + 1}")
            advance = partial(self._advance, iterations=iterations, settled=number > 0)
            field = sorted(self.workers.map(advance, field), key=lambda runner: score(runner.entry))
            if not field or score(field[0].entry) > rival * margin or number + 1 == len(ROUNDS):
                break
            field = field[: max((len(field) + 1) // 2, 4 if self.data.short else 3)]
            if number == 1 and not self.data.short and field[0].entry.model.structure in NETWORKS:
                # Short data give each design a start for every fold; here the leader earns more.
                leaders = [r.design for r in field if r.entry.model.structure in NETWORKS][:2]
                again = leaders[:1] + [partial(design, prior=GENTLE) for design in leaders]
                restarts = enumerate(again, len(designs))
                field = field[:2] + self.workers.map(lambda each: self._restart(*each), restarts)
        return [runner.entry for runner in field]

    def _enter(self, number: int, design: Design) -> Runner:
        members = [
            design(np.random.default_rng([self.seed, number, fold])) for fold in self.data.folds
        ]
        if members[0].structure == "narx":
            pairs = zip(members, self.data.folds, strict=True)
            members = [warmed_up(member, self.data, fold) for member, fold in pairs]
        return Runner(design, Entry.of(members, self.data))

    def _advance(self, runner: Runner, iterations: int, settled: bool) -> Runner:
        entry = trained(runner.entry, self.data, iterations, settled)
        if settled and self.data.short:  # on few samples, more training can do harm
            entry = min(runner.entry, entry, key=self.linear.score)
        return Runner(runner.design, entry)

    def _restart(self, number: int, design: Design) -> Runner:
        runner = self._advance(self._enter(number, design), ROUNDS[0][0], settled=False)
        return self._advance(runner, 2 * ROUNDS[1][0], settled=True)

    def _designs(self) -> list[Design]:
        data, request = self.data, self.request
        hidden = request.hidden or (8 if not data.short else 4 if data.samples >= 400 else 2)
        bases = self._bases()
        designs: list[Design] = []
        if "network" in request.structures:
            starts = [state_space(base, data) for base in bases]
            if not request.order:
                starts.append(state_space(bases[0], data, readout=True))
                starts += [self._wide(start) for start in starts[: 1 if data.short else 2]]
            if not request.order and data.short:
                lags = replace(
                    chain(self.linear.entries[2].model.dynamics, data), limits=self.linear.limits
                )
                if request.delays is None:  # it leaves room for the units to explain the lag
                    delays = tuple((delay + 1) // 2 for delay in lags.shape.delays)
                    lags = replace(lags, shape=replace(lags.shape, delays=delays))
                if not request.hidden:
                    designs += [partial(additive, lags, each, data) for each in (1, 2)]
                    designs.append(partial(additive, starts[0], 2, data))
                starts.append(lags)
            designs += [partial(network, start, hidden, data) for start in starts]
        if "narx" in request.structures:
            starts = [] if designs and not request.order else [base.dynamics for base in bases]
            if not request.order:
                starts.append(self._wide(bases[0].dynamics, lags=1))
            units = hidden if designs or request.hidden else 2 * hidden
            designs += [partial(narx, start, units, data) for start in starts]
        if len(designs) < 4:
            designs *= 2
        if "friction" in request.structures:
            designs += [partial(friction, data, request.delays, curves) for curves in (0, 2)]
        return designs

    def _wide(self, start: Dynamics, lags: int = 0) -> Dynamics:
        """One more input lag on each side, where that is allowed."""
        least = 0 if self.request.direct and self.data.samples >= FEWEST_FOR_DIRECT else 1
        earlier = self.request.delays is None and min(start.shape.delays) > least
        return widened(start, int(earlier), 1, lags)

    def _bases(self) -> list[Candidate]:
        """Linear models to start from: the best first."""
        linear, request = self.linear, self.request
        ranked = [entry.model for entry in sorted(linear.entries, key=linear.score)]
        if request.order:
            return [next(each for each in ranked if each.structure == "linear")]
        best, shape = ranked[0], ranked[0].dynamics.shape
        first, second = linear.entries[0].model, linear.entries[2].model
        bases = [best]
        if self.data.short:
            bases += [first] * (best.structure != "first_order")
        elif set(request.structures) != {"friction"}:
            # A nonlinearity hides dynamics from a linear fit, and part of them pass for dead time.
            order = max(shape.lags, shape.input_lags)
            larger = [
                (order + more, request.delays or tuple(max(d - less, 1) for d in shape.delays))
                for more, less in ((1, 1), (2, 2), (3, 2), (4, 3))
                if (order + more) * shape.outputs <= HIGHEST_ORDER and more <= shape.reach + 1
            ]
            bases += self.workers.map(lambda each: linear.no_slower(best, *each), larger)
        bases += [second] * (best is not second)
        bases = self._by_the_square() + bases
        return [replace(b, dynamics=replace(b.dynamics, limits=linear.limits)) for b in bases]

    def _by_the_square(self) -> list[Candidate]:
        """A model with the poles and dead times of the inputs' squares, if those fit far better.

        When y moves the same way for high and low u, no linear model finds the lag or the delay.
        """
        data, error, delays = self.data, self.linear.best().error, self.request.delays
        if error < BLIND:
            return []
        records = tuple(replace(r, u=np.hstack([r.u, r.u**2 - 1])) for r in data.records)
        request = replace(
            self.request, structures=PROCESS, delays=delays and 2 * delays, direct=False
        )
        search = LinearSearch(replace(data, records=records), request, self.workers)
        search.run()
        if (best := search.best()).error > 0.8 * error:
            return []
        # The squares' gains are wrong for u, but move the states by as much as the priors need.
        both = best.model.dynamics
        shape = replace(both.shape, delays=both.shape.delays[data.inputs :])
        squares = np.tile(np.repeat([False, True], data.inputs), shape.input_lags)
        kept = np.r_[np.ones(shape.states, bool), squares, True]
        dynamics = Dynamics(shape, both.output_layer[:, kept].ravel())
        return [Candidate.of("linear", dynamics, linear_basis(shape), data)]


def trained(entry: Entry, data: Data, iterations: int, settled: bool = True) -> Entry:
    """An entry after more iterations. Its prior is light until it has left the linear model."""
    members = [
        fit(member, data, fold, iterations, 1e-3, REDUNDANCY if settled else 1.0)
        for member, fold in zip(entry.members, data.folds, strict=True)
    ]
    return Entry.of(members, data)
