"""The search among nonlinear models: many designs start, and the worse half keeps dropping out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...models.dynamics import Dynamics
from .fitting import Candidate, fit
from .friction import friction
from .linear import HIGHEST_ORDER, LinearSearch
from .networks import chain, grown, narx, network, state_space, widened
from .records import Data
from .validation import Entry
from .workers import Workers

#: Iterations in each round.
ROUNDS = (15, 25, 40)
#: Residuals are rarely white, so up to this many count as one against a network's prior.
REDUNDANCY = 10.0
MOST_GROWTH = 16

Design = Callable[[np.random.Generator], Candidate]


class Race:
    """Fits nonlinear models that start from the results of a linear search."""

    def __init__(self, linear: LinearSearch, seed: int) -> None:
        self.linear, self.seed = linear, seed
        self.data, self.request, self.workers = linear.data, linear.request, linear.workers
        self.short = len(self.data.folds) > 1

    def run(self, rival: float) -> list[Entry]:
        """The finalists, best first; or none, if they fall behind the score `rival`."""
        self.workers.report("starting networks")
        designs = list(enumerate(self._designs()))
        field = self.workers.map(lambda design: self._enter(*design), designs)
        for number, iterations in enumerate(ROUNDS):
            self.workers.report(f"{len(field)} nonlinear models, round {number + 1}")
            train = partial(trained, data=self.data, iterations=iterations, settled=number > 0)
            field = sorted(self.workers.map(train, field), key=self.linear.score)
            if not field or self.linear.score(field[0]) > rival * (1.5, 1.15, 1.0)[number]:
                return field[:1]
            field = field[: max((len(field) + 1) // 2, 3 if self.short else 2)]
        return field

    def _rng(self, *path: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *path])

    def _enter(self, number: int, design: Design) -> Entry:
        return Entry.of([design(self._rng(number, fold)) for fold in self.data.folds], self.data)

    def _designs(self) -> list[Design]:
        data, request = self.data, self.request
        hidden = request.hidden or (8 if not self.short else 4 if data.samples >= 400 else 2)
        bases = self._bases()
        designs: list[Design] = []
        if "network" in request.structures:
            starts = [state_space(base, data) for base in bases]
            if not request.order:
                starts.append(state_space(bases[0], data, readout=True))
                starts += [self._wide(start) for start in starts[: 1 if self.short else 2]]
            designs += [partial(network, start, hidden, data) for start in starts]
            if self.short and not request.order:
                second = self.linear.entries[2].model.dynamics
                start = replace(chain(second, data), limits=self.linear.limits)
                designs += [partial(network, start, hidden, data)]
            if self.short and hidden > 2 and not request.hidden:
                designs.append(partial(network, starts[0], 2, data))
        if "narx" in request.structures:
            starts = [base.dynamics for base in bases[: 1 if designs else None]]
            if not request.order:
                starts = [*starts[bool(designs) :], self._wide(starts[0], lags=1)]
            if not designs and not request.hidden:
                hidden *= 2
            designs += [partial(narx, start, hidden, data) for start in starts]
        if 0 < len(designs) < 4:
            designs *= 2
        if "friction" in request.structures:
            for curves in (0, 2):
                mass = friction(data, request.delays, curves)
                designs.append(lambda _, mass=mass: mass)  # type: ignore[misc]
        return designs

    def _wide(self, start: Dynamics, lags: int = 0) -> Dynamics:
        """One more input lag on each side, where that is allowed."""
        least = 0 if self.request.direct and not self.short else 1
        earlier = self.request.delays is None and min(start.shape.delays) > least
        return widened(start, int(earlier), 1, lags)

    def _bases(self) -> list[Candidate]:
        """Linear models to start from. Nonlinearity hides dynamics, so several orders are tried."""
        linear = self.linear
        ranked = [entry.model for entry in sorted(linear.entries, key=linear.score)]
        if self.request.order:
            return [next(each for each in ranked if each.structure == "linear")]
        best = ranked[0]
        shape = best.dynamics.shape
        if self.short:
            simple = [
                next(each for each in ranked if each.structure == structure)
                for structure in ("first_order", "second_order")
            ]
            bases = list(dict.fromkeys([best, *simple]))
        else:
            order = max(shape.lags, shape.input_lags)
            orders = range(order + 1, min(order + 3, HIGHEST_ORDER // shape.outputs) + 1)
            earliest = self.request.delays or tuple(max(d - 1, 1) for d in shape.delays)
            bases = [best, *self.workers.map(lambda n: linear.of_order(n, n, earliest), orders)]
            second = next(each for each in ranked if each.structure == "second_order")
            bases += [second] * (second is not best)
        return [replace(b, dynamics=replace(b.dynamics, limits=linear.limits)) for b in bases]


def trained(entry: Entry, data: Data, iterations: int, settled: bool = True) -> Entry:
    """An entry after more iterations. Its prior is light until it has left the linear model."""
    members = [
        fit(member, data, fold, iterations, 1e-3, REDUNDANCY if settled else 1.0)
        for member, fold in zip(entry.members, data.folds, strict=True)
    ]
    return Entry.of(members, data)


def enlarged(entry: Entry, data: Data, seed: int, workers: Workers) -> Entry:
    """Adds units to a network for as long as that clearly lowers its validation error."""
    while (hidden := entry.model.dynamics.shape.hidden) < MOST_GROWTH:
        workers.report(f"network of {hidden + 4} units")

        def attempt(number: int, entry: Entry = entry, hidden: int = hidden) -> Entry:
            rng = np.random.default_rng([seed, hidden, number, 0])
            members = tuple(grown(member, 4, rng) for member in entry.members)
            return trained(replace(entry, members=members), data, 30)

        larger = min(workers.map(attempt, range(2)), key=lambda each: each.error)
        if larger.error > 0.95 * entry.error:
            return entry
        entry = larger
    return entry
