"""The search: a wide pass on banks, then Hypothesis to aim at the worst case and to shrink it."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ...extras import require
from .case import QUIET_HOLDS, Array, Case
from .requirements import Judge, Outcome
from .space import Space

_BANK_VALUES = 2**19  # samples times loops in one bank, which bounds the memory
_LEADS = 4  # how many of the wide pass's worst cases are followed up
# Hypothesis cannot be handed a case to shrink. So it draws how much of the case to keep, from a
# range of which all but this part means "all of it", and soon draws the case itself.
_RARELY_LESS = 64


class Search:
    def __init__(self, judge: Judge, space: Space, seed: int) -> None:
        self.judge, self.space, self.seed = judge, space, seed
        self.hypothesis = require("hypothesis")
        self.strategies = require("hypothesis.strategies")
        self.wide: list[Outcome] = []
        self.alone: dict[str, Outcome] = {}

    def run(self, cases: int) -> Outcome | None:
        """A small case that breaks a requirement, if one is found."""
        points = self._scatter(cases)
        order = sorted(range(cases), key=lambda i: _rank(self.wide[i]), reverse=True)[:_LEADS]
        # A bank agrees with a single loop only to rounding, and a counterexample must replay.
        found = next((o for i in order if (o := self._try(self.wide[i].case)).broken), None)
        found = found or self._aim(points[order], math.ceil(cases / 4))
        return found and self._shrink(found, budget=max(2 * cases, 300))

    def _try(self, case: Case) -> Outcome:
        if str(case) not in self.alone:
            self.alone[str(case)] = self.judge.outcomes([case])[0]
        return self.alone[str(case)]

    def _scatter(self, count: int) -> Array:
        """Run a Latin hypercube, which covers each range evenly, and give its points."""
        generator, shape = np.random.default_rng(self.seed), (self.space.dimensions, count)
        strata = generator.permuted(np.broadcast_to(np.arange(count), shape), axis=1)
        points: Array = ((strata + generator.random(shape)) / count).T
        cases = [self.space.case_at(point) for point in points]
        size = max(_BANK_VALUES // ((self.space.steps + QUIET_HOLDS) * self.space.hold), 1)
        order = []
        for onset in sorted({case.onset for case in cases}):
            alike = [i for i, case in enumerate(cases) if case.onset == onset]
            for start in range(0, len(alike), size):
                self.wide += self.judge.outcomes([cases[i] for i in alike[start : start + size]])
            order += alike
        return points[order]

    def _find(self, strategy: Any, breaks: Callable[[Case], bool], tries: int, then: str) -> Any:
        hypothesis = self.hypothesis
        settings = hypothesis.settings(
            max_examples=tries,
            phases=[hypothesis.Phase.generate, hypothesis.Phase[then]],
            database=None,
            deadline=None,
            derandomize=False,
            verbosity=hypothesis.Verbosity.quiet,
        )
        with suppress(hypothesis.errors.NoSuchExample):
            return hypothesis.find(
                strategy, breaks, settings=settings, random=random.Random(self.seed)
            )

    def _aim(self, leads: Array, tries: int) -> Outcome | None:
        """Let Hypothesis climb towards a violation, from the cases that came nearest."""
        st = self.strategies
        moves = st.tuples(*[st.integers(-20, 20)] * self.space.dimensions)

        def moved(lead: Array, move: tuple[int, ...]) -> Case:
            return self.space.case_at(lead + (np.array(move) / 20) ** 3)

        def breaks(case: Case) -> bool:
            self.hypothesis.target(min(self._try(case).severity, 1e6))
            return bool(self._try(case).broken)

        case = self._find(
            st.builds(moved, st.sampled_from(list(leads)), moves), breaks, tries, "target"
        )
        return self._try(case) if case else None

    def _shrink(self, found: Outcome, budget: int) -> Outcome:
        st, space, requirement = self.strategies, self.space, found.broken[0]
        kept = st.tuples(*[st.integers(0, grades * _RARELY_LESS) for grades in space.grades])
        most = len(self.alone) + budget

        def breaks(case: Case) -> bool:
            affordable = len(self.alone) < most or str(case) in self.alone
            return affordable and requirement in self._try(case).broken

        def simplified(drawn: tuple[int, ...]) -> Case:
            return space.simplified(
                found.case, np.minimum(np.divide(drawn, space.grades), 1).tolist()
            )

        return self._try(self._find(kept.map(simplified), breaks, 200, "shrink") or found.case)


def _rank(outcome: Outcome) -> tuple[bool, float]:
    """Instability comes first, as it is the cause of whatever else then breaks."""
    return "bounded" in outcome.broken, outcome.severity
